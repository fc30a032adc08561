package handle

import (
	"math/bits"
	"runtime"
	"sync/atomic"
)

// Shared is the part of a slot that C reads and writes, to serve the shortest calls without entering Go. It is
// tfgo_slot in front/quick.h.
type Shared struct {
	state atomic.Uint64
	// Word is for the table's owner and its C code. It holds the address of a tensor's data, for example.
	Word atomic.Uint64
	// Quiet lets C end the token's life, and leave the recycling to the thread's next call. Set it only while the
	// caller could not tell the difference.
	Quiet bool

	noteCount atomic.Uint32
	notes     [5]Token
}

// Chunk i of a table has firstChunkSize<<i slots.
const (
	firstChunkSize = 1 << 6
	chunkCount     = 22
	maxSlots       = firstChunkSize<<chunkCount - firstChunkSize
)

// Directory is C memory with the address of each chunk's first Shared.
type Directory [chunkCount]atomic.Uintptr

// pinned holds the chunks, which are never freed, in place for C.
var pinned runtime.Pinner

func locate(index uint32) (chunk int, offset uint32) {
	shifted := index + firstChunkSize
	chunk = bits.Len32(shifted/firstChunkSize) - 1
	return chunk, shifted - firstChunkSize<<chunk
}

// ShareWith lets C find the table's slots. Call it before the first object is made.
func (t *table) ShareWith(directory *Directory) { t.directory = directory }

func (t *table) applyNotes(s *slot) {
	notes := s.notes
	for _, note := range notes[:s.noteCount.Swap(0)] {
		t.applyNote(s.object(), note)
	}
}

// Shared returns the shared part of a live token's slot.
func (t *table) Shared(token Token) *Shared {
	s, _ := t.slotOf(token)
	return s.Shared
}

// Recycle finishes the deletion of an object whose token C has found dead and unused.
func Recycle(token Token) {
	t := kinds[(token^mark)>>kindShift]
	s, _ := t.slotOf(token)
	t.release(s)
}
