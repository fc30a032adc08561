package control

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "BatchFunction", New: newBatchFunction}) }

// batchFunction runs each request at once as a batch of its own, as TensorFlow does with a request that comes alone.
// Waiting for others would only delay it: runs on a CPU already go side by side.
type batchFunction struct {
	function op.FuncRef
	// batched counts the inputs that have a row for each example. The others are passed on as they are.
	batched int
	maxRows int
	// sizes, unless it is empty, lists the only numbers of rows that the function may be given.
	sizes []int
}

func newBatchFunction(a *op.Attrs) op.Kernel {
	a.Ignore("num_batch_threads", "batch_timeout_micros", "max_enqueued_batches", "container", "shared_name",
		"batching_queue", "low_priority_max_batch_size", "low_priority_batch_timeout_micros",
		"low_priority_allowed_batch_sizes", "low_priority_max_enqueued_batches", "mixed_priority_policy",
		"batch_padding_policy")
	k := batchFunction{function: a.Func("f"), maxRows: a.Int("max_batch_size"), sizes: a.Ints("allowed_batch_sizes")}
	_, k.batched = a.Inputs("in_tensors")
	for i, size := range k.sizes {
		if size < 1 || i > 0 && size <= k.sizes[i-1] {
			status.Refusef("allowed_batch_sizes must be positive and rising, got %v", k.sizes)
		}
	}
	if splits := a.Bool("enable_large_batch_splitting"); !splits && len(k.sizes) > 0 && slices.Max(k.sizes) != k.maxRows {
		status.Refusef("allowed_batch_sizes is %v, and must end with max_batch_size, which is %d", k.sizes, k.maxRows)
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: k.run}
}

func (k batchFunction) run(c *op.Call) {
	rows := c.AtLeast(0, 1)[0]
	for i := range k.batched {
		if c.AtLeast(i, 1)[0] != rows {
			status.Refusef("%s has %d rows, and %s has %d", c.Name(0), rows, c.Name(i), c.Shape(i)[0])
		}
	}
	switch {
	case rows > k.maxRows:
		status.Refusef("the inputs have %d rows, and max_batch_size is %d", rows, k.maxRows)
	case rows == 0:
		for o := range c.NumOutputs() {
			c.Allocate(o, 0)
		}
		return
	}
	step := rows
	if len(k.sizes) > 0 {
		step = slices.Max(k.sizes)
	}
	for start := 0; start < rows; start += step {
		k.runPart(c, start, min(step, rows-start), rows)
	}
}

// runPart calls the function on count rows from start on, and puts its results in those rows of the outputs.
func (k batchFunction) runPart(c *op.Call, start, count, rows int) {
	padded := count
	if i, _ := slices.BinarySearch(k.sizes, count); i < len(k.sizes) {
		padded = k.sizes[i]
	}
	args := slices.Clone(c.Inputs())
	for i := range k.batched {
		args[i] = paddedRows(c, args[i], start, count, padded)
	}
	for _, arg := range args {
		arg.Retain()
	}
	results := status.Must(c.Env.Functions.Call(c.Env, k.function, args))
	for _, result := range results {
		c.Own(result)
	}
	c.CheckResults(results)
	for o, result := range results {
		if result.Rank() == 0 || result.Dim(0) != padded {
			status.Throw(status.Errorf(status.FailedPrecondition,
				"result %d of the function must have a row for each of the %d that it was given, got %v", o, padded, result))
		}
		shape, width := withRows(result, rows), result.Count()/padded
		switch {
		case count == rows:
			c.SetOut(o, c.Reshaped(result, shape...))
			continue
		case start == 0:
			c.Allocate(o, shape...)
		case !shape.Equal(c.Out(o).Shape()):
			status.Refusef("result %d of the function is %v for one part of the batch, which does not fit into %v",
				o, result, c.Out(o))
		}
		tensor.Copy(c.Out(o), start*width, result, 0, count*width)
	}
}

func withRows(t *tensor.Tensor, rows int) tensor.Shape {
	return slices.Concat(tensor.Shape{rows}, t.Shape()[1:])
}

// paddedRows returns count rows of t from start on, and then the first of those again until there are padded.
func paddedRows(c *op.Call, t *tensor.Tensor, start, count, padded int) *tensor.Tensor {
	width := t.Count() / t.Dim(0)
	if padded == count {
		return c.Own(t.View(start*width, withRows(t, count)))
	}
	part := c.Temp(t.DType(), withRows(t, padded)...)
	tensor.Copy(part, 0, t, start*width, count*width)
	for row := count; row < padded && width > 0; row++ {
		tensor.Copy(part, row*width, t, start*width, width)
	}
	part.Seal()
	return part
}
