package quantize

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	x := Shaped(Floats(-2, -0.3, 0.45, 0.9, 1.6, 7), 3, 2)
	dy := Shaped(Floats(1, 2, 3, 4, 5, 6), 3, 2)
	Check(t, []Case{
		{Op: "FakeQuantWithMinMaxArgsGradient", Attrs: Attrs{"min": -1.0, "max": 1.5}, In: []any{dy, x},
			Want: List{Shaped(Floats(0, 2, 3, 4, 0, 0), 3, 2)}},
		{Op: "FakeQuantWithMinMaxVars", Attrs: Attrs{"num_bits": 3},
			In: []any{x, tensor.Scalar[float32](-1), tensor.Scalar[float32](2)},
			Want: List{
				Shaped(Floats(-0.85714287, -0.42857143, 0.42857143, 0.85714287, 1.7142857, 2.142857), 3, 2),
			}, Tolerance: 1e-6},
		{Op: "FakeQuantWithMinMaxVarsPerChannelGradient", In: []any{dy, x, Floats(-1, 0), Floats(1, 2)},
			Want: List{Shaped(Floats(0, 0, 3, 4, 0, 0), 3, 2), Floats(1, 2), Floats(5, 6)}},
		// TensorFlow has retired this op. The values are those of QuantizeAndDequantizeV2.
		{Op: "QuantizeAndDequantize", Attrs: Attrs{"num_bits": 4}, In: []any{x},
			Want: List{Shaped(Floats(-2, 0, 0, 1, 2, 7), 3, 2)}},
	})
}
