package random

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	shape := Ints(3)
	key := tensor.Vector[uint64](7)
	counter := tensor.Vector[uint64](5, 6)
	algorithm := Int(1)
	classes := Shaped(tensor.Vector[int64](1, 2, 0, 2), 2, 2)
	box := Shaped(Floats(0, 0, 0.5, 0.5), 1, 1, 4)
	Check(t, []Case{
		{Op: "AllCandidateSampler", Attrs: Attrs{"num_true": 2, "num_sampled": 3, "unique": true}, In: []any{classes},
			Want: List{tensor.Vector[int64](0, 1, 2), Shaped(Floats(1, 1, 1, 1), 2, 2), Floats(1, 1, 1)}},
		{Op: "UniformCandidateSampler",
			Attrs: Attrs{"num_true": 2, "num_sampled": 3, "unique": true, "range_max": 9, "seed": 1, "seed2": 2},
			In:    []any{classes},
			Want: List{
				tensor.Vector[int64](4, 2, 0), Shaped(Floats(0.33333334, 0.33333334, 0.33333334, 0.33333334), 2, 2),
				Floats(0.33333334, 0.33333334, 0.33333334),
			}, Tolerance: 1e-6},
		{Op: "ComputeAccidentalHits", Attrs: Attrs{"num_true": 2}, In: []any{classes, tensor.Vector[int64](2, 5, 0)},
			Want: List{
				Ints(0, 1, 1), tensor.Vector[int64](0, 2, 0), Floats(-3.4028235e+38, -3.4028235e+38, -3.4028235e+38),
			}},
		{Op: "RandomGamma", Attrs: seeds, In: []any{Ints(2), Floats(0.5, 3)},
			Want: List{Shaped(Floats(0.014439558, 2.8400176, 0.1910653, 2.194467), 2, 2)}, Tolerance: 1e-6},
		// TensorFlow has retired this op. The values are those of RandomPoissonV2.
		{Op: "RandomPoisson", Attrs: seeds, In: []any{Ints(2), Floats(3, 30)},
			Want: List{Shaped(Floats(2, 25, 2, 26), 2, 2)}},
		{Op: "SampleDistortedBoundingBoxV2", Attrs: seeds,
			In:   []any{Ints(40, 50, 3), box, tensor.Scalar[float32](0.6)},
			Want: List{Ints(0, 0, 0), Ints(27, 30, -1), Shaped(Floats(0, 0, 0.675, 0.6), 1, 1, 4)}, Tolerance: 1e-6},
		{Op: "StatelessSampleDistortedBoundingBox", In: []any{Ints(40, 50, 3), box, tensor.Scalar[float32](0.6), seed},
			Want:      List{Ints(3, 7, 0), Ints(28, 25, -1), Shaped(Floats(0.075, 0.14, 0.775, 0.64), 1, 1, 4)},
			Tolerance: 1e-6},
		{Op: "StatelessMultinomial", In: []any{Shaped(Floats(0, 1, 0.5), 1, 3), Int(6), seed},
			Want: List{Shaped(tensor.Vector[int64](2, 2, 0, 2, 1, 1), 1, 6)}},
		{Op: "StatelessRandomGammaV2", In: []any{Ints(2, 2), seed, Floats(0.5, 3)},
			Want: List{Shaped(Floats(0.066953614, 4.674579, 0.62823546, 3.3503754), 2, 2)}, Tolerance: 1e-6},
		{Op: "StatelessRandomGammaV3", In: []any{Ints(2, 2), key, counter, algorithm, Floats(0.5, 3)},
			Want: List{Shaped(Floats(0.11802854, 4.447056, 0.29389164, 3.0775502), 2, 2)}, Tolerance: 1e-6},
		{Op: "StatelessRandomGetAlg", Want: List{Int(1)}},
		{Op: "StatelessRandomGetKeyCounterAlg", In: []any{seed},
			Want: List{
				tensor.Vector[uint64](10413732777507651514), tensor.Vector[uint64](0, 17830669156045600267), Int(1),
			}},
		{Op: "StatelessRandomNormalV2", In: []any{shape, key, counter, algorithm},
			Want: List{Floats(-1.2876658, 1.199022, 0.86798567)}, Tolerance: 1e-6},
		{Op: "StatelessRandomUniformV2", In: []any{shape, key, counter, algorithm},
			Want: List{Floats(0.21270084, 0.869329, 0.68463993)}, Tolerance: 1e-6},
		{Op: "StatelessTruncatedNormalV2", In: []any{shape, key, counter, algorithm},
			Want: List{Floats(-1.2876658, 1.199022, 0.86798567)}, Tolerance: 1e-6},
		{Op: "StatelessRandomUniformFullIntV2", In: []any{shape, key, counter, algorithm},
			Want: List{tensor.Vector[uint64](3778315770679474632, 16006226723579863624, 16216318533108757183)}},
		{Op: "StatelessRandomPoisson", Attrs: Attrs{"dtype": tensor.Int32}, In: []any{Ints(2, 2), seed, Floats(3, 30)},
			Want: List{Shaped(Ints(5, 38, 5, 45), 2, 2)}},
		{Op: "StatelessRandomUniform", In: []any{shape, seed}, Want: List{Floats(0.8440604, 0.19204533, 0.9962232)},
			Tolerance: 1e-6},
		{Op: "StatelessRandomUniformFullInt", In: []any{shape, seed},
			Want: List{tensor.Vector[uint64](7464880146280614444, 1591045637757961278, 17389275318164050067)}},
		{Op: "StatelessRandomUniformInt", In: []any{shape, seed, Int(-9), Int(99)}, Want: List{Ints(91, 92, 45)}},
		{Op: "StatelessRandomUniformIntV2", In: []any{shape, key, counter, algorithm, Int(-9), Int(99)},
			Want: List{Ints(47, 55, 31)}},
		{Op: "StatelessShuffle", In: []any{Ints(0, 1, 2, 3, 4), key, counter, algorithm},
			Want: List{Ints(0, 1, 3, 2, 4)}},
	})
}
