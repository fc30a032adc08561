// Package conv holds the ops that slide a window over images: convolutions, pooling, dilation and their gradients.
package conv

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// expect throws unless input i can have the shape that the forward op gives to the named tensor.
func expect(s *op.Shapes, i int, want tensor.Shape, of string) {
	if got := s.Ranked(i, len(want)); !got.Compatible(want) {
		status.Refusef("%s must have the shape %v of the forward op's %s, got %v", s.Name(i), want, of, got)
	}
}

// sizes returns the shape that the vector at input i holds, which must have the given rank.
func sizes(s *op.Shapes, i, rank int) tensor.Shape {
	if s.Ranked(i, 1)[0] == tensor.Unknown {
		return tensor.UnknownShape(rank)
	}
	shape := s.AsShape(i)
	if len(shape) != rank {
		status.Refusef("%s must hold %d sizes, got %v", s.Name(i), rank, shape)
	}
	return shape
}
