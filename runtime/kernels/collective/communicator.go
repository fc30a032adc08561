package collective

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/resource"
)

// The third versions of the ops take their group from a resource, which also numbers their instances.
func init() {
	op.Register(
		op.Def{Name: "CollectiveInitializeCommunicator", Traits: op.Blocks, New: newCommunicator},
		op.Def{Name: "CollectiveReduceV3", Traits: op.Blocks, New: newReduceV3},
		op.Def{Name: "CollectiveAllToAllV3", Traits: op.Blocks, New: newAllToAllV3},
	)
}

// rankInstance is the instance key under which the members tell each other the ranks that they have chosen.
const rankInstance = -1

// communicator is one member's place in a group.
type communicator struct {
	key, size int32
	timeout   time.Duration
	// chosen has the rank that each member has chosen, in the order of their devices.
	chosen    []int
	instances atomic.Int32
}

func (*communicator) Kind() string { return "communicator" }
func (*communicator) Close()       {}

func (m *communicator) call(c *op.Call, instance int32, timeout time.Duration) collective.Call {
	return collective.Call{
		Device: c.Env.Device, Team: c.Team(), Timeout: cmp.Or(timeout, m.timeout),
		GroupKey: m.key, GroupSize: m.size, InstanceKey: instance,
	}
}

func (m *communicator) next(c *op.Call, timeout time.Duration) collective.Call {
	return m.call(c, m.instances.Add(1)-1, timeout)
}

// introduce waits for the other members, and learns their ranks.
func (m *communicator) introduce(c *op.Call, rank int32) {
	own, all, call := c.Own(tensor.Vector(rank)), c.Temp(tensor.Int32, int(m.size)), m.call(c, rankInstance, 0)
	call.Stateless = true
	status.Check(taskOf(c).AllGather(call, all, own))
	taken := make([]bool, m.size)
	for _, chosen := range tensor.Data[int32](all) {
		if chosen < 0 || chosen >= m.size || taken[chosen] {
			status.Refusef("each member of group %d needs a rank of its own below %d, and one has the rank %d",
				m.key, m.size, chosen)
		}
		taken[chosen], m.chosen = true, append(m.chosen, int(chosen))
	}
}

func newCommunicator(a *op.Attrs) op.Kernel {
	a.Ignore("communication_hint")
	timeout := timeoutOf(a)
	shape := func(s *op.Shapes) {
		s.Set(0)
		for i := range s.NumInputs() {
			s.Want(i)
		}
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		key, rank, size := op.Scalar[int32](&c.Shapes, 0), op.Scalar[int32](&c.Shapes, 1), op.Scalar[int32](&c.Shapes, 2)
		if rank < 0 || rank >= size {
			status.Refusef("rank must be from 0 to below group_size, and they are %d and %d", rank, size)
		}
		name := fmt.Sprintf("%d:%d:%d", key, rank, size)
		handle := c.Publish(resource.Key{Device: c.Env.Device, Container: "collective_op_group", Name: name})
		if _, err := resource.Get[*communicator](handle); status.CodeOf(err) != status.NotFound {
			status.Check(err)
			return
		}
		fresh := &communicator{key: key, size: size, timeout: timeout}
		fresh.introduce(c, rank)
		_, err := resource.GetOrCreate(handle, func() *communicator { return fresh })
		status.Check(err)
	}}
}

// communicatorOf throws unless the op is for the whole group.
func communicatorOf(c *op.Call) *communicator {
	if assignment := c.In(2); assignment.Count() > 0 {
		status.Throw(status.Unimplementedf("group_assignment must be empty, as in TensorFlow, and is %v", assignment))
	}
	return op.Resource[*communicator](c, 1)
}

func newReduceV3(a *op.Attrs) op.Kernel {
	how, timeout := collective.Reducer{Merge: merges[a.String("reduction")], RingsPerDevice: -1}, timeoutOf(a)
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		status.Check(taskOf(c).AllReduce(communicatorOf(c).next(c, timeout), how, c.OutReusing(0, 0), c.In(0)))
	}}
}

func newAllToAllV3(a *op.Attrs) op.Kernel {
	timeout := timeoutOf(a)
	shape := func(s *op.Shapes) {
		s.Same(0, 0)
		s.AtLeast(0, 1)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		m := communicatorOf(c)
		checkRows(int(m.size), c.In(0).Shape())
		status.Check(taskOf(c).Exchange(m.next(c, timeout), m.chosen, c.Out(0), c.In(0)))
	}}
}
