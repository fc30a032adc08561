package capi

import (
	"encoding/binary"
	"unsafe"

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
		return s[1:][:min(s[0]>>2, smallCapacity)]
	case largeString:
		address = uintptr(s.word(2))
	case offsetString:
		address, size = uintptr(unsafe.Pointer(s))+uintptr(s.word(0)>>32), int(uint32(s.word(0))>>2)
	case viewString:
		address = uintptr(s.word(1))
	}
	return array[byte](address).slice(size, "a string's data")
}

// set fills an empty string. Long ones come from malloc, because callers may resize or free them.
func (s *tString) set(text string) error {
	if len(text) <= smallCapacity {
		s[0] = byte(len(text)<<2 + smallString)
		copy(s[1:], text)
		return nil
	}
	address := tryCString(text)
	if address == 0 {
		return status.Errorf(status.ResourceExhausted, "out of memory when copying a string of %d bytes", len(text))
	}
	for i, word := range [...]uint64{uint64(len(text)<<2 | largeString), uint64(len(text)), uint64(address)} {
		binary.LittleEndian.PutUint64(s[8*i:], word)
	}
	return nil
}

func tStringsIn(storage *tensor.Tensor) []tString {
	return unsafe.Slice((*tString)(storage.Pointer()), storage.Count()/tStringSize)
}

// readStrings returns a String tensor with a copy of the TF_TStrings in storage.
func readStrings(storage *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	strings, texts := tStringsIn(storage), buffer.Make[string](shape.Count())
	for i := range texts {
		text := strings[i].bytes()
		texts[i] = unsafe.String(unsafe.SliceData(text), len(text))
	}
	value := tensor.Of(shape, texts...)
	if err := value.DetachStrings(); err != nil { // It copies many short strings into one allocation.
		value.Release()
		status.Throw(err)
	}
	return value
}

// writeStrings returns bytes that hold a TF_TString for each element of t. The caller must free those strings.
func writeStrings(t *tensor.Tensor) *tensor.Tensor {
	storage := status.Must(tensor.New(tensor.Uint8, tensor.Shape{t.Count() * tStringSize}))
	strings := tStringsIn(storage)
	clear(strings)
	for i, text := range tensor.Data[string](t) {
		if err := strings[i].set(text); err != nil {
			freeStrings(strings)
			storage.Release()
			status.Throw(err)
		}
	}
	return storage
}
