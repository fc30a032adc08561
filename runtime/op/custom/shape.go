package custom

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// These functions throw INVALID_ARGUMENT, and never change the shapes that they are given.

// WithRank returns what is known of a shape that must have the rank.
func WithRank(shape tensor.Partial, rank int) tensor.Partial {
	checkRank(rank)
	if !shape.Ranked {
		return tensor.Ranked(tensor.UnknownShape(rank))
	}
	if len(shape.Dims) != rank {
		status.Refusef("the shape %v must have rank %d", shape, rank)
	}
	return shape
}

// WithRankAtLeast returns a shape that must have the rank or a higher one.
func WithRankAtLeast(shape tensor.Partial, rank int) tensor.Partial {
	if shape.Ranked && len(shape.Dims) < rank {
		status.Refusef("the shape %v must have rank %d or more", shape, rank)
	}
	return shape
}

// WithRankAtMost returns a shape that must have the rank or a lower one.
func WithRankAtMost(shape tensor.Partial, rank int) tensor.Partial {
	if shape.Ranked && len(shape.Dims) > rank {
		status.Refusef("the shape %v must have rank %d or less", shape, rank)
	}
	return shape
}

func checkRank(rank int) {
	if rank < 0 || rank > limits.Rank {
		status.Refusef("a rank must be 0 to %d, got %d", limits.Rank, rank)
	}
}

// Dim returns the size of a dimension, or Unknown if there is none. A negative index counts from the end.
func Dim(shape tensor.Partial, index int) int {
	if index < 0 {
		index += len(shape.Dims)
	}
	if index < 0 || index >= len(shape.Dims) {
		return tensor.Unknown
	}
	return shape.Dims[index]
}

// Subshape returns the dimensions from start up to end. Negative numbers count from the end, and large ones mean it.
func Subshape(shape tensor.Partial, start, end int) tensor.Partial {
	if !shape.Ranked {
		return shape
	}
	place := func(index int) int {
		if index < 0 {
			return index + len(shape.Dims)
		}
		return min(index, len(shape.Dims))
	}
	if place(start) < 0 || place(start) > place(end) {
		status.Refusef("the shape %v has no dimensions from %d to %d", shape, start, end)
	}
	return tensor.Ranked(shape.Dims[place(start):place(end)])
}

// Concatenate returns the dimensions of first and then those of second.
func Concatenate(first, second tensor.Partial) tensor.Partial {
	if !first.Ranked || !second.Ranked {
		return tensor.Partial{}
	}
	checkRank(len(first.Dims) + len(second.Dims))
	return tensor.Ranked(slices.Concat(first.Dims, second.Dims))
}
