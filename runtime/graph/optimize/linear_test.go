package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestLinearLayersAreRegrouped(t *testing.T) {
	const narrow, wide = 5, 32
	weights := func(b *builder, dims ...int) output { return b.Read(b.Variable(optest.Random(1, dims...))) }
	convolve := func(b *builder, x output, in, out int) output {
		return b.Op("Conv2D", x, weights(b, 1, 1, in, out), window("SAME", 1))
	}
	pool := func(b *builder, x output) output {
		return b.Op("AvgPool", x, attrs{"padding": "SAME", "strides": []int{1, 2, 2, 1}, "ksize": []int{1, 3, 3, 1}})
	}
	for name, c := range map[string]struct {
		build func(b *builder, x output) []output
		steps string
	}{
		"two convolutions": {func(b *builder, x output) []output {
			return []output{convolve(b, b.Op("BiasAdd", convolve(b, x, narrow, wide), weights(b, wide)), wide, 7)}
		}, "_Dense"},
		"reshapes between": {func(b *builder, x output) []output {
			widened := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, narrow)), weights(b, narrow, wide))
			return []output{b.Op("BatchMatMulV2", b.Op("Reshape", widened, optest.Ints(-1, 8, wide)), weights(b, wide, 7))}
		}, "Reshape Reshape _Dense"},
		"an activation between": {func(b *builder, x output) []output {
			return []output{convolve(b, b.Op("Relu", convolve(b, x, narrow, wide)), wide, 7)}
		}, "_Convolution _Convolution"},
		"a resize to the same size between": {func(b *builder, x output) []output {
			return []output{convolve(b, b.Op("ResizeBilinear", convolve(b, x, narrow, wide), optest.Ints(4, 6)), wide, 7)}
		}, "_Dense"},
		"a pool after": {func(b *builder, x output) []output {
			return []output{pool(b, convolve(b, x, narrow, wide))}
		}, "AvgPool _Convolution"},
		"a pool and another reader": {func(b *builder, x output) []output {
			mixed := convolve(b, x, narrow, wide)
			return []output{pool(b, mixed), mixed}
		}, "_Convolution AvgPool"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			fetches := c.build(b, x)
			for batch := range 10 {
				run := sessiontest.Request(feeds{x: optest.Random(2, batch, 4, 6, narrow)}, fetches...)
				agrees(t, b, run)
				if steps := b.Steps(run); batch == 2 && steps != c.steps {
					t.Errorf("the steps are %q, want %q", steps, c.steps)
				}
			}
		})
	}
}
