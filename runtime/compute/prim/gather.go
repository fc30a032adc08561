package prim

import (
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
	const pickCostBytes = 16
	team.For(dst.Count()/picks.Width, copyGrainBytes/(picks.Width*element.size+pickCostBytes), func(start, end int) {
		for start < end {
			plane, first := start/count, start%count
			indexes := picks.ofPlane(plane)[first:min(count, first+end-start)]
			element.gather(dst, src, start*picks.Width, plane*picks.Limit*picks.Width, picks.Width, indexes)
			start += len(indexes)
		}
	})
}

func gatherSlices[T any](dst, src *tensor.Tensor, dstAt, srcAt, width int, indexes []int) {
	to, from := tensor.Data[T](dst)[dstAt:], tensor.Data[T](src)[srcAt:]
	if width == 1 {
		gatherElements(to[:len(indexes)], from, indexes)
		return
	}
	for i, index := range indexes {
		switch {
		case index < 0:
			clear(to[i*width:][:width])
		case width == 2:
			*(*[2]T)(to[2*i:]) = [2]T(from[2*index:])
		default:
			copy(to[i*width:][:width], from[index*width:][:width])
		}
	}
}

func gatherElements[T any](to, from []T, indexes []int) {
	for i, index := range indexes[:len(to)] {
		var element T
		if index >= 0 {
			element = from[index]
		}
		to[i] = element
	}
}

// Scatter overwrites the chosen slices of dst with those of src. Of equal indexes, the last wins. The dtype may be any.
func Scatter(team parallel.Team, dst, src *tensor.Tensor, picks Picks) {
	if src.Count() == 0 {
		return
	}
	element, planes := moverOf(dst.DType()), picks.Batches*picks.Outer
	planeSize := src.Count() / planes
	team.For(planes, parallel.Grain(planeSize), func(start, end int) {
		for plane := start; plane < end; plane++ {
			element.scatter(dst, src, plane*picks.Limit*picks.Width, plane*planeSize, picks.Width, picks.ofPlane(plane))
		}
	})
}

func scatterSlices[T any](dst, src *tensor.Tensor, dstAt, srcAt, width int, indexes []int) {
	to, from := tensor.Data[T](dst)[dstAt:], tensor.Data[T](src)[srcAt:]
	for i, index := range indexes {
		switch {
		case index < 0:
		case width == 1:
			to[index] = from[i]
		default:
			copy(to[index*width:][:width], from[i*width:][:width])
		}
	}
}
