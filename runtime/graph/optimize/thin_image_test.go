package optimize_test

import (
	"fmt"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestPixelsThatAStrideSkipsAreNotComputed(t *testing.T) {
	const channels = 6
	for name, c := range map[string]struct {
		// more returns what else the run fetches, given the result of the block.
		more      func(b *builder, block output) []output
		isThinned bool
	}{
		"alone": {func(*builder, output) []output { return nil }, true},
		"beside the same stride": {func(b *builder, x output) []output {
			return []output{b.Op("Conv2D", x, optest.Random(9, 1, 1, channels, 2), window("SAME", 2))}
		}, true},
		"beside another stride": {func(b *builder, x output) []output {
			return []output{b.Op("Conv2D", x, optest.Random(9, 1, 1, channels, 2), window("SAME", 3))}
		}, false},
		"beside a wider window": {func(b *builder, x output) []output {
			return []output{b.Op("Conv2D", x, optest.Random(9, 2, 2, channels, 2), window("SAME", 2))}
		}, false},
		"fetched": {func(_ *builder, x output) []output { return []output{x} }, false},
	} {
		for _, taps := range []int{1, 2, 3} {
			t.Run(fmt.Sprint(name, " after ", taps), func(t *testing.T) {
				b := sessiontest.New(t)
				convolve := func(x output, taps, stride int) output {
					filter := b.Read(b.Variable(optest.Random(1, taps, taps, channels, channels)))
					return b.Op("Conv2D", x, filter, window("SAME", stride))
				}
				vector := optest.Random(2, channels)
				x, gate := b.Input(tensor.Float32), b.Input(tensor.Float32)
				inner := b.Op("FusedBatchNormV3", convolve(x, taps, 1), vector, vector, vector, b.Op("Square", vector),
					attrs{"is_training": false})
				outer := b.Op("BiasAdd", convolve(b.Op("Mul", b.Op("Relu", inner), gate), 1, 1), vector)
				block := b.Op("Relu", b.Op("AddV2", x, outer))
				fetches := append(c.more(b, block), convolve(block, 1, 2))
				for _, size := range [][2]int{{8, 8}, {7, 5}, {1, 4}, {2, 2}, {1, 1}} {
					inputs := feeds{x: optest.Random(3, 2, size[0], size[1], channels), gate: optest.Random(4, 2, 1, 1, channels)}
					run := sessiontest.Request(inputs, fetches...)
					agrees(t, b, run)
					if steps := b.Steps(run); strings.Contains(steps, "StridedSlice") != (c.isThinned && size != [2]int{1, 1}) {
						t.Errorf("for %v the steps are %q", size, steps)
					}
				}
			})
		}
	}
}
