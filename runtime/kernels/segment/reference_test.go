package segment

import (
	"math"
	"testing"

	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	const largest = math.MaxFloat32
	x := Shaped(Floats(3, -1, 4, 1, -5, 9), 3, 2)
	ids := Ints(0, 0, 2)
	rows := Ints(2, 0, 2)
	Check(t, []Case{
		// TensorFlow runs the first four only under XLA.
		{Op: "SegmentProdV2", In: []any{x, ids, Int(4)}, Want: List{Shaped(Floats(12, -1, 1, 1, -5, 9, 1, 1), 4, 2)}},
		{Op: "SegmentSumV2", In: []any{x, ids, Int(4)}, Want: List{Shaped(Floats(7, 0, 0, 0, -5, 9, 0, 0), 4, 2)}},
		{Op: "SegmentMaxV2", In: []any{x, ids, Int(4)},
			Want: List{Shaped(Floats(4, 1, -largest, -largest, -5, 9, -largest, -largest), 4, 2)}},
		{Op: "SegmentMinV2", In: []any{x, ids, Int(4)},
			Want: List{Shaped(Floats(3, -1, largest, largest, -5, 9, largest, largest), 4, 2)}},
		{Op: "SparseSegmentMean", In: []any{x, rows, ids}, Want: List{Shaped(Floats(-1, 4, 0, 0, -5, 9), 3, 2)}},
		{Op: "SparseSegmentSqrtN", In: []any{x, rows, ids},
			Want: List{Shaped(Floats(-1.4142135, 5.656854, 0, 0, -5, 9), 3, 2)}, Tolerance: 1e-6},
		{Op: "SparseSegmentMeanWithNumSegments", In: []any{x, rows, ids, Int(4)},
			Want: List{Shaped(Floats(-1, 4, 0, 0, -5, 9, 0, 0), 4, 2)}},
		{Op: "SparseSegmentSumWithNumSegments", In: []any{x, rows, ids, Int(4)},
			Want: List{Shaped(Floats(-2, 8, 0, 0, -5, 9, 0, 0), 4, 2)}},
		{Op: "SparseSegmentMeanGradV2", In: []any{x, rows, ids, Int(4)},
			Want: List{Shaped(Floats(1.5, -0.5, -3.5, 8.5), 2, 2), Ints(0, 2)}},
		{Op: "SparseSegmentSqrtNGrad", In: []any{x, rows, ids, Int(4)},
			Want:      List{Shaped(Floats(2.1213202, -0.70710677, 0, 0, -2.8786798, 8.292893, 0, 0), 4, 2)},
			Tolerance: 1e-6},
		{Op: "SparseSegmentSqrtNGradV2", In: []any{x, rows, ids, Int(4)},
			Want:      List{Shaped(Floats(2.1213202, -0.70710677, -2.8786798, 8.292893), 2, 2), Ints(0, 2)},
			Tolerance: 1e-6},
		{Op: "SparseSegmentSumGrad", In: []any{x, rows, ids, Int(4)},
			Want: List{Shaped(Floats(3, -1, 0, 0, -2, 8, 0, 0), 4, 2)}},
	})
}
