package all

import (
	"sync/atomic"
	"testing"
	"unsafe"

	"libtfgo/internal/guard"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// guardedMemory holds all inputs, outputs and scratch space. A kernel or its assembly that strays from them faults.
var guardedMemory guardedBlocks

type guardedBlocks struct {
	guard.Pool
	count atomic.Int64
}

// Alloc puts most blocks before a guard page, and the others after one.
func (g *guardedBlocks) Alloc(size int) unsafe.Pointer {
	return g.Take((max(size, 1)+buffer.Alignment-1)&^(buffer.Alignment-1), g.count.Add(1)%5 != 0)
}

func guardAllBlocks(t *testing.T) {
	buffer.Substitute(&guardedMemory)
	t.Cleanup(func() {
		if guardedMemory.Taken() == 0 {
			buffer.Substitute(nil)
		}
	})
}

// guarded returns a copy of t that touches a guard page. Like a caller's tensor, it has no spare bytes after it.
func guarded(t *tensor.Tensor, atEnd bool) *tensor.Tensor {
	size := len(t.Bytes())
	if size == 0 {
		return t.Retain()
	}
	data := guardedMemory.Take(size, atEnd)
	copy(unsafe.Slice((*byte)(data), size), t.Bytes())
	return status.Must(tensor.Wrap(t.DType(), t.Shape(), data, size, func() { guardedMemory.Free(data) }))
}
