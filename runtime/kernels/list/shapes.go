package list

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// elementShape reads input i: a vector of sizes that may be -1, or the scalar -1 if even the rank is unknown.
func elementShape(s *op.Shapes, i int) tensor.Partial {
	given := s.Partial(i)
	switch {
	case len(given.Dims) > 1:
		status.Refusef("%s must be a vector, or the scalar -1, got shape %v", s.Name(i), given)
	case !given.Known():
		return tensor.Partial{}
	case len(given.Dims) == 0:
		if s.Known(i) && s.Int(i) != -1 {
			status.Refusef("%s is the scalar %d; only -1, for an unknown rank, is allowed", s.Name(i), s.Int(i))
		}
		return tensor.Partial{}
	case given.Dims[0] > limits.Rank:
		status.Refusef("%s has %d sizes, and the limit is %d", s.Name(i), given.Dims[0], limits.Rank)
	}
	sizes := s.Sizes(i)
	if slices.ContainsFunc(sizes, func(size int) bool { return size < tensor.Unknown }) {
		status.Refusef("%s must have sizes of -1 or more, got %v", s.Name(i), []int(sizes))
	}
	return tensor.Ranked(sizes)
}

// kept returns a copy of a shape, which may outlive the op.
func kept(shape tensor.Partial) tensor.Partial {
	shape.Dims = slices.Clone(shape.Dims)
	return shape
}

// merged returns all that two element shapes know, or throws.
func merged(a, b tensor.Partial) tensor.Partial {
	if a.Known() && (!b.Ranked || a.Dims.Compatible(b.Dims)) {
		return a
	}
	shape, agree := a.Merge(b)
	if !agree {
		status.Refusef("the element shapes %v and %v are incompatible", a, b)
	}
	return shape
}

// definite returns the sizes of a shape in which unset elements are to be read.
func definite(shape tensor.Partial) tensor.Shape {
	if !shape.Known() {
		status.Refusef("no element that is set shows the element shape, and %v is not fully defined", shape)
	}
	return shape.Dims
}

// setList makes output 0 a scalar that holds a list with elements of the given shape.
func setList(s *op.Shapes, element tensor.Partial) {
	s.Set(0)
	if !s.Running() {
		s.SetHeld(0, kept(element))
	}
}

// withoutFirst returns the shape of the rows of elements that are cut or joined along their first axis.
func withoutFirst(element tensor.Partial) tensor.Partial {
	if !element.Ranked {
		return element
	}
	if len(element.Dims) == 0 {
		status.Refusef("elements that are split or concatenated must have rank 1 or more, got scalars")
	}
	return tensor.Ranked(element.Dims[1:])
}

// withFirst returns the shape of count rows.
func withFirst(count int, row tensor.Partial) tensor.Partial {
	if !row.Ranked {
		return row
	}
	return tensor.Ranked(slices.Concat(tensor.Shape{count}, row.Dims))
}
