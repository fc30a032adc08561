package capi

import (
	"fmt"
	"unsafe"

	"libtfgo/internal/garbage"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// modelMaxDims is TF_MODEL_MAX_DIMS.
const modelMaxDims = 8

// cModelInput is a TF_ModelInput.
type cModelInput struct {
	name   cString
	dtype  tensor.DType
	rank   int32
	dims   [modelMaxDims]int
	data   array[byte]
	size   int
	tensor token
}

// cModelOutput is a TF_ModelOutput.
type cModelOutput struct {
	name     cString
	buffer   array[byte]
	capacity int
	dtype    tensor.DType
	rank     int32
	dims     [modelMaxDims]int
	size     int
	tensor   token
}

// usualPorts is how many inputs and outputs a run can list without allocating.
const usualPorts = 8

func TF_ModelRun(c *call, given token, signature cString, inputs []cModelInput, outputs []cModelOutput) {
	TF_ModelRunCancellable(c, given, signature, inputs, outputs, 0)
}

func TF_ModelRunCancellable(
	c *call, given token, signature cString, inputs []cModelInput, outputs []cModelOutput, manager token,
) {
	stop := beginModelRun(c, outputs, manager)
	m, use := models.Get(given, "model")
	defer use.End()
	runModel(m.runner(signature), inputs, outputs, stop)
}

func TF_ModelRunGraph(
	c *call, given token, targets []cString, inputs []cModelInput, outputs []cModelOutput, manager token,
) {
	stop := beginModelRun(c, outputs, manager)
	m, use := models.Get(given, "model")
	defer use.End()
	feeds := mapSlice(inputs, func(in cModelInput) string { return in.name.copy("the name of an input") })
	fetches := mapSlice(outputs, func(out cModelOutput) string { return out.name.copy("the name of an output") })
	part := status.Must(m.Select(feeds, fetches, copyStrings(targets, "an element of targets")))
	runModel(m.Bind(part), inputs, outputs, stop)
}

// beginModelRun empties the results, and returns the manager, which may be nil.
func beginModelRun(c *call, outputs []cModelOutput, manager token) *cancel.Manager {
	c.giveWay()
	forgetResults(outputs)
	if manager == 0 {
		return nil
	}
	return object(cancellationManagers, manager, "manager")
}

func forgetResults(outputs []cModelOutput) {
	for i := range outputs {
		outputs[i].size, outputs[i].tensor = 0, 0
	}
}

func runModel(runner *model.Runner, inputs []cModelInput, outputs []cModelOutput, stop *cancel.Manager) {
	places := make([]int, 0, usualPorts)
	for i := range outputs { // A wrong name is refused before the run changes any variable.
		places = append(places, outputs[i].placeIn(runner, i))
	}
	garbage.Watch()
	values := make([]model.Input, 0, usualPorts)
	// While the inputs are held, a result that is a view of the caller's memory counts as shared, and is copied.
	defer func() {
		for _, input := range values {
			input.Value.Release()
		}
	}()
	for i := range inputs {
		value, err := inputs[i].value(runner.Team())
		if err != nil {
			status.Throw(fmt.Errorf("inputs[%d] (%q): %w", i, inputs[i].name.view(), err))
		}
		values = append(values, model.Input{Name: inputs[i].name.view(), Value: value})
	}
	results := status.Must(runner.RunInputs(stop, values))
	defer tensor.ReleaseAll(results)
	for i, at := range places {
		if err := outputs[i].receive(runner.Team(), results[at]); err != nil {
			for _, made := range outputs[:i] {
				tensors.TryDelete(made.tensor)
			}
			forgetResults(outputs)
			status.Throw(fmt.Errorf("the output %q: %w", runner.Outputs[at].Name, err))
		}
	}
}

// value returns a reference to the input's value, or nil if the caller has given only its name.
func (in *cModelInput) value(team parallel.Team) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	switch {
	case in.tensor != 0:
		return valueOf(team, in.tensor, "tensor"), nil
	case in.dtype == tensor.Invalid && in.data == 0:
		return nil, nil
	case in.rank < 0 || in.rank > modelMaxDims:
		return nil, status.Invalidf("num_dims is %d, and must be from 0 to %d; give more dimensions in a tensor",
			in.rank, modelMaxDims)
	}
	shape, data := tensor.Shape(in.dims[:in.rank]), in.data.slice(in.size, "data")
	if in.dtype == tensor.String {
		if status.Must(shape.CheckedCount()) != 1 {
			return nil, status.Invalidf("data holds one string, and the shape is %v; give several in a tensor", shape)
		}
		return tensor.Of(shape, string(data)), nil
	}
	if needed := bytesFor(in.dtype, shape); needed != len(data) {
		return nil, status.Invalidf("%s %s has %d bytes, and size is %d",
			model.TypeName(in.dtype), model.ShapeText(tensor.Ranked(shape)), needed, len(data))
	}
	if len(data) > 0 && uintptr(in.data)%uintptr(in.dtype.Size()) == 0 {
		lent := status.Must(tensor.Wrap(in.dtype, shape, unsafe.Pointer(unsafe.SliceData(data)), len(data), func() {}))
		lent.Expose() // Whatever the run stores of it is then a copy.
		return lent, nil
	}
	aligned := status.Must(tensor.New(in.dtype, shape))
	copy(aligned.Bytes(), data)
	return aligned, nil
}

// placeIn returns the place of the output among the runner's results. Most callers list them in that order.
func (out *cModelOutput) placeIn(runner *model.Runner, likely int) int {
	name := out.name.view()
	if likely < len(runner.Outputs) && runner.Outputs[likely].Name == name {
		return likely
	}
	return status.Must(runner.OutputAt(name))
}

// receive describes a result, and copies it to the buffer or hands it out as a tensor.
func (out *cModelOutput) receive(team parallel.Team, result *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	out.rank = int32(result.Rank())
	clear(out.dims[copy(out.dims[:], result.Shape()):])
	contents, isOptional := result.Bytes(), out.dtype == tensor.Invalid
	fits := result.DType().Is(tensor.Plain) && len(contents) <= out.capacity && result.Rank() <= modelMaxDims
	if out.buffer == 0 || isOptional && !fits {
		out.dtype, out.tensor = result.DType(), newTensorBy(team, result)
		return nil
	}
	if isOptional {
		out.dtype = result.DType()
	}
	switch dtype := result.DType(); {
	case dtype != out.dtype:
		return status.Invalidf("it is %s, and the buffer's dtype is %s", model.Describe(result), model.TypeName(out.dtype))
	case dtype == tensor.String && result.Count() == 1:
		text := tensor.Data[string](result)[0]
		contents = unsafe.Slice(unsafe.StringData(text), len(text))
	case !dtype.Is(tensor.Plain):
		return status.Invalidf("a buffer cannot hold %s; leave it NULL to get a tensor", model.Describe(result))
	}
	if len(contents) > out.capacity {
		return status.Invalidf("it is %s and has %d bytes, and the buffer's capacity is %d",
			model.Describe(result), len(contents), out.capacity)
	}
	out.size = copy(out.buffer.slice(len(contents), "buffer"), contents)
	return nil
}
