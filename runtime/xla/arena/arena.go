// Package arena is the memory of one virtual device: counted blocks that compaction may move unless they are pinned.
package arena

import (
	"sync"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Stats are an arena's accounts, in bytes.
type Stats struct {
	// Live is the blocks, each rounded up to buffer.Alignment.
	Live, PeakLive int
	// Reserved is the pages held from the system.
	Reserved int
	// Program is what has been charged for memory that lies elsewhere.
	Program int
}

// Arena hands out blocks. It needs no closing: pages that stay empty go back to the system. The zero value is ready.
type Arena struct {
	// Limit, unless it is zero, caps Live + Program. Set it before the first use.
	Limit int

	mutex sync.Mutex
	stats Stats
	spans
	// lent has the block under each tensor that Lend has made.
	lent map[*tensor.Tensor]*loan
}

// Block is a counted reference to memory in an arena.
type Block struct {
	arena      *Arena
	span       *span
	refs, pins int
}

// Stats returns the present accounts.
func (a *Arena) Stats() Stats {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	stats := a.stats
	stats.Reserved = a.reserved
	return stats
}

func (a *Arena) checkRoom(size int) error {
	if used := a.stats.Live + a.stats.Program; a.Limit > 0 && size > a.Limit-used {
		return status.Errorf(status.ResourceExhausted,
			"%d more bytes pass the memory limit of %d, of which %d are in use", size, a.Limit, used)
	}
	return nil
}

// Charge counts program memory against the limit, or fails.
func (a *Arena) Charge(size int) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	err := a.checkRoom(size)
	if err == nil {
		a.stats.Program += size
	}
	return err
}

// Refund takes back a Charge.
func (a *Arena) Refund(size int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.stats.Program -= size
}

// Alloc returns an unpinned block of size bytes, at least one, with arbitrary contents.
func (a *Arena) Alloc(size int) (*Block, error) {
	if err := buffer.CheckSize(size, 1); err != nil {
		return nil, err
	}
	rounded := roundUp(size, buffer.Alignment)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.checkRoom(rounded); err != nil {
		return nil, err
	}
	hole, err := a.holeFor(rounded)
	if err != nil {
		return nil, err
	}
	block := &Block{arena: a, refs: 1}
	a.occupy(hole, rounded, block)
	a.stats.Live += rounded
	a.stats.PeakLive = max(a.stats.PeakLive, a.stats.Live)
	return block, nil
}

// Retain adds a reference.
func (b *Block) Retain() {
	b.arena.mutex.Lock()
	defer b.arena.mutex.Unlock()
	b.refs++
}

// Release drops a reference. The last one frees the block.
func (b *Block) Release() {
	b.arena.mutex.Lock()
	defer b.arena.mutex.Unlock()
	b.release()
}

func (b *Block) release() {
	b.refs--
	if b.refs > 0 {
		return
	}
	a := b.arena
	a.stats.Live -= b.span.size
	if hole := a.vacate(b.span); hole.isSegment() {
		a.sweepLater()
	}
	b.span = nil
}

// References returns how many references there are, pins included.
func (b *Block) References() int {
	b.arena.mutex.Lock()
	defer b.arena.mutex.Unlock()
	return b.refs
}

// Pin adds a reference that keeps the block at the address returned, until Unpin.
func (b *Block) Pin() unsafe.Pointer {
	b.arena.mutex.Lock()
	defer b.arena.mutex.Unlock()
	b.refs++
	b.pins++
	return b.span.data
}

// Unpin drops a reference that Pin added.
func (b *Block) Unpin() {
	b.arena.mutex.Lock()
	defer b.arena.mutex.Unlock()
	b.pins--
	b.release()
}

func roundUp(size, unit int) int { return (size + unit - 1) / unit * unit }
