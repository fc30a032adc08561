package text

import (
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
)

func init() {
	op.Register(
		op.Def{Name: "StringSplit", New: newSplit},
		op.Def{Name: "StringSplitV2", New: newSplitV2},
		op.Def{Name: "StringNGrams", New: newNGrams},
	)
}

// A splitter passes each token of text to yield.
type splitter func(text string, yield func(token string))

func shapeOfSplit(s *op.Shapes) error {
	s.Set(0, tensor.Unknown, 2)
	s.Set(1, tensor.Unknown)
	s.Set(2, 2)
	s.Ranked(0, 1)
	s.Ranked(1, 0)
	return nil
}

// splitting is the kernel that gives tokens as a sparse matrix. It splits twice, so that the outputs are all it allocates.
func splitting(newSplitter func(separator string) splitter) (op.Kernel, error) {
	return op.Kernel{Shape: shapeOfSplit, Run: func(c *op.Call) error {
		in, split := op.In[string](c, 0), newSplitter(op.In[string](c, 1)[0])
		starts := make([]int, len(in)+1)
		c.Team().For(len(in), lightGrain, func(start, end int) {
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
		c.Team().For(len(in), lightGrain, func(start, end int) {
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
		return nil
	}}, nil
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

func newSplit(a *op.Attrs) (op.Kernel, error) {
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

func newSplitV2(a *op.Attrs) (op.Kernel, error) {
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

type nGrams struct {
	separator, leftPad, rightPad string
	widths                       []int
	padWidth                     int
	keepShort                    bool
}

func newNGrams(a *op.Attrs) (op.Kernel, error) {
	g := &nGrams{a.String("separator"), a.String("left_pad"), a.String("right_pad"), a.Ints("ngram_widths"),
		a.Int("pad_width"), a.Bool("preserve_short_sequences")}
	for _, width := range g.widths {
		if width <= 0 || width > limits.GramWidth {
			return op.Kernel{}, status.Invalidf("ngram_widths must be from 1 to %d, got %v", limits.GramWidth, g.widths)
		}
	}
	if g.padWidth > limits.GramWidth {
		return op.Kernel{}, status.Invalidf("pad_width must not exceed %d, got %d", limits.GramWidth, g.padWidth)
	}
	shape := func(s *op.Shapes) error {
		s.Set(0, tensor.Unknown)
		s.Set(1, s.Ranked(1, 1)...)
		return nil
	}
	return op.Kernel{Shape: shape, Run: g.run}, nil
}

// padding returns the tokens that are added on each side for n-grams of a width.
func (g *nGrams) padding(width int) int {
	if g.padWidth < 0 {
		return width - 1
	}
	return min(g.padWidth, width-1)
}

// eachWidth yields the widths for a row of that length, with the number of n-grams of each.
func (g *nGrams) eachWidth(length int, yield func(width, count int)) {
	found := false
	for _, width := range g.widths {
		if count := length + 2*g.padding(width) - width + 1; count > 0 {
			found = true
			yield(width, count)
		}
	}
	if g.keepShort && !found && length > 0 {
		if g.padWidth < 0 {
			status.Throw(status.Invalidf("pad_width must not be negative to preserve short sequences, got %d", g.padWidth))
		}
		yield(length+2*g.padWidth, 1)
	}
}

func (g *nGrams) run(c *op.Call) error {
	tokens, splits := op.In[string](c, 0), c.Ints(1)
	starts := make([]int, len(splits))
	if len(splits) > 0 {
		if err := rows.CheckSplits("data_splits", splits, len(tokens)); err != nil {
			return err
		}
	}
	if len(tokens) == 0 || len(splits) == 0 {
		c.Allocate(0, 0)
		emit.Ints(c, 1, starts...)
		return nil
	}
	pieces := 0
	for row := range len(splits) - 1 {
		starts[row+1] = starts[row]
		g.eachWidth(splits[row+1]-splits[row], func(width, count int) { starts[row+1], pieces = starts[row+1]+count, pieces+count*width })
	}
	textual.CheckSize(pieces, 1+len(g.separator)+max(len(g.leftPad), len(g.rightPad), totalLength(tokens)/len(tokens)))
	emit.Ints(c, 1, starts...)
	out := emit.Room[string](c, 0, starts[len(starts)-1])
	c.Team().For(len(splits)-1, heavyGrain, func(start, end int) {
		var arena textual.Arena
		for row, at := start, starts[start]; row < end; row++ {
			words := tokens[splits[row]:splits[row+1]]
			g.eachWidth(len(words), func(width, count int) {
				for i := range count {
					out[at] = arena.Keep(g.appendGram(arena.Scratch, words, i-g.padding(width), width))
					at++
				}
			})
		}
	})
	return nil
}

func (g *nGrams) appendGram(dst []byte, words []string, first, width int) []byte {
	for i := first; i < first+width; i++ {
		if i > first {
			dst = append(dst, g.separator...)
		}
		switch {
		case i < 0:
			dst = append(dst, g.leftPad...)
		case i >= len(words):
			dst = append(dst, g.rightPad...)
		default:
			dst = append(dst, words[i]...)
		}
	}
	return dst
}
