// Package text holds the ops on strings: formatting, joining, splitting, hashing, regular expressions and Unicode.
package text

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

// lightGrain is the grain of parallel work that takes a few nanoseconds for each string or character.
var lightGrain = parallel.Grain(64)

// The costs of work on a byte, as parallel.Grain counts them: for passing over it, and for decoding or matching it.
const lightByte, heavyByte = 2, 16

// grainFor returns the grain for work on texts, judging their lengths by a few of them.
func grainFor(texts []string, costPerByte int) int {
	const samples, overhead = 8, 16
	total := 0
	for i := 0; i < samples && len(texts) > 1; i++ {
		total += len(texts[i*len(texts)/samples])
	}
	return parallel.Grain(costPerByte * (overhead + total/samples))
}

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

// mapping is the kernel that applies transform, which may throw, to each string.
func mapping[T any](transform func(string) T) op.Kernel {
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in, out := op.In[string](c, 0), op.Out[T](c, 0)
		c.Team().For(len(out), grainFor(in, lightByte), func(start, end int) {
			for i := start; i < end; i++ {
				out[i] = transform(in[i])
			}
		})
	}}
}

// rewriting is the kernel that replaces each string with what rewrite appends. The check of memory assumes that this is
// at most a few times as long as the string.
func rewriting(rewrite func(dst []byte, text string) []byte) op.Kernel {
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in := op.In[string](c, 0)
		textual.CheckSize(1, totalLength(in))
		buildStrings(c, grainFor(in, lightByte), func(dst []byte, i int) []byte { return rewrite(dst, in[i]) })
	}}
}

// totalLength sums the lengths. That may exceed the memory in use, because strings can share their bytes.
func totalLength(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}
