package prim

import (
	"runtime"
	"sync/atomic"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Lookup is the rows of a table that some int32 or int64 indexes name. Without indexes it is all of a tensor.
type Lookup struct {
	Table, Indexes *tensor.Tensor
}

// lookupBandRows of the result take their parts from one table before they go on to the next.
const lookupBandRows = 32

// ConcatLookups is Concat for parts that are never made. The dtype is plain, each table is a matrix, and it has as
// many indexes for each of the rows. It reports whether all are in the range, and otherwise leaves dst undefined.
func ConcatLookups(team parallel.Team, dst *tensor.Tensor, parts []Lookup, rows int) bool {
	const missBytes = 256 // Copying so many takes as long as the wait for a row.
	all := dst.Bytes()
	stride := len(all) / rows
	var strays atomic.Bool
	team.For(rows, copyGrainBytes/(stride+missBytes*len(parts)), func(start, end int) {
		for ; start < end; start += lookupBandRows {
			band := lookupBand{all[start*stride:], stride, start, min(start+lookupBandRows, end), rows}
			for _, part := range parts {
				if !band.add(part) {
					strays.Store(true)
					return
				}
			}
		}
	})
	return !strays.Load()
}

// lookupBand is the rows from start to end of a result that has so many. Free begins where the next part goes.
type lookupBand struct {
	free             []byte
	stride           int
	start, end, rows int
}

func (b *lookupBand) add(part Lookup) bool {
	switch {
	case part.Indexes == nil:
		all := part.Table.Bytes()
		size := len(all) / b.rows
		for row := b.start; row < b.end; row++ {
			copy(b.free[(row-b.start)*b.stride:], all[row*size:][:size])
		}
		b.free = b.free[size:]
		return true
	case part.Indexes.DType() == tensor.Int32:
		return addPicked(b, part.Table, tensor.Data[int32](part.Indexes))
	}
	return addPicked(b, part.Table, tensor.Data[int64](part.Indexes))
}

func addPicked[I int32 | int64](b *lookupBand, table *tensor.Tensor, indexes []I) bool {
	all, limit := table.Bytes(), uint64(table.Dim(0))
	size, perRow := table.Dim(1)*table.DType().Size(), len(indexes)/b.rows
	// This reads both ends of each row. In so short a loop the waits for memory overlap, which between copies they do not.
	var touched byte
	for _, index := range indexes[b.start*perRow : b.end*perRow] {
		if uint64(index) >= limit {
			return false
		}
		touched += all[int(index)*size] + all[int(index)*size+size-1]
	}
	runtime.KeepAlive(touched)
	for row := b.start; row < b.end; row++ {
		to := b.free[(row-b.start)*b.stride:]
		for i, index := range indexes[row*perRow:][:perRow] {
			copy(to[i*size:], all[int(index)*size:][:size])
		}
	}
	b.free = b.free[perRow*size:]
	return true
}
