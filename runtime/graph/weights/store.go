// Package weights keeps what the plans of a session make from its constants and variables: folded tensors and packed
// weights. Each is kept once, under a key that says what it was made from, for as long as a plan uses it.
package weights

import (
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Releaser is a value that holds memory outside the Go heap.
type Releaser interface{ Release() }

// tensors is a list that releases its tensors.
type tensors []*tensor.Tensor

func (t tensors) Release() { tensor.ReleaseAll(t) }

// Originals finds tensors in a file, so that memory need not hold them.
type Originals interface {
	// Find returns a function that fills a tensor with the bits of t, or throws. It returns nil if there is none.
	Find(team parallel.Team, t *tensor.Tensor) func(into *tensor.Tensor)
}

// Store is safe for concurrent use. The zero value is ready.
type Store struct {
	// Originals, if it is set before the store is shared, can read the values of variables again.
	Originals Originals

	mutex   sync.Mutex
	entries map[any]*entry
}

type entry struct {
	store *Store
	key   any
	// source is the value that the content was made from, or nil for the tensor of a Const.
	source *Value
	// building is held while the content is made, so that threads which want it at once make it once.
	building sync.Mutex
	content  Releaser
	users    int
}

// use counts a user of the entry for key, which it adds without content if there is none.
func (s *Store) use(key any, source *Value) *entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e := s.entries[key]
	if e == nil {
		if s.entries == nil {
			s.entries = map[any]*entry{}
		}
		e = &entry{store: s, key: key, source: source}
		s.entries[key] = e
	}
	e.users++
	return e
}

// fill returns the content, and calls build if there is none yet.
func (e *entry) fill(build func() Releaser) Releaser {
	e.building.Lock()
	defer e.building.Unlock()
	if e.content == nil {
		e.content = build()
	}
	return e.content
}

// Release drops a user. The last one frees the content.
func (e *entry) Release() {
	e.store.mutex.Lock()
	e.users--
	unused := e.users == 0
	if unused {
		delete(e.store.entries, e.key)
	}
	e.store.mutex.Unlock()
	if unused && e.content != nil {
		e.content.Release()
	}
}
