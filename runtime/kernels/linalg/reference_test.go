package linalg

import (
	"testing"

	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	a := Shaped(Floats(4, 1, -2, 3), 2, 2)
	Check(t, []Case{
		{Op: "MatrixInverse", In: []any{a},
			Want: List{Shaped(Floats(0.21428572, -0.071428575, 0.14285715, 0.2857143), 2, 2)}, Tolerance: 1e-6},
		{Op: "MatrixSolve", Attrs: Attrs{"adjoint": true}, In: []any{a, Shaped(Floats(1, 2), 2, 1)},
			Want: List{Shaped(Floats(0.5, 0.5), 2, 1)}},
		{Op: "Qr", In: []any{Shaped(Floats(3, 1, 4, -1, 0, 2), 3, 2)},
			Want: List{
				Shaped(Floats(-0.6, 0.4587698, -0.8, -0.34407735, 0, 0.81923187), 3, 2),
				Shaped(Floats(-5, 0.19999999, 0, 2.4413111), 2, 2),
			}, Tolerance: 1e-6},
	})
}
