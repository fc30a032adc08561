package compile

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// storage is the memory of one array, or of several in turn where each is made out of the last.
type storage struct {
	space, offset, bytes int
	// region made it, if it is in the arena.
	region *region
	// It is in use from the time first to the time last. These enclose whole steps.
	first, last int
	// written is when it is first written and read when it is last read, to the instruction of a fusion.
	written, read int
	// movedTo, if it is not nil, is the storage that holds the array instead.
	movedTo *storage
}

func (s *storage) final() *storage {
	for s.movedTo != nil {
		s = s.movedTo
	}
	return s
}

func alignUp(bytes int) int { return (bytes + buffer.Alignment - 1) &^ (buffer.Alignment - 1) }

// maxArena is beyond any machine, and far from overflow.
const maxArena = 1 << 56

// layOut gives each storage the lowest offset at which it is clear of all that are in use with it, and returns the
// size of the arena.
func layOut(all []*storage) (size int) {
	all = slices.DeleteFunc(all, func(s *storage) bool { return s.movedTo != nil || s.bytes == 0 })
	slices.SortStableFunc(all, func(a, b *storage) int { return a.first - b.first })
	var live []*storage // By offset.
	for _, s := range all {
		live = slices.DeleteFunc(live, func(other *storage) bool { return other.last < s.first })
		place := 0
		for ; place < len(live) && live[place].offset < s.offset+s.bytes; place++ {
			s.offset = alignUp(live[place].offset + live[place].bytes)
		}
		live = slices.Insert(live, place, s)
		if size = max(size, alignUp(s.offset+s.bytes)); size > maxArena {
			status.Throw(status.Errorf(status.ResourceExhausted, "the module's temporaries take more than %d bytes", maxArena))
		}
	}
	return size
}

// resolve gives the operands their spaces and offsets, once layOut is done.
func resolve(steps []step) {
	for _, s := range steps {
		for i := range s.operands {
			o := &s.operands[i]
			place := o.storage.final()
			o.space, o.offset, o.storage = place.space, o.offset+place.offset, nil
		}
		for _, block := range s.blocks {
			resolve(block)
		}
	}
}
