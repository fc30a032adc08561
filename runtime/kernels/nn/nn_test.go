package nn

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

var channelsFirst = Attrs{"data_format": "NCHW"}

func TestBias(t *testing.T) {
	Check(t, []Case{
		{Op: "BiasAdd", In: []any{Iota(2, 2), Floats(10, 20)}, Want: List{Shaped(Floats(10, 21, 12, 23), 2, 2)}},
		{Op: "BiasAdd", Attrs: channelsFirst, In: []any{Iota(1, 2, 2), Floats(10, 20)},
			Want: List{Shaped(Floats(10, 11, 22, 23), 1, 2, 2)}},
		{Op: "BiasAddV1", In: []any{Iota(2, 2), Floats(1)}, Code: invalid, Says: "each of the 2 channels"},
		{Op: "BiasAddGrad", Attrs: channelsFirst, In: []any{Iota(2, 2, 2)}, Want: List{Floats(10, 18)}},
		{Op: "BiasAddGrad", In: []any{Iota(0, 2)}, Want: List{Floats(0, 0)}},
	})
}

func TestSoftmaxAndItsLosses(t *testing.T) {
	third := float32(math.Log(3))
	logits := Shaped(Floats(100, 100+third), 1, 2)
	loss, gradient := Floats(2*math.Ln2), Shaped(Floats(-0.75, 0.75), 1, 2)
	Check(t, []Case{
		{Op: "Softmax", In: []any{logits}, Want: List{Shaped(Floats(0.25, 0.75), 1, 2)}, Tolerance: 1e-5},
		{Op: "LogSoftmax", In: []any{Floats(7, 7)}, Want: List{Floats(-math.Ln2, -math.Ln2)}, Tolerance: 1e-6},
		{Op: "Softmax", In: []any{tensor.Scalar[float32](1)}, Code: invalid, Says: "rank 1"},
		{Op: "SoftmaxCrossEntropyWithLogits", In: []any{Floats(0, third), Shaped(Floats(1, 0), 1, 2)},
			Want: List{loss, gradient}, Tolerance: 1e-5},
		{Op: "SoftmaxCrossEntropyWithLogits", In: []any{Iota(2), Iota(2)}, Code: invalid, Says: "matrix"},
		{Op: "SparseSoftmaxCrossEntropyWithLogits", In: []any{logits, Ints(0)}, Want: List{loss, gradient}, Tolerance: 1e-5},
		{Op: "SparseSoftmaxCrossEntropyWithLogits", In: []any{logits, Ints(2)}, Code: invalid, Says: "labels[0] is 2"},
	})
}

func TestNormalisations(t *testing.T) {
	x, nan := Shaped(Floats(1, 5), 2, 1, 1, 1), Floats(float32(math.NaN()))
	with := func(x *tensor.Tensor) []any { return []any{x, Floats(3), Floats(10), Floats(1), Floats(16)} }
	Check(t, []Case{
		{Op: "FusedBatchNorm", Attrs: Attrs{"epsilon": 0.0, "exponential_avg_factor": 0.5}, In: with(x),
			Want: List{Shaped(Floats(7, 13), 2, 1, 1, 1), Floats(2), Floats(12), Floats(3), Floats(4)}},
		{Op: "FusedBatchNormV3", Attrs: Attrs{"epsilon": 0.0, "is_training": false}, In: with(As(tensor.Float16, x)),
			Want: List{As(tensor.Float16, Shaped(Floats(10, 13), 2, 1, 1, 1)), Floats(1), Floats(16), nil, nil, nil}},
		{Op: "FusedBatchNormV2", In: with(Iota(0, 1, 1, 1)), Want: List{Iota(0, 1, 1, 1), nan, nan, nil, nil}},
		{Op: "FusedBatchNorm", In: with(Iota(1, 1, 1, 2)),
			Code: invalid, Says: "scale must have an element for each of the 2"},
		{Op: "LRN", Attrs: Attrs{"depth_radius": 1, "bias": 0.0}, In: []any{Shaped(Floats(3, 4, 0), 1, 1, 1, 3)},
			Want: List{Shaped(Floats(0.6, 0.8, 0), 1, 1, 1, 3)}, Tolerance: 1e-6},
		{Op: "LRN", Attrs: Attrs{"depth_radius": -1}, In: []any{x}, Code: invalid, Says: "depth_radius"},
	})
}

func TestTheFirstBatchNorm(t *testing.T) {
	const name = "BatchNormWithGlobalNormalization"
	scaling := func(scales bool) Attrs { return Attrs{"variance_epsilon": 1.0, "scale_after_normalization": scales} }
	with := func(dtype tensor.DType, x *tensor.Tensor) (inputs []any) { // Then mean, variance, beta and gamma.
		for _, input := range (List{x, Floats(1, 2), Floats(3, 15), Floats(10, 20), Floats(3, -1)}) {
			inputs = append(inputs, As(dtype, input))
		}
		return inputs
	}
	image := func(values ...float32) *tensor.Tensor { return Shaped(Floats(values...), 1, 2, 1, 2) }
	x := image(1, 2, 5, 10)
	cases := []Case{
		{Op: name, Attrs: scaling(true), In: with(tensor.Float32, Iota(0, 1, 1, 2)), Want: List{Iota(0, 1, 1, 2)}},
		{Op: name, Attrs: scaling(true), In: with(tensor.Float32, Iota(2, 2)), Code: invalid, Says: "rank 4"},
		{Op: name, Attrs: scaling(true), In: with(tensor.Float32, Iota(1, 1, 1, 3)), Code: invalid, Says: "each of the 3"},
	}
	for dtype := range tensor.Floats.Members() {
		cases = append(cases,
			Case{Op: name, Attrs: scaling(true), In: with(dtype, x), Want: List{As(dtype, image(10, 20, 16, 18))}},
			Case{Op: name, Attrs: scaling(false), In: with(dtype, x), Want: List{As(dtype, image(10, 20, 12, 22))}})
	}
	Check(t, cases)
}

// checkSlopes compares a gradient with how the sum of dy times forward's result changes with each element of x.
func checkSlopes(t *testing.T, gradient, x, dy *tensor.Tensor, forward func() *tensor.Tensor) {
	t.Helper()
	const step = 1e-2
	values := tensor.Data[float32](x)
	for i, value := range values {
		slope := 0.0
		for _, shift := range []float32{step, -step} {
			values[i] = value + shift
			for k, y := range tensor.Data[float32](forward()) {
				slope += float64(y) * float64(tensor.Data[float32](dy)[k]) / float64(2*shift)
			}
		}
		values[i] = value
		if got := tensor.Data[float32](gradient)[i]; !(math.Abs(float64(got)-slope) <= 2e-3) {
			t.Fatalf("element %d has the gradient %v, but the slope %v", i, got, slope)
		}
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	s, x, dy := NewScript(t), Random(1, 2, 3, 2, 3), Random(2, 2, 3, 2, 3)
	scale, offset, mean, variance := Random(3, 3), Random(4, 3), Random(5, 3), Floats(1, 2, 3)
	for _, attrs := range []Attrs{nil, channelsFirst, {"is_training": false}} {
		forward := func() *tensor.Tensor { return s.Do("FusedBatchNormV3", attrs, x, scale, offset, mean, variance) }
		saved := s.All("FusedBatchNormV3", attrs, x, scale, offset, mean, variance)
		gradients := s.All("FusedBatchNormGradV3", attrs, dy, x, scale, saved[3], saved[4], saved[5])
		for i, input := range (List{x, scale, offset}) {
			checkSlopes(t, gradients[i], input, dy, forward)
		}
	}
	for _, beta := range []float64{0.5, 0.75, 1.2} {
		attrs := Attrs{"depth_radius": 1, "alpha": 0.3, "beta": beta}
		forward := func() *tensor.Tensor { return s.Do("LRN", attrs, x) }
		checkSlopes(t, s.Do("LRNGrad", attrs, dy, x, forward()), x, dy, forward)
	}
}

func TestLocalNormsStayWithinTheirPixel(t *testing.T) {
	s := NewScript(t)
	for _, depth := range []int{1, 2, 7, 48, 1100} {
		x := Random(1, 1, 7, 9, depth)
		values := tensor.Data[float32](x)
		values[depth-1] = float32(math.NaN())
		for _, radius := range []int{0, 1, 2, 5, 6, 47, 100} {
			for i, got := range tensor.Data[float32](s.Do("LRN", Attrs{"depth_radius": radius}, x)) {
				pixel, norm := values[i/depth*depth:], 1.0
				for _, value := range pixel[max(i%depth-radius, 0):min(i%depth+radius+1, depth)] {
					norm += float64(value * value)
				}
				want := float64(values[i]) / math.Sqrt(norm)
				if math.IsNaN(want) != (got != got) || math.Abs(float64(got)-want) > 1e-6 {
					t.Fatalf("with depth %d and radius %d, element %d is %v, want %v", depth, radius, i, got, want)
				}
			}
		}
	}
}
