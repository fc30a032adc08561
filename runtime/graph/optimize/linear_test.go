package optimize_test

import (
	"math"
	"strings"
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
		}, "_Chain _Dense"},
		"reshapes between": {func(b *builder, x output) []output {
			widened := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, narrow)), weights(b, narrow, wide))
			return []output{b.Op("BatchMatMulV2", b.Op("Reshape", widened, optest.Ints(-1, 8, wide)), weights(b, wide, 7))}
		}, "Reshape Reshape _Chain _Dense"},
		"an activation between": {func(b *builder, x output) []output {
			return []output{convolve(b, b.Op("Relu", convolve(b, x, narrow, wide)), wide, 7)}
		}, "_Convolution _Convolution"},
		"a resize to the same size between": {func(b *builder, x output) []output {
			return []output{convolve(b, b.Op("ResizeBilinear", convolve(b, x, narrow, wide), optest.Ints(4, 6)), wide, 7)}
		}, "_Chain _Dense"},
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
				isChecked := batch == 2 || batch == 9 && c.steps == "_Chain _Dense" // By then one plan serves all batches.
				if steps := b.Steps(run); isChecked && steps != c.steps {
					t.Errorf("the steps are %q, want %q", steps, c.steps)
				}
			}
		})
	}
}

func TestRegroupingKeepsInfinitiesAndNaNs(t *testing.T) {
	const narrow, wide = 5, 32
	infinity := float32(math.Inf(1))
	withInfinity := func(t *tensor.Tensor) *tensor.Tensor {
		tensor.Data[float32](t)[7] = infinity
		return t
	}
	positive := func(t *tensor.Tensor) *tensor.Tensor {
		for i, value := range tensor.Data[float32](t) {
			tensor.Data[float32](t)[i] = max(value, -value) + 0.1
		}
		return t
	}
	same := func(t *tensor.Tensor) *tensor.Tensor { return t }
	for name, c := range map[string]struct {
		image, first, second func(*tensor.Tensor) *tensor.Tensor
	}{
		"in the image": {withInfinity, same, same}, "before positive weights": {withInfinity, positive, positive},
		"in the first weights": {same, withInfinity, same}, "in the second weights": {same, same, withInfinity},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			first, second := c.first(optest.Random(1, 1, 1, narrow, wide)), c.second(optest.Random(2, 1, 1, wide, wide))
			widened := b.Op("Conv2D", x, first, window("SAME", 1))
			mixed := func(x output) output { return b.Op("Conv2D", x, second, window("SAME", 1)) }
			pooling := attrs{"padding": "SAME", "strides": []int{1, 2, 2, 1}, "ksize": []int{1, 2, 2, 1}}
			for _, y := range []output{
				mixed(widened), mixed(b.Op("ResizeBilinear", widened, optest.Ints(8, 12))),
				b.Op("AvgPool", mixed(b.Op("Neg", widened)), pooling),
			} {
				agrees(t, b, sessiontest.Request(feeds{x: c.image(optest.Random(3, 2, 4, 6, narrow))}, y))
			}
		})
	}
}

func TestRegroupingKeepsTheErrorsOfReshapes(t *testing.T) {
	b := sessiontest.New(t)
	x, other := b.Input(tensor.Float32), b.Input(tensor.Float32)
	widened := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, 5)), optest.Random(1, 5, 32))
	inShapeOf := func(like output) output {
		batch := b.Op("Slice", b.Op("Shape", like), optest.Ints(0), optest.Ints(1))
		sizes := b.Op("ConcatV2", []output{batch, b.Const(optest.Ints(3, 32))}, optest.Int(0))
		return b.Op("BatchMatMulV2", b.Op("Reshape", widened, sizes), optest.Random(2, 32, 7))
	}
	own, foreign := inShapeOf(x), inShapeOf(other)
	for batch := 1; batch < 12; batch++ {
		inputs := feeds{x: optest.Random(3, batch, 3, 5), other: optest.Random(4, batch+batch%2)}
		agrees(t, b, sessiontest.Request(inputs, own))
		if steps := b.Steps(sessiontest.Request(inputs, own)); strings.Count(steps, "_Dense") != 1 {
			t.Errorf("for a batch of %d the steps are %q", batch, steps)
		}
		if err := agreesOrIsRefused(t, b, sessiontest.Request(inputs, foreign)); (err != nil) != (batch%2 == 1) {
			t.Errorf("a batch of %d gives the error %v", batch, err)
		}
	}
}
