package eager

import (
	"cmp"
	"fmt"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Cluster does for a context whatever involves other tasks. That includes every call of a function, whose nodes may
// be anywhere.
type Cluster interface {
	op.Functions
	// Devices returns the devices of all tasks, this one's first.
	Devices() device.Set
	// Owner returns the device of the resource that t names if that is in another task, and otherwise nil.
	Owner(t *tensor.Tensor) *device.Device
	// Run borrows the inputs, and returns a reference to each output. Another task may still be working on those.
	Run(request *Request) ([]Operand, error)
	// Wait returns when the other tasks have answered all that has been sent to them.
	Wait()
	// Added is called after a function is added to the context, since functions that were added earlier may call it.
	Added()
	// Forget drops what has been prepared of any function and, if a name is given, takes that function from the other
	// tasks.
	Forget(removed string)
}

// Remote is a counted reference to a tensor in another task. Its methods wait for the op that makes the tensor.
type Remote interface {
	Retain()
	Release()
	Device() *device.Device
	// Shape does not wait if the shape follows from those of the op's inputs.
	Shape() (tensor.Shape, error)
	Wait() error
	// Fetch returns a reference to a copy. With mirror set, the copy lasts as long as the Remote, and serves later calls.
	Fetch(cancelled *cancel.Manager, mirror bool) (*tensor.Tensor, error)
}

// Operand is a counted reference to a tensor: a local one, or a Remote.
type Operand struct {
	Device *device.Device
	DType  tensor.DType
	Tensor *tensor.Tensor
	Remote Remote
}

// Retain adds a reference and returns o.
func (o Operand) Retain() Operand {
	if o.Remote != nil {
		o.Remote.Retain()
	} else {
		o.Tensor.Retain()
	}
	return o
}

// Release drops a reference. The zero Operand is allowed.
func (o Operand) Release() {
	o.Tensor.Release()
	if o.Remote != nil {
		o.Remote.Release()
	}
}

// Fetch returns a reference to the tensor, or to a copy of a remote one.
func (o Operand) Fetch(cancelled *cancel.Manager, mirror bool) (*tensor.Tensor, error) {
	if o.Remote != nil {
		return o.Remote.Fetch(cancelled, mirror)
	}
	return o.Tensor.Retain(), nil
}

// Value returns o as a Value, which takes over the reference.
func (o Operand) Value() Value { return o.value(false) }

func (o Operand) value(placedLate bool) Value {
	if o.Remote == nil {
		return NewValue(o.Tensor, o.Device)
	}
	f := &future{dtype: o.DType, outcome: succeeded(), far: true, placedLate: placedLate, remote: o.Remote}
	f.refs.Store(1)
	return Value{Device: o.Device, future: f}
}

// ReleaseOperands releases each operand and clears its place.
func ReleaseOperands(operands []Operand) {
	for i, operand := range operands {
		operands[i] = Operand{}
		operand.Release()
	}
}

// Request is an op, a call of a function or, without a Signature, the copy of one input to a device.
type Request struct {
	Signature *op.Signature
	Values    op.Values
	Device    *device.Device
	Inputs    []Operand
	Outputs   []tensor.DType
	// Instance, if set, can tell the shapes of the outputs before the other task does.
	Instance *op.Instance
	// Env runs what is local. Its Team carries the cancellation.
	Env op.Env
	// Mirror keeps the copies that are made of inputs, for later ops.
	Mirror bool
	// Sent is set for an asynchronous executor. The cluster calls it for work that goes on after Run returns, and calls
	// answered with the outcome of that work.
	Sent func() (answered func(error))
}

func (r *Request) name() string {
	if r.Signature == nil {
		return "the copy to " + r.Device.FullName
	}
	return r.Signature.Name
}

// placedLate reports whether the devices of the results are known only after the run, as those of a function are.
func (r *Request) placedLate() bool { return r.Signature != nil && r.Signature.IsFunction }

// runOn waits for the inputs, which it borrows, and runs the request. If stop is closed while it waits, it returns the
// result of stopped.
func (r *Request) runOn(
	cluster Cluster, inputs []Value, stop <-chan struct{}, stopped func() error,
) ([]Operand, error) {
	r.Inputs = make([]Operand, len(inputs))
	for i, input := range inputs {
		if err := input.await(stop, stopped); err != nil {
			return nil, err
		}
		r.Inputs[i] = input.operand()
	}
	outputs, err := cluster.Run(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.name(), err)
	}
	return outputs, nil
}

// clusterRequest describes the op. It needs no kernel here: the other task may have one.
func (o *Op) clusterRequest(placed *device.Device, room int) (r *Request, err error) {
	r = &Request{Signature: o.signature, Device: placed}
	if !o.signature.IsStateful && !o.signature.IsFunction {
		if k, missing := o.Context.kernels.get(o, placed); missing == nil {
			r.Instance, r.Values, r.Outputs = k.Instance, k.values, k.Outputs
		}
	}
	if r.Instance == nil {
		r.Values, err = o.checkedValues()
		if err == nil {
			r.Outputs, err = op.ArgTypes(o.signature.OutputArg, r.Values)
		}
	}
	if err = cmp.Or(err, checkRoom(len(r.Outputs), room)); err != nil {
		return nil, err
	}
	runsOf(o.signature).Add(1)
	o.ranOn = placed
	return r, nil
}

// submit runs or queues a request. It borrows inputs.
func (s *site) submit(
	c *Context, r *Request, inputs []Value, chosen choice, cancelled *cancel.Manager, results []Value,
) ([]Value, error) {
	r.Env, r.Mirror = s.env, chosen.mirroring == MirrorAll
	r.Env.Device, r.Env.Team.Cancel = s.devices[0], cancelled
	if chosen.executor.async {
		r.Sent = chosen.executor.sent
		t := &task{
			context: c, request: r, cluster: s.cluster, env: r.Env, inputs: slices.Clone(inputs),
			outputs: make([]future, len(r.Outputs)),
		}
		for _, input := range inputs {
			input.Retain()
		}
		for i, dtype := range r.Outputs {
			t.outputs[i].dtype, t.outputs[i].far, t.outputs[i].placedLate = dtype, true, r.placedLate()
		}
		return chosen.executor.enqueue(t, func(int) *device.Device { return r.Device }, results)
	}
	stop, release := closedWhen(cancelled)
	defer release()
	outputs, err := r.runOn(s.cluster, inputs, stop, cancelled.Err)
	for _, output := range outputs {
		results = append(results, output.value(r.placedLate()))
	}
	return results, err
}

// Copy returns a reference to value on the device of the given name.
func (c *Context) Copy(thread *Thread, value Value, name string) (Value, error) {
	s := c.site.Load()
	target, err := s.allDevices().Find(name)
	if err != nil {
		return Value{}, err
	}
	if s.isLocal(target) && !value.IsFar() {
		value.Device = target
		return value.Retain(), nil
	}
	if s.cluster == nil {
		t, err := value.Tensor()
		if err != nil {
			return Value{}, err
		}
		return NewValue(t.Retain(), target), nil
	}
	request := &Request{Device: target, Outputs: []tensor.DType{value.DType()}}
	results, err := s.submit(c, request, []Value{value}, thread.choiceIn(c), nil, nil)
	if err != nil {
		return Value{}, err
	}
	return results[0], nil
}

// Mirroring says whether the copy that is made of an input in another task is kept for later ops.
type Mirroring int32

// The policies, with the values of TFE_ContextMirroringPolicy.
const (
	MirrorNone Mirroring = iota
	MirrorAll
)

// Check returns an error unless m is one of the policies.
func (m Mirroring) Check() error {
	if m != MirrorNone && m != MirrorAll {
		return status.Invalidf("the mirroring policy must be 0 or 1, got %d", m)
	}
	return nil
}

// Function returns the function that a request calls.
func (r *Request) Function() op.FuncRef {
	return op.NewFuncRef(&tfpb.NameAttrList{Name: r.Signature.Name, Attr: r.Values})
}
