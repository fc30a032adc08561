package service

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// ArrayShape returns a valid shape with lists of its own. A nil layout means row-major.
func ArrayShape(dtype tensor.DType, dims tensor.Shape, layout hlo.Layout) (hlo.Shape, error) {
	switch {
	case dtype == tensor.Invalid:
		return hlo.Shape{}, status.Invalidf("an XLA array cannot have the type %v", dtype)
	case len(dims) > limits.Rank:
		return hlo.Shape{}, status.Invalidf("a shape has %d dimensions, and at most %d are allowed", len(dims), limits.Rank)
	}
	shape := hlo.Array(dtype, slices.Clone(dims)...)
	copy(shape.Layout, layout)
	return shape, shape.Validate()
}

// TupleShape returns the tuple of valid shapes, unless it is too large.
func TupleShape(elements []hlo.Shape) (hlo.Shape, error) {
	shape, parts := hlo.Tuple(elements...), 0
	if !fits(shape, 0, &parts) {
		return hlo.Shape{}, status.Invalidf("a tuple may have %d parts in all, nested %d deep",
			limits.XLATupleParts, limits.XLANesting)
	}
	return shape, nil
}

func fits(shape hlo.Shape, depth int, parts *int) bool {
	for _, element := range shape.Elements {
		*parts++
		if *parts > limits.XLATupleParts || depth == limits.XLANesting || !fits(element, depth+1, parts) {
			return false
		}
	}
	return true
}
