// Package slicex has the functions on slices that the standard library lacks.
package slicex

import (
	"slices"
	"unsafe"
)

// Map returns a new slice of what convert makes of each element.
func Map[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}

// As returns the same memory as elements of type To, as many as fit whole. Only an array of From may hold a pointer.
func As[To, From any](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size/int(unsafe.Sizeof(*new(To))))
}

// Resized returns count elements with arbitrary contents, in the memory of s if that has room.
func Resized[T any](s []T, count int) []T { return slices.Grow(s[:0], count)[:count] }
