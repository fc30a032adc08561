package capi

import (
	"cmp"
	"fmt"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// This file has the inputs and outputs of a kernel's call. The methods need the call's lock.

// lendStorage is adoptStorage for a kernel. Its deletions must take effect at once, because the thread that it runs on
// may not call again, and because a tensor that lingers makes its memory look shared.
func lendStorage(storage *tensor.Tensor, dtype tensor.DType, shape tensor.Shape) token {
	return lendTensor(adoptStorage(storage, dtype, shape))
}

func lendTensor(made token) token {
	tensors.Shared(made).Quiet = false
	return made
}

// hold keeps a TF_Tensor's memory until the call ends, and returns the tensor.
func (k *kernelCall) hold(given token) *cTensor {
	t, use := tensors.Get(given, "tensor")
	k.held = append(k.held, use)
	return t
}

func (k *kernelCall) input(i int) *tensor.Tensor {
	return *itemOf(k.inputs, i, "input", status.OutOfRange)
}

func (k *kernelCall) output(o int) *kernelOutput {
	return itemOf(k.outputs, o, "output", status.OutOfRange)
}

// lendInput returns a TF_Tensor of an input. Only strings, and elements that are not aligned, are copied.
func (k *kernelCall) lendInput(i int) token {
	value := k.input(i)
	if value.DType() != tensor.String && (value.DType().Is(tensor.Objects) || value.Aligned()) {
		return lendStorage(value.Retain(), value.DType(), value.Shape())
	}
	copied := lendTensor(newTensor(value))
	k.hold(copied)
	return copied
}

// setOutput makes a TF_Tensor an output, whatever its dtype.
func (k *kernelCall) setOutput(o int, given token) {
	t, use := tensors.Get(given, "tensor")
	defer use.End()
	output, previous := k.output(o), k.output(o).value
	if t.dtype == tensor.String {
		*output = kernelOutput{strings: k.hold(given)}
	} else {
		*output = kernelOutput{value: t.value()}
	}
	previous.Release()
}

// allocateOutput gives even a kernel that asks for the wrong dtype its memory, as it may not look at the status.
func (k *kernelCall) allocateOutput(o int, dtype tensor.DType, shape tensor.Shape) token {
	k.output(o)
	k.failure = cmp.Or(k.failure, k.checkOutput(o, dtype))
	made := newScratch(dtype, shape)
	k.setOutput(o, made)
	return made
}

func newScratch(dtype tensor.DType, shape tensor.Shape) token {
	return lendTensor(TF_AllocateTensor(dtype, shape, bytesFor(dtype, shape)))
}

func (k *kernelCall) inputRange(name string) (start, end int) {
	start, end, err := op.ArgRange(k.instance.Signature.InputArg, k.instance.Values(), name)
	status.Check(err)
	return start, end
}

func TF_NumInputs(k *kernelCall) int  { return len(k.instance.Inputs) }
func TF_NumOutputs(k *kernelCall) int { return len(k.instance.Outputs) }

func TF_InputDatatype(k *kernelCall, i int) tensor.DType {
	return *itemOf(k.instance.Inputs, i, "input", status.OutOfRange)
}

func TF_ExpectedOutputDataType(k *kernelCall, o int) tensor.DType {
	return *itemOf(k.instance.Outputs, o, "output", status.OutOfRange)
}

func TF_IsHostMemoryInput(k *kernelCall, i int) bool { return TF_InputDatatype(k, i) != tensor.Invalid }
func TF_IsHostMemoryOutput(k *kernelCall, o int) bool {
	return TF_ExpectedOutputDataType(k, o) != tensor.Invalid
}

func TF_GetInput(k *kernelCall, i int, result *token) {
	defer k.lock()()
	*result = k.lendInput(i)
}

func TF_GetInputByName(k *kernelCall, name string, result *token) {
	start, end := k.inputRange(name)
	if end != start+1 {
		status.Refusef("the input %q is a list of %d tensors; use TF_InputRange", name, end-start)
	}
	TF_GetInput(k, start, result)
}

// inputRange is a TF_InputRange_Args.
type inputRange struct {
	_           [2]uintptr
	start, stop int32
	status      cStatus
}

// TF_InputRange reports to the status in args, if there is one.
func TF_InputRange(context token, name cString, args *inputRange) {
	start, end := -1, -1
	err := status.Try(func() { start, end = object(kernelCalls, context, "ctx").inputRange(name.required("name")) })
	args.start, args.stop = int32(start), int32(end)
	if args.status == 0 {
		status.Check(err)
	} else if err != nil {
		err = fmt.Errorf("TF_InputRange: %w", err)
	}
	args.status.set(err)
}

func TF_AllocateOutput(k *kernelCall, o int, dtype tensor.DType, shape []int, _ int) token {
	defer k.lock()()
	return k.allocateOutput(o, dtype, shape)
}

func TF_ForwardInputOrAllocateOutput(
	k *kernelCall, candidates []int32, o int, shape []int, forwarded array[int32],
) token {
	defer k.lock()()
	chosen := cmp.Or(forwarded.orNil(), new(int32))
	*chosen = -1
	dtype, count := TF_ExpectedOutputDataType(k, o), status.Must(tensor.Shape(shape).CheckedCount())
	for _, i := range candidates {
		// The two references that may exist are the run's and the call's.
		input, isShared := k.input(int(i)), k.abandoned || k.instance.Inputs[i].IsRef()
		if !isShared && input.DType() == dtype && input.Count() == count && input.OwnedBy(2) {
			made := lendStorage(input.View(0, shape), dtype, shape)
			k.setOutput(o, made)
			*chosen = i
			return made
		}
	}
	return k.allocateOutput(o, dtype, shape)
}

func TF_SetOutput(k *kernelCall, o int, given token) {
	defer k.lock()()
	t, use := tensors.Get(given, "tensor")
	defer use.End()
	k.output(o)
	status.Check(k.checkOutput(o, t.dtype))
	k.setOutput(o, given)
}

func TF_GetMutableOutput(k *kernelCall, o int) token {
	defer k.lock()()
	output := k.output(o)
	if t := output.strings; t != nil { // A view does not free the strings.
		return lendStorage(t.storage.View(0, t.storage.Shape()), t.dtype, t.shape)
	}
	if output.value == nil {
		status.Throw(status.Errorf(status.FailedPrecondition, "output %d has not been allocated or set", o))
	}
	return lendStorage(output.value.Retain(), output.value.DType(), output.value.Shape())
}

func TF_AllocateTemp(_ *kernelCall, dtype tensor.DType, shape []int, _ uintptr) token {
	return newScratch(dtype, shape)
}
