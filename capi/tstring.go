package capi

import (
	"encoding/binary"
	"runtime"
	"sync/atomic"
	"unsafe"

	"libtfgo/internal/garbage"
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// tString is a TF_TString. ctstring.h describes its four layouts.
type tString [tStringSize]byte

const (
	tStringSize   = 24
	smallCapacity = 22
)

const (
	smallString = iota
	largeString
	offsetString
	viewString
)

func (s *tString) word(i int) uint64 { return binary.LittleEndian.Uint64(s[8*i:]) }

func (s *tString) bytes() []byte {
	var address uintptr
	size := int(s.word(0) >> 2)
	switch s[0] & 3 {
	case smallString:
		return s[1:][:s.smallSize()]
	case largeString:
		address = uintptr(s.word(2))
	case offsetString:
		address, size = uintptr(unsafe.Pointer(s))+uintptr(s.word(0)>>32), int(uint32(s.word(0))>>2)
	case viewString:
		address = uintptr(s.word(1))
	}
	return array[byte](address).slice(size, "a string's data")
}

func (s *tString) isSmall() bool { return s[0]&3 == smallString }

func (s *tString) smallSize() int { return min(int(s[0]>>2), smallCapacity) }

// set fills an empty string. For a long text it becomes a view of Go's memory, and then set reports true.
func (s *tString) set(text string) (isView bool) {
	if len(text) <= smallCapacity {
		s[0] = byte(len(text)<<2 + smallString)
		copy(s[1:], text)
		return false
	}
	binary.LittleEndian.PutUint64(s[:], uint64(len(text)<<2|viewString))
	binary.LittleEndian.PutUint64(s[8:], uint64(uintptr(unsafe.Pointer(unsafe.StringData(text)))))
	return true
}

func tStringsIn(storage *tensor.Tensor) []tString {
	return unsafe.Slice((*tString)(storage.Pointer()), storage.Count()/tStringSize)
}

// stringGrain is how many short strings repay another thread.
var stringGrain = parallel.Grain(8)

// readStrings returns a String tensor with a copy of the TF_TStrings in storage.
func readStrings(team parallel.Team, storage *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	value := status.Must(tensor.New(tensor.String, shape))
	defer value.Release()
	strings, texts := tStringsIn(storage), tensor.Data[string](value)
	var longBytes atomic.Int64
	team.For(len(texts), stringGrain, func(start, end int) {
		longBytes.Add(int64(copySmall(texts[start:end], strings[start:end])))
	})
	size := int(longBytes.Load())
	garbage.Expect(size + len(texts)*tStringSize)
	if size > 0 {
		status.Check(buffer.Check(size, 1))
		team.For(len(texts), parallel.Grain(8+size/len(texts)/4), func(start, end int) {
			copyLong(texts[start:end], strings[start:end], size)
		})
	}
	return value.Retain()
}

// copySmall copies the strings that hold their own text, and returns the bytes of the others.
func copySmall(texts []string, strings []tString) (longBytes int) {
	var room []byte
	texts = texts[:len(strings)]
	for i := range strings {
		s := &strings[i]
		if !s.isSmall() {
			longBytes += len(s.bytes())
			continue
		}
		if len(room) < smallCapacity {
			// Each string counts as full. Measuring them would take almost as long as copying them.
			room = make([]byte, min((len(strings)-i)*smallCapacity, limits.SharedTextBytes))
		}
		// Copies of a fixed size need no call. The next string overwrites what is too much.
		place, size := (*[smallCapacity]byte)(room), s.smallSize()
		*(*[16]byte)(place[:]) = [16]byte(s[1:])
		*(*[8]byte)(place[14:]) = [8]byte(s[15:])
		texts[i], room = unsafe.String(&place[0], size), room[size:]
	}
	return longBytes
}

// copyLong copies the strings that copySmall has left, which have at most so many bytes.
func copyLong(texts []string, strings []tString, size int) {
	store := tensor.TextStore{Expected: size}
	for i := range strings {
		if s := &strings[i]; !s.isSmall() {
			text := s.bytes()
			texts[i] = store.Copy(unsafe.String(unsafe.SliceData(text), len(text)))
		}
	}
}

// writeStrings returns bytes that hold a TF_TString for each element of t. The caller must free those strings. Long
// ones come from malloc, because callers may resize or free them, and one call of C allocates them all.
func writeStrings(team parallel.Team, t *tensor.Tensor) *tensor.Tensor {
	storage := status.Must(tensor.New(tensor.Uint8, tensor.Shape{t.Count() * tStringSize}))
	strings, texts := tStringsIn(storage), tensor.Data[string](t)
	var longBytes atomic.Int64
	team.For(len(texts), stringGrain, func(start, end int) {
		longBytes.Add(int64(setStrings(strings[start:end], texts[start:end])))
	})
	garbage.Expect(int(longBytes.Load()) + len(texts)*tStringSize)
	if longBytes.Load() == 0 {
		return storage
	}
	copied := copyViews(strings)
	if copied < len(texts) {
		freeStrings(strings)
		storage.Release()
		status.Throw(status.Errorf(status.ResourceExhausted, "out of memory when copying a string of %d bytes",
			len(texts[copied])))
	}
	runtime.KeepAlive(texts)
	return storage
}

// setStrings fills strings that hold anything, and returns the bytes of the texts of which they are only views.
func setStrings(strings []tString, texts []string) (longBytes int) {
	clear(strings)
	for i, text := range texts {
		if strings[i].set(text) {
			longBytes += len(text)
		}
	}
	return longBytes
}
