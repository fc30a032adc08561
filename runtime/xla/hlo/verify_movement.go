package hlo

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
)

// Pick returns the values at the given places.
//
//go:noinline
func Pick(values, places []int) []int {
	return slicex.Map(places, func(place int) int { return values[place] })
}

// OtherAxes returns, in order, the dimensions below rank that no list holds.
func OtherAxes(rank int, lists ...[]int) []int {
	listed, others := slices.Concat(lists...), []int{}
	for axis := range rank {
		if !slices.Contains(listed, axis) {
			others = append(others, axis)
		}
	}
	return others
}

func inferBitcast(in *Instruction) Shape {
	x, to := in.array(0), in.declared().DType
	require(x.DType == to || x.DType != tensor.Bool && to != tensor.Bool, "it cannot turn %v into %v", x, in.Shape)
	switch from := x.DType.Size(); {
	case from > to.Size():
		return Array(to, append(slices.Clone(x.Dims), from/to.Size())...)
	case from < to.Size():
		last := x.Rank() - 1
		require(last >= 0 && x.Dims[last] == to.Size()/from, "the last dimension of %v must be %d", x, to.Size()/from)
		return Array(to, x.Dims[:last]...)
	}
	return x.as(to)
}

func inferBroadcast(in *Instruction) Shape {
	x, result := in.array(0), in.declared()
	fits := func(from, to int) bool { return from == to || from == 1 }
	require(slices.EqualFunc(x.Dims, Pick(result.Dims, in.axes(result.Rank())), fits),
		"%v does not lie along the dimensions %v of %v", x, in.Dimensions, result)
	return result.as(x.DType)
}

func inferReshape(in *Instruction) Shape {
	x, result := in.array(0), in.declared()
	require(x.Dims.Count() == result.Dims.Count(), "%v and %v differ in their numbers of elements", x, result)
	return result.as(x.DType)
}

func inferTranspose(in *Instruction) Shape {
	x := in.array(0)
	require(len(in.Dimensions) == x.Rank(), "its dimensions %v are no permutation for %v", in.Dimensions, x)
	return x.sized(Pick(x.Dims, in.axes(x.Rank()))...)
}

func inferSlice(in *Instruction) Shape {
	x := in.array(0)
	require(len(in.SliceDimensions) == x.Rank(), "it slices %d dimensions of %v", len(in.SliceDimensions), x)
	dims := make([]int, x.Rank())
	for i, s := range in.SliceDimensions {
		require(s.Start >= 0 && s.Start <= s.Limit && s.Limit <= int64(x.Dims[i]) && s.Stride > 0,
			"[%d:%d:%d] does not fit dimension %d of %v", s.Start, s.Limit, s.Stride, i, x)
		if s.Limit > s.Start {
			dims[i] = int((s.Limit-s.Start-1)/s.Stride) + 1
		}
	}
	return x.sized(dims...)
}

func inferConcatenate(in *Instruction) Shape {
	x := in.array(0)
	axis, dims, total := in.axis(x.Rank()), slices.Clone(x.Dims), 0
	for i := range in.Operands {
		if part := in.array(i); part.Rank() == x.Rank() {
			dims[axis] = part.Dims[axis]
		}
		in.expect(i, x.sized(dims...))
		total = min(total+dims[axis], 2*limits.XLAElements)
	}
	dims[axis] = total
	return x.sized(dims...)
}

// padded returns the size of a dimension with padding at its edges and between its elements. It may be negative.
func padded(size int, low, high, interior int64) int {
	require(interior >= 0 && interior <= limits.XLAElements/int64(max(size, 1)) &&
		min(low, high) >= -limits.XLAElements && max(low, high) <= limits.XLAElements,
		"the padding %d_%d_%d is out of range", low, high, interior)
	return size + max(size-1, 0)*int(interior) + int(low+high)
}

func inferPad(in *Instruction) Shape {
	x, padding := in.array(0), in.PaddingConfig.GetDimensions()
	in.expect(1, x.sized())
	require(len(padding) == x.Rank(), "it pads %d dimensions of %v", len(padding), x)
	dims := make([]int, x.Rank())
	for i, p := range padding {
		dims[i] = padded(x.Dims[i], p.EdgePaddingLow, p.EdgePaddingHigh, p.InteriorPadding)
	}
	return x.sized(dims...)
}

func requireInside(sizes []int, x Shape) {
	require(slices.EqualFunc(sizes, x.Dims, func(size, limit int) bool { return size >= 0 && size <= limit }),
		"a slice of the sizes %v does not fit into %v", sizes, x)
}

// checkStarts verifies the operands from first on: a scalar for each dimension, or one vector.
func (in *Instruction) checkStarts(first, rank int) {
	count := len(in.Operands) - first
	if count == 1 && in.typed(first, tensor.Integers).Dims.Equal([]int{rank}) {
		return
	}
	require(count == rank, "it has %d start indexes for %d dimensions", count, rank)
	for i := first; i < len(in.Operands); i++ {
		in.expect(i, in.typed(i, tensor.Integers).sized())
	}
}

func inferDynamicSlice(in *Instruction) Shape {
	x, sizes := in.array(0), Ints(in.DynamicSliceSizes)
	requireInside(sizes, x)
	in.checkStarts(1, x.Rank())
	return x.sized(sizes...)
}

func inferDynamicUpdate(in *Instruction) Shape {
	x, update := in.array(0), in.array(1)
	in.expect(1, update.as(x.DType))
	requireInside(update.Dims, x)
	in.checkStarts(2, x.Rank())
	return x
}

func inferSetSize(in *Instruction) Shape {
	in.axis(in.array(0).Rank())
	in.expect(1, Array(tensor.Int32))
	return in.array(0)
}
