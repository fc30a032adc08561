package ctc

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	Check(t, []Case{
		// TensorFlow runs this only on a GPU. The values are those of CTCLoss, with the blank class moved to the front.
		{Op: "CTCLossV2",
			In: []any{
				Shaped(Floats(0.5, -1, 2, 1, 0, -0.5, 0.25, 1.5, -2), 3, 1, 3),
				Shaped(tensor.Vector[int64](0, 0, 0, 1), 2, 2), Ints(2, 1), Ints(3),
			},
			Want: List{
				Floats(0.42337075),
				Shaped(Floats(
					0.14677866, 0.03911257, -0.18589127, 0.055858254, -0.039810225,
					-0.016048074, 0.15723337, -0.1801675, 0.022934103,
				), 3, 1, 3),
			}, Tolerance: 1e-5},
	})
}
