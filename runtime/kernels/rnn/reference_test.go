package rnn

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	length := tensor.Scalar[int64](2)
	x := Shaped(Floats(0.5, -1), 2, 1, 1)
	cell := Shaped(Floats(0.25), 1, 1)
	hidden := Shaped(Floats(-0.5), 1, 1)
	weights := Shaped(Floats(0.1, -0.2, 0.3, 0.4, -0.5, 0.6, 0.7, -0.8), 2, 4)
	bias := Floats(0.1, 0.2, -0.3, 0.4)
	Check(t, []Case{
		{Op: "BlockLSTM", Attrs: Attrs{"use_peephole": true},
			In: []any{length, x, cell, hidden, weights, Floats(0.3), Floats(-0.6), Floats(0.9), bias},
			Want: List{
				Shaped(Floats(0.61656654, 0.49957788), 2, 1, 1), Shaped(Floats(0.0249594, 0.2094314), 2, 1, 1),
				Shaped(Floats(0.5866176, 0.59817606), 2, 1, 1), Shaped(Floats(0.7354522, 0.5433425), 2, 1, 1),
				Shaped(Floats(-0.19737528, 0.38933125), 2, 1, 1), Shaped(Floats(0.024954218, 0.20642217), 2, 1, 1),
				Shaped(Floats(0.018352633, 0.112157926), 2, 1, 1),
			}, Tolerance: 1e-6},
		{Op: "BlockLSTMV2", Attrs: Attrs{"use_peephole": true},
			In: []any{length, x, cell, hidden, weights, Floats(0.3), Floats(-0.6), Floats(0.9), bias},
			Want: List{
				Shaped(Floats(0.61656654, 0.50204676), 2, 1, 1), Shaped(Floats(-0.18158036, -0.40965793), 2, 1, 1),
				Shaped(Floats(0.4133824, 0.6067699), 2, 1, 1), Shaped(Floats(0.69774395, 0.4332915), 2, 1, 1),
				Shaped(Floats(-0.46211717, -0.59651893), 2, 1, 1), Shaped(Floats(-0.17961065, -0.3881822), 2, 1, 1),
				Shaped(Floats(-0.12532225, -0.16819604), 2, 1, 1),
			}, Tolerance: 1e-6},
	})
}
