package arena

import (
	"time"

	"libtfgo/internal/spawn"
)

const (
	// An empty segment that nobody has used for a whole sweepPeriod goes back to the system.
	sweepPeriod = 2 * time.Second
	// maxSlack bounds the holes that compaction leaves at the ends of segments, to spare copying nearly full ones.
	maxSlack = 256 << 10
	// minGap is the least hole between pinned blocks that is unmapped. Each splits a mapping, and Linux limits their
	// number.
	minGap = 64 << 10
)

func (a *Arena) sweepLater() {
	if !a.sweeping {
		a.sweeping = true
		spawn.After(sweepPeriod, a.sweep)
	}
}

func (a *Arena) sweep() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.sweeping = false
	wasStale := func(hole *span) bool {
		stale := hole.stale
		hole.stale = true
		return stale
	}
	if a.dropEmpty(wasStale) {
		a.sweepLater()
	}
}

// Trim returns the empty segments to the system now.
func (a *Arena) Trim() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.dropEmpty(func(*span) bool { return true })
}

// Compact moves the unpinned blocks of every segment with holes into one new segment, and unmaps the pages that they
// leave. It empties one segment before it starts on the next, so resident memory rises by one segment at most.
func (a *Arena) Compact() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var loose []*span
	moving, slack := 0, 0
	for first := range a.segments {
		holes, movable := measure(first)
		if holes < pageSize && slack+holes <= maxSlack {
			slack += holes
		} else {
			loose, moving = append(loose, first), moving+movable
		}
	}
	var target *span
	if moving > 0 {
		var err error
		if target, err = a.grow(moving); err != nil {
			return err
		}
	}
	for _, first := range loose {
		target = a.evacuate(first, target)
		a.unmapHoles(first)
	}
	return nil
}

// measure returns the bytes of a segment's holes and unpinned blocks.
func measure(first *span) (holes, movable int) {
	for s := first; s != nil; s = s.after {
		if s.block == nil {
			holes += s.size
		} else if s.block.pins == 0 {
			movable += s.size
		}
	}
	return holes, movable
}

// evacuate moves a segment's unpinned blocks to the start of the hole target, and returns what is left of that.
func (p *spans) evacuate(first, target *span) *span {
	for s := first; s != nil; s = s.after {
		if s.block != nil && s.block.pins == 0 {
			p.occupy(target, s.size, s.block)
			copy(target.bytes(), s.bytes())
			target, s = target.after, p.vacate(s)
		}
	}
	return target
}

func (p *spans) unmapHoles(first *span) {
	for s := first; s != nil; {
		next := s.after
		if s.block == nil && (s.before == nil || next == nil || s.size >= minGap) {
			p.unmap(s)
		}
		s = next
	}
}
