package eager

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/observe/telemetry"
	"libtfgo/runtime/op"
)

// Op is an op that is being prepared. One thread uses it at a time. It keeps its storage when it is reset, so that
// running an op allocates nothing in the steady state. Reset the zero Op before use.
type Op struct {
	Context *Context
	// Cancel, if set, ends the op when it is cancelled.
	Cancel *cancel.Manager
	// Local keeps the op in this task, wherever its resources are.
	Local bool

	signature *op.Signature
	attrs     attrs
	asked     askedDevice
	ranOn     *device.Device
	inputs    []Value
	// argLengths counts the inputs of each argument so far. It stops, and lengthsLost is set, at a list whose tensors are
	// added one at a time, since nothing marks the end of that list.
	argLengths  []int
	lengthsLost bool

	key     []byte
	call    op.Call
	env     op.Env
	tensors []*tensor.Tensor
}

// Reset makes o a new op of the given name, which it does not keep. On failure o is unchanged.
func (o *Op) Reset(c *Context, name string) (err error) {
	signature := o.signature
	if signature == nil || signature.Name != name || signature.IsFunction {
		if signature, err = c.Signature(name); err != nil {
			return err
		}
	}
	o.Clear()
	o.Context, o.signature = c, signature
	return nil
}

// maxKeptBytes bounds the storage that an idle op holds on to.
const maxKeptBytes = 64 << 10

// Clear releases all that the op refers to.
func (o *Op) Clear() {
	o.clearInputs()
	if cap(o.attrs)+cap(o.key) > maxKeptBytes {
		o.attrs, o.key = nil, nil
	}
	o.Context, o.Cancel, o.attrs, o.asked.isSet, o.ranOn, o.env = nil, nil, o.attrs[:0], false, nil, op.Env{}
}

func (o *Op) clearInputs() {
	releaseAll(o.inputs)
	o.inputs, o.argLengths, o.lengthsLost = o.inputs[:0], o.argLengths[:0], false
}

// Signature returns the signature of the op or function.
func (o *Op) Signature() *op.Signature { return o.signature }

// Inputs returns the inputs so far, without new references.
func (o *Op) Inputs() []Value { return o.inputs }

// AddInput takes over a reference to value: the next argument, or the next tensor of a list.
func (o *Op) AddInput(value Value) {
	args, next := o.signature.InputArg, len(o.argLengths)
	o.lengthsLost = o.lengthsLost || next == len(args) || op.IsList(args[next])
	if !o.lengthsLost {
		o.argLengths = append(o.argLengths, 1)
	}
	o.inputs = append(o.inputs, value)
}

// AddInputList takes over references to values, which are the whole of the next argument, on failure too.
func (o *Op) AddInputList(values []Value) error {
	if !o.lengthsLost {
		if args, next := o.signature.InputArg, len(o.argLengths); next == len(args) || !op.IsList(args[next]) {
			releaseAll(values)
			return status.Invalidf("%s: argument %d is not a list; the op has %d arguments", o.signature.Name, next, len(args))
		}
		o.argLengths = append(o.argLengths, len(values))
	}
	o.inputs = append(o.inputs, values...)
	return nil
}

func (o *Op) inputTypes() []tensor.DType {
	types := make([]tensor.DType, len(o.inputs))
	for i, input := range o.inputs {
		types[i] = input.DType()
	}
	return types
}

// Execute runs or queues the op on the thread's executor, and appends a reference to each result to results. It
// fails if there are more than room of them. The inputs are emptied, and the attributes stay.
func (o *Op) Execute(thread *Thread, results []Value, room int) ([]Value, error) {
	chosen, s := thread.choiceIn(o.Context), o.Context.site.Load()
	kernel, request, err := o.prepare(s, chosen.policy, room)
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", o.signature.Name, err)
	case request != nil:
		results, err = s.submit(o.Context, request, o.inputs, chosen, o.Cancel, results)
	case chosen.executor.async:
		results, err = o.enqueue(chosen, kernel, results)
	default:
		results, err = o.run(kernel, chosen.mirroring, results)
	}
	o.clearInputs()
	if err != nil {
		telemetry.EagerOpFailed(err)
	}
	return results, err
}

// prepare returns the op's kernel, or else what to ask of the cluster.
func (o *Op) prepare(s *site, policy Policy, room int) (*kernel, *Request, error) {
	if err := o.Context.closing.Err(); err != nil {
		return nil, nil, err
	}
	if err := o.Cancel.Err(); err != nil {
		return nil, nil, err
	}
	placed, err := o.place(s, policy)
	if err != nil {
		return nil, nil, err
	}
	if s.cluster != nil && (o.signature.IsFunction || !s.isLocal(placed)) {
		request, err := o.clusterRequest(placed, room)
		return nil, request, err
	}
	kernel, err := o.Context.kernels.get(o, placed)
	if err != nil {
		return nil, nil, err
	}
	if err := checkRoom(len(kernel.Outputs), room); err != nil {
		return nil, nil, err
	}
	o.env = s.env
	o.env.Device, o.env.Team.Cancel, o.ranOn = placed, o.Cancel, placed
	kernel.runs.Add(1)
	return kernel, nil, nil
}

func checkRoom(outputs, room int) error {
	if outputs > room {
		return status.Invalidf("there are %d results, and num_retvals leaves room for %d", outputs, room)
	}
	return nil
}

// enqueue takes the op's inputs, and appends pending values to results.
func (o *Op) enqueue(chosen choice, kernel *kernel, results []Value) ([]Value, error) {
	t := &task{
		context: o.Context, kernel: kernel, env: o.env, mirroring: chosen.mirroring,
		inputs: slices.Clone(o.inputs), outputs: make([]future, len(kernel.Outputs)),
	}
	clear(o.inputs)
	for i, dtype := range kernel.Outputs {
		t.outputs[i].dtype = dtype
	}
	return chosen.executor.enqueue(t, func(i int) *device.Device { return kernel.resultDevice(i, o.ranOn) }, results)
}

// closedWhen returns a channel that is closed when cancelled is.
func closedWhen(cancelled *cancel.Manager) (_ <-chan struct{}, release func()) {
	closed := make(chan struct{})
	return closed, cancelled.Notify(func() { close(closed) })
}

func (o *Op) run(kernel *kernel, mirroring Mirroring, results []Value) ([]Value, error) {
	var stop <-chan struct{}
	if o.Cancel != nil {
		var release func()
		stop, release = closedWhen(o.Cancel)
		defer release()
	}
	tensors, err := takeTensors(o.tensors[:0], o.inputs, stop, o.Cancel.Err, o.Cancel, mirroring)
	if err != nil {
		return results, err
	}
	inputs := len(tensors)
	o.tensors = slices.Grow(tensors, len(kernel.Outputs))[:inputs+len(kernel.Outputs)]
	outputs := o.tensors[inputs:]
	if err := o.call.Run(kernel.Instance, &o.env, o.tensors[:inputs], outputs); err != nil {
		return results, err
	}
	for i, output := range outputs {
		results, outputs[i] = append(results, NewValue(output, kernel.resultDevice(i, o.ranOn))), nil
	}
	return results, nil
}
