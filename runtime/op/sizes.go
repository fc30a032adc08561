package op

import (
	"math"
	"math/bits"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// AddSizes returns a + b, or Unknown if either is. It throws on overflow.
func AddSizes(a, b int) int {
	if a == tensor.Unknown || b == tensor.Unknown {
		return tensor.Unknown
	}
	if a > math.MaxInt-b {
		status.Refusef("the size %d + %d is too large", a, b)
	}
	return a + b
}

// MultiplySizes returns a * b, or Unknown if either is. It throws on overflow.
func MultiplySizes(a, b int) int {
	if a == tensor.Unknown || b == tensor.Unknown {
		return tensor.Unknown
	}
	overflow, product := bits.Mul64(uint64(a), uint64(b))
	if overflow != 0 || product > math.MaxInt {
		status.Refusef("the size %d * %d is too large", a, b)
	}
	return int(product)
}

// Joined returns the parts one after the other, in a shape that the caller may change.
func (s *Shapes) Joined(parts ...[]int) tensor.Shape {
	rank := 0
	for _, part := range parts {
		rank += len(part)
	}
	shape := s.Dims(rank)[:0]
	for _, part := range parts {
		shape = append(shape, part...)
	}
	return shape
}

// Want throws unless input i can have the given shape.
func (s *Shapes) Want(i int, want ...int) {
	if shape := s.Partial(i); !shape.Admits(want) {
		status.Refusef("%s must have shape %s, got %v", s.Name(i), tensor.Shape(want).String(), shape)
	}
}
