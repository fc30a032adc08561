package textual

import (
	"math/bits"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// Bytes returns the memory of text, which must not be changed.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Of returns data, which nobody may change any more, as a string.
func Of(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// slack is how many times its length a growing text may occupy until the collector has run.
const slack = 4

// CheckSize throws RESOURCE_EXHAUSTED unless count strings of that size could be built on the Go heap, whose own
// failure would end the process.
func CheckSize(count, size int) {
	overflow, total := bits.Mul64(uint64(count), uint64(size))
	if overflow != 0 || buffer.Check(int(total), slack) != nil {
		status.Throw(status.Errorf(status.ResourceExhausted, "out of memory: cannot build %d strings of %d bytes",
			count, size))
	}
}

// Arena cuts many short strings from few allocations. The zero value is ready.
type Arena struct {
	// Scratch is for the caller to append a string to. It is usually the free part of chunk, so Keep need not copy.
	Scratch []byte

	chunk     []byte
	chunkSize int
}

// Keep returns text, which was appended to Scratch, as a string.
func (a *Arena) Keep(text []byte) string {
	size := len(text)
	if size == 0 {
		return ""
	}
	if len(a.chunk) < size || &a.chunk[0] != &text[0] {
		return a.keepOutgrown(text)
	}
	a.chunk = a.chunk[size:]
	a.Scratch = a.chunk[:0]
	return unsafe.String(&text[0], size)
}

// keepOutgrown is Keep for text that lies in memory of its own.
func (a *Arena) keepOutgrown(text []byte) string {
	size := len(text)
	switch {
	case size <= limits.SharedTextBytes/8:
		if len(a.chunk) < size {
			a.chunkSize = max(min(4*a.chunkSize, limits.SharedTextBytes), size)
			a.chunk = make([]byte, a.chunkSize)
		}
		return a.Keep(a.chunk[:copy(a.chunk, text)])
	case cap(text)-size <= size/8:
		a.Scratch = a.chunk[:0]
		return unsafe.String(&text[0], size)
	}
	a.Scratch = text[:0]
	return string(text)
}
