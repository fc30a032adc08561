package op

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/observe/profiler"
	"libtfgo/runtime/state/resource"
)

// Call is one run of a kernel. Every tensor that a kernel gets from it is released when the kernel returns or throws,
// so a kernel retains only what it stores. Allocating methods throw on failure.
//
// The zero value is ready, and reusing one Call for many runs avoids allocation.
type Call struct {
	Shapes
	Env *Env

	outputTypes []tensor.DType
	results     []*tensor.Tensor
	owned       []*tensor.Tensor
}

// Run runs the op on inputs, whose dtypes must suit it, and fills results. It takes over the references to the inputs
// and clears their places, so a kernel may overwrite an input that nobody else holds. On error, results are nil.
func (c *Call) Run(instance *Instance, env *Env, inputs, results []*tensor.Tensor) error {
	c.instance, c.Env, c.inputs, c.results, c.outputTypes = instance, env, inputs, results, instance.Outputs
	c.ints, c.outputs = c.ints[:0], slicex.Resized(c.outputs, len(results))
	for o := range results { // Of what a rule says of an output, a run reads only the shape.
		results[o], c.outputs[o].Shape = nil, tensor.Partial{}
	}
	var err error
	if profiler.On() || env.Stats.WantsTimes() {
		err = c.invokeObserved()
	} else {
		err = c.invoke()
	}
	if err == nil && slices.Contains(results, nil) {
		err = status.Errorf(status.Internal, "the kernel left output %d unset", slices.Index(results, nil))
	}
	if err == nil && instance.traits&CutsStrings != 0 && keepMuchAlive(results, inputs) {
		err = detachStrings(env.Team, results)
	}
	for _, t := range c.owned {
		t.Seal()
	}
	if err != nil {
		err = instance.explain(err, inputs)
		tensor.ReleaseAll(results)
	}
	tensor.ReleaseAll(c.owned)
	tensor.ReleaseAll(inputs)
	c.owned, c.Env, c.inputs, c.results = c.owned[:0], nil, nil, nil
	return err
}

func (c *Call) invoke() (err error) {
	defer status.Catch(&err)
	c.instance.kernel.Shape(&c.Shapes)
	if c.instance.traits&Blocks != 0 && c.Env.Closing != nil {
		c.runUntilClosing()
	} else {
		c.instance.kernel.Run(c)
	}
	return nil
}

// runUntilClosing runs a kernel that waits, and cancels it if the context is deleted meanwhile.
func (c *Call) runUntilClosing() {
	env, either := *c.Env, new(cancel.Manager)
	defer either.Follow(env.Team.Cancel)()
	defer either.Follow(env.Closing)()
	env.Team.Cancel, c.Env = either, &env
	c.instance.kernel.Run(c)
}

// Team returns the threads that the kernel may use.
func (c *Call) Team() parallel.Team { return c.Env.Team }

// Inputs returns all the inputs.
func (c *Call) Inputs() []*tensor.Tensor { return c.inputs }

// Outputs returns the outputs that have been allocated, and nil for the others.
func (c *Call) Outputs() []*tensor.Tensor { return c.results }

// TakeInputs hands over the references to the inputs from start on, which the kernel can then no longer read.
func (c *Call) TakeInputs(start int) []*tensor.Tensor {
	taken := slices.Clone(c.inputs[start:])
	clear(c.inputs[start:])
	return taken
}

// Handle returns the resource handle or the reference variable at input i.
func (c *Call) Handle(i int) *resource.Handle {
	handle := resource.FirstHandle(c.In(i))
	if handle == nil {
		status.Refusef("%s does not hold a resource handle", c.Name(i))
	}
	return handle
}

// OutType returns the dtype of output o.
func (c *Call) OutType(o int) tensor.DType { return c.outputTypes[o] }

// OutShape returns the shape that the rule gave output o.
func (c *Call) OutShape(o int) tensor.Shape {
	if !c.outputs[o].Shape.Ranked {
		panic("the shape rule did not set the output")
	}
	return c.outputs[o].Shape.Dims
}

// Out returns output o. The first call allocates it, in the shape that the rule gave and with arbitrary contents.
func (c *Call) Out(o int) *tensor.Tensor {
	if c.results[o] == nil {
		c.Allocate(o, c.OutShape(o)...)
	}
	return c.results[o]
}

// OutReusing is Out, but takes the memory of one of the listed inputs if it has the same dtype and size and nobody
// else holds it. The kernel must then read each element before it writes it.
func (c *Call) OutReusing(o int, inputs ...int) *tensor.Tensor {
	dtype, count := c.OutType(o), c.OutShape(o).Count()
	for _, i := range inputs {
		if in := c.inputs[i]; in.DType() == dtype && dtype.Is(tensor.Plain) && in.Count() == count && in.Exclusive() {
			return c.Share(o, in, 0)
		}
	}
	return c.Out(o)
}

// Allocate returns output o in a shape that depends on the data, with arbitrary contents.
func (c *Call) Allocate(o int, dims ...int) *tensor.Tensor {
	if c.results[o] != nil || c.OutType(o).Is(tensor.Objects) {
		return c.SetOut(o, c.Temp(c.OutType(o), dims...))
	}
	c.results[o] = status.Must(tensor.New(c.OutType(o), dims))
	return c.results[o]
}

// Share makes output o the elements of t from offset on, in the shape that the rule gave, without a copy.
func (c *Call) Share(o int, t *tensor.Tensor, offset int) *tensor.Tensor {
	if shape := c.OutShape(o); offset != 0 || !shape.Equal(t.Shape()) {
		t = c.Own(t.View(offset, shape))
	}
	return c.SetOut(o, t)
}

// SetOut makes t output o, with a reference of its own, and returns it.
func (c *Call) SetOut(o int, t *tensor.Tensor) *tensor.Tensor {
	if previous := c.results[o]; previous != nil {
		c.Own(previous)
	}
	c.results[o] = t.Retain()
	return t
}

// Own takes over a reference to t, to be released when the kernel ends, and returns t.
func (c *Call) Own(t *tensor.Tensor) *tensor.Tensor {
	c.owned = append(c.owned, t)
	return t
}

// Temp returns a tensor with arbitrary contents that lasts until the kernel ends.
func (c *Call) Temp(dtype tensor.DType, dims ...int) *tensor.Tensor {
	return c.Own(status.Must(tensor.New(dtype, dims)))
}

// Reshaped returns t in another shape, without a copy, until the kernel ends.
func (c *Call) Reshaped(t *tensor.Tensor, dims ...int) *tensor.Tensor { return c.Own(t.View(0, dims)) }

// Converted returns t in the given dtype, until the kernel ends. It is t itself if that has the dtype.
func (c *Call) Converted(t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	if t.DType() == dtype {
		return t
	}
	converted := c.Temp(dtype, t.Shape()...)
	prim.Convert(c.Team(), converted, t)
	return converted
}

// In returns the elements of input i.
func In[T any](c *Call, i int) []T { return tensor.Data[T](c.In(i)) }

// Out returns the elements of output o, allocating it as Call.Out does.
func Out[T any](c *Call, o int) []T { return tensor.Data[T](c.Out(o)) }
