package array

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	x := Shaped(Floats(3, -1, 4, 1, -5, 9), 2, 3)
	bands := Shaped(Floats(10, 20, 30, 40), 2, 2)
	places := Shaped(Ints(0, 2, 1, 1, 0, 2), 3, 2)
	updates := Floats(2, 10, -3)
	Check(t, []Case{
		{Op: "DebugGradientIdentity", In: []any{x}, Want: List{x}},
		{Op: "DeepCopy", In: []any{x}, Want: List{x}},
		{Op: "GuaranteeConst", In: []any{x}, Want: List{x}},
		{Op: "PreventGradient", In: []any{x}, Want: List{x}},
		{Op: "Snapshot", In: []any{x}, Want: List{x}},
		{Op: "PlaceholderWithDefault", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{2, 3})}, In: []any{x},
			Want: List{x}},
		{Op: "BatchToSpace", Attrs: Attrs{"block_size": 2},
			In:   []any{Iota(4, 1, 2, 1), Shaped(Ints(0, 0, 1, 0), 2, 2)},
			Want: List{Shaped(Floats(2, 1, 3, 6, 5, 7), 1, 2, 3, 1)}},
		{Op: "SpaceToBatch", Attrs: Attrs{"block_size": 2},
			In:   []any{Iota(1, 2, 3, 1), Shaped(Ints(0, 0, 1, 0), 2, 2)},
			Want: List{Shaped(Floats(0, 1, 0, 2, 0, 4, 3, 5), 4, 1, 2, 1)}},
		{Op: "Gather", In: []any{x, Ints(1, 0, 1)}, Want: List{Shaped(Floats(1, -5, 9, 3, -1, 4, 1, -5, 9), 3, 3)}},
		{Op: "Pad", In: []any{x, Shaped(Ints(1, 0, 0, 1), 2, 2)},
			Want: List{Shaped(Floats(0, 0, 0, 0, 3, -1, 4, 0, 1, -5, 9, 0), 3, 4)}},
		{Op: "InplaceSub", In: []any{x, Ints(1), Shaped(Floats(10, 20, 30), 1, 3)},
			Want: List{Shaped(Floats(3, -1, 4, -9, -25, -21), 2, 3)}},
		{Op: "InplaceUpdate", In: []any{x, Ints(1), Shaped(Floats(10, 20, 30), 1, 3)},
			Want: List{Shaped(Floats(3, -1, 4, 10, 20, 30), 2, 3)}},
		{Op: "MatrixDiag", In: []any{Shaped(Floats(1, 2, 3, 4), 2, 2)},
			Want: List{Shaped(Floats(1, 0, 0, 2, 3, 0, 0, 4), 2, 2, 2)}},
		{Op: "MatrixDiagPart", In: []any{x}, Want: List{Floats(3, -5)}},
		{Op: "MatrixDiagPartV2", In: []any{x, Ints(-1, 1), tensor.Scalar[float32](7)},
			Want: List{Shaped(Floats(-1, 9, 3, -5, 1, 7), 3, 2)}},
		{Op: "MatrixDiagV2", In: []any{bands, Ints(-1, 0), Int(-1), Int(3), tensor.Scalar[float32](7)},
			Want: List{Shaped(Floats(10, 7, 7, 30, 20, 7), 2, 3)}},
		{Op: "MatrixSetDiagV2", In: []any{x, bands, Ints(-1, 0)},
			Want: List{Shaped(Floats(10, -1, 4, 30, 20, 9), 2, 3)}},
		{Op: "MatrixSetDiagV3", Attrs: Attrs{"align": "RIGHT_LEFT"}, In: []any{x, bands, Ints(1, 2)},
			Want: List{Shaped(Floats(3, 30, 20, 1, -5, 40), 2, 3)}},
		{Op: "ParallelDynamicStitch", In: []any{List{Ints(2, 0), Ints(1)}, List{Floats(5, 6), Floats(7)}},
			Want: List{Floats(6, 7, 5)}},
		{Op: "ScatterNdNonAliasingAdd", In: []any{x, places, updates},
			Want: List{Shaped(Floats(3, -1, 3, 1, 5, 9), 2, 3)}},
		{Op: "TensorScatterAdd", In: []any{x, places, updates}, Want: List{Shaped(Floats(3, -1, 3, 1, 5, 9), 2, 3)}},
		{Op: "TensorScatterMin", In: []any{x, places, updates}, Want: List{Shaped(Floats(3, -1, -3, 1, -5, 9), 2, 3)}},
		{Op: "TensorScatterSub", In: []any{x, places, updates}, Want: List{Shaped(Floats(3, -1, 5, 1, -15, 9), 2, 3)}},
		{Op: "UniqueWithCountsV2", In: []any{Shaped(Ints(1, 2, 1, 3, 4, 3), 2, 3), Ints(1)},
			Want: List{Shaped(Ints(1, 2, 3, 4), 2, 2), Ints(0, 1, 0), Ints(2, 1)}},
	})
}
