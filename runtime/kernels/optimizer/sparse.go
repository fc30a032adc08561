package optimizer

import (
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// updateRows gives each row to one thread, so that repeated indices take effect in order.
func (k *kernel) updateRows(c *op.Call, ports addresses, shape tensor.Shape) {
	rows, width := c.Indexes(k.indices), shape[1:].Count()
	for i, row := range rows {
		if uint(row) >= uint(shape[0]) {
			status.Refusef("indices[%d] = %d is not in [0, %d)", i, row, shape[0])
		}
	}
	if width == 0 {
		return
	}
	owners := max(min(c.Team().Size(), len(rows)/parallel.Grain(k.program.Cost()*width+prim.CostFunction)/2), 1)
	c.Team().Tasks(owners, func(_, owner int) {
		b := batch{kernel: k, team: c.Team().Serial(), target: ports, packed: ports, width: width}
		room := buffer.NewScratch[byte]((k.variables + 1) * batchBytes)
		defer room.Free()
		b.packed[k.gradient] = room.Pointer()
		for v := range k.variables {
			b.packed[v] = unsafe.Add(room.Pointer(), (v+1)*batchBytes)
		}
		for i, row := range rows {
			status.Check(c.Team().Cancel.Err())
			if owners == 1 || ownerOf(row, owners) == owner {
				b.add(row, i)
			}
		}
		b.flush()
	})
}

// ownerOf keeps neighbouring rows, which may share a cache line, with one thread.
func ownerOf(row, owners int) int {
	const neighbours = 16
	return row / neighbours % owners
}

const (
	// batchBytes of each variable are copied at a time.
	batchBytes   = 4096
	maxBatchRows = 128
	filterBits   = 1 << 14
)

// batch copies distinct rows side by side, so that each step of the program runs once for all of them, and so that
// their cache misses overlap.
type batch struct {
	*kernel
	team           parallel.Team
	target, packed addresses
	width, count   int
	rows, sources  [maxBatchRows]int // In the variables, and in the gradient.
	// seen is a hashed set of the rows in the batch. Two rows may share a bit, which only ends a batch early.
	seen [filterBits / 64]uint64
}

func (b *batch) add(row, source int) {
	rowBytes := b.width * b.dtype.Size()
	if 2*rowBytes > batchBytes {
		inPlace := b.target
		inPlace[b.gradient] = unsafe.Add(inPlace[b.gradient], source*rowBytes)
		for v := range b.variables {
			inPlace[v] = unsafe.Add(inPlace[v], row*rowBytes)
		}
		b.update(b.team, &inPlace, b.width)
		return
	}
	word, bit := &b.seen[row%filterBits/64], uint64(1)<<(row%64)
	if *word&bit != 0 || b.count == maxBatchRows || (b.count+1)*rowBytes > batchBytes {
		b.flush()
	}
	*word |= bit
	b.rows[b.count], b.sources[b.count] = row, source
	b.count++
}

func (b *batch) flush() {
	rows, size := b.rows[:b.count], b.width*b.dtype.Size()
	rowOf := func(matrix unsafe.Pointer, row int) []byte {
		return unsafe.Slice((*byte)(unsafe.Add(matrix, row*size)), size)
	}
	for i, row := range rows {
		copy(rowOf(b.packed[b.gradient], i), rowOf(b.target[b.gradient], b.sources[i]))
		for v := range b.variables {
			copy(rowOf(b.packed[v], i), rowOf(b.target[v], row))
		}
	}
	b.update(b.team, &b.packed, len(rows)*b.width)
	for i, row := range rows {
		for v := range b.variables {
			copy(rowOf(b.target[v], row), rowOf(b.packed[v], i))
		}
		b.seen[row%filterBits/64] = 0
	}
	b.count = 0
}
