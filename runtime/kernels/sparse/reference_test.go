package sparse

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	indices := Shaped(tensor.Vector[int64](0, 0, 0, 2, 1, 1), 3, 2)
	values := Floats(3, -1, 4)
	shape := tensor.Vector[int64](2, 3)
	Check(t, []Case{
		{Op: "SparseDenseCwiseAdd", In: []any{indices, values, shape, Floats(10, 20, 30)},
			Want: List{Floats(13, 29, 24)}},
		{Op: "SparseReduceMaxSparse", In: []any{indices, values, shape, Ints(1)},
			Want: List{Shaped(tensor.Vector[int64](0, 1), 2, 1), Floats(3, 4), tensor.Vector[int64](2)}},
		{Op: "SparseSparseMinimum",
			In: []any{
				indices, values, shape, Shaped(tensor.Vector[int64](0, 0, 1, 0), 2, 2), Floats(2, -6), shape,
			},
			Want: List{Shaped(tensor.Vector[int64](0, 0, 0, 2, 1, 0, 1, 1), 4, 2), Floats(2, -1, -6, 0)}},
		{Op: "RaggedFillEmptyRowsGrad", In: []any{tensor.Vector[int64](0, 2), Floats(1, 2, 3, 4)},
			Want: List{Floats(1, 3), tensor.Scalar[float32](6)}},
	})
}
