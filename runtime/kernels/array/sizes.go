package array

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

const unknown = tensor.Unknown

// divideSize returns size / parts, or unknown if size is. It throws unless the division is exact.
func divideSize(what string, size, parts int) int {
	if size == unknown {
		return unknown
	}
	if size%parts != 0 {
		status.Refusef("%s is %d, which is not divisible by %d", what, size, parts)
	}
	return size / parts
}

// exceeds reports whether value is known to be above size.
func exceeds(value, size int) bool { return size != unknown && value > size }

// setRank records the rank of output o, in case the rule stops at an unknown value before it finds the sizes.
func setRank(s *op.Shapes, o, rank int) {
	if !s.Running() {
		s.Set(o, tensor.UnknownShape(rank)...)
	}
}

// wantScalars throws unless the given inputs are scalars.
func wantScalars(s *op.Shapes, inputs ...int) {
	for _, i := range inputs {
		s.Ranked(i, 0)
	}
}

// wantAtMostVector throws unless input i is a scalar or a vector.
func wantAtMostVector(s *op.Shapes, i int) {
	if shape := s.Partial(i); len(shape.Dims) > 1 {
		status.Refusef("%s must be a scalar or a vector, got shape %v", s.Name(i), shape)
	}
}

// wantOneValue throws unless input i is a scalar or, as old graphs have it, a vector of one element.
func wantOneValue(s *op.Shapes, i int) {
	if shape := s.Partial(i); len(shape.Dims) > 1 || !tensor.SizesMatch(shape.Dims.Count(), 1) {
		status.Refusef("%s must be a scalar, got shape %v", s.Name(i), shape)
	}
}

// wantNotNegative throws if any of the values of input i is negative.
func wantNotNegative(s *op.Shapes, i int, values []int) {
	if slices.ContainsFunc(values, func(value int) bool { return value < 0 }) {
		status.Refusef("%s must not be negative, got %v", s.Name(i), values)
	}
}

// sizesOf is Shapes.Sizes for an input whose known elements may not be negative.
func sizesOf(s *op.Shapes, i int) tensor.Shape {
	sizes := s.Sizes(i)
	if s.Known(i) {
		wantNotNegative(s, i, sizes)
	}
	return sizes
}

// stridesOf is Shape.Strides without an allocation.
func stridesOf(s *op.Shapes, shape tensor.Shape) []int {
	strides, stride := s.Dims(len(shape)), 1
	for axis, size := range slices.Backward(shape) {
		strides[axis] = stride
		stride *= size
	}
	return strides
}

// whole is prim.Whole without an allocation.
func whole(c *op.Call, t *tensor.Tensor) prim.Strided {
	return prim.Strided{Tensor: t, Strides: stridesOf(&c.Shapes, t.Shape())}
}

// emitView makes output o the elements that view picks at each index of shape. If they are contiguous, it shares their
// memory and copies nothing.
func emitView(c *op.Call, o int, shape tensor.Shape, view prim.Strided) {
	if slices.Contains(shape, 0) {
		c.Out(o)
		return
	}
	dense := stridesOf(&c.Shapes, shape)
	for axis, size := range shape {
		if size > 1 && view.Strides[axis] != dense[axis] {
			prim.Copy(c.Team(), shape, prim.Strided{Tensor: c.Out(o), Strides: dense}, view)
			return
		}
	}
	c.Share(o, view.Tensor, view.Offset)
}

// writableCopy returns output 0 with the elements of input 0, in the input's own memory if nobody else holds it.
func writableCopy(c *op.Call) *tensor.Tensor {
	in, out := c.In(0), c.OutReusing(0, 0)
	if out.Pointer() != in.Pointer() {
		prim.Copy(c.Team(), in.Shape(), whole(c, out), whole(c, in))
	}
	return out
}

// zeroedOutput returns output 0, filled with zeros.
func zeroedOutput(c *op.Call) *tensor.Tensor {
	prim.Fill(c.Team(), c.Out(0), nil)
	return c.Out(0)
}
