package prim

import (
	"sync/atomic"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Picks chooses slices along one axis of a tensor, seen as [Batches, Outer, Limit, Width]. The chosen slices form a
// tensor [Batches, Outer, len(Indexes)/Batches, Width]: each batch has its own share of the indexes. An index is
// below Limit, and a negative one chooses nothing.
type Picks struct {
	Batches, Outer, Limit, Width int
	Indexes                      []int
}

// PickRows chooses rows of t, seen as a matrix of the given width.
func PickRows(t *tensor.Tensor, width int, indexes []int) Picks {
	return Picks{Batches: 1, Outer: 1, Limit: t.Count() / max(width, 1), Width: width, Indexes: indexes}
}

// ofPlane returns the indexes for one of the Batches*Outer matrices.
func (p Picks) ofPlane(plane int) []int {
	count := len(p.Indexes) / p.Batches
	return p.Indexes[plane/p.Outer*count:][:count]
}

// Gather fills dst with the chosen slices of src, and with zeros where an index is negative. The dtype may be any.
func Gather(team parallel.Team, dst, src *tensor.Tensor, picks Picks) {
	if dst.Count() == 0 {
		return
	}
	element, count := moverOf(dst.DType()), len(picks.Indexes)/picks.Batches
	team.For(dst.Count()/picks.Width, element.pickGrain(picks.Width), func(start, end int) {
		for start < end {
			plane, first := start/count, start%count
			indexes := picks.ofPlane(plane)[first:min(count, first+end-start)]
			element.gather(dst, src, start*picks.Width, plane*picks.Limit*picks.Width, picks.Width, indexes)
			start += len(indexes)
		}
	})
}

// GatherRows is Gather for the rows of src that the integer indexes name. It reports whether all are in the range, and
// otherwise leaves dst undefined. Each thread reads its own indexes, a few at a time.
func GatherRows(team parallel.Team, dst, src, indexes *tensor.Tensor) bool {
	const together = 1024
	width, element := dst.Count()/indexes.Count(), moverOf(dst.DType())
	widen, limit := Conversion(tensor.Int64, indexes.DType()), int64(src.Count()/width)
	var strays atomic.Bool
	team.For(indexes.Count(), element.pickGrain(width), func(start, end int) {
		room := buffer.NewScratch[int64](min(together, end-start))
		defer room.Free()
		for ; start < end; start += together {
			some := room.Data[:min(together, end-start)]
			widen.Run(SliceSpan(some), Operands{SpanOf(indexes, start, len(some))})
			if !areBelow(some, limit) {
				strays.Store(true)
				return
			}
			element.gather(dst, src, start*width, 0, width, slicex.As[int](some))
		}
	})
	return !strays.Load()
}

// areBelow reports whether all indexes are from zero up to the limit. Any other makes one of two numbers negative.
func areBelow(indexes []int64, limit int64) bool {
	var signs int64
	for ; len(indexes) >= 2; indexes = indexes[2:] {
		signs |= indexes[0] | (limit - 1 - indexes[0]) | indexes[1] | (limit - 1 - indexes[1])
	}
	return signs >= 0 && (len(indexes) == 0 || uint64(indexes[0]) < uint64(limit))
}

func (m *mover) pickGrain(width int) int {
	const pickCostBytes = 16
	return copyGrainBytes / (width*m.size + pickCostBytes)
}

func gatherSlices[T any](dst, src *tensor.Tensor, dstAt, srcAt, width int, indexes []int) {
	to, from := tensor.Data[T](dst)[dstAt:], tensor.Data[T](src)[srcAt:]
	switch width {
	case 1:
		gatherElements(to[:len(indexes)], from, indexes)
	case 2:
		gatherElements(slicex.As[[2]T](to)[:len(indexes)], slicex.As[[2]T](from), indexes)
	case 3:
		gatherElements(slicex.As[[3]T](to)[:len(indexes)], slicex.As[[3]T](from), indexes)
	case 4:
		gatherElements(slicex.As[[4]T](to)[:len(indexes)], slicex.As[[4]T](from), indexes)
	default:
		for i, index := range indexes {
			if index < 0 {
				clear(to[i*width:][:width])
			} else {
				copy(to[i*width:][:width], from[index*width:][:width])
			}
		}
	}
}

func gatherElements[T any](to, from []T, indexes []int) {
	for i, index := range indexes[:len(to)] {
		if index >= 0 {
			to[i] = from[index]
		} else {
			clear(to[i : i+1])
		}
	}
}

// Scatter overwrites the chosen slices of dst with those of src. Of equal indexes, the last wins. The dtype may be any.
func Scatter(team parallel.Team, dst, src *tensor.Tensor, picks Picks) {
	if src.Count() == 0 {
		return
	}
	element, planes := moverOf(dst.DType()), picks.Batches*picks.Outer
	planeSize := src.Count() / planes
	if owners := countOwners(team, picks.Limit, picks.Width, len(picks.Indexes)); planes == 1 && owners > 1 {
		team.Tasks(owners, func(_, owner int) {
			first, last := picks.Limit*owner/owners, picks.Limit*(owner+1)/owners
			element.scatter(dst, src, picks.Width, rowMoves{to: picks.Indexes, first: first, last: last})
		})
		return
	}
	team.For(planes, parallel.Grain(planeSize), func(start, end int) {
		for plane := start; plane < end; plane++ {
			element.scatter(dst, src, picks.Width, picks.movesOf(plane))
		}
	})
}

// movesOf returns the moves of a scatter within one matrix.
func (p Picks) movesOf(plane int) rowMoves {
	to := p.ofPlane(plane)
	return rowMoves{to: to, last: p.Limit, dstRow: plane * p.Limit, srcRow: plane * len(to)}
}

func scatterSlices[T any](dst, src *tensor.Tensor, width int, moves rowMoves) {
	to, from := tensor.Data[T](dst)[moves.dstRow*width:], tensor.Data[T](src)[moves.srcRow*width:]
	if width == 1 {
		for i, index := range moves.to {
			if index >= 0 {
				to[index] = from[i]
			}
		}
		return
	}
	// A branch on whose row it is would often be guessed wrong, so the thread's own moves are listed first.
	var own [256]uint8
	for start := 0; start < len(moves.to); start += len(own) {
		rows, count := moves.to[start:min(start+len(own), len(moves.to))], 0
		for i, row := range rows {
			own[count] = uint8(i)
			count += OneIf(moves.owns(row))
		}
		for _, i := range own[:count] {
			copy(to[rows[i]*width:][:width], from[(start+int(i))*width:][:width])
		}
	}
}
