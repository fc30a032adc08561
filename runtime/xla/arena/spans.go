package arena

import (
	"math/bits"
	"os"
	"unsafe"

	"libtfgo/runtime/base/buffer"
)

const (
	// minSegment is the least that is mapped at once.
	minSegment = 256 << 10
	// Holes are listed by size, in 1<<binBits bins to each doubling.
	binBits  = 2
	binCount = 64 << binBits
	// maxMisfits bounds the search of the one bin whose holes may be too small.
	maxMisfits = 8
)

var pageSize = os.Getpagesize()

// span is a block's memory, or a hole. A segment is whole pages, tiled by a chain of spans. No two holes are
// neighbours.
type span struct {
	data          unsafe.Pointer
	size          int
	block         *Block // Nil in a hole.
	before, after *span
	// These chain the holes of one bin.
	newer, older *span
	// stale marks an empty segment that a sweep has already seen.
	stale bool
}

func (s *span) isSegment() bool { return s.before == nil && s.after == nil }

func (s *span) bytes() []byte { return unsafe.Slice((*byte)(s.data), s.size) }

// split cuts s after size bytes, and returns the rest, which is in no bin.
func (s *span) split(size int) *span {
	rest := &span{data: unsafe.Add(s.data, size), size: s.size - size, before: s, after: s.after}
	if s.after != nil {
		s.after.before = rest
	}
	s.size, s.after = size, rest
	return rest
}

// absorbNext makes the span after s a part of s.
func (s *span) absorbNext() {
	s.size, s.after = s.size+s.after.size, s.after.after
	if s.after != nil {
		s.after.before = s
	}
}

// spans are all the pages of an arena.
type spans struct {
	// segments has the first span of each.
	segments map[*span]struct{}
	bins     [binCount]*span
	reserved int
	// mayHaveEmpty is false if no segment is empty, and then dropEmpty need not search the holes.
	mayHaveEmpty bool
	sweeping     bool
}

func binOf(size int) int {
	shift := bits.Len(uint(size)) - 1 - binBits
	return shift<<binBits + size>>shift&(1<<binBits-1)
}

func (p *spans) list(hole *span) {
	bin := &p.bins[binOf(hole.size)]
	hole.newer, hole.older, hole.stale = nil, *bin, false
	if *bin != nil {
		(*bin).newer = hole
	}
	*bin = hole
}

func (p *spans) unlist(hole *span) {
	if hole.older != nil {
		hole.older.newer = hole.newer
	}
	if hole.newer != nil {
		hole.newer.older = hole.older
	} else {
		p.bins[binOf(hole.size)] = hole.older
	}
	hole.newer, hole.older = nil, nil
}

// holeFor returns a listed hole of at least size bytes. It prefers small ones, and then the newest, which may be in
// cache.
func (p *spans) holeFor(size int) (*span, error) {
	bin := binOf(size)
	for hole, misfits := p.bins[bin], 0; hole != nil && misfits < maxMisfits; hole, misfits = hole.older, misfits+1 {
		if hole.size >= size {
			return hole, nil
		}
	}
	for _, hole := range p.bins[bin+1:] {
		if hole != nil {
			return hole, nil
		}
	}
	// The empty segments are too small, and an array that keeps growing would leave one behind at each size.
	p.dropEmpty(func(*span) bool { return true })
	return p.grow(max(size, minSegment))
}

// grow maps a segment, and returns it as a listed hole.
func (p *spans) grow(size int) (*span, error) {
	size = roundUp(size, pageSize)
	data, err := buffer.MapPages(size)
	if err != nil {
		return nil, err
	}
	hole := &span{data: data, size: size}
	if p.segments == nil {
		p.segments = map[*span]struct{}{}
	}
	p.segments[hole] = struct{}{}
	p.reserved += size
	p.list(hole)
	return hole, nil
}

// occupy gives block the start of a listed hole.
func (p *spans) occupy(hole *span, size int, block *Block) {
	p.unlist(hole)
	if hole.size > size {
		p.list(hole.split(size))
	}
	hole.block, block.span = block, hole
}

// vacate turns s into a hole, joins it to its neighbours, and returns the result.
func (p *spans) vacate(s *span) *span {
	s.block = nil
	if s.after != nil && s.after.block == nil {
		p.unlist(s.after)
		s.absorbNext()
	}
	if s.before != nil && s.before.block == nil {
		s = s.before
		p.unlist(s)
		s.absorbNext()
	}
	p.list(s)
	p.mayHaveEmpty = p.mayHaveEmpty || s.isSegment()
	return s
}

// dropEmpty unmaps the empty segments that are unwanted, and reports whether any others remain.
func (p *spans) dropEmpty(unwanted func(*span) bool) (remain bool) {
	if !p.mayHaveEmpty {
		return false
	}
	for _, hole := range p.bins[binOf(pageSize):] {
		for hole != nil {
			next := hole.older
			if hole.isSegment() && unwanted(hole) {
				p.unmap(hole)
			} else if hole.isSegment() {
				remain = true
			}
			hole = next
		}
	}
	p.mayHaveEmpty = remain
	return remain
}

// unmap gives the system the whole pages within a listed hole. What lies after them becomes a segment of its own.
func (p *spans) unmap(hole *span) {
	lead := roundUp(int(uintptr(hole.data)), pageSize) - int(uintptr(hole.data))
	size := (hole.size - lead) / pageSize * pageSize
	if size <= 0 {
		return
	}
	p.unlist(hole)
	if lead > 0 {
		kept := hole
		hole = kept.split(lead)
		p.list(kept)
	}
	if hole.size > size {
		p.list(hole.split(size))
	}
	if hole.before != nil {
		hole.before.after = nil
	}
	if hole.after != nil {
		hole.after.before = nil
		p.segments[hole.after] = struct{}{}
	}
	delete(p.segments, hole)
	p.reserved -= size
	buffer.UnmapPages(hole.data, size)
}
