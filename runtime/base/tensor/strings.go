package tensor

import (
	"strings"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
)

// DetachStrings copies the text of a new tensor whose strings were cut from a longer one. Otherwise a short string
// that is kept, in a table or anywhere else, would keep all of its source in memory. Other dtypes are left alone.
func (t *Tensor) DetachStrings() error {
	if t.dtype != String {
		return nil
	}
	return Detach(Data[string](t))
}

// Detach is DetachStrings for some of a tensor's strings.
func Detach(texts []string) error {
	total := 0
	for _, text := range texts {
		total += len(text)
	}
	if err := buffer.Check(total, 1); err != nil {
		return err
	}
	store := TextStore{Expected: total}
	for i, text := range texts {
		texts[i] = store.Copy(text)
	}
	return nil
}

// TextStore copies many short strings into few allocations.
type TextStore struct {
	// Expected starts as the bytes of all the strings, so that the last allocation is no larger than it must be.
	Expected int

	chunk []byte
	used  int
}

// Copy returns a copy of text.
func (s *TextStore) Copy(text string) string {
	if text == "" { // Even an empty string may point into its source.
		return ""
	}
	if len(text) > limits.SharedTextBytes/8 {
		s.Expected -= len(text)
		return strings.Clone(text)
	}
	s.makeRoom(len(text))
	copy(s.chunk[s.used:], text)
	return s.take(len(text))
}

// Padded is the memory of a short text, and what follows it.
type Padded = [23]byte

// CopyPadded is Copy for the first bytes of text. It is quicker, since a copy of a fixed size needs no call.
func (s *TextStore) CopyPadded(text *Padded, size int) string {
	if size == 0 || len(s.chunk)-s.used < len(text) {
		return s.Copy(unsafe.String(&text[0], size))
	}
	whole := *text
	*(*Padded)(s.chunk[s.used:]) = whole
	return s.take(size)
}

func (s *TextStore) makeRoom(size int) {
	if len(s.chunk)-s.used < size {
		s.Expected -= s.used
		s.chunk, s.used = make([]byte, max(min(s.Expected, limits.SharedTextBytes), size)), 0
	}
}

func (s *TextStore) take(size int) string {
	s.used += size
	return unsafe.String(&s.chunk[s.used-size], size)
}
