package tensorarray

import (
	"fmt"
	"slices"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	// Each version has its own kind of handle: a reference edge, two strings (container and name), and a resource.
	op.RegisterVersions(3,
		op.Def{Name: "TensorArray", New: newMaker},
		op.Def{Name: "TensorArrayGrad", New: newGradient},
	)
	op.Register(op.Def{Name: "TensorArrayGradWithShape", New: newGradient})
}

const container = "_tensor_arrays"

var serial atomic.Int64

// create returns a handle for the new resource r. If output 0 is a resource handle, r gets no name, and is freed as
// soon as the last op that uses it is done. The older kinds of handle need a name.
func create[R resource.Resource](c *op.Call, r R) *tensor.Tensor {
	key := resource.Key{Device: c.Env.Device, Container: container}
	if c.OutType(0) != tensor.Resource {
		key.Name = fmt.Sprint("_", serial.Add(1))
	}
	handle, scalar := c.Env.Transient().Handle(key)
	status.Must(resource.GetOrCreate(handle, func() R { return r }))
	return scalar
}

// emitHandle makes output 0 a handle, and output 1, if there is one, the flow that orders the array's ops.
func emitHandle(c *op.Call, scalar *tensor.Tensor) {
	if c.OutType(0) == tensor.String {
		scalar = c.Own(status.Must(resource.ReadRef(scalar)))
	}
	c.SetOut(0, scalar)
	if c.NumOutputs() > 1 {
		op.Out[float32](c, 1)[0] = 0
	}
}

func setHandle(s *op.Shapes, element tensor.Partial) {
	s.SetHandle(0)
	s.SetHeld(0, element)
	if s.NumOutputs() > 1 {
		s.Set(1)
	}
}

func inputHandle(c *op.Call) *resource.Handle {
	if c.In(0).DType() != tensor.String {
		return c.Handle(0)
	}
	names := op.In[string](c, 0)
	if len(names) != 2 {
		status.Refusef("handle must be a container and a name, got shape %v", c.Shape(0))
	}
	handle, scalar := c.Env.Transient().Handle(resource.Key{Device: c.Env.Device, Container: names[0], Name: names[1]})
	c.Own(scalar)
	return handle
}

// locked returns a kernel that runs on the array at input 0, with its lock held.
func locked(run func(*op.Call, *array)) func(*op.Call) {
	return func(c *op.Call) {
		a := status.Must(resource.Get[*array](inputHandle(c)))
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if a.closed {
			status.Refusef("the array has already been closed")
		}
		run(c, a)
	}
}

func newMaker(attrs *op.Attrs) op.Kernel {
	attrs.Ignore("tensor_array_name")
	dtype, shape := attrs.Type("dtype"), attrs.Shape("element_shape")
	grows, clears := attrs.Bool("dynamic_size"), attrs.Bool("clear_after_read")
	identical := attrs.Has("identical_element_shapes") && attrs.Bool("identical_element_shapes")
	rule := func(s *op.Shapes) {
		s.Ranked(0, 0)
		setHandle(s, shape)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		size := c.Int(0)
		if size < 0 {
			status.Refusef("size must not be negative, got %d", size)
		}
		emitHandle(c, c.Own(create(c, &array{
			dtype: dtype, identical: identical, clearsOnRead: clears, grows: grows,
			shape: shape, size: size, slots: map[int]slot{}, packedSize: neverPacked,
		})))
	}}
}

func newGradient(attrs *op.Attrs) op.Kernel {
	source := attrs.String("source")
	rule := func(s *op.Shapes) {
		if s.NumInputs() > 2 {
			setHandle(s, tensor.Partial{})
		} else {
			setHandle(s, s.Held(0))
		}
	}
	return op.Kernel{Shape: rule, Run: locked(func(c *op.Call, a *array) {
		if a.summed {
			status.Refusef("an array in which writes were summed has no gradient")
		}
		var leading tensor.Shape
		if c.NumInputs() > 2 {
			leading = slices.Clone(c.AsShape(2))
		}
		a.grows = false
		if a.gradients == nil {
			a.gradients = map[string]*tensor.Tensor{}
		}
		if a.gradients[source] == nil {
			a.gradients[source] = create(c, a.newGradient(leading))
		}
		emitHandle(c, a.gradients[source])
	})}
}
