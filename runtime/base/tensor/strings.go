package tensor

import (
	"encoding/binary"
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
	// Expected is about the bytes of all the strings at first, so that the last allocation is not much too large.
	Expected int

	chunk []byte
	used  int
}

// Copy returns a copy of text.
func (s *TextStore) Copy(text string) string {
	if len(text) > limits.SharedTextBytes/8 {
		s.Expected -= len(text)
		return strings.Clone(text)
	}
	return s.Join(text, "")
}

// Join returns first + second. Only if that is long may it share the memory of either.
func (s *TextStore) Join(first, second string) string {
	size := len(first) + len(second)
	if size == 0 { // Even an empty string may point into its source.
		return ""
	}
	if size > limits.SharedTextBytes/8 {
		s.Expected -= size
		return first + second
	}
	s.makeRoom(size)
	room := s.chunk[s.used:]
	copy(room[copy(room, first):], second)
	s.used += size
	return unsafe.String(&room[0], size)
}

// Padded is the memory of a short text, and what follows it.
type Padded = [23]byte

// HasPaddedRoom reports whether CopyPadded may be called.
func (s *TextStore) HasPaddedRoom() bool { return len(s.chunk)-s.used >= len(Padded{}) }

// CopyPadded is Copy for the first bytes of text. It is quicker, since a copy of a fixed size needs no call.
func (s *TextStore) CopyPadded(text *Padded, size int) string {
	room := (*Padded)(s.chunk[s.used:])
	binary.LittleEndian.PutUint64(room[:], binary.LittleEndian.Uint64(text[:]))
	binary.LittleEndian.PutUint64(room[8:], binary.LittleEndian.Uint64(text[8:]))
	binary.LittleEndian.PutUint64(room[15:], binary.LittleEndian.Uint64(text[15:]))
	s.used += size
	return unsafe.String(&room[0], size)
}

func (s *TextStore) makeRoom(size int) {
	if len(s.chunk)-s.used < size {
		s.Expected -= s.used
		s.chunk, s.used = make([]byte, max(min(s.Expected, limits.SharedTextBytes), size)), 0
	}
}
