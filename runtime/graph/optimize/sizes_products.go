package optimize

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// This file multiplies sizes, and divides them for the -1 of a Reshape.

// notePositive records that no size of an argument is zero.
func (s *sizes) notePositive(arg graph.Output) {
	if shape := shapeOf(arg); shape.Ranked && !shape.Known() && !arg.Node.Guarded {
		for _, dim := range s.dims(arg) {
			s.positive[dim.symbol] = !dim.isKnown()
		}
	}
}

func (s *sizes) arePositive(dims []size) bool {
	mayBeZero := func(dim size) bool { return dim.number < 0 || dim.number == 0 && !s.positive[dim.symbol] }
	return !slices.ContainsFunc(dims, mayBeZero)
}

// product returns that of some integers, or opaque if one of them may be negative.
func (s *sizes) product(terms []size) size {
	if slices.Contains(slicex.Map(terms, size.asDim), opaque) {
		return opaque
	}
	number, symbols := splitKnown(s.expanded(terms))
	switch {
	case len(symbols) == 0 && number > 0 && number <= math.MaxInt32:
		return known(number)
	case number == 0 || number > maxAddedSize:
		return opaque
	case number > 1:
		symbols = append(symbols, known(number))
	case len(symbols) == 1:
		return symbols[0]
	}
	slices.SortFunc(symbols, compareSizes)
	return s.combined("product", symbols, s.factors)
}

// expanded returns dims with each product replaced by its factors.
func (s *sizes) expanded(dims []size) (all []size) {
	for _, dim := range dims {
		if factors := s.factors[dim]; factors != nil {
			all = append(all, factors...)
		} else {
			all = append(all, dim)
		}
	}
	return all
}

// splitKnown returns the product of the known sizes, or 0 if that is too large, and the other sizes.
func splitKnown(dims []size) (product int, unknown []size) {
	var numbers tensor.Shape
	for _, dim := range dims {
		if dim.isKnown() {
			numbers = append(numbers, dim.number)
		} else {
			unknown = append(unknown, dim)
		}
	}
	product, err := numbers.CheckedCount()
	if err != nil {
		return 0, unknown
	}
	return product, unknown
}

// reshaped returns the sizes that a Reshape asks for, with a -1 filled in where that can be.
func (s *sizes) reshaped(n *graph.Node) []size {
	asked := s.values(n.Inputs[1])
	dims, open := slicex.Map(asked, size.asDim), slices.Index(asked, known(-1))
	if open >= 0 && !slices.Contains(replaced(dims, open), opaque) {
		dims[open] = s.missing(s.dims(n.Inputs[0]), replaced(dims, open))
	}
	return dims
}

// missing returns the size by which some given ones fall short of the whole. Where one of the given is zero, a Reshape
// leaves out the zeros on both sides, which gives the quotient only if they are the same sizes.
func (s *sizes) missing(whole, given []size) size {
	if s.arePositive(given) {
		if left, ok := divided(s.expanded(whole), s.expanded(given)); ok {
			return s.product(left)
		}
	}
	if left, ok := divided(whole, given); ok && len(left) == 1 {
		return left[0]
	}
	return opaque
}

// divided returns the factors of a quotient, of which the first is known and no other is.
func divided(whole, part []size) (factors []size, ok bool) {
	have, left := splitKnown(whole)
	want, cancelled := splitKnown(part)
	for _, dim := range cancelled {
		i := slices.Index(left, dim)
		if i < 0 {
			return nil, false
		}
		left = slices.Delete(left, i, i+1)
	}
	if have <= 0 || want <= 0 || have%want != 0 {
		return nil, false
	}
	return append([]size{known(have / want)}, left...), true
}
