package tensor

import (
	"math/bits"
	"strings"
	"sync"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
)

// minRecycledStrings is the fewest strings whose array is reused. Otherwise such arrays are most of what Go collects.
const minRecycledStrings = 1024

// spareStrings has arrays of empty strings, by the bits in their length.
var spareStrings [bits.UintSize]sync.Pool

func (t *Tensor) makeStrings() {
	if t.count < minRecycledStrings {
		t.data = unsafe.Pointer(unsafe.SliceData(make([]string, t.count)))
		return
	}
	t.strings, _ = spareStrings[bits.Len(uint(t.count))].Get().(*[]string)
	if t.strings == nil || len(*t.strings) < t.count {
		t.strings = new(make([]string, t.count))
	}
	t.data = unsafe.Pointer(unsafe.SliceData(*t.strings))
}

func (t *Tensor) recycleStrings() {
	clear((*t.strings)[:t.count])
	spareStrings[bits.Len(uint(t.count))].Put(t.strings)
	t.strings = nil
}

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

func (s *TextStore) makeRoom(size int) {
	if len(s.chunk)-s.used < size {
		s.Expected -= s.used
		s.chunk, s.used = make([]byte, max(min(s.Expected, limits.SharedTextBytes), size)), 0
	}
}
