// Package text holds the ops on strings: formatting, joining, splitting, hashing, regular expressions and Unicode.
package text

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

// The grains of parallel work on strings: light for one pass over the bytes, and heavy for formatting or matching.
var (
	lightGrain = parallel.Grain(64)
	heavyGrain = parallel.Grain(512)
)

// buildStrings fills the first output. Element i is what build appends.
func buildStrings(c *op.Call, grain int, build func(dst []byte, i int) []byte) {
	out := op.Out[string](c, 0)
	c.Team().For(len(out), grain, func(start, end int) {
		var arena textual.Arena
		for i := start; i < end; i++ {
			out[i] = arena.Keep(build(arena.Scratch, i))
		}
	})
}

// mapStrings applies transform, which may throw, to each string of the first input.
func mapStrings[T any](c *op.Call, grain int, transform func(string) T) {
	in, out := op.In[string](c, 0), op.Out[T](c, 0)
	c.Team().For(len(out), grain, func(start, end int) {
		for i := start; i < end; i++ {
			out[i] = transform(in[i])
		}
	})
}

// mapping is the kernel that only calls mapStrings.
func mapping[T any](grain int, transform func(string) T) op.Kernel {
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		mapStrings(c, grain, transform)
	}}
}

// rewriting is the kernel that replaces each string with what rewrite appends. The check of memory assumes that this is
// at most a few times as long as the string.
func rewriting(grain int, rewrite func(dst []byte, text string) []byte) op.Kernel {
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in := op.In[string](c, 0)
		textual.CheckSize(1, totalLength(in))
		buildStrings(c, grain, func(dst []byte, i int) []byte { return rewrite(dst, in[i]) })
	}}
}

// totalLength sums the lengths. That may exceed the memory in use, because strings can share their bytes.
func totalLength(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}
