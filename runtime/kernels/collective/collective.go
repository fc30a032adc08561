// Package collective has the ops that a group of devices runs together.
package collective

import (
	"math"
	"slices"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/collective"
)

func init() {
	def := func(name string, build func(*op.Attrs, keys) op.Kernel) op.Def {
		return op.Def{Name: name, Traits: op.Blocks, New: func(a *op.Attrs) op.Kernel { return build(a, newKeys(a)) }}
	}
	op.Register(
		def("CollectiveReduce", newReduce), def("CollectiveReduceV2", newReduce),
		def("CollectiveGather", newGather), def("CollectiveGatherV2", newGather),
		def("CollectiveBcastSend", newSend), def("CollectiveBcastSendV2", newSend),
		def("CollectiveBcastRecv", newReceive), def("CollectiveBcastRecvV2", newReceive),
		def("CollectiveAllToAllV2", newAllToAll), def("CollectiveReduceScatterV2", newReduceScatter),
		op.Def{Name: "CollectiveAssignGroupV2", New: op.Fixed(assignGroupShape, assignGroup)},
	)
}

// The numbers that name a collective, in the order of the inputs.
const (
	groupSize = iota
	groupKey
	instanceKey
)

// keys reads the group size, group key and instance key: from attributes in the first version of an op, and from inputs
// in the second.
type keys struct {
	fixed      []int
	firstInput int
	timeout    time.Duration
	stateless  bool
}

// timeoutOf reads the attribute timeout_seconds. Zero means no timeout.
func timeoutOf(a *op.Attrs) time.Duration {
	if seconds := float64(a.Float("timeout_seconds")); seconds > 0 {
		return max(1, time.Duration(min(seconds, math.MaxInt32)*float64(time.Second)))
	}
	return 0
}

func newKeys(a *op.Attrs) (k keys) {
	a.Ignore("communication_hint") // A CPU has one algorithm for each op.
	k.timeout = timeoutOf(a)
	k.stateless = a.Has("is_stateless") && a.Bool("is_stateless")
	if !a.Has("group_size") {
		k.firstInput, _ = a.Inputs("group_size")
		return k
	}
	for _, name := range []string{"group_size", "group_key", "instance_key"} {
		value := a.Int(name)
		if value != int(int32(value)) {
			status.Refusef("%s must fit in 32 bits, and is %d", name, value)
		}
		k.fixed = append(k.fixed, value)
	}
	return k
}

func (k keys) get(s *op.Shapes, which int) int {
	if k.fixed != nil {
		return k.fixed[which]
	}
	return int(op.Scalar[int32](s, k.firstInput+which))
}

// size checks that the size and the keys are scalars, and returns the size of the group, or Unknown.
func (k keys) size(s *op.Shapes) int {
	if k.fixed == nil {
		for which := range instanceKey + 1 {
			s.Want(k.firstInput + which)
		}
		if !s.Known(k.firstInput + groupSize) {
			return tensor.Unknown
		}
	}
	size := k.get(s, groupSize)
	if size < 1 {
		status.Refusef("group_size must be positive, not %d", size)
	}
	return size
}

// taskOf throws if the op does not run in a context or a session.
func taskOf(c *op.Call) *collective.Task {
	if c.Env.Collectives == nil {
		status.Throw(status.Errorf(status.FailedPrecondition, "a collective op needs a context or a session"))
	}
	return c.Env.Collectives
}

func (k keys) call(c *op.Call) (*collective.Task, collective.Call) {
	return taskOf(c), collective.Call{
		Device: c.Env.Device, Team: c.Team(), Timeout: k.timeout, Stateless: k.stateless, Round: c.Env.Round,
		GroupSize: int32(k.get(&c.Shapes, groupSize)), GroupKey: int32(k.get(&c.Shapes, groupKey)),
		InstanceKey: int32(k.get(&c.Shapes, instanceKey)),
	}
}

func (k keys) shapeUnchanged(s *op.Shapes) {
	s.Same(0, 0)
	k.size(s)
}

var merges = map[string]prim.Operation{"Add": prim.OpAdd, "Mul": prim.OpMul, "Min": prim.OpMin, "Max": prim.OpMax}

func reducerOf(a *op.Attrs) collective.Reducer {
	return collective.Reducer{
		Merge: merges[a.String("merge_op")], Average: a.String("final_op") == "Div", RingsPerDevice: -1,
	}
}

func newReduce(a *op.Attrs, k keys) op.Kernel {
	how := reducerOf(a)
	if a.Has("subdiv_offsets") {
		how.Offsets = a.Ints("subdiv_offsets")
		a.Ignore("wait_for") // It orders launches on a GPU.
	} else {
		how.RingsPerDevice = a.Int("max_subdivs_per_device")
	}
	return op.Kernel{Shape: k.shapeUnchanged, Run: func(c *op.Call) {
		task, call := k.call(c)
		status.Check(task.AllReduce(call, how, c.OutReusing(0, 0), c.In(0)))
	}}
}

func newReduceScatter(a *op.Attrs, k keys) op.Kernel {
	a.Ignore("max_subdivs_per_device") // One ring is within any limit.
	how := reducerOf(a)
	return op.Kernel{
		Shape: func(s *op.Shapes) {
			size, shape := k.size(s), s.Joined(s.AtLeast(0, 1))
			switch {
			case size == tensor.Unknown || shape[0] == tensor.Unknown:
				shape[0] = tensor.Unknown
			case shape[0]%size != 0:
				status.Refusef("input must have as many rows for each of the %d members of the group, and has the shape %v",
					size, s.AtLeast(0, 1))
			default:
				shape[0] /= size
			}
			s.Set(0, shape...)
		},
		Run: func(c *op.Call) {
			task, call := k.call(c)
			status.Check(task.ReduceScatter(call, how, c.Out(0), c.In(0)))
		},
	}
}

func newGather(a *op.Attrs, k keys) op.Kernel {
	if a.Has("shape") {
		a.Ignore("shape") // TensorFlow too takes the shape from the input.
	}
	return op.Kernel{
		Shape: func(s *op.Shapes) {
			size := k.size(s)
			shape := s.Joined(s.AtLeast(0, 1))
			shape[0] = op.MultiplySizes(shape[0], size)
			s.Set(0, shape...)
		},
		Run: func(c *op.Call) {
			task, call := k.call(c)
			status.Check(task.AllGather(call, c.Out(0), c.In(0)))
		},
	}
}

// checkRows throws unless the shape has a row for each member of the group.
func checkRows(members int, shape tensor.Shape) {
	if !tensor.SizesMatch(shape[0], members) {
		status.Refusef("input must have a row for each of the %d members of the group, and has the shape %v", members, shape)
	}
}

func newAllToAll(_ *op.Attrs, k keys) op.Kernel {
	return op.Kernel{
		Shape: func(s *op.Shapes) {
			s.Same(0, 0)
			checkRows(k.size(s), s.AtLeast(0, 1))
		},
		Run: func(c *op.Call) {
			task, call := k.call(c)
			status.Check(task.Exchange(call, nil, c.Out(0), c.In(0)))
		},
	}
}

func newSend(a *op.Attrs, k keys) op.Kernel {
	var declared tensor.Partial
	if a.Has("shape") {
		declared = a.Shape("shape")
	}
	return op.Kernel{Shape: k.shapeUnchanged, Run: func(c *op.Call) {
		if !declared.Admits(c.In(0).Shape()) {
			status.Throw(status.Errorf(status.Internal, "input has the shape %v, and the attribute shape is %v",
				c.In(0).Shape(), declared))
		}
		task, call := k.call(c)
		status.Check(task.SendBroadcast(call, c.SetOut(0, c.In(0))))
	}}
}

func newReceive(a *op.Attrs, k keys) op.Kernel {
	shapeOf := func(s *op.Shapes) tensor.Partial { return tensor.Ranked(s.AsShape(instanceKey + 1)) }
	if a.Has("shape") {
		declared := a.Shape("shape")
		shapeOf = func(*op.Shapes) tensor.Partial { return declared }
	}
	return op.Kernel{
		Shape: func(s *op.Shapes) {
			k.size(s)
			shape := shapeOf(s)
			if s.Running() && !shape.Known() {
				status.Refusef("shape must be known in full, and is %v", shape)
			}
			s.SetPartial(0, shape)
		},
		Run: func(c *op.Call) {
			task, call := k.call(c)
			status.Check(task.ReceiveBroadcast(call, c.Out(0)))
		},
	}
}

func assignGroupShape(s *op.Shapes) {
	s.Set(0)
	s.Set(1)
	s.Ranked(0, 2)
	s.Want(1)
	s.Want(2)
}

// assignGroup finds the row of group_assignment that lists the device.
func assignGroup(c *op.Call) {
	index, width := op.Scalar[int32](&c.Shapes, 1), c.In(0).Dim(1)
	at := slices.Index(op.In[int32](c, 0), index)
	if at < 0 {
		status.Refusef("device_index %d is not in group_assignment", index)
	}
	key := int(op.Scalar[int32](&c.Shapes, 2)) + at/width
	if key == 0 || key > math.MaxInt32 {
		status.Refusef("base_key and the device's row give the group key %d, which is reserved or too large", key)
	}
	op.Out[int32](c, 0)[0], op.Out[int32](c, 1)[0] = int32(width), int32(key)
}
