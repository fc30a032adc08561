package op

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// ShapeUnchanged is the rule of an op whose first output has the shape of its first input.
func ShapeUnchanged(s *Shapes) { s.Same(0, 0) }

// ShapeIs returns the rule of an op whose attribute gives the shape of its output.
func ShapeIs(shape tensor.Partial) func(*Shapes) {
	return func(s *Shapes) { s.SetPartial(0, shape) }
}

// ShapesScalar is the rule of an op whose outputs, if any, are scalars.
func ShapesScalar(s *Shapes) {
	for o := range s.NumOutputs() {
		s.Set(o)
	}
}

// ShapesUnknown is the rule of an op whose output shapes are not known until it runs.
func ShapesUnknown(*Shapes) {}

// ShapeBroadcast is the rule of an op whose output has the shape that all its inputs broadcast to.
func ShapeBroadcast(s *Shapes) {
	shape := s.Shape(0)
	for i := 1; i < s.NumInputs(); i++ {
		if next := s.Shape(i); len(next) > 0 {
			shape = s.Broadcast(shape, next)
		}
	}
	s.Set(0, shape...)
}

// Broadcast returns the shape that a and b broadcast to, or throws.
func (s *Shapes) Broadcast(a, b tensor.Shape) tensor.Shape {
	shape := s.Dims(max(len(a), len(b)))
	if !BroadcastInto(shape, a, b) {
		status.Refusef("incompatible shapes: %v and %v", a, b)
	}
	return shape
}

// BroadcastInto fills shape, whose rank is the larger of a's and b's, and reports whether they broadcast.
func BroadcastInto(shape, a, b tensor.Shape) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	copy(shape, a)
	tail := shape[len(a)-len(b):]
	for i, size := range b {
		switch {
		case size == 1:
		case tail[i] == 1 || tail[i] == tensor.Unknown:
			tail[i] = size
		case !tensor.SizesMatch(tail[i], size):
			return false
		}
	}
	return true
}

// Axis returns axis as a number from 0 to rank-1; negative ones count from the end. It throws if axis is out of range.
func Axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		status.Refusef("axis %d is not in the range [%d, %d)", axis, -rank, rank)
	}
	if axis < 0 {
		return axis + rank
	}
	return axis
}

// Scalar returns input i, which must be a scalar of T.
func Scalar[T any](s *Shapes, i int) T {
	s.Ranked(i, 0)
	return tensor.Data[T](s.In(i))[0]
}

// ScalarsFrom throws unless the inputs from first on are scalars.
func (s *Shapes) ScalarsFrom(first int) {
	for i := first; i < s.NumInputs(); i++ {
		s.Ranked(i, 0)
	}
}

// ShapesForwarded is the rule of an op with the trait Forwards.
func ShapesForwarded(s *Shapes) {
	for i := range s.NumOutputs() {
		s.Same(i, i)
	}
}

// Forward is the Run of an op with the trait Forwards.
func Forward(c *Call) {
	for i, input := range c.Inputs() {
		c.SetOut(i, input)
	}
}
