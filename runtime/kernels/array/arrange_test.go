package array

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestJoiningAndSplitting(t *testing.T) {
	x := Iota(2, 3)
	Check(t, []Case{
		{Op: "ConcatV2", In: []any{List{x, Iota(2, 0), Iota(2, 1)}, Int(-1)}, Want: List{grid(4, 0, 1, 2, 0, 3, 4, 5, 1)}},
		{Op: "ConcatV2", Name: "mismatch", In: []any{List{x, Iota(3, 1)}, Int(1)},
			Code: invalid, Says: "values[1] has shape [3,1]"},
		{Op: "ConcatV2", Name: "scalars", In: []any{List{float(1), float(2)}, Int(0)}, Code: invalid, Says: "axis 0"},
		{Op: "Concat", In: []any{Int(0), List{tensor.Vector("a"), tensor.Vector("b")}}, Want: List{tensor.Vector("a", "b")}},
		{Op: "Pack", Attrs: Attrs{"axis": 1}, In: []any{List{Floats(1, 2), Floats(3, 4)}}, Want: List{grid(2, 1, 3, 2, 4)}},
		{Op: "ParallelConcat", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{2, 1})},
			In: []any{List{grid(1, 5), grid(1, 6)}}, Want: List{grid(1, 5, 6)}},
		{Op: "Unpack", Attrs: Attrs{"num": 3, "axis": -1}, In: []any{x},
			Want: List{Floats(0, 3), Floats(1, 4), Floats(2, 5)}},
		{Op: "Split", Attrs: Attrs{"num_split": 2}, In: []any{Int(0), x}, Want: List{grid(3, 0, 1, 2), grid(3, 3, 4, 5)}},
		{Op: "Split", Name: "uneven", Attrs: Attrs{"num_split": 2}, In: []any{Int(1), x},
			Code: invalid, Says: "not divisible"},
		{Op: "SplitV", Attrs: Attrs{"num_split": 2}, In: []any{x, Ints(-1, 1), Int(1)},
			Want: List{grid(2, 0, 1, 3, 4), grid(1, 2, 5)}},
		{Op: "SplitV", Name: "too much", Attrs: Attrs{"num_split": 2}, In: []any{x, Ints(-1, 4), Int(1)},
			Code: invalid, Says: "add up"},
		{Op: "DynamicPartition", Attrs: Attrs{"num_partitions": 2}, In: []any{Iota(3), Ints(1, 0, 1)},
			Want: List{Floats(1), Floats(0, 2)}},
		{Op: "DynamicStitch", In: []any{List{Ints(2, 0), Int(2)}, List{Floats(5, 6), float(7)}}, Want: List{Floats(6, 0, 7)}},
	})
}

func TestSlicingAndPadding(t *testing.T) {
	x := Iota(2, 3)
	Check(t, []Case{
		{Op: "Slice", In: []any{x, Ints(0, 1), Ints(-1, 2)}, Want: List{grid(2, 1, 2, 4, 5)}},
		{Op: "Slice", Name: "outside", In: []any{x, Ints(0, 2), Ints(1, 2)}, Code: invalid, Says: "does not fit"},
		{Op: "StridedSlice", Name: "backwards", Attrs: Attrs{"ellipsis_mask": 1, "begin_mask": 2, "end_mask": 2},
			In: []any{x, Ints(0, 0), Ints(0, 0), Ints(1, -2)}, Want: List{grid(2, 2, 0, 5, 3)}},
		{Op: "StridedSlice", Name: "index and new axis", Attrs: Attrs{"shrink_axis_mask": 1, "new_axis_mask": 2},
			In: []any{x, Ints(-1, 0), Ints(0, 0), Ints(1, 1)}, Want: List{grid(3, 3, 4, 5)}},
		{Op: "StridedSlice", Name: "no stride", In: []any{x, Ints(0), Ints(1), Ints(0)}, Code: invalid, Says: "zero"},
		{Op: "StridedSliceGrad", In: []any{Ints(4), Ints(3), Ints(0), Ints(-2), Floats(7, 8)},
			Want: List{Floats(0, 8, 0, 7)}},
		{Op: "TensorStridedSliceUpdate", In: []any{x, Ints(0, 1), Ints(2, 3), Ints(1, 1), Floats(8, 9)},
			Want: List{grid(3, 0, 8, 9, 3, 8, 9)}},
		{Op: "PadV2", In: []any{Iota(1, 2), table(2, 1, 0, 0, 1), float(9)}, Want: List{grid(3, 9, 9, 9, 0, 1, 9)}},
		{Op: "Pad", Name: "negative", In: []any{Iota(2), table(2, -1, 0)}, Code: invalid, Says: "negative"},
		{Op: "MirrorPad", Attrs: Attrs{"mode": "REFLECT"}, In: []any{x, table(2, 1, 0, 0, 2)},
			Want: List{grid(5, 3, 4, 5, 4, 3, 0, 1, 2, 1, 0, 3, 4, 5, 4, 3)}},
		{Op: "MirrorPad", Name: "too wide", Attrs: Attrs{"mode": "REFLECT"}, In: []any{Iota(2), table(2, 2, 0)},
			Code: invalid, Says: "too wide"},
		{Op: "MirrorPadGrad", Attrs: Attrs{"mode": "SYMMETRIC"}, In: []any{Floats(1, 2, 4, 8, 16), table(2, 2, 1)},
			Want: List{Floats(6, 25)}},
	})
}

func TestRearranging(t *testing.T) {
	x := Iota(2, 3)
	Check(t, []Case{
		{Op: "Transpose", In: []any{x, Ints(1, 0)}, Want: List{grid(2, 0, 3, 1, 4, 2, 5)}},
		{Op: "Transpose", Name: "repeated", In: []any{x, Ints(1, 1)}, Code: invalid, Says: "1 twice"},
		{Op: "ConjugateTranspose", In: []any{tensor.Vector[complex64](1 + 2i), Ints(0)},
			Want: List{tensor.Vector[complex64](1 - 2i)}},
		{Op: "InvertPermutation", In: []any{Ints(2, 0, 1)}, Want: List{Ints(1, 2, 0)}},
		{Op: "ReverseV2", In: []any{x, Ints(-1)}, Want: List{grid(3, 2, 1, 0, 5, 4, 3)}},
		{Op: "Reverse", In: []any{x, tensor.Vector(true, false)}, Want: List{grid(3, 3, 4, 5, 0, 1, 2)}},
		{Op: "ReverseSequence", Attrs: Attrs{"seq_dim": 1}, In: []any{x, Ints(2, 0)}, Want: List{grid(3, 1, 0, 2, 3, 4, 5)}},
		{Op: "Roll", In: []any{x, Ints(-1, 1), Ints(1, 0)}, Want: List{grid(3, 4, 5, 3, 1, 2, 0)}},
		{Op: "Tile", In: []any{Iota(2, 1), Ints(2, 2)}, Want: List{grid(2, 0, 0, 1, 1, 0, 0, 1, 1)}},
		{Op: "BroadcastTo", In: []any{Iota(2), Ints(2, 2)}, Want: List{grid(2, 0, 1, 0, 1)}},
		{Op: "BroadcastTo", Name: "mismatch", In: []any{Iota(2), Ints(3)}, Code: invalid, Says: "cannot broadcast"},
		{Op: "SpaceToDepth", Attrs: Attrs{"block_size": 2}, In: []any{Iota(1, 2, 4, 1)},
			Want: List{Shaped(Floats(0, 1, 4, 5, 2, 3, 6, 7), 1, 1, 2, 4)}},
		{Op: "DepthToSpace", Attrs: Attrs{"block_size": 2}, In: []any{Iota(1, 1, 2, 4)},
			Want: List{Shaped(Floats(0, 1, 4, 5, 2, 3, 6, 7), 1, 2, 4, 1)}},
		{Op: "SpaceToBatchND", In: []any{grid(3, 1, 2, 3), Ints(2), table(2, 1, 2)}, Want: List{grid(3, 0, 2, 0, 1, 3, 0)}},
		{Op: "BatchToSpaceND", Name: "uneven", In: []any{Iota(3, 2), Ints(2), table(2, 0, 0)},
			Code: invalid, Says: "not divisible"},
	})
}

func TestBatchToSpaceUndoesSpaceToBatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape, block, margins := []int{2}, []int32{}, []int32{}
		for range rapid.IntRange(1, 3).Draw(t, "axes") {
			size, side := rapid.IntRange(0, 5).Draw(t, "size"), rapid.IntRange(1, 3).Draw(t, "side")
			before := rapid.IntRange(0, 4).Draw(t, "before")
			shape, block = append(shape, size), append(block, int32(side))
			margins = append(margins, int32(before), int32(side-(size+before)%side))
		}
		x, env := Random(1, append(shape, 2)...), NewEnv()
		batched := Run(t, env, "SpaceToBatchND", nil, x, Ints(block...), table(2, margins...))[0]
		Equal(t, Run(t, env, "BatchToSpaceND", nil, batched, Ints(block...), table(2, margins...))[0], x, 0)
		padding := append(append([]int32{0, 0}, margins...), 0, 0)
		uncropped := Run(t, env, "BatchToSpaceND", nil, batched, Ints(block...), table(2, make([]int32, len(margins))...))[0]
		Equal(t, uncropped, Run(t, env, "Pad", nil, x, table(2, padding...))[0], 0)
	})
}

func TestDiagonals(t *testing.T) {
	x := Iota(2, 3)
	Check(t, []Case{
		{Op: "Diag", In: []any{Floats(1, 2)}, Want: List{grid(2, 1, 0, 0, 2)}},
		{Op: "DiagPart", In: []any{Iota(2, 2)}, Want: List{Floats(0, 3)}},
		{Op: "MatrixBandPart", In: []any{x, Int(0), Int(1)}, Want: List{grid(3, 0, 1, 0, 0, 4, 5)}},
		{Op: "MatrixDiagPartV3", In: []any{x, Ints(1, 2), float(9)}, Want: List{grid(2, 9, 2, 1, 5)}},
		{Op: "MatrixDiagPartV3", Name: "outside", In: []any{x, Int(3), float(0)}, Code: invalid, Says: "no diagonals"},
		{Op: "MatrixDiagV3", In: []any{Floats(1), Int(-1), Int(-1), Int(-1), float(9)}, Want: List{grid(2, 9, 9, 1, 9)}},
		{Op: "MatrixSetDiag", In: []any{x, Floats(7, 8)}, Want: List{grid(3, 7, 1, 2, 3, 8, 5)}},
	})
}

func TestGatheringAndScattering(t *testing.T) {
	x := Iota(2, 3)
	Check(t, []Case{
		{Op: "GatherV2", In: []any{x, Ints(2, 0), Int(1)}, Want: List{grid(2, 2, 0, 5, 3)}},
		{Op: "GatherV2", Name: "batched", Attrs: Attrs{"batch_dims": 1}, In: []any{x, Ints(2, 0), Int(1)},
			Want: List{Floats(2, 3)}},
		{Op: "Gather", Name: "outside", In: []any{x, Ints(0, 2)}, Code: invalid, Says: "element 1 of indices is 2"},
		{Op: "GatherNd", In: []any{x, table(2, 1, 2, 0, 1)}, Want: List{Floats(5, 1)}},
		{Op: "GatherNd", Name: "outside", In: []any{x, table(2, 0, 0, -1, 3)}, Code: invalid, Says: "index 1 is [-1 3]"},
		{Op: "GatherNd", Name: "ignored", Attrs: Attrs{"bad_indices_policy": "IGNORE"}, In: []any{x, table(2, 0, 3, 1, 1)},
			Want: List{Floats(0, 4)}},
		{Op: "ScatterNd", In: []any{table(1, 2, 0, 2), Floats(1, 2, 4), Ints(3)}, Want: List{Floats(2, 0, 5)}},
		{Op: "TensorScatterUpdate", In: []any{x, table(1, 1), grid(3, 7, 8, 9)}, Want: List{grid(3, 0, 1, 2, 7, 8, 9)}},
		{Op: "TensorScatterMax", In: []any{x, table(2, 0, 0, 1, 2), Floats(4, 4)}, Want: List{grid(3, 4, 1, 2, 3, 4, 5)}},
		{Op: "TensorScatterSub", Name: "mismatch", In: []any{x, table(1, 1), Floats(1)},
			Code: invalid, Says: "must have shape [1,3]"},
		{Op: "InplaceAdd", In: []any{x, Ints(-1), grid(3, 1, 1, 1)}, Want: List{grid(3, 0, 1, 2, 4, 5, 6)}},
	})
}

func TestSearching(t *testing.T) {
	longs, nan := tensor.Vector[int64], float32(math.NaN())
	Check(t, []Case{
		{Op: "Where", In: []any{grid(2, 0, nan, 2, float32(math.Copysign(0, -1)))},
			Want: List{Shaped(longs(0, 1, 1, 0), 2, 2)}},
		{Op: "Where", Name: "few", In: []any{table(40, append(make([]int32, 77), 1, 0, 1)...)},
			Want: List{Shaped(longs(1, 37, 1, 39), 2, 2)}},
		{Op: "Unique", In: []any{Floats(2, nan, 2, nan)}, Want: List{Floats(2, nan, nan), Ints(0, 1, 0, 2)}},
		{Op: "UniqueWithCounts", Name: "close", In: []any{Ints(-1, 3, -1)},
			Want: List{Ints(-1, 3), Ints(0, 1, 0), Ints(2, 1)}},
		{Op: "UniqueWithCounts", Name: "far apart", In: []any{longs(math.MaxInt64, math.MinInt64, 0, math.MinInt64)},
			Want: List{longs(math.MaxInt64, math.MinInt64, 0), Ints(0, 1, 2, 1), Ints(1, 2, 1)}},
		{Op: "UniqueV2", In: []any{table(3, 1, 2, 1, 3, 4, 3), Ints(1)}, Want: List{table(2, 1, 2, 3, 4), Ints(0, 1, 0)}},
		{Op: "ListDiff", In: []any{tensor.Vector("a", "b", "a", "c"), tensor.Vector("b")},
			Want: List{tensor.Vector("a", "a", "c"), Ints(0, 2, 3)}},
		{Op: "LowerBound", In: []any{grid(3, 1, 2, 2), grid(2, 2, 3)}, Want: List{table(2, 1, 3)}},
		{Op: "UpperBound", In: []any{grid(3, 1, 2, 2), grid(2, 2, 0)}, Want: List{table(2, 3, 0)}},
		{Op: "Bucketize", Attrs: Attrs{"boundaries": []float32{0, 10}}, In: []any{Ints(-1, 0, 10)},
			Want: List{Ints(0, 1, 2)}},
		{Op: "UnravelIndex", In: []any{Ints(5, 1), Ints(2, 3)}, Want: List{table(2, 1, 0, 2, 1)}},
	})
}
