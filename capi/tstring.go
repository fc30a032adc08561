package capi

import (
	"encoding/binary"
	"runtime"
	"unsafe"

	"libtfgo/internal/garbage"
	"libtfgo/runtime/base/buffer"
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

// readStrings returns a String tensor with a copy of the TF_TStrings in storage.
func readStrings(storage *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	strings := tStringsIn(storage)[:shape.Count()]
	// Short strings are counted as full. Measuring them would take almost as long as copying them.
	store := tensor.TextStore{Expected: len(strings) * len(tensor.Padded{})}
	garbage.Expect(store.Expected)
	value, areMeasured := status.Must(tensor.New(tensor.String, shape)), false
	defer value.Release()
	texts := tensor.Data[string](value)
	for i := range strings {
		s := &strings[i]
		if s.isSmall() && store.HasPaddedRoom() {
			texts[i] = store.CopyPadded((*tensor.Padded)(s[1:]), s.smallSize())
			continue
		}
		if !s.isSmall() && !areMeasured {
			store.Expected, areMeasured = store.Expected+longBytes(strings[i:]), true
			status.Check(buffer.Check(store.Expected, 1))
			garbage.Expect(store.Expected)
		}
		text := s.bytes()
		texts[i] = store.Copy(unsafe.String(unsafe.SliceData(text), len(text)))
	}
	return value.Retain()
}

func longBytes(strings []tString) (total int) {
	for i := range strings {
		if s := &strings[i]; !s.isSmall() {
			total += len(s.bytes())
		}
	}
	return total
}

// writeStrings returns bytes that hold a TF_TString for each element of t. The caller must free those strings. Long
// ones come from malloc, because callers may resize or free them, and one call of C allocates them all.
func writeStrings(t *tensor.Tensor) *tensor.Tensor {
	storage := status.Must(tensor.New(tensor.Uint8, tensor.Shape{t.Count() * tStringSize}))
	strings, texts, hasViews := tStringsIn(storage), tensor.Data[string](t), false
	clear(strings)
	size := len(texts) * tStringSize
	for i, text := range texts {
		hasViews = strings[i].set(text) || hasViews
		size += len(text)
	}
	garbage.Expect(size)
	if !hasViews {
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
