package hlo

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/tensor"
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
	require(interior >= 0 && interior <= limits.XLAElements/int64(max(size, 1)) && min(low, high) >= -limits.XLAElements && max(low, high) <= limits.XLAElements,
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

// Indexing is how a gather or a scatter finds its windows in the operand.
type Indexing struct {
	// WindowAxes are the dimensions of the result, or of the updates, that run along a window. They stand for
	// KeptAxes of the operand, in order. The others stand for the dimensions of the indexes but VectorAxis.
	WindowAxes, KeptAxes []int
	// StartAxes are the operand's dimensions that the elements of an index vector belong to.
	StartAxes  []int
	VectorAxis int
	// Along BatchAxes of the operand, a window starts at its place along IndexBatchAxes of the indexes.
	BatchAxes, IndexBatchAxes []int
}

// Indexing returns the dimension numbers of a gather or a scatter.
func (in *Instruction) Indexing() Indexing {
	p := in.indexingMessage()
	return Indexing{
		WindowAxes: Ints(p.GetOffsetDims()), StartAxes: Ints(p.GetStartIndexMap()), VectorAxis: int(p.GetIndexVectorDim()),
		BatchAxes: Ints(p.GetOperandBatchingDims()), IndexBatchAxes: Ints(p.GetStartIndicesBatchingDims()),
		KeptAxes: OtherAxes(in.Operands[0].Shape.Rank(), Ints(p.GetCollapsedSliceDims()), Ints(p.GetOperandBatchingDims())),
	}
}

func (in *Instruction) indexingMessage() *xlapb.GatherDimensionNumbers {
	if in.Opcode == "scatter" {
		return in.ScatterDimensionNumbers
	}
	return in.GatherDimensionNumbers
}

// checkIndexing returns the dimensions along which the index vectors lie.
func (in *Instruction) checkIndexing(x, indexes Shape) (n Indexing, points []int) {
	n = in.Indexing()
	require(n.VectorAxis >= 0 && n.VectorAxis <= indexes.Rank(), "index_vector_dim is %d for the indexes %v", n.VectorAxis, indexes)
	length := append(slices.Clone(indexes.Dims), 1)[n.VectorAxis]
	require(len(n.StartAxes) == length && areAxes(x.Rank(), n.StartAxes, n.BatchAxes),
		"index vectors of %d elements cannot address the dimensions %v of %v, with the batch dimensions %v", length, n.StartAxes, x, n.BatchAxes)
	dropped := Ints(in.indexingMessage().GetCollapsedSliceDims())
	require(areAxes(x.Rank(), dropped, n.BatchAxes), "the collapsed dimensions %v do not suit %v", dropped, x)
	require(areAxes(indexes.Rank(), n.IndexBatchAxes) && !slices.Contains(n.IndexBatchAxes, n.VectorAxis) &&
		slices.Equal(Pick(x.Dims, n.BatchAxes), Pick(indexes.Dims, n.IndexBatchAxes)),
		"the batch dimensions %v of %v do not match %v of %v", n.BatchAxes, x, n.IndexBatchAxes, indexes)
	points = Pick(indexes.Dims, OtherAxes(indexes.Rank(), []int{n.VectorAxis}))
	require(len(n.WindowAxes) == len(n.KeptAxes) && slices.IsSorted(n.WindowAxes) && areAxes(len(points)+len(n.KeptAxes), n.WindowAxes),
		"the window dimensions %v must be %d rising numbers below %d", n.WindowAxes, len(n.KeptAxes), len(points)+len(n.KeptAxes))
	return n, points
}

func inferGather(in *Instruction) Shape {
	x, sizes := in.array(0), Ints(in.GatherSliceSizes)
	n, dims := in.checkIndexing(x, in.typed(1, tensor.Integers))
	requireInside(sizes, x)
	for _, axis := range OtherAxes(x.Rank(), n.KeptAxes) {
		require(sizes[axis] <= 1, "the collapsed dimension %d has the slice size %d", axis, sizes[axis])
	}
	for i, axis := range n.WindowAxes {
		dims = slices.Insert(dims, axis, sizes[n.KeptAxes[i]])
	}
	return x.sized(dims...)
}

func inferScatter(in *Instruction) Shape {
	count := len(in.Operands) / 2
	require(count > 0 && len(in.Operands)%2 == 1, "it takes arrays, indexes and as many updates, and has %d operands", len(in.Operands))
	arrays, updates := in.arrays(0, count), in.arrays(count+1, count)
	x, update := arrays[0], updates[0]
	n, points := in.checkIndexing(x, in.typed(count, tensor.Integers))
	require(update.Rank() == len(points)+len(n.WindowAxes) && slices.Equal(Pick(update.Dims, OtherAxes(update.Rank(), n.WindowAxes)), points),
		"the updates %v, with the window dimensions %v, do not match the indexes %v", update, n.WindowAxes, in.array(count))
	requireInside(Pick(update.Dims, n.WindowAxes), x.sized(Pick(x.Dims, n.KeptAxes)...))
	for i, array := range arrays {
		in.expect(count+1+i, update.as(array.DType))
	}
	in.Called[0].expectCombiner(arrays...)
	return oneOrTuple(arrays)
}
