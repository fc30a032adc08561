package prim

import (
	"sync/atomic"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// GatherWords is Gather for slices of 4 or 8 plain bytes, with int32 or int64 indexes in place of those of the picks.
// It checks each index as it goes. For anything else, or an index out of range, it reports false and leaves dst
// undefined.
func GatherWords(team parallel.Team, dst, src, indexes *tensor.Tensor, picks Picks) bool {
	size, kind := picks.Width*dst.DType().Size(), indexes.DType()
	switch {
	case size == 4 && kind == tensor.Int32:
		return gatherWords[[4]byte](team, dst, src, tensor.Data[int32](indexes), picks)
	case size == 4 && kind == tensor.Int64:
		return gatherWords[[4]byte](team, dst, src, tensor.Data[int64](indexes), picks)
	case size == 8 && kind == tensor.Int32:
		return gatherWords[[8]byte](team, dst, src, tensor.Data[int32](indexes), picks)
	case size == 8 && kind == tensor.Int64:
		return gatherWords[[8]byte](team, dst, src, tensor.Data[int64](indexes), picks)
	}
	return false
}

func gatherWords[W any, I int32 | int64](team parallel.Team, dst, src *tensor.Tensor, indexes []I, picks Picks) bool {
	to, from, count := slicex.As[W](dst.Bytes()), slicex.As[W](src.Bytes()), len(indexes)/picks.Batches
	var strays atomic.Bool
	team.For(len(to), parallel.Grain(CostScalar), func(start, end int) {
		for plane, first := start/count, start%count; start < end; plane, first = plane+1, 0 {
			some := indexes[plane/picks.Outer*count:][first:min(count, first+end-start)]
			if !pickWords(to[start:], from[plane*picks.Limit:][:picks.Limit], some) {
				strays.Store(true)
				return
			}
			start += len(some)
		}
	})
	return !strays.Load()
}

// pickWords is not inlined, so that its loop has the registers to itself.
//
//go:noinline
func pickWords[W any, I int32 | int64](to, from []W, indexes []I) bool {
	to = to[:len(indexes)]
	limit, i := uint(len(from)), 0
	for ; i < len(indexes)-1; i += 2 {
		first, second := uint(indexes[i]), uint(indexes[i+1])
		if first >= limit || second >= limit {
			return false
		}
		to[i] = from[first]
		to[i+1] = from[second]
	}
	if i < len(indexes) && uint(indexes[i]) < limit {
		to[i] = from[indexes[i]]
		i++
	}
	return i == len(indexes)
}
