package server

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// unkept is the op id by which a caller asks for the outputs in the reply, so that they are not kept here.
const unkept = -1

func (r *runner) localDevice(name string) *device.Device {
	if r.cluster.IsLocal(name) {
		return status.Must(r.cluster.Device(name))
	}
	return status.Must(r.Devices().Place(status.Must(device.ParseName(name)), r.SoftPlacement.Load()))
}

// inputs returns a reference to each input of an operation.
func (r *runner) inputs(operation *clusterpb.Operation, on *device.Device) []eager.Operand {
	inputs := make([]eager.Operand, len(operation.OpInputs))
	err := status.Try(func() {
		for i, input := range operation.OpInputs {
			if input.RemoteHandle != nil {
				inputs[i] = status.Must(r.cluster.Resolve(input.RemoteHandle))
			} else {
				value := status.Must(r.cluster.Home().Decode(input.Tensor, nil))
				inputs[i] = eager.Operand{Device: on, DType: value.DType(), Tensor: value}
			}
		}
	})
	if err != nil {
		eager.ReleaseOperands(inputs)
		status.Throw(status.Errorf(status.CodeOf(err), "%s: %v", operation.Name, err))
	}
	return inputs
}

// declared returns the attributes that a signature has. Callers add others, which are hints to TensorFlow's runtime.
func declared(signature *op.Signature, attrs op.Values) op.Values {
	maps.DeleteFunc(attrs, func(name string, value *tfpb.AttrValue) bool {
		return value == nil || signature.AttrDef(name) == nil
	})
	return attrs
}

func (r *runner) env(on *device.Device) op.Env {
	env := r.Env()
	env.Device, env.Team.Cancel = on, r.cancelled
	return env
}

func (r *runner) runOperation(operation *clusterpb.Operation) *clusterpb.QueueResponse {
	if operation.IsComponentFunction {
		return r.runComponent(operation, nil)
	}
	signature, on := status.Must(r.Signature(operation.Name)), r.localDevice(operation.Device)
	attrs, inputs := declared(signature, operation.Attrs), r.inputs(operation, on)
	defer eager.ReleaseOperands(inputs)
	var outputs []eager.Operand
	switch {
	case signature.IsFunction:
		id := operation.Id
		if id == unkept {
			id = 1<<62 | rand.Int64()
		}
		request := &eager.Request{Signature: signature, Values: attrs, Device: on, Inputs: inputs, Env: r.env(on)}
		outputs = status.Must(r.cluster.RunAs(id, request))
	case operation.Name == "_Send" || operation.Name == "_Recv":
		outputs = r.transfer(signature, status.Must(signature.Complete(attrs)), inputs, on)
	default:
		outputs = r.execute(signature, attrs, inputs, on)
	}
	return r.answer(operation.Id, nil, outputs, signature.IsFunction)
}

// transfer runs a _Send or a _Recv without a kernel. Each has different attributes, so their kernels would fill the
// cache.
func (r *runner) transfer(
	signature *op.Signature, attrs op.Values, inputs []eager.Operand, on *device.Device,
) []eager.Operand {
	key, step := op.TransferKey(attrs), r.Env().Rendezvous
	if len(inputs) != len(signature.InputArg) {
		status.Refusef("%s: expected %d inputs, got %d", signature.Name, len(signature.InputArg), len(inputs))
	}
	if len(inputs) == 1 {
		status.Check(step.Send(key, status.Must(inputs[0].Fetch(r.cancelled, false))))
		return nil
	}
	value := status.Must(step.Recv(r.cancelled, key, tensor.DType(attrs["tensor_type"].GetType())))
	if value == nil {
		status.Refusef("_Recv: %q is a dead tensor", key.Name)
	}
	return []eager.Operand{{Device: on, DType: value.DType(), Tensor: value}}
}

// execute runs an ordinary op. It takes over the references to the inputs, and clears their places.
func (r *runner) execute(
	signature *op.Signature, attrs op.Values, inputs []eager.Operand, on *device.Device,
) []eager.Operand {
	o := &r.op
	status.Check(o.Reset(r.Context, signature.Name))
	defer o.Clear()
	o.Cancel, o.Local = r.cancelled, true
	status.Check(o.SetDevice(on.FullName))
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		o.Set(name, attrs[name])
	}
	for i, input := range inputs {
		o.AddInput(input.Value())
		inputs[i] = eager.Operand{}
	}
	results := status.Must(o.Execute(nil, nil, limits.ListLength))
	outputs := make([]eager.Operand, len(results))
	for i, result := range results {
		t, _ := result.Tensor() // The executor has no queue, so it is there.
		outputs[i] = eager.Operand{Device: result.Device, DType: t.DType(), Tensor: t}
	}
	return outputs
}

// answer returns the reply for an op, and takes over the references to its outputs. It keeps each under its entry in
// numbers, or under its position if numbers is nil.
func (r *runner) answer(id int64, numbers []int32, outputs []eager.Operand, withDevices bool) *clusterpb.QueueResponse {
	defer eager.ReleaseOperands(outputs)
	if numbers != nil && len(numbers) != len(outputs) {
		status.Refusef("the function has %d results, and the request numbers %d", len(outputs), len(numbers))
	}
	reply := new(clusterpb.QueueResponse)
	for i, output := range outputs {
		if id == unkept {
			value := status.Must(output.Fetch(r.cancelled, false))
			message, err := r.cluster.Home().Encode(value)
			value.Release()
			reply.Tensor = append(reply.Tensor, status.Must(message, err))
			continue
		}
		var shape tensor.Shape
		if output.Remote != nil {
			shape = status.Must(output.Remote.Shape())
		} else {
			shape = output.Tensor.Shape()
		}
		reply.Shape = append(reply.Shape, tensor.Ranked(shape).Proto())
		if withDevices {
			reply.Device = append(reply.Device, output.Device.FullName)
		}
		number := int32(i)
		if numbers != nil {
			number = numbers[i]
		}
		r.cluster.Keep(id, number, output)
		outputs[i] = eager.Operand{}
	}
	return reply
}

func (t *Task) runComponentFunction(
	ctx context.Context, request *clusterpb.RunComponentFunctionRequest,
) (_ any, err error) {
	defer status.Catch(&err)
	hungUp, release := wire.Cancellation(ctx)
	defer release()
	if request.Operation == nil {
		return nil, status.Invalidf("the request has no operation")
	}
	r, reply := new(runner), new(clusterpb.RunComponentFunctionResponse)
	t.within(r, request.ContextId, hungUp, func() {
		answer := r.runComponent(request.Operation, request.OutputNum)
		reply.Shape, reply.Tensor = answer.Shape, answer.Tensor
	})
	return reply, nil
}

// runComponent runs this task's part of a function. If that fails, so do the other parts' receives from it.
func (r *runner) runComponent(operation *clusterpb.Operation, numbers []int32) (reply *clusterpb.QueueResponse) {
	step := r.cluster.BeginStep(operation.FuncStepId)
	err := status.Try(func() {
		env := r.env(r.localDevice(operation.Device))
		signature, scope := r.component(operation.Name)
		env.Rendezvous, env.Functions = step, scope
		inputs := r.inputs(operation, env.Device)
		defer eager.ReleaseOperands(inputs)
		args := make([]*tensor.Tensor, len(inputs))
		defer tensor.ReleaseAll(args)
		for i, input := range inputs {
			args[i] = status.Must(input.Fetch(r.cancelled, false))
		}
		function := op.NewFuncRef(&tfpb.NameAttrList{Name: operation.Name, Attr: declared(signature, operation.Attrs)})
		var outputs []eager.Operand
		for _, result := range status.Must(scope.CallHere(&env, function, args)) {
			outputs = append(outputs, eager.Operand{Device: env.Device, DType: result.DType(), Tensor: result})
		}
		reply = r.answer(operation.Id, numbers, outputs, false)
	})
	if err != nil && step.ID != int64(r.cluster.ID) {
		step.Abort(err)
	}
	status.Check(err)
	return reply
}
