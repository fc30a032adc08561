package optimize_test

import (
	"fmt"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

const positionWidth = 6

// denseSpellings multiply each position of a sequence by square weights.
var denseSpellings = map[string]func(b *builder, x, weights output) output{
	"batched": func(b *builder, x, weights output) output { return b.Op("BatchMatMulV2", x, weights) },
	"einsum": func(b *builder, x, weights output) output {
		return b.Op("Einsum", []output{x, weights}, attrs{"equation": "abc,cd->abd"})
	},
	"flattened": func(b *builder, x, weights output) output {
		product := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, positionWidth)), weights)
		return b.Op("Reshape", b.Op("AddV2", product, optest.Random(2, 1, positionWidth)), b.Op("Shape", x))
	},
}

func positionOf(b *builder, x output, index int32) output {
	return b.Op("StridedSlice", x, optest.Ints(0, index), optest.Ints(0, index+1), optest.Ints(1, 1),
		attrs{"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2})
}

func TestPositionsThatNothingReadsAreNotComputed(t *testing.T) {
	for name, c := range map[string]struct {
		read      func(b *builder, x output) []output
		isThinned bool
	}{
		"the first":  {func(b *builder, x output) []output { return []output{positionOf(b, x, 0)} }, true},
		"the last":   {func(b *builder, x output) []output { return []output{positionOf(b, x, -1)} }, true},
		"the second": {func(b *builder, x output) []output { return []output{positionOf(b, x, 1)} }, false},
		"both ends": {func(b *builder, x output) []output {
			return []output{positionOf(b, x, 0), positionOf(b, x, -1)}
		}, false},
		"the first and all": {func(b *builder, x output) []output { return []output{positionOf(b, x, 0), x} }, false},
		"the first of a mix": {func(b *builder, x output) []output {
			return []output{positionOf(b, b.Op("Sub", x, b.Op("Mean", x, optest.Ints(1), attrs{"keep_dims": true})), 0)}
		}, false},
	} {
		for spelling, dense := range denseSpellings {
			t.Run(fmt.Sprint(name, ", ", spelling), func(t *testing.T) {
				b := sessiontest.New(t)
				x, weights := b.Input(tensor.Float32), b.Read(b.Variable(optest.Random(1, positionWidth, positionWidth)))
				inner := b.Op("Tanh", b.Op("BiasAdd", dense(b, x, weights), optest.Random(3, positionWidth)))
				sum := b.Op("AddV2", dense(b, inner, weights), x)
				mean, inverse := moments(b, sum, 2)
				fetches := c.read(b, b.Op("Mul", b.Op("Sub", sum, mean), inverse))
				for length := 2; length < 14; length++ { // The later ones share a plan.
					run := sessiontest.Request(feeds{x: optest.Random(4, 1+length%3, length, positionWidth)}, fetches...)
					agrees(t, b, run)
					if steps := b.Steps(run); strings.HasPrefix(strings.TrimPrefix(steps, "Shape "), "StridedSlice") != c.isThinned {
						t.Errorf("for %d positions the steps are %q", length, steps)
					}
				}
				agrees(t, b, sessiontest.Request(feeds{x: optest.Random(4, 0, 2, positionWidth)}, fetches...))
				_, _, err := b.Session.Run(sessiontest.Request(feeds{x: optest.Random(4, 2, 0, positionWidth)}, fetches...))
				if status.CodeOf(err) != status.InvalidArgument {
					t.Errorf("an empty sequence gives the error %v", err)
				}
			})
		}
	}
}
