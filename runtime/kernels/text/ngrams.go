package text

import (
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "StringNGrams", New: newNGrams}) }

type nGrams struct {
	separator, leftPad, rightPad string
	widths                       []int
	padWidth                     int
	keepShort                    bool
}

func newNGrams(a *op.Attrs) op.Kernel {
	g := &nGrams{a.String("separator"), a.String("left_pad"), a.String("right_pad"), a.Ints("ngram_widths"),
		a.Int("pad_width"), a.Bool("preserve_short_sequences")}
	for _, width := range g.widths {
		if width <= 0 || width > limits.GramWidth {
			status.Refusef("ngram_widths must be from 1 to %d, got %v", limits.GramWidth, g.widths)
		}
	}
	if g.padWidth > limits.GramWidth {
		status.Refusef("pad_width must not exceed %d, got %d", limits.GramWidth, g.padWidth)
	}
	shape := func(s *op.Shapes) {
		s.Set(0, tensor.Unknown)
		s.Set(1, s.Ranked(1, 1)...)
	}
	return op.Kernel{Shape: shape, Run: g.run}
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
			status.Refusef("pad_width must not be negative to preserve short sequences, got %d", g.padWidth)
		}
		yield(length+2*g.padWidth, 1)
	}
}

func (g *nGrams) run(c *op.Call) {
	tokens, splits := op.In[string](c, 0), c.Ints(1)
	starts := make([]int, len(splits))
	if len(splits) > 0 {
		status.Check(rows.CheckSplits("data_splits", splits, len(tokens)))
	}
	if len(tokens) == 0 || len(splits) == 0 {
		c.Allocate(0, 0)
		emit.Ints(c, 1, starts...)
		return
	}
	pieces := 0
	for row := range len(splits) - 1 {
		starts[row+1] = starts[row]
		g.eachWidth(splits[row+1]-splits[row], func(width, count int) {
			starts[row+1], pieces = starts[row+1]+count, pieces+count*width
		})
	}
	textual.CheckSize(pieces, 1+len(g.separator)+max(len(g.leftPad), len(g.rightPad), totalLength(tokens)/len(tokens)))
	emit.Ints(c, 1, starts...)
	out := emit.Room[string](c, 0, starts[len(starts)-1])
	c.Team().For(len(splits)-1, parallel.Grain(32*(1+pieces/len(splits))), func(start, end int) {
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
