// Package handle gives C callers checked tokens in place of pointers. A token names a table, a slot and the
// generation of that slot, so NULL, a deleted object and an object of another kind are all told from a live one.
package handle

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"libtfgo/internal/shard"
	"libtfgo/runtime/base/status"
)

// Token is what C holds. It is never the address of anything, in this process or in a Go host's heap.
type Token uintptr

// From the top, a token has a mark, 8 bits of kind, 22 of generation and 28 of index. The kind 0 is TF_Status.
const (
	mark            = 1 << 62
	kindShift       = 54
	generationShift = 32
	indexShift      = 4
	generationMask  = 1<<(kindShift-generationShift) - 1
)

// A slot's state is the upper half of its token, a bit for being alive, and the count of calls that are using it.
const (
	alive     = 1 << 31
	usersMask = alive - 1
)

type slot struct {
	*Shared
	value unsafe.Pointer
	index uint32
	shard uint8
}

func (s *slot) object() unsafe.Pointer { return atomic.LoadPointer(&s.value) }

func (s *slot) hold(object unsafe.Pointer) { atomic.StorePointer(&s.value, object) }

// table is a Table without its type, so that the library holds its code once and not for each C type.
type table struct {
	name    string
	kind    Token
	recycle func(unsafe.Pointer)
	reuses  bool
	chunks  [chunkCount + 1]atomic.Pointer[[]slot] // The last is for indexes beyond maxSlots, and stays nil.

	directory *Directory
	applyNote func(unsafe.Pointer, Token)

	made uint32
	free [shard.Count]struct {
		sync.Mutex
		slots []*slot
		_     shard.Padding
	}
}

var (
	// kinds has the table of each.
	kinds   = []*table{{name: "TF_Status"}}
	growing sync.Mutex
)

func (t *table) register(cType string) {
	t.name, t.kind = cType, mark|Token(len(kinds))<<kindShift
	kinds = append(kinds, t)
}

// Counts yields each C type that has had objects, and how many of them are live or still in use.
func Counts(yield func(cType string, count int) bool) {
	for _, k := range kinds[1:] {
		if count := k.count(); count >= 0 && !yield(k.name, count) {
			return
		}
	}
}

// count returns how many objects are live or in use, or -1 if there has never been one.
func (t *table) count() int {
	if t.chunks[0].Load() == nil {
		return -1
	}
	count := 0
	for chunk := 0; t.chunks[chunk].Load() != nil; chunk++ {
		slots := *t.chunks[chunk].Load()
		for i := range slots {
			if slots[i].state.Load()&(alive|usersMask) != 0 {
				count++
			}
		}
	}
	return count
}

func (t *table) take() *slot {
	index := shard.Index()
	free := &t.free[index]
	free.Lock()
	if last := len(free.slots) - 1; last >= 0 {
		s := free.slots[last]
		free.slots = free.slots[:last]
		free.Unlock()
		return s
	}
	free.Unlock()
	return t.grow(uint8(index))
}

func (t *table) grow(shard uint8) *slot {
	growing.Lock()
	defer growing.Unlock()
	if t.made == maxSlots {
		status.Throw(status.Errorf(status.ResourceExhausted, "there are %d objects of type %s, which is the limit",
			t.made, t.name))
	}
	chunk, offset := locate(t.made)
	if offset == 0 {
		slots, shared := make([]slot, firstChunkSize<<chunk), make([]Shared, firstChunkSize<<chunk)
		for i := range slots {
			slots[i].Shared = &shared[i]
		}
		t.chunks[chunk].Store(&slots)
		if t.directory != nil {
			pinned.Pin(&shared[0])
			t.directory[chunk].Store(uintptr(unsafe.Pointer(&shared[0])))
		}
	}
	s := &(*t.chunks[chunk].Load())[offset]
	s.index, s.shard = t.made, shard
	t.made++
	return s
}

func (t *table) publish(s *slot) Token {
	upper := t.kind | Token((s.state.Load()>>generationShift+1)&generationMask)<<generationShift
	s.state.Store(uint64(upper) | alive)
	return upper | Token(s.index)<<indexShift
}

// slotOf returns the slot that a token points at, or nil, and the state that it has while the token is live and unused.
func (t *table) slotOf(token Token) (*slot, uint64) {
	chunk, offset := locate(uint32(token) >> indexShift)
	slots := t.chunks[chunk].Load()
	if slots == nil || token%(1<<indexShift) != 0 {
		return nil, 0
	}
	return &(*slots)[offset], uint64(token)>>generationShift<<generationShift | alive
}

// Use keeps an object from being recycled while a call works on it.
type Use struct {
	table *table
	slot  *slot
}

func (t *table) find(token Token) (unsafe.Pointer, Use) {
	s, live := t.slotOf(token)
	for s != nil {
		state := s.state.Load()
		if state&^usersMask != live {
			break
		}
		if t.recycle == nil {
			value := s.object()
			if s.state.Load() == state { // The slot has not gone to another object while the value was read.
				return value, Use{}
			}
		} else if s.state.CompareAndSwap(state, state+1) {
			if s.noteCount.Load() != 0 {
				t.applyNotes(s)
			}
			return s.object(), Use{t, s}
		}
	}
	return nil, Use{}
}

func (t *table) complaint(token Token, argument string) error {
	kind := int((token ^ mark) >> kindShift)
	switch {
	case token == 0:
		return status.Invalidf("%s is NULL, and must be a %s", argument, t.name)
	case token>>kindShift == t.kind>>kindShift:
		return status.Invalidf("%s is a %s that has been deleted", argument, t.name)
	case kind < len(kinds):
		return status.Invalidf("%s is a %s, and must be a %s", argument, kinds[kind].name, t.name)
	}
	return status.Invalidf("%s (%#x) is not a %s", argument, uintptr(token), t.name)
}

// End lets the object be recycled.
func (u Use) End() {
	if u.slot != nil && u.slot.state.Add(^uint64(0))&(alive|usersMask) == 0 {
		u.table.release(u.slot)
	}
}

func (t *table) tryDelete(token Token) (value unsafe.Pointer, deleted bool) {
	s, live := t.slotOf(token)
	for s != nil {
		state := s.state.Load()
		if state&^usersMask != live {
			break
		}
		if !s.state.CompareAndSwap(state, state&^alive) {
			continue
		}
		if t.recycle == nil {
			value = atomic.SwapPointer(&s.value, nil)
		}
		if state == live {
			t.release(s)
		}
		return value, true
	}
	return nil, false
}

// release returns a slot to the shard that it came from, so that one thread making and another deleting stay in
// balance.
func (t *table) release(s *slot) {
	if s.noteCount.Load() != 0 {
		t.applyNotes(s)
	}
	if t.recycle != nil {
		t.recycle(s.object())
		if !t.reuses {
			s.hold(nil)
		}
	}
	free := &t.free[s.shard]
	free.Lock()
	free.slots = append(free.slots, s)
	free.Unlock()
}
