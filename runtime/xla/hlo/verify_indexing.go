package hlo

import (
	"slices"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/tensor"
)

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
	require(n.VectorAxis >= 0 && n.VectorAxis <= indexes.Rank(),
		"index_vector_dim is %d for the indexes %v", n.VectorAxis, indexes)
	length := append(slices.Clone(indexes.Dims), 1)[n.VectorAxis]
	require(len(n.StartAxes) == length && areAxes(x.Rank(), n.StartAxes, n.BatchAxes),
		"index vectors of %d elements cannot address the dimensions %v of %v, with the batch dimensions %v",
		length, n.StartAxes, x, n.BatchAxes)
	dropped := Ints(in.indexingMessage().GetCollapsedSliceDims())
	require(areAxes(x.Rank(), dropped, n.BatchAxes), "the collapsed dimensions %v do not suit %v", dropped, x)
	require(areAxes(indexes.Rank(), n.IndexBatchAxes) && !slices.Contains(n.IndexBatchAxes, n.VectorAxis) &&
		slices.Equal(Pick(x.Dims, n.BatchAxes), Pick(indexes.Dims, n.IndexBatchAxes)),
		"the batch dimensions %v of %v do not match %v of %v", n.BatchAxes, x, n.IndexBatchAxes, indexes)
	points = Pick(indexes.Dims, OtherAxes(indexes.Rank(), []int{n.VectorAxis}))
	require(len(n.WindowAxes) == len(n.KeptAxes) && slices.IsSorted(n.WindowAxes) &&
		areAxes(len(points)+len(n.KeptAxes), n.WindowAxes),
		"the window dimensions %v must be %d rising numbers below %d",
		n.WindowAxes, len(n.KeptAxes), len(points)+len(n.KeptAxes))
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
	require(count > 0 && len(in.Operands)%2 == 1,
		"it takes arrays, indexes and as many updates, and has %d operands", len(in.Operands))
	arrays, updates := in.arrays(0, count), in.arrays(count+1, count)
	x, update := arrays[0], updates[0]
	n, points := in.checkIndexing(x, in.typed(count, tensor.Integers))
	require(update.Rank() == len(points)+len(n.WindowAxes) &&
		slices.Equal(Pick(update.Dims, OtherAxes(update.Rank(), n.WindowAxes)), points),
		"the updates %v, with the window dimensions %v, do not match the indexes %v", update, n.WindowAxes, in.array(count))
	requireInside(Pick(update.Dims, n.WindowAxes), x.sized(Pick(x.Dims, n.KeptAxes)...))
	for i, array := range arrays {
		in.expect(count+1+i, update.as(array.DType))
	}
	in.Called[0].expectCombiner(arrays...)
	return oneOrTuple(arrays)
}
