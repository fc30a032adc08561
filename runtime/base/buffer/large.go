package buffer

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/shard"
	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/parallel"
)

const (
	// maxSpareBlocks keeps the search of one shelf short.
	maxSpareBlocks = 256
	// A spare block that nobody has taken for a whole sweepPeriod goes back to the system.
	sweepPeriod = 2 * time.Second
	// A block below minLastingBytes is not worth giving up the spare ones for.
	minLastingBytes = 4 << 20
)

// maxSpareBytes bounds the freed blocks that are kept for reuse. It grows with the runs that can go on at once.
var maxSpareBytes = max(512<<20, int64(parallel.CPUs())*(32<<20))

type spareBlock struct {
	Block
	stale bool
}

// shelf holds freed large blocks, oldest first. The newest is reused first, as it is likeliest to be in cache.
type shelf struct {
	sync.Mutex
	blocks []spareBlock
	_      shard.Padding
}

var (
	// A block goes back to the shelf of the thread that took it, so in the steady state threads seldom share a lock.
	shelves [shard.Count]shelf
	// largeMapped is the bytes of all large blocks, in use or spare.
	largeMapped atomic.Int64
	sweeping    atomic.Bool
)

func spareBytes() int64 { return largeMapped.Load() - largeInUse.Load() }

func allocLarge(class uint16) (Block, error) {
	home := shard.Index()
	block, found := takeSpare(class, home)
	if !found {
		data, err := MapPages(sizeOf(class))
		if err != nil {
			return Block{}, err
		}
		block = Block{data: data, class: class}
		defer largeMapped.Add(int64(sizeOf(class))) // Only once it is in use, or it would count as spare.
	}
	block.shard = uint8(home)
	largeInUse.Add(int64(sizeOf(block.class)))
	notePeak()
	return block, nil
}

// takeSpare returns a freed block of the class, if any shelf has one. Unless memory is short, it accepts one that is
// up to half as large again, which costs less than faulting in fresh pages.
func takeSpare(class uint16, home int) (Block, bool) {
	largest := class
	if charged.Load() < limit().bytes/2 {
		largest += classesPerDoubling / 2
	}
	for i := range shelves {
		if block, found := shelves[(home+i)%len(shelves)].take(class, largest); found {
			return block, true
		}
	}
	return Block{}, false
}

// ExpectLasting is for a caller that is about to allocate a block to keep. Unless a spare block has just that size, the
// spare blocks go back to the system. So packing weights one after the other takes little more memory than they do.
func ExpectLasting(size int) {
	if size < minLastingBytes {
		return
	}
	fits := func(candidate spareBlock) bool { return candidate.class == classOf(size) }
	for i := range shelves {
		shelves[i].Lock()
		found := slices.ContainsFunc(shelves[i].blocks, fits)
		shelves[i].Unlock()
		if found {
			return
		}
	}
	trimLarge()
}

func (s *shelf) take(smallest, largest uint16) (Block, bool) {
	s.Lock()
	defer s.Unlock()
	for i, candidate := range slices.Backward(s.blocks) {
		if candidate.class >= smallest && candidate.class <= largest {
			s.blocks = slices.Delete(s.blocks, i, i+1)
			return candidate.Block, true
		}
	}
	return Block{}, false
}

func freeLarge(b Block) {
	size := int64(sizeOf(b.class))
	if size > maxSpareBytes {
		unmapLarge(b)
		largeInUse.Add(-size)
		return
	}
	largeInUse.Add(-size)
	home := &shelves[b.shard]
	home.Lock()
	home.blocks = append(home.blocks, spareBlock{Block: b})
	crowded := len(home.blocks) > maxSpareBlocks
	home.Unlock()
	if crowded {
		home.dropOldestWhile(func() bool { return len(home.blocks) > maxSpareBlocks })
	}
	// The block's own shelf comes last, as it is known to be in use.
	excess := func() bool { return spareBytes() > maxSpareBytes }
	for i := 1; i <= len(shelves) && excess(); i++ {
		shelves[(int(b.shard)+i)%len(shelves)].dropOldestWhile(excess)
	}
	scheduleSweep()
}

func unmapLarge(b Block) {
	largeMapped.Add(-int64(sizeOf(b.class)))
	UnmapPages(b.data, sizeOf(b.class))
}

// dropOldestWhile keeps the lock while it unmaps, so that after a Trim no block is still on its way to the system.
func (s *shelf) dropOldestWhile(excess func() bool) {
	s.Lock()
	defer s.Unlock()
	for len(s.blocks) > 0 && excess() {
		unmapLarge(s.blocks[0].Block)
		s.blocks = slices.Delete(s.blocks, 0, 1)
	}
}

func scheduleSweep() {
	if !sweeping.Load() && !sweeping.Swap(true) {
		spawn.After(sweepPeriod, sweep)
	}
}

func sweep() {
	sweeping.Store(false)
	for i := range shelves {
		s := &shelves[i]
		s.dropOldestWhile(func() bool { return s.blocks[0].stale })
		if s.markStale() > 0 {
			scheduleSweep()
		}
	}
}

// markStale returns the number of blocks on the shelf.
func (s *shelf) markStale() int {
	s.Lock()
	defer s.Unlock()
	for i := range s.blocks {
		s.blocks[i].stale = true
	}
	return len(s.blocks)
}

func trimLarge() {
	for i := range shelves {
		shelves[i].dropOldestWhile(func() bool { return true })
	}
}
