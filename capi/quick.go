package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/monitoring"
	"libtfgo/runtime/base/tensor"
)

// This file is the Go side of front/quick.h and front/quick_counter.h.

// sharedTables is a tfgo_shared_tables.
type sharedTables struct{ tensors, tensorHandles, ops, counterCells handle.Directory }

func (s *sharedTables) connect() {
	tensors.ShareWith(&s.tensors)
	tensorHandles.ShareWith(&s.tensorHandles)
	ops.ShareWith(&s.ops)
	ops.OnNote(addNotedInput)
	counterCells.ShareWith(&s.counterCells)
}

// recycleDeleted finishes the deletions that C has begun on this thread.
func (t *cThread) recycleDeleted() {
	for t.deletedCount > 0 {
		t.deletedCount-- // First, as recycling may run a deallocator that calls the library.
		handle.Recycle(t.deleted[t.deletedCount])
	}
}

// maxQuietBytes bounds the memory that a deleted object holds until its thread's next call.
const maxQuietBytes = 4 << 10

// isQuiet reports whether the release of t can wait for the thread's next call unnoticed: it runs no deallocator and
// frees little. A nil tensor is not quiet.
func isQuiet(t *tensor.Tensor) bool {
	return t != nil && t.OwnsBlock() && len(t.Bytes()) <= maxQuietBytes
}

// takesNoNotes, as an op's shared word, makes C pass each input to Go at once, and not note it in the op's slot.
const takesNoNotes = 1

// addNotedInput adds an input that C has noted in the op's slot.
func addNotedInput(o *cOp, input token) {
	value, use := tensorHandles.Adopt(input)
	defer use.End()
	o.AddInput(value.Retain())
	o.noteGiven(input)
}

// countInC lets C add to a new counter cell without entering Go. C counts in the low bits of the slot's shared word,
// and the high bits hold the token's generation.
func countInC(cell *monitoring.CounterCell, made token) {
	const countBits = 42
	word, zero := &counterCells.Shared(made).Word, uint64(made)>>32<<countBits
	word.Store(zero)
	cell.Include(func() int64 {
		if count := word.Load() - zero; count>>countBits == 0 {
			return int64(count)
		}
		return 0 // The metric has been deleted, and the slot has another cell.
	})
}
