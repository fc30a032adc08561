package nn

import (
	"testing"

	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	x := Shaped(Floats(3, -1, 4, 1, -5, 9), 1, 1, 3, 2)
	dy := Shaped(Floats(1, 2, -1, 0.5, 3, -2), 1, 1, 3, 2)
	scale := Floats(2, 0.5)
	mean := Floats(0.5, 3)
	variance := Floats(16, 19)
	Check(t, []Case{
		{Op: "BiasAddV1", In: []any{x, scale}, Want: List{Shaped(Floats(5, -0.5, 6, 1.5, -3, 9.5), 1, 1, 3, 2)}},
		{Op: "FusedBatchNormGrad", In: []any{dy, x, scale, mean, variance},
			Want: List{
				Shaped(Floats(
					0.45572495, 0.041255347, -0.361982, -0.04628508, -0.0025979572, 0.0050297296,
				), 1, 1, 3, 2),
				Floats(-4.374986, -4.817718), Floats(3, 0.5), nil, nil,
			}, Tolerance: 1e-5},
		{Op: "FusedBatchNormGradV2", Attrs: Attrs{"is_training": false}, In: []any{dy, x, scale, mean, variance},
			Want: List{
				Shaped(Floats(0.49999845, 0.22941515, -0.49999845, 0.057353787, 1.4999954, -0.22941515), 1, 1, 3, 2),
				Floats(-4.3749866, -4.817718), Floats(3, 0.5), nil, nil,
			}, Tolerance: 1e-5},
		{Op: "FusedBatchNormGradV3", In: []any{dy, x, scale, mean, variance, Floats()},
			Want: List{
				Shaped(Floats(
					0.45572495, 0.041255347, -0.361982, -0.04628508, -0.0025979572, 0.0050297296,
				), 1, 1, 3, 2),
				Floats(-4.374986, -4.817718), Floats(3, 0.5), nil, nil,
			}, Tolerance: 1e-5},
		{Op: "LRNGrad", Attrs: Attrs{"depth_radius": 1},
			In: []any{
				dy, x,
				Shaped(Floats(0.90453404, -0.30151135, 0.9428091, 0.23570228, -0.48336828, 0.8700629), 1, 1, 3, 2),
			},
			Want: List{
				Shaped(Floats(0.21928099, 0.63043284, -0.052378275, 0.16368213, 0.14094476, 0.074989855), 1, 1, 3, 2),
			}, Tolerance: 1e-5},
	})
}
