package tensor

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// This file keeps apart the memory that the host can write to and the memory that the library keeps, such as a
// variable's value. The tensor that owns the memory records which of the two has claimed it. If the other side then
// asks for it, that side gets a copy.

const (
	// libraryMemory may be kept by the library, and the host cannot write to it.
	libraryMemory uint32 = iota
	// handleMemory is reached only by the host's handles and by the ops that they are passed to.
	handleMemory
	// hostMemory has an address that the host has been given.
	hostMemory
)

// owner returns the tensor of which t is a view, or else t.
func (t *Tensor) owner() *Tensor {
	if t.base != nil {
		return t.base
	}
	return t
}

// Aligned reports whether the elements start where those of a new tensor would.
func (t *Tensor) Aligned() bool { return uintptr(t.data)%buffer.Alignment == 0 }

// NoteHandle records that the caller's reference now belongs to a handle of the host. If it is the only reference,
// Expose will succeed even after other handles have come to share the memory.
func (t *Tensor) NoteHandle() {
	if t.Unshared() {
		t.owner().reach.CompareAndSwap(libraryMemory, handleMemory)
	}
}

// Expose notes that the host can write to the memory from now on. If the library may be keeping that memory, it does
// nothing and returns false.
func (t *Tensor) Expose() bool {
	reach := &t.owner().reach
	if reach.Load() == hostMemory || reach.CompareAndSwap(handleMemory, hostMemory) {
		return true
	}
	if t.Unshared() {
		reach.Store(hostMemory)
	}
	return reach.Load() == hostMemory
}

// Keep is Retain for a reference that outlasts the op which takes it. The result is a copy if the host can write to t.
// It throws if memory runs out.
func (t *Tensor) Keep() *Tensor {
	reach := &t.owner().reach
	switch {
	case !t.dtype.Is(Plain), reach.Load() == libraryMemory:
	case t.Exclusive():
		reach.Store(libraryMemory)
	case !reach.CompareAndSwap(handleMemory, libraryMemory) && reach.Load() == hostMemory:
		return status.Must(t.Clone())
	}
	return t.Retain()
}
