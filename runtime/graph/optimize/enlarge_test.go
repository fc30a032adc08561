package optimize_test

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestAnImageIsConvolvedBeforeItIsEnlarged(t *testing.T) {
	const channels = 32
	size := optest.Ints(6, 8)
	for name, c := range map[string]struct {
		enlarge func(b *builder, x output) output
		steps   string
	}{
		"bilinear": {func(b *builder, x output) output {
			return b.Op("ResizeBilinear", x, size, attrs{"half_pixel_centers": true})
		}, "_Dense ResizeBilinear"},
		"nearest": {func(b *builder, x output) output {
			return b.Op("ResizeNearestNeighbor", x, size)
		}, "_Dense ResizeNearestNeighbor"},
		"by repeats": {func(b *builder, x output) output {
			repeated := b.Op("Tile", b.Op("Reshape", x, optest.Ints(-1, 3, 1, 4, 1, channels)), optest.Ints(1, 1, 2, 1, 2, 1))
			return b.Op("Reshape", repeated, optest.Ints(-1, 6, 8, channels))
		}, "Reshape _Dense Tile Reshape"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			small, large := b.Input(tensor.Float32), b.Input(tensor.Float32)
			convolve := func(x output, depth int) output {
				return b.Op("Conv2D", x, b.Read(b.Variable(optest.Random(1, 1, 1, depth, 5))), window("SAME", 1))
			}
			alone := convolve(c.enlarge(b, small), channels)
			parts := []output{large, c.enlarge(b, small), b.Op("Neg", large), c.enlarge(b, b.Op("Cos", small))}
			joined := b.Op("FusedBatchNormV3", convolve(b.Op("ConcatV2", parts, optest.Int(3)), 2*(16+channels)),
				optest.Random(2, 5), optest.Random(3, 5), optest.Random(4, 5), b.Op("Square", optest.Random(5, 5)),
				attrs{"is_training": false})
			for batch := range 10 {
				inputs := feeds{small: optest.Random(6, batch, 3, 4, channels), large: optest.Random(7, batch, 6, 8, 16)}
				agrees(t, b, sessiontest.Request(inputs, alone, b.Op("Relu", joined)))
			}
			inputs := feeds{small: optest.Random(6, 2, 3, 4, channels), large: optest.Random(7, 2, 6, 8, 16)}
			if steps := b.Steps(sessiontest.Request(inputs, alone)); steps != c.steps {
				t.Errorf("the steps are %q, want %q", steps, c.steps)
			}
			run := sessiontest.Request(inputs, joined)
			agrees(t, b, run)
			isUnfused := func(op string) bool { return slices.Contains([]string{"ConcatV2", "FusedBatchNormV3"}, op) }
			steps := b.Steps(run)
			if strings.Count(steps, "_Dense") != 3 || slices.ContainsFunc(strings.Fields(steps), isUnfused) {
				t.Errorf("the steps are %q", steps)
			}
		})
	}
}
