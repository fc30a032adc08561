package handle

import (
	"unsafe"

	"libtfgo/runtime/base/status"
)

// Table holds the objects of one C type. Lookups take no lock.
type Table[T any] struct{ table }

// NewTable returns the table for a C type whose objects the garbage collector frees, and which must therefore stay
// safe to use after they are deleted. Call it while the package is initialized.
func NewTable[T any](cType string) *Table[T] {
	t := new(Table[T])
	t.register(cType)
	return t
}

// NewOwningTable is NewTable for objects that own something. Release frees that once an object is deleted and no call
// is using it.
func NewOwningTable[T any](cType string, release func(*T)) *Table[T] {
	t := NewTable[T](cType)
	t.recycle = func(object unsafe.Pointer) { release((*T)(object)) }
	return t
}

// NewRecyclingTable is NewOwningTable for objects that are made at a high rate. Recycle empties an object, and New
// hands it out again.
func NewRecyclingTable[T any](cType string, recycle func(*T)) *Table[T] {
	t := NewOwningTable(cType, recycle)
	t.reuses = true
	return t
}

// OnNote names the function that applies each token that C has noted in an object's slot. It runs, in order, before
// the object is next used or recycled.
func (t *Table[T]) OnNote(apply func(object *T, note Token)) {
	t.applyNote = func(object unsafe.Pointer, note Token) { apply((*T)(object), note) }
}

// Add returns a token for value. It throws if the table is full.
func (t *Table[T]) Add(value *T) Token {
	s := t.take()
	s.hold(unsafe.Pointer(value))
	return t.publish(s)
}

// New returns a token and its object, which is zero or recycled, for the caller to fill before it passes the token on.
func (t *Table[T]) New() (Token, *T) {
	s := t.take()
	value := (*T)(s.object())
	if value == nil {
		value = new(T)
		s.hold(unsafe.Pointer(value))
	}
	return t.publish(s), value
}

// Find returns the object of a token, or nil. End the Use when done with it.
func (t *Table[T]) Find(token Token) (*T, Use) {
	object, use := t.find(token)
	return (*T)(object), use
}

// Get is Find for an argument that must be live. It throws INVALID_ARGUMENT, with the argument's name.
func (t *Table[T]) Get(token Token, argument string) (*T, Use) {
	object, use := t.find(token)
	if object == nil {
		status.Throw(t.complaint(token, argument))
	}
	return (*T)(object), use
}

// Adopt returns the object of a token, dead or alive, for which C has begun a Use.
func (t *Table[T]) Adopt(token Token) (*T, Use) {
	s, _ := t.slotOf(token)
	return (*T)(s.object()), Use{&t.table, s}
}

// Delete ends a token's life. It throws unless the token is live or NULL. A table that does not recycle returns the
// object, to just one of the threads that try, and nil for NULL.
func (t *Table[T]) Delete(token Token, argument string) *T {
	object, deleted := t.tryDelete(token)
	if !deleted && token != 0 {
		status.Throw(t.complaint(token, argument))
	}
	return (*T)(object)
}

// TryDelete is Delete for a token that may be dead already, and reports whether it was live.
func (t *Table[T]) TryDelete(token Token) (*T, bool) {
	object, deleted := t.tryDelete(token)
	return (*T)(object), deleted
}
