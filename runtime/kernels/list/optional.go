package list

import (
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "OptionalNone", New: op.Fixed(op.ShapesScalar, runOptional)},
		op.Def{Name: "OptionalFromValue", New: op.Fixed(op.ShapesScalar, runOptional)},
		op.Def{Name: "OptionalHasValue", New: op.Fixed(shapeOfQuery, runHasValue)},
		op.Def{Name: "OptionalGetValue", New: newGetValue},
	)
}

// optional is a tuple of tensors, or nothing if there are none. It never changes.
type optional struct {
	refs   atomic.Int32
	values []*tensor.Tensor
	tensor.Nesting
}

// newOptional takes over the results of value, and frees them if it throws.
func newOptional(count int, value func(i int) *tensor.Tensor) *optional {
	o := &optional{values: make([]*tensor.Tensor, count)}
	err := status.Try(func() {
		for i := range o.values {
			o.values[i] = value(i)
			status.Check(o.Admit(o.values[i]))
		}
	})
	if err != nil {
		tensor.ReleaseAll(o.values)
		status.Throw(err)
	}
	return o
}

// Retain implements tensor.Object.
func (o *optional) Retain() { o.refs.Add(1) }

// Release implements tensor.Object.
func (o *optional) Release() {
	if o.refs.Add(-1) == 0 {
		tensor.ReleaseAll(o.values)
	}
}

// ZerosLike implements algebra.Variant.
func (o *optional) ZerosLike(walk *algebra.Walk) tensor.Object {
	return newOptional(len(o.values), func(i int) *tensor.Tensor { return walk.ZerosLike(o.values[i]) })
}

// Plus implements algebra.Variant.
func (o *optional) Plus(walk *algebra.Walk, object tensor.Object) tensor.Object {
	other, ok := object.(*optional)
	if !ok {
		status.Refusef("cannot add an optional and another kind of variant")
	}
	if len(o.values) != len(other.values) {
		status.Refusef("cannot add optionals of %d and %d components", len(o.values), len(other.values))
	}
	return newOptional(len(o.values), func(i int) *tensor.Tensor { return walk.Sum(o.values[i], other.values[i]) })
}

func optionalValues(c *op.Call) []*tensor.Tensor {
	return variantAt[*optional](c, 0, 0, "value of type optional").values
}

func runOptional(c *op.Call) { EmitOptional(c, c.Inputs()) }

// EmitOptional makes output 0 an optional that holds values, or an empty one if there are none. It throws.
func EmitOptional(c *op.Call, values []*tensor.Tensor) {
	emitVariant(c, newOptional(len(values), func(i int) *tensor.Tensor { return values[i].Keep() }))
}

func runHasValue(c *op.Call) {
	op.Out[bool](c, 0)[0] = len(optionalValues(c)) > 0
}

func newGetValue(a *op.Attrs) op.Kernel {
	shapes := a.Shapes("output_shapes")
	if count := len(a.Types("output_types")); len(shapes) != count {
		status.Refusef("there are %d output_types and %d output_shapes", count, len(shapes))
	}
	rule := func(s *op.Shapes) {
		s.Ranked(0, 0)
		for o, shape := range shapes {
			s.SetPartial(o, shape)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		values := optionalValues(c)
		if len(values) == 0 {
			status.Refusef("the optional does not have a value")
		}
		if len(values) != len(shapes) {
			status.Refusef("the optional has %d components, and %d were expected", len(values), len(shapes))
		}
		for o, value := range values {
			if value.DType() != c.OutType(o) || !shapes[o].Admits(value.Shape()) {
				status.Refusef("component %d of the optional is %v, and %v%v was expected", o, value, c.OutType(o), shapes[o])
			}
			c.SetOut(o, value)
		}
	}}
}
