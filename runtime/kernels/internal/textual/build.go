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
	// Scratch is for the caller to build a string in.
	Scratch []byte

	chunk []byte
}

// Keep returns text as a string, and makes its memory the next Scratch.
func (a *Arena) Keep(text []byte) string {
	a.Scratch = text[:0]
	if len(text) == 0 || len(text) > limits.SharedTextBytes/8 {
		return string(text)
	}
	if cap(a.chunk)-len(a.chunk) < len(text) {
		a.chunk = make([]byte, 0, max(min(4*cap(a.chunk), limits.SharedTextBytes), len(text)))
	}
	start := len(a.chunk)
	a.chunk = append(a.chunk, text...)
	return unsafe.String(&a.chunk[start], len(text))
}
