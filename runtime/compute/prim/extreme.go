package prim

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// LocateExtreme fills the int64 dst with where along an axis of src, which is not empty, the least (OpMin) or the
// greatest (OpMax) element first is. NaN is passed over. The dtype is bool or any real one.
func LocateExtreme(team parallel.Team, operation Operation, dst, src *tensor.Tensor, axis int) {
	if dst.Count() == 0 {
		return
	}
	l := locator{team, operation == OpMax, tensor.Data[int64](dst), src, src.Dim(axis), src.Shape()[axis+1:].Count()}
	switch dtype := src.DType(); {
	case dtype == tensor.Float64:
		locateFloats[float64](l)
	case dtype.Is(tensor.Floats):
		locateFloats[float32](l)
	case dtype == tensor.Uint64:
		locateIntegers(l, simd.PlainLeastInteger[uint64], simd.PlainGreatestInteger[uint64])
	case dtype == tensor.Int64, dtype == tensor.Uint32:
		locateIntegers(l, simd.Slices().LeastInt64, simd.Slices().GreatestInt64)
	default:
		locateIntegers(l, simd.Slices().LeastInt32, simd.Slices().GreatestInt32)
	}
}

// locator sees src as [outer, length, inner].
type locator struct {
	team          parallel.Team
	greatest      bool
	places        []int64
	src           *tensor.Tensor
	length, inner int
}

func locateFloats[T tensor.Float](l locator) {
	worst, fold := T(math.Inf(1)), simd.Floats[T]().Least
	if l.greatest {
		worst, fold = -worst, simd.Floats[T]().Greatest
	}
	if l.src.DType() == tensor.DTypeOf[T]() && l.suitsLanes() {
		locateInLanes(l, worst)
	} else {
		locate(l, worst, fold)
	}
}

// suitsLanes reports whether there are enough searches side by side, or enough short ones, to give each a lane.
func (l locator) suitsLanes() bool {
	const leastLanes, longestRow, wholeFloats = 16, 64, 1 << 24
	if l.inner == 1 {
		return l.length <= longestRow && len(l.places) >= leastLanes
	}
	return l.inner >= leastLanes && l.length <= wholeFloats
}

// locateInLanes needs no branch on the values. It transposes short rows first, and counts the places in T.
func locateInLanes[T tensor.Float](l locator, worst T) {
	src, whereGreater, across := tensor.Data[T](l.src), simd.Floats[T]().WhereGreater, l.inner
	if l.inner == 1 {
		across = len(l.places)
	}
	tiles := DivideUp(across, locateRun)
	l.team.For(len(l.places)/across*tiles, parallel.Grain(l.length*locateRun*4), func(start, end int) {
		const stride = locateRun + 16 // The gap spreads the rows over the cache.
		rows := 3
		if l.inner == 1 {
			rows += l.length
		}
		scratch := buffer.NewScratch[T](rows * stride)
		defer scratch.Free()
		for task := start; task < end; task++ {
			outer, column := task/tiles, task%tiles*locateRun
			width := min(locateRun, across-column)
			best, found, place := scratch.Data[:width], scratch.Data[stride:][:width], scratch.Data[2*stride:][:1]
			searched := Matrix[T]{src[outer*l.length*across+column:], l.length, width, across, 1}
			if l.inner == 1 {
				searched.Data, searched.RowStride = scratch.Data[3*stride:], stride
				gatherRows(searched.Data, stride, MatrixOf(src[column*l.length:], width, l.length).T())
			}
			for i := range best {
				best[i], found[i] = worst, 0
			}
			for row := range l.length {
				values := searched.Data[row*searched.RowStride:][:width]
				above, below := values, best
				if !l.greatest {
					above, below = best, values
				}
				place[0] = T(row)
				whereGreater(found, above, below, place, found)
				whereGreater(best, above, below, values, best)
			}
			for i, at := range found {
				l.places[outer*across+column+i] = int64(at)
			}
		}
	})
}

func locateIntegers[T tensor.Integer](l locator, leastOf, greatestOf func([]T) T) {
	least, greatest := simd.IntegerRange[T]()
	if l.greatest {
		locate(l, least, greatestOf)
	} else {
		locate(l, greatest, leastOf)
	}
}

// locateRun is how many elements are looked at in one go. Few runs of a long row hold a new extreme.
const locateRun = 256

// locate reads src as T. Fold finds the extreme of a run quickly, but gives NaN if the run holds one.
func locate[T tensor.Real](l locator, worst T, fold func([]T) T) {
	dtype, width := tensor.DTypeOf[T](), min(l.inner, locateRun)
	tiles, widen := (l.inner+width-1)/width, Conversion(dtype, l.src.DType())
	l.team.For(len(l.places)/l.inner*tiles, parallel.Grain(l.length*width*2+CostFunction), func(start, end int) {
		scratch := buffer.NewScratch[T](2 * locateRun)
		defer scratch.Free()
		read := func(at, count int) []T {
			if dtype == l.src.DType() {
				return tensor.Data[T](l.src)[at:][:count]
			}
			widen.Run(SliceSpan(scratch.Data[:count]), Operands{SpanOf(l.src, at, count)})
			return scratch.Data[:count]
		}
		if l.inner == 1 && l.length <= 2*shortRow {
			for rows := locateRun / l.length; start < end; start += rows {
				places := l.places[start:min(start+rows, end)]
				locateInShortRows(places, read(start*l.length, len(places)*l.length), worst, l.greatest)
			}
			return
		}
		for task := start; task < end; task++ {
			outer, column := task/tiles, task%tiles*width
			first := outer*l.length*l.inner + column
			places := l.places[outer*l.inner+column:][:min(width, l.inner-column)]
			best := scratch.Data[locateRun:][:len(places)]
			for i := range places {
				places[i], best[i] = 0, worst
			}
			if l.inner > 1 {
				for row := range l.length {
					improveColumns(places, best, read(first+row*l.inner, len(places)), int64(row), l.greatest)
				}
				continue
			}
			runAt := func(at int) []T { return read(first+at, min(locateRun, l.length-at)) }
			places[0] = int64(locateInRow(runAt, l.length, worst, l.greatest, fold))
		}
	})
}

func beats[T tensor.Real](x, best T, greatest bool) bool {
	return greatest && x > best || !greatest && x < best
}

func locateInShortRows[T tensor.Real](places []int64, rows []T, worst T, greatest bool) {
	length := len(rows) / len(places)
	for row := range places {
		place, best := 0, worst
		for i, x := range rows[row*length:][:length] {
			if beats(x, best, greatest) {
				place, best = i, x
			}
		}
		places[row] = int64(place)
	}
}

func improveColumns[T tensor.Real](places []int64, best, row []T, place int64, greatest bool) {
	for i, x := range row {
		if beats(x, best[i], greatest) {
			places[i], best[i] = place, x
		}
	}
}

// locateInRow finds the run that holds the extreme, and searches only that.
func locateInRow[T tensor.Real](runAt func(int) []T, length int, worst T, greatest bool, fold func([]T) T) int {
	best, bestRun := worst, 0
	for at := 0; at < length; at += locateRun {
		run := runAt(at)
		extremes := []T{fold(run)}
		if math.IsNaN(float64(extremes[0])) {
			extremes = run
		}
		for _, x := range extremes {
			if beats(x, best, greatest) {
				best, bestRun = x, at
			}
		}
	}
	if best == worst {
		return 0
	}
	return bestRun + slices.Index(runAt(bestRun), best)
}
