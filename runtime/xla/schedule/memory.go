package schedule

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/program"
)

// storage is the memory of one array, or of several in turn where each is made out of the last.
type storage struct {
	space, offset, bytes int
	// region made it, if it is in the arena.
	region *lower.Region
	// It is in use from the time first to the time last. These enclose whole steps.
	first, last int
	// written is the time of its first write, and read that of its last read. Each instruction of a fusion has a time
	// of its own.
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
			s.offset = program.AlignUp(live[place].offset + live[place].bytes)
		}
		live = slices.Insert(live, place, s)
		if size = max(size, program.AlignUp(s.offset+s.bytes)); size > program.MaxArena {
			status.Throw(status.Errorf(status.ResourceExhausted,
				"the module's temporaries take more than %d bytes", program.MaxArena))
		}
	}
	return size
}

// resolve gives the operands their spaces and offsets, once layOut is done.
func resolve(steps []program.Step, named []*storage) {
	for _, s := range steps {
		for i := range s.Operands {
			o := &s.Operands[i]
			place := named[o.Space].final()
			o.Space, o.Offset = place.space, o.Offset+place.offset
		}
		for _, block := range s.Blocks {
			resolve(block, named)
		}
	}
}
