package prim

import (
	"math"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Reduce folds the listed axes of src, which are distinct and not negative, into dst. Only dst's memory is used, not
// its shape. The operation is OpAdd, OpMul, OpMin, OpMax or OpLogAddExp, or for bools OpAnd or OpOr.
//
// Elements are combined in a tree, so the error of a sum grows with the logarithm of its length. The tree does not
// depend on the number of threads. Halves are combined in float32.
func Reduce(team parallel.Team, operation Operation, dst, src *tensor.Tensor, axes []int) {
	if src.DType().Is(tensor.Halves) {
		inWider(team, tensor.Float32, dst, src, func(dst, src *tensor.Tensor) { Reduce(team, operation, dst, src, axes) })
		return
	}
	r := reducer{team, operation.For(src.DType()), src.DType().Size(), operation == OpAdd && src.DType() == tensor.Float32}
	switch {
	case dst.Count() == 0:
	case src.Count() == 0:
		r.loop.fold(wholeSpan(dst), Span{})
	case src.Count() == dst.Count():
		Convert(team, dst, src)
	default:
		r.axes(wholeSpan(dst), wholeSpan(src), slices.Clone(src.Shape()), axes)
	}
}

// Mean is Reduce for the average. Integers are summed in 64 bits, and their mean is rounded towards zero. The mean of
// nothing is NaN for floats, and otherwise zero.
func Mean(team parallel.Team, dst, src *tensor.Tensor, axes []int) {
	const maxBytesInInt32 = math.MaxInt32 / math.MaxUint8
	dtype := src.DType()
	wide := meanAccumulator(dtype)
	if dtype.Is(tensor.Integers) && dtype.Size() == 1 && src.Count() <= maxBytesInInt32*dst.Count() {
		wide = tensor.Int32
	}
	if wide != dtype {
		inWider(team, wide, dst, src, func(dst, src *tensor.Tensor) { meanInOwnType(team, dst, src, axes) })
		return
	}
	meanInOwnType(team, dst, src, axes)
}

func meanInOwnType(team parallel.Team, dst, src *tensor.Tensor, axes []int) {
	dtype := src.DType()
	Reduce(team, OpAdd, dst, src, axes)
	if dst.Count() == 0 || src.Count() == 0 && !dtype.Is(tensor.Floats) {
		return
	}
	divisor := Number(dtype, float64(src.Count()/dst.Count()))
	defer divisor.Release()
	Map(team, OpDiv.For(dtype), dst, dst, divisor)
}

func meanAccumulator(dtype tensor.DType) tensor.DType {
	switch {
	case dtype.Is(tensor.Halves):
		return tensor.Float32
	case dtype.Is(tensor.Signed):
		return tensor.Int64
	case dtype.Is(tensor.Unsigned):
		return tensor.Uint64
	}
	return dtype
}

// Number returns a new scalar of any numeric dtype.
func Number(dtype tensor.DType, value float64) *tensor.Tensor {
	wide := tensor.Scalar(value)
	defer wide.Release()
	number := status.Must(tensor.New(dtype, nil))
	Convert(parallel.Team{}, number, wide)
	return number
}

// inWider runs body on copies in another dtype.
func inWider(team parallel.Team, wide tensor.DType, dst, src *tensor.Tensor, body func(dst, src *tensor.Tensor)) {
	wideSrc := status.Must(tensor.New(wide, src.Shape()))
	defer wideSrc.Release()
	wideDst := status.Must(tensor.New(wide, dst.Shape()))
	defer wideDst.Release()
	Convert(team, wideSrc, src)
	body(wideDst, wideSrc)
	Convert(team, dst, wideDst)
}

// foldRows makes Loop.fold of a function that folds one row.
func foldRows[D, T any](fold func([]T) D) func(dst, src Span) {
	return func(dst, src Span) {
		results, rows, length := elementsOf[D](dst), elementsOf[T](src), src.Count/dst.Count
		for i := range results {
			results[i] = fold(rows[i*length:][:length])
		}
	}
}

// foldShortRowsByColumns makes the loop fold many short rows a column at a time, and so on whole vectors.
func (l *Loop) foldShortRowsByColumns(size int) {
	const minRows = 64
	byRows := l.fold
	l.fold = func(dst, src Span) {
		length := src.Count / dst.Count
		if length < 2 || length > shortRow || dst.Count < minRows {
			byRows(dst, src)
			return
		}
		room := buffer.NewScratch[byte](stagedBlock * size)
		defer room.Free()
		for start := 0; start < dst.Count; start += stagedBlock {
			results := dst.part(start, min(stagedBlock, dst.Count-start), size)
			next := Span{room.Pointer(), results.Count}
			read := func(to Span, column int) {
				from := Plane{Data: src.part(start*length+column, 1, size).Data, ColStride: length}
				MovePlane(size, 1, to.Count, DensePlane(to.Data, to.Count), from)
			}
			read(results, 0)
			for column := 1; column < length; column++ {
				read(next, column)
				l.Run(results, Operands{results, next})
			}
		}
	}
}

// fillSumAndProduct adds to OpAdd and OpMul the loops that run along an axis.
func fillSumAndProduct[T tensor.Number](t *loopTable) {
	t[OpAdd].fold, t[OpMul].fold = foldRows(simd.PlainTotal[T]), foldRows(simd.PlainProduct[T])
	t[OpAdd].scan, t[OpMul].scan = runningSums[T], runningProducts[T]
}

type reducer struct {
	team parallel.Team
	loop *Loop
	size int
	// addsSingles is set for a sum of float32.
	addsSingles bool
}

// axes folds the longest run of neighbouring axes first, which leaves the least for the other passes.
func (r reducer) axes(dst, src Span, shape tensor.Shape, axes []int) {
	var first, end, length int
	for start, i := 0, 0; i < len(shape); i++ {
		if shape[i] > 1 && !slices.Contains(axes, i) {
			start = i + 1
		} else if run := shape[start : i+1].Count(); run > length {
			first, end, length = start, i+1, run
		}
	}
	inner := shape[end:].Count()
	if src.Count == dst.Count*length {
		r.middle(dst, src, length, inner)
		return
	}
	partial, block := r.scratch(src.Count / length)
	defer block.Free()
	r.middle(partial, src, length, inner)
	for i := first; i < end; i++ {
		shape[i] = 1
	}
	r.axes(dst, partial, shape, axes)
}

func (r reducer) scratch(count int) (Span, buffer.Block) {
	scratch := buffer.NewScratch[byte](count * r.size)
	return Span{unsafe.Pointer(&scratch.Data[0]), count}, scratch.Block
}

const (
	// rowPiece is the most neighbouring elements that are folded in one go.
	rowPiece = 8192
	// Columns are folded columnTile at a time, over at most columnDepth such rows.
	columnTile  = 1024
	columnDepth = 64
)

// middle folds the middle axis of src, seen as [outer, length, inner]. A long axis is cut into pieces, whose results
// are then folded in the same way.
func (r reducer) middle(dst, src Span, length, inner int) {
	const narrowRow, manyItems = 128, 16
	if r.addsSingles && inner > 1 && inner <= narrowRow && length <= columnDepth && dst.Count >= manyItems*inner {
		sumAsWindows(r.team, elementsOf[float32](dst), elementsOf[float32](src), length, inner)
		return
	}
	piece := rowPiece
	if inner > 1 {
		piece = columnDepth * max(columnTile/inner, 1)
	}
	if length <= piece {
		r.pieces(dst, src, length, length, inner)
		return
	}
	pieces := (length + piece - 1) / piece
	partial, block := r.scratch(dst.Count * pieces)
	defer block.Free()
	r.pieces(partial, src, length, piece, inner)
	r.middle(dst, partial, pieces, inner)
}

// sumAsWindows is middle for rows that are too short to repay a call each. The sums stay in registers.
func sumAsWindows(team parallel.Team, sums, terms []float32, length, inner int) {
	ones := buffer.NewScratch[float32](length * inner)
	defer ones.Free()
	fillWith(ones.Data, 1)
	line := Axis{In: len(terms) / inner, Out: len(sums) / inner, Taps: length, Stride: length, Dilation: 1}
	slide(team, slider[float32]{
		Window: Window{Batch: 1, Axes: [3]Axis{UnitAxis, UnitAxis, line}, Channels: inner},
		fold:   simd.WeightedSum, out: sums, in: terms, weights: ones.Data, members: 1,
	})
}

// pieces folds each piece of the middle axis of src into one index of the middle axis of dst.
func (r reducer) pieces(dst, src Span, length, piece, inner int) {
	perAxis, tiles := (length+piece-1)/piece, (inner+columnTile-1)/columnTile
	const vector = 16
	width := min((inner+tiles*vector-1)/(tiles*vector)*vector, inner)
	tiles = (inner + width - 1) / width
	r.team.For(dst.Count/inner*tiles, parallel.Grain(piece*width*r.loop.Cost), func(start, end int) {
		if inner == 1 && perAxis == 1 {
			r.loop.fold(dst.part(start, end-start, r.size), src.part(start*length, (end-start)*length, r.size))
			return
		}
		spare, block := r.scratch(columnTile)
		defer block.Free()
		for task := start; task < end; task++ {
			row, column := task/tiles, task%tiles*width
			first := row % perAxis * piece
			count := min(piece, length-first)
			to := dst.part(row*inner+column, min(width, inner-column), r.size)
			from := src.part((row/perAxis*length+first)*inner+column, count*inner, r.size)
			switch {
			case inner == 1:
				r.loop.fold(to, from)
			case 2*inner <= columnTile && count > 2:
				r.narrowColumns(to, from, spare)
			default:
				r.columns(to, from, count, inner)
			}
		}
	})
}

// columns folds count rows of src, which start stride elements apart.
func (r reducer) columns(dst, src Span, count, stride int) {
	total := src.part(0, dst.Count, r.size)
	if count == 1 {
		copy(dst.bytes(r.size), total.bytes(r.size))
	}
	for row := 1; row < count; row++ {
		r.loop.Run(dst, Operands{total, src.part(row*stride, dst.Count, r.size)})
		total = dst
	}
}

// narrowColumns folds several short rows as one long row, and then folds that in halves.
func (r reducer) narrowColumns(dst, src, spare Span) {
	inner := dst.Count
	rows := min(columnTile/inner, src.Count/inner/2)
	spare.Count = rows * inner
	whole := src.Count / spare.Count
	r.columns(spare, src, whole, spare.Count)
	foldIn := func(from Span) {
		to := spare.part(0, from.Count, r.size)
		r.loop.Run(to, Operands{to, from})
	}
	if done := whole * spare.Count; done < src.Count {
		foldIn(src.part(done, src.Count-done, r.size))
	}
	for ; rows > 1; rows -= rows / 2 {
		foldIn(spare.part((rows-rows/2)*inner, rows/2*inner, r.size))
	}
	copy(dst.bytes(r.size), spare.bytes(r.size))
}
