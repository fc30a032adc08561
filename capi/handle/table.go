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

type slot[T any] struct {
	*Shared
	value atomic.Pointer[T]
	index uint32
	shard uint8
}

// Table holds the objects of one C type. Lookups take no lock.
type Table[T any] struct {
	name    string
	kind    Token
	recycle func(*T)
	reuses  bool
	chunks  [chunkCount + 1]atomic.Pointer[[]slot[T]] // The last is for indexes beyond maxSlots, and stays nil.

	directory *Directory
	applyNote func(*T, Token)

	made uint32
	free [shard.Count]struct {
		sync.Mutex
		slots []*slot[T]
		_     shard.Padding
	}
}

type kind struct {
	name    string
	recycle func(Token)
	count   func() int
}

var (
	kinds   = []kind{{name: "TF_Status"}}
	growing sync.Mutex
)

// NewTable returns the table for a C type whose objects the garbage collector frees, and which must therefore stay
// safe to use after they are deleted. Call it while the package is initialized.
func NewTable[T any](cType string) *Table[T] {
	t := &Table[T]{name: cType, kind: mark | Token(len(kinds))<<kindShift}
	kinds = append(kinds, kind{cType, func(token Token) {
		s, _ := t.slotOf(token)
		t.release(s)
	}, t.count})
	return t
}

// NewOwningTable is NewTable for objects that own something. Release frees that once an object is deleted and no call
// is using it.
func NewOwningTable[T any](cType string, release func(*T)) *Table[T] {
	table := NewTable[T](cType)
	table.recycle = release
	return table
}

// NewRecyclingTable is NewOwningTable for objects that are made at a high rate. Recycle empties an object, and New
// hands it out again.
func NewRecyclingTable[T any](cType string, recycle func(*T)) *Table[T] {
	table := NewOwningTable(cType, recycle)
	table.reuses = true
	return table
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
func (t *Table[T]) count() int {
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

// Add returns a token for value. It throws if the table is full.
func (t *Table[T]) Add(value *T) Token {
	s := t.take()
	s.value.Store(value)
	return t.publish(s)
}

// New returns a token and its object, which is zero or recycled, for the caller to fill before it passes the token on.
func (t *Table[T]) New() (Token, *T) {
	s := t.take()
	value := s.value.Load()
	if value == nil {
		value = new(T)
		s.value.Store(value)
	}
	return t.publish(s), value
}

func (t *Table[T]) take() *slot[T] {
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

func (t *Table[T]) grow(shard uint8) *slot[T] {
	growing.Lock()
	defer growing.Unlock()
	if t.made == maxSlots {
		status.Throw(status.Errorf(status.ResourceExhausted, "there are %d objects of type %s, which is the limit",
			t.made, t.name))
	}
	chunk, offset := locate(t.made)
	if offset == 0 {
		slots, shared := make([]slot[T], firstChunkSize<<chunk), make([]Shared, firstChunkSize<<chunk)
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

func (t *Table[T]) publish(s *slot[T]) Token {
	upper := t.kind | Token((s.state.Load()>>generationShift+1)&generationMask)<<generationShift
	s.state.Store(uint64(upper) | alive)
	return upper | Token(s.index)<<indexShift
}

// slotOf returns the slot that a token points at, or nil, and the state that it has while the token is live and unused.
func (t *Table[T]) slotOf(token Token) (*slot[T], uint64) {
	chunk, offset := locate(uint32(token) >> indexShift)
	slots := t.chunks[chunk].Load()
	if slots == nil || token%(1<<indexShift) != 0 {
		return nil, 0
	}
	return &(*slots)[offset], uint64(token)>>generationShift<<generationShift | alive
}

// Use keeps an object from being recycled while a call works on it.
type Use[T any] struct {
	table *Table[T]
	slot  *slot[T]
}

// Find returns the object of a token, or nil. End the Use when done with it.
func (t *Table[T]) Find(token Token) (*T, Use[T]) {
	s, live := t.slotOf(token)
	for s != nil {
		state := s.state.Load()
		if state&^usersMask != live {
			break
		}
		if t.recycle == nil {
			value := s.value.Load()
			if s.state.Load() == state { // The slot has not gone to another object while the value was read.
				return value, Use[T]{}
			}
		} else if s.state.CompareAndSwap(state, state+1) {
			if s.noteCount.Load() != 0 {
				t.applyNotes(s)
			}
			return s.value.Load(), Use[T]{t, s}
		}
	}
	return nil, Use[T]{}
}

// Get is Find for an argument that must be live. It throws INVALID_ARGUMENT, with the argument's name.
func (t *Table[T]) Get(token Token, argument string) (*T, Use[T]) {
	value, use := t.Find(token)
	if value == nil {
		status.Throw(t.complaint(token, argument))
	}
	return value, use
}

func (t *Table[T]) complaint(token Token, argument string) error {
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
func (u Use[T]) End() {
	if u.slot != nil && u.slot.state.Add(^uint64(0))&(alive|usersMask) == 0 {
		u.table.release(u.slot)
	}
}

// Delete ends a token's life. It throws unless the token is live or NULL. A table that does not recycle returns the
// object, to just one of the threads that try, and nil for NULL.
func (t *Table[T]) Delete(token Token, argument string) *T {
	value, deleted := t.TryDelete(token)
	if !deleted && token != 0 {
		status.Throw(t.complaint(token, argument))
	}
	return value
}

// TryDelete is Delete for a token that may be dead already, and reports whether it was live.
func (t *Table[T]) TryDelete(token Token) (value *T, deleted bool) {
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
			value = s.value.Swap(nil)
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
func (t *Table[T]) release(s *slot[T]) {
	if s.noteCount.Load() != 0 {
		t.applyNotes(s)
	}
	if t.recycle != nil {
		t.recycle(s.value.Load())
		if !t.reuses {
			s.value.Store(nil)
		}
	}
	free := &t.free[s.shard]
	free.Lock()
	free.slots = append(free.slots, s)
	free.Unlock()
}
