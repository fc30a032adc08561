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
func (k *kernel) updateRows(c *op.Call, shared frame, shape tensor.Shape) {
	rows, width := c.Indexes(k.indices), shape[1:].Count()
	for i, row := range rows {
		if uint(row) >= uint(shape[0]) {
			status.Refusef("indices[%d] = %d is not in [0, %d)", i, row, shape[0])
		}
	}
	if width == 0 {
		return
	}
	owners := max(min(c.Team().Size(), len(rows)/parallel.Grain(k.cost*width+prim.CostFunction)/2), 1)
	c.Team().Tasks(owners, func(_, owner int) {
		b := batch{kernel: k, target: shared, width: width}
		defer k.equip(&b.target).Free()
		room := buffer.NewScratch[byte]((k.variables + 1) * blockBytes)
		defer room.Free()
		b.packInto(unsafe.Pointer(unsafe.SliceData(room.Data)))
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
	maxBatchRows = 128
	filterBits   = 1 << 14
)

// batch copies distinct rows side by side, so that each step of the program runs once for all of them, and so that
// their cache misses overlap.
type batch struct {
	*kernel
	target, packed frame
	width, count   int
	rows, sources  [maxBatchRows]int // In the variables, and in the gradient.
	// seen has a bit for each row, shared with others. A false alarm only ends a batch early.
	seen [filterBits / 64]uint64
}

func (b *batch) packInto(room unsafe.Pointer) {
	b.packed = b.target
	b.packed.gradient = room
	for v := range b.variables {
		b.packed.state[v] = unsafe.Add(room, (v+1)*blockBytes)
	}
}

func (b *batch) add(row, source int) {
	rowBytes := b.width * b.target.size
	if 2*rowBytes > blockBytes {
		b.update(&b.target, row*b.width, source*b.width, b.width)
		return
	}
	word, bit := &b.seen[row%filterBits/64], uint64(1)<<(row%64)
	if *word&bit != 0 || b.count == maxBatchRows || (b.count+1)*rowBytes > blockBytes {
		b.flush()
	}
	*word |= bit
	b.rows[b.count], b.sources[b.count] = row, source
	b.count++
}

func (b *batch) flush() {
	rows, size := b.rows[:b.count], b.width*b.target.size
	rowOf := func(matrix unsafe.Pointer, row int) []byte {
		return unsafe.Slice((*byte)(unsafe.Add(matrix, row*size)), size)
	}
	for i, row := range rows {
		copy(rowOf(b.packed.gradient, i), rowOf(b.target.gradient, b.sources[i]))
		for v := range b.variables {
			copy(rowOf(b.packed.state[v], i), rowOf(b.target.state[v], row))
		}
	}
	b.update(&b.packed, 0, 0, len(rows)*b.width)
	for i, row := range rows {
		for v := range b.variables {
			copy(rowOf(b.target.state[v], row), rowOf(b.packed.state[v], i))
		}
		b.seen[row%filterBits/64] = 0
	}
	b.count = 0
}
