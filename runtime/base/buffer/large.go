package buffer

import (
	"slices"
	"sync"
	"time"

	"libtfgo/internal/spawn"
)

const (
	// maxSpareBytes bounds the freed blocks that are kept for reuse; the oldest go first.
	maxSpareBytes = 512 << 20
	// maxSpareBlocks keeps the search for a spare block short.
	maxSpareBlocks = 256
	// A spare block that nobody has taken for a whole sweepPeriod goes back to the system.
	sweepPeriod = 2 * time.Second
)

type spareBlock struct {
	Block
	stale bool
}

// spare holds freed large blocks, oldest first. The newest is reused first, as it is likeliest to be in cache.
var spare struct {
	sync.Mutex
	blocks   []spareBlock
	bytes    int
	sweeping bool
}

func allocLarge(class uint16) (Block, error) {
	block, found := takeSpare(class)
	if !found {
		data, err := MapPages(sizeOf(class))
		if err != nil {
			return Block{}, err
		}
		block = Block{data: data, class: class}
	}
	largeInUse.Add(int64(sizeOf(block.class)))
	notePeak()
	return block, nil
}

// takeSpare returns a freed block of the class, if there is one. Unless memory is short, it accepts one that is up to
// half as large again, which costs less than faulting in fresh pages.
func takeSpare(class uint16) (Block, bool) {
	largest := class
	if charged.Load() < limit().bytes/2 {
		largest += classesPerDoubling / 2
	}
	spare.Lock()
	defer spare.Unlock()
	for i, candidate := range slices.Backward(spare.blocks) {
		if candidate.class >= class && candidate.class <= largest {
			spare.blocks = slices.Delete(spare.blocks, i, i+1)
			spare.bytes -= sizeOf(candidate.class)
			return candidate.Block, true
		}
	}
	return Block{}, false
}

func freeLarge(b Block) {
	size := sizeOf(b.class)
	largeInUse.Add(-int64(size))
	if size > maxSpareBytes {
		UnmapPages(b.data, size)
		return
	}
	spare.Lock()
	defer spare.Unlock()
	spare.blocks = append(spare.blocks, spareBlock{Block: b})
	spare.bytes += size
	dropOldestWhile(func() bool { return spare.bytes > maxSpareBytes || len(spare.blocks) > maxSpareBlocks })
	if !spare.sweeping {
		spare.sweeping = true
		spawn.After(sweepPeriod, sweep)
	}
}

func dropOldestWhile(excess func() bool) {
	for len(spare.blocks) > 0 && excess() {
		oldest := spare.blocks[0]
		spare.blocks = slices.Delete(spare.blocks, 0, 1)
		spare.bytes -= sizeOf(oldest.class)
		UnmapPages(oldest.data, sizeOf(oldest.class))
	}
}

func sweep() {
	spare.Lock()
	defer spare.Unlock()
	dropOldestWhile(func() bool { return spare.blocks[0].stale })
	for i := range spare.blocks {
		spare.blocks[i].stale = true
	}
	spare.sweeping = len(spare.blocks) > 0
	if spare.sweeping {
		spawn.After(sweepPeriod, sweep)
	}
}

func trimLarge() {
	spare.Lock()
	defer spare.Unlock()
	dropOldestWhile(func() bool { return true })
}
