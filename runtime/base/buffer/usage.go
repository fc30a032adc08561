package buffer

import "sync/atomic"

var largeInUse, carved, peak atomic.Int64

// InUse returns the bytes in blocks that have not been freed.
func InUse() int64 {
	total := largeInUse.Load()
	for i := range smallHeaps {
		heap := &smallHeaps[i]
		heap.Lock()
		total += int64(heap.inUse)
		heap.Unlock()
	}
	return total
}

// Peak returns the high-water mark of InUse. So that small allocations share no counter, it counts small blocks that
// are free but kept for reuse too.
func Peak() int64 { return peak.Load() }

func notePeak() {
	now := largeInUse.Load() + carved.Load()
	for seen := peak.Load(); now > seen && !peak.CompareAndSwap(seen, now); {
		seen = peak.Load()
	}
}
