package text

import (
	"strings"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StringSplit", Traits: op.CutsStrings, New: newSplit},
		op.Def{Name: "StringSplitV2", Traits: op.CutsStrings, New: newSplitV2},
	)
}

// A splitter passes each token of text to yield.
type splitter func(text string, yield func(token string))

func shapeOfSplit(s *op.Shapes) {
	s.Set(0, tensor.Unknown, 2)
	s.Set(1, tensor.Unknown)
	s.Set(2, 2)
	s.Ranked(0, 1)
	s.Ranked(1, 0)
}

// splitting is the kernel that returns tokens as a sparse matrix. It splits each string twice, first to count the
// tokens and then to store them, so that it needs no list of them in between.
func splitting(newSplitter func(separator string) splitter) op.Kernel {
	return op.Kernel{Shape: shapeOfSplit, Run: func(c *op.Call) {
		in, split := op.In[string](c, 0), newSplitter(op.In[string](c, 1)[0])
		starts, grain := c.ZeroedIndexes(len(in)+1), grainFor(in, heavyByte)
		c.Team().For(len(in), grain, func(start, end int) {
			row := start
			for count := func(string) { starts[row+1]++ }; row < end; row++ {
				split(in[row], count)
			}
		})
		widest := 0
		for row := range in {
			widest = max(widest, starts[row+1])
			starts[row+1] += starts[row]
		}
		indices, values := emit.Room[int](c, 0, starts[len(in)], 2), emit.Room[string](c, 1, starts[len(in)])
		c.Team().For(len(in), grain, func(start, end int) {
			row, at := start, starts[start]
			store := func(token string) {
				indices[2*at], indices[2*at+1], values[at] = row, at-starts[row], token
				at++
			}
			for ; row < end; row++ {
				split(in[row], store)
			}
		})
		emit.Ints(c, 2, len(in), widest)
	}}
}

type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for _, b := range []byte(members) {
		set[b] = true
	}
	return &set
}

// span returns the length of the prefix of text whose bytes are all members, or all not.
func (set *byteSet) span(text string, members bool) int {
	for i := range len(text) {
		if set[text[i]] != members {
			return i
		}
	}
	return len(text)
}

func splitBytes(text string, yield func(string)) {
	for i := range len(text) {
		yield(text[i : i+1])
	}
}

func newSplit(a *op.Attrs) op.Kernel {
	skipEmpty := a.Bool("skip_empty")
	return splitting(func(delimiters string) splitter {
		if delimiters == "" {
			return splitBytes
		}
		set := newByteSet(delimiters)
		return func(text string, yield func(string)) {
			for start := 0; text != "" && start <= len(text); start++ {
				length := set.span(text[start:], false)
				if length > 0 || !skipEmpty {
					yield(text[start : start+length])
				}
				start += length
			}
		}
	})
}

func newSplitV2(a *op.Attrs) op.Kernel {
	maxSplit, spaces := a.Int("maxsplit"), newByteSet(textual.Spaces)
	more := func(splits int) bool { return maxSplit < 0 || splits < maxSplit }
	atSpaces := func(text string, yield func(string)) {
		for splits := 0; ; splits++ {
			text = text[spaces.span(text, true):]
			length := spaces.span(text, false)
			if !more(splits) {
				yield(text)
				return
			}
			if length == 0 {
				return
			}
			yield(text[:length])
			text = text[length:]
		}
	}
	return splitting(func(separator string) splitter {
		if separator == "" && maxSplit != 0 {
			return atSpaces
		}
		return func(text string, yield func(string)) {
			for splits := 0; more(splits); splits++ {
				token, rest, found := strings.Cut(text, separator)
				if !found {
					break
				}
				yield(token)
				text = rest
			}
			yield(text)
		}
	})
}
