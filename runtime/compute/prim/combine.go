package prim

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Combiner says how a scattered element joins the one that is in its place.
type Combiner int

// The combiners. All suit real numbers, and all but the last two suit complex ones. CombineAdd also joins strings,
// and is "or" on bools.
const (
	CombineAdd Combiner = iota
	CombineSub
	CombineMul
	CombineDiv // No integer may be divided by zero.
	CombineMin
	CombineMax
)

// ScatterCombine is Scatter, but combines the slices of src with those of dst. Slices with equal indexes take effect
// in order, so the result does not depend on the threads.
func ScatterCombine(team parallel.Team, dst, src *tensor.Tensor, picks Picks, how Combiner) {
	if src.Count() == 0 {
		return
	}
	planes := picks.Batches * picks.Outer
	if planes == 1 {
		CombineRows(team, dst, src, picks.Width, picks.Indexes, nil, how)
		return
	}
	combine, planeSize := newRowCombiner(dst, src, picks.Width, how), src.Count()/planes
	team.For(planes, parallel.Grain(planeSize), func(start, end int) {
		for plane := start; plane < end; plane++ {
			combine(picks.movesOf(plane))
		}
	})
}

// CombineRows combines row from[i] of src into row to[i] of dst, for each i in order unless to[i] is negative. Both
// are seen as matrices of the given width. A nil from counts 0, 1, 2 and so on.
func CombineRows(team parallel.Team, dst, src *tensor.Tensor, width int, to, from []int, how Combiner) {
	if dst.Count() == 0 {
		return
	}
	const roundElements = 4 << 20
	combine, rows := newRowCombiner(dst, src, width, how), dst.Count()/width
	owners := countOwners(team, rows, width, len(to))
	round := max(roundElements/width, 1)
	for start := 0; start < len(to); start += round {
		team.Tasks(owners, func(_, owner int) {
			moves := rowMoves{
				to: to[start:min(start+round, len(to))], srcRow: start,
				first: rows * owner / owners, last: rows * (owner + 1) / owners,
			}
			if from != nil {
				moves.from, moves.srcRow = from[start:], 0
			}
			combine(moves)
		})
	}
}

// countOwners returns how many threads should each own a range of the rows that so many moves go to. Each must read
// every index, so threads only help with wide rows.
func countOwners(team parallel.Team, rows, width, moves int) int {
	const minSharedWidth = 16
	if width < minSharedWidth {
		return 1
	}
	return max(min(team.Size(), rows, moves/parallel.Grain(width)/2), 1)
}

// CombineSortedRows is CombineRows where to is sorted, so that each thread reads only its own indexes.
func CombineSortedRows(team parallel.Team, dst, src *tensor.Tensor, width int, to, from []int, how Combiner) {
	const moveCost = 8
	if dst.Count() == 0 {
		return
	}
	combine := newRowCombiner(dst, src, width, how)
	// A range takes all the moves to the rows whose last move lies in it.
	firstOfRow := func(i int) int {
		if i < len(to) {
			i, _ = slices.BinarySearch(to, to[i])
		}
		return i
	}
	team.For(len(to), parallel.Grain(moveCost+width), func(start, end int) {
		start, end = firstOfRow(start), firstOfRow(end)
		moves := rowMoves{to: to[start:end], srcRow: start, last: dst.Count() / width}
		if from != nil {
			moves.from, moves.srcRow = from[start:], 0
		}
		combine(moves)
	})
}

// MixRows sets row i of dst to the sum of taps[bounds[i]:bounds[i+1]] over the rows of src. Both are float32 matrices
// of the given width. Each sum stays in registers, so it beats CombineRows where the terms are grouped by row.
func MixRows(team parallel.Team, dst, src *tensor.Tensor, width int, taps []simd.Tap, bounds []int) {
	const costPerTap = 8
	sums, rows := tensor.Data[float32](dst), len(bounds)-1
	team.For(rows, parallel.Grain((1+len(taps)/max(rows, 1))*(width+costPerTap)), func(start, end int) {
		simd.MixRows(sums[start*width:], tensor.Data[float32](src), width, taps, bounds[start:end+1])
	})
}

// rowMoves sends row srcRow+from[i], or srcRow+i if from is nil, to row dstRow+to[i], where first <= to[i] < last.
type rowMoves struct {
	to, from       []int
	dstRow, srcRow int
	first, last    int
}

func (m *rowMoves) owns(row int) bool { return uint(row-m.first) < uint(m.last-m.first) }

// all yields the source and destination row of each move, without srcRow and dstRow added.
func (m *rowMoves) all(yield func(source, row int) bool) {
	for source, row := range m.to {
		if m.from != nil {
			source = m.from[source]
		}
		if m.owns(row) && !yield(source, row) {
			return
		}
	}
}

var combinerOperations = [...]Operation{OpAdd, OpSub, OpMul, OpDiv, OpMin, OpMax}

// elementCombiners serve rows of one element, for which a call of a Loop would be most of the cost.
var elementCombiners = tensor.Table[func(dst, src *tensor.Tensor, how Combiner, moves rowMoves)]{
	tensor.Float32: combineElements[float32], tensor.Float64: combineElements[float64],
	tensor.Int32: combineElements[int32], tensor.Int64: combineElements[int64],
	tensor.Int8: combineElements[int8], tensor.Uint8: combineElements[uint8],
	tensor.Float16: combineHalves(tensor.ToF16), tensor.BFloat16: combineHalves(tensor.ToBF16),
}

func newRowCombiner(dst, src *tensor.Tensor, width int, how Combiner) func(rowMoves) {
	if combine := elementCombiners[dst.DType()]; width == 1 && combine != nil {
		return func(moves rowMoves) { combine(dst, src, how, moves) }
	}
	switch dtype, r, adds := dst.DType(), simd.Slices(), how == CombineAdd; {
	case adds && dtype == tensor.Float32 && max(dst.Count(), src.Count()) <= math.MaxInt32:
		return func(moves rowMoves) { addRows(tensor.Data[float32](dst), tensor.Data[float32](src), width, moves) }
	case dtype == tensor.Float32:
		return directRowCombiner(dst, src, width, floatCombiner[float32](how))
	case dtype == tensor.Float64:
		return directRowCombiner(dst, src, width, floatCombiner[float64](how))
	case dtype == tensor.Float16:
		return halfRowCombiner(dst, src, width, how, r.FromHalf, r.ToHalf)
	case dtype == tensor.BFloat16:
		return halfRowCombiner(dst, src, width, how, r.FromBFloat, r.ToBFloat)
	case adds && dtype == tensor.Complex64 && width == 1:
		return func(moves rowMoves) { addElements[complex64](dst, src, moves) }
	case adds && dtype == tensor.Complex64:
		return directRowCombiner(dst, src, 2*width, r.Float32.Add)
	case adds && dtype == tensor.Complex128:
		return directRowCombiner(dst, src, 2*width, r.Float64.Add)
	case adds && dtype == tensor.Int32:
		return directRowCombiner(dst, src, width, r.AddUint32)
	case adds && dtype == tensor.Int64:
		return directRowCombiner(dst, src, width, r.AddUint64)
	}
	operation := combinerOperations[how]
	if dst.DType() == tensor.Bool {
		operation = OpOr
	}
	loop := operation.For(dst.DType())
	return func(moves rowMoves) {
		for source, row := range moves.all {
			result := SpanOf(dst, (moves.dstRow+row)*width, width)
			loop.Run(result, Operands{result, SpanOf(src, (moves.srcRow+source)*width, width)})
		}
	}
}

// halfRowCombiner widens each pair of rows, and rounds the result.
func halfRowCombiner(
	dst, src *tensor.Tensor, width int, how Combiner, widen func([]float32, []uint16), round func([]uint16, []float32),
) func(rowMoves) {
	combine := floatCombiner[float32](how)
	return func(moves rowMoves) {
		room := buffer.NewScratch[float32](2 * width)
		defer room.Free()
		held, next := room.Data[:width], room.Data[width:]
		directRowCombiner(dst, src, width, func(result, x, y []uint16) {
			widen(held, x)
			widen(next, y)
			combine(held, held, next)
			round(result, held)
		})(moves)
	}
}

// addRows lists the moves of some rows without a branch, and then makes them in one call.
func addRows(dst, src []float32, width int, moves rowMoves) {
	const together = 512
	listed := buffer.NewScratch[simd.Move](together)
	defer listed.Free()
	for start := 0; start < len(moves.to); start += together {
		count := 0
		for i, row := range moves.to[start:min(start+together, len(moves.to))] {
			source := start + i
			if moves.from != nil {
				source = moves.from[source]
			}
			listed.Data[count] = simd.Move{From: int32(source), To: int32(row)}
			count += OneIf(moves.owns(row))
		}
		simd.AddMovedRows(dst[moves.dstRow*width:], src[moves.srcRow*width:], width, listed.Data[:count])
	}
}

func floatCombiner[T tensor.Float](how Combiner) func(dst, x, y []T) {
	r := simd.Floats[T]()
	return [...]func(dst, x, y []T){r.Add, r.Sub, r.Mul, r.Div, r.Min, r.Max}[how]
}

// directRowCombiner calls a vector routine directly, because the overhead of a Loop is large for short rows. It sees
// the memory of the tensors as rows of so many T.
func directRowCombiner[T any](dst, src *tensor.Tensor, width int, combine func(dst, x, y []T)) func(rowMoves) {
	return func(moves rowMoves) {
		results, values := slicex.As[T](dst.Bytes())[moves.dstRow*width:], slicex.As[T](src.Bytes())[moves.srcRow*width:]
		for source, row := range moves.all {
			result := results[row*width:][:width]
			combine(result, result, values[source*width:][:width])
		}
	}
}

func addElements[T tensor.Number](dst, src *tensor.Tensor, moves rowMoves) {
	results, values := tensor.Data[T](dst)[moves.dstRow:], tensor.Data[T](src)[moves.srcRow:]
	for source, row := range moves.all {
		results[row] += values[source]
	}
}

func combineElements[T tensor.Real](dst, src *tensor.Tensor, how Combiner, moves rowMoves) {
	if how == CombineAdd {
		addElements[T](dst, src, moves)
		return
	}
	results, values := tensor.Data[T](dst)[moves.dstRow:], tensor.Data[T](src)[moves.srcRow:]
	for source, row := range moves.all {
		results[row] = combined(how, results[row], values[source])
	}
}

func combineHalves[H interface{ Float32() float32 }](
	round func(float32) H,
) func(dst, src *tensor.Tensor, how Combiner, moves rowMoves) {
	return func(dst, src *tensor.Tensor, how Combiner, moves rowMoves) {
		results, values := tensor.Data[H](dst)[moves.dstRow:], tensor.Data[H](src)[moves.srcRow:]
		for source, row := range moves.all {
			results[row] = round(combined(how, results[row].Float32(), values[source].Float32()))
		}
	}
}

func combined[T tensor.Real](how Combiner, held, x T) T {
	switch how {
	case CombineAdd:
		return held + x
	case CombineSub:
		return held - x
	case CombineMul:
		return held * x
	case CombineDiv:
		return held / x
	case CombineMin:
		return min(held, x)
	}
	return max(held, x)
}
