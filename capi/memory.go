package capi

import (
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// at returns the C memory at an address.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// required is at for an argument that must not be NULL.
func required[T any](address uintptr, argument string) *T {
	if address == 0 {
		status.Refusef("%s is NULL", argument)
	}
	return at[T](address)
}

// malloc returns memory for the caller or free to release. It throws if there is none.
func malloc(size int) uintptr {
	address := tryMalloc(size)
	if address == 0 {
		status.Throw(status.Errorf(status.ResourceExhausted, "out of memory when allocating %d bytes", size))
	}
	return address
}

// array is a C pointer to elements.
type array[E any] uintptr

// newArray returns a copy of elements in memory from malloc.
func newArray[E any](elements []E) array[E] {
	a := array[E](malloc(len(elements) * int(unsafe.Sizeof(*new(E)))))
	copy(a.slice(len(elements), ""), elements)
	return a
}

// slice returns the elements in place. If the count is zero, the pointer may be anything, NULL included.
func (a array[E]) slice(count int, argument string) []E {
	if count == 0 {
		return nil
	}
	if count < 0 || buffer.CheckSize(count, int(unsafe.Sizeof(*new(E)))) != nil {
		status.Refusef("%s cannot have %d elements", argument, count)
	}
	return unsafe.Slice(required[E](uintptr(a), argument), count)
}

// orNil returns the one element, or nil for NULL.
func (a array[E]) orNil() *E { return at[E](uintptr(a)) }

func mapSlice[From, To any](from []From, convert func(From) To) []To {
	to := buffer.Make[To](len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}

// cString is the address of text that ends with a NUL.
type cString uintptr

// view returns the text in place, for use until the call returns. NULL reads as empty.
func (s cString) view() string {
	if s == 0 {
		return ""
	}
	length := 0
	for *at[byte](uintptr(s) + uintptr(length)) != 0 {
		length++
	}
	return unsafe.String(at[byte](uintptr(s)), length)
}

// required is view for an argument that must not be NULL.
func (s cString) required(argument string) string {
	required[byte](uintptr(s), argument)
	return s.view()
}

// copy returns the text of an argument that must not be NULL.
func (s cString) copy(argument string) string {
	return unix.BytePtrToString(required[byte](uintptr(s), argument))
}

func copyStrings(texts []cString, argument string) []string {
	return mapSlice(texts, func(text cString) string { return text.copy(argument) })
}

// tryCString returns a copy of text in memory from malloc, or NULL.
func tryCString(text string) cString {
	address := tryMalloc(len(text) + 1)
	if address != 0 {
		bytes := unsafe.Slice(at[byte](address), len(text)+1)
		bytes[copy(bytes, text)] = 0
	}
	return cString(address)
}

// cStrings keeps a C copy of each text that its owner has handed out.
type cStrings struct {
	mutex  sync.Mutex
	copies map[string]cString
	freed  bool
}

// get throws if another thread has deleted the owner meanwhile.
func (s *cStrings) get(text string) cString {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.freed {
		status.Throw(errDeletedMeanwhile)
	}
	if s.copies == nil {
		s.copies = map[string]cString{}
	}
	if s.copies[text] == 0 {
		s.copies[strings.Clone(text)] = cString(newArray(append([]byte(text), 0)))
	}
	return s.copies[text]
}

func (s *cStrings) free() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, text := range s.copies {
		free(uintptr(text))
	}
	s.copies, s.freed = nil, true
}

// lastingStrings holds the names of ops and devices, which outlive their objects.
var lastingStrings pinnedStrings

// pinnedStrings keeps texts for good. They are Go's memory, as a leak detector would report memory from malloc that
// only Go points to.
type pinnedStrings struct {
	mutex  sync.Mutex
	pinner runtime.Pinner
	copies map[string]cString
}

func (s *pinnedStrings) get(text string) cString {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.copies == nil {
		s.copies = map[string]cString{}
	}
	if s.copies[text] == 0 {
		first := unsafe.StringData(text + "\x00")
		s.pinner.Pin(first)
		s.copies[unsafe.String(first, len(text))] = cString(unsafe.Pointer(first))
	}
	return s.copies[text]
}
