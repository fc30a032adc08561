package segment

import (
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

func pairs(values ...float32) *tensor.Tensor { return Shaped(Floats(values...), len(values)/2, 2) }

func TestSortedSegments(t *testing.T) {
	data, ids := pairs(1, -2, 3, -4, 5, -6), Ints(0, 0, 2)
	Check(t, []Case{
		{Op: "SegmentSum", In: []any{data, ids}, Want: List{pairs(4, -6, 0, 0, 5, -6)}},
		{Op: "SegmentProd", In: []any{data, ids}, Want: List{pairs(3, 8, 1, 1, 5, -6)}},
		{Op: "SegmentMax", In: []any{data, ids}, Want: List{pairs(3, -2, 0, 0, 5, -6)}},
		{Op: "SegmentMean", Name: "integers", In: []any{Ints(1, 2, 7), ids}, Want: List{Ints(1, 0, 7)}},
		{Op: "SegmentSum", Name: "halves add in float32", In: []any{As(tensor.BFloat16, Floats(256, 1, 1)), Ints(0, 0, 0)},
			Want: List{As(tensor.BFloat16, Floats(258))}},
		{Op: "SegmentSum", Name: "empty", In: []any{Iota(0, 2), Ints()}, Want: List{Iota(0, 2)}},
		{Op: "SegmentMin", Name: "unsorted", In: []any{data, Ints(1, 0, 2)}, Code: invalid, Says: "element 1 is 0"},
		{Op: "SegmentMin", Name: "too few ids", In: []any{data, Ints(1)}, Code: invalid, Says: "3 rows"},
	})
}

func TestUnsortedSegments(t *testing.T) {
	data := Floats(1, 2, 4)
	Check(t, []Case{
		{Op: "UnsortedSegmentSum", In: []any{data, Ints(1, -1, 1), Int(3)}, Want: List{Floats(0, 5, 0)}},
		{Op: "UnsortedSegmentMax", In: []any{data, Ints(1, 1, 1), Int(2)}, Want: List{Floats(-math.MaxFloat32, 4)}},
		{Op: "UnsortedSegmentMin", In: []any{tensor.Vector[int8](3), Ints(0), Int(2)},
			Want: List{tensor.Vector[int8](3, 127)}},
		{Op: "UnsortedSegmentProd", Name: "matrix of ids",
			In: []any{pairs(1, 2, 3, 4), Shaped(Ints(0, 1, 1, 0), 2, 2), Int(2)}, Want: List{Floats(4, 6)}},
		{Op: "UnsortedSegmentSum", Name: "outside", In: []any{data, Ints(0, 2, 0), Int(2)}, Code: invalid, Says: "is 2"},
	})
}

func TestSparseSegments(t *testing.T) {
	data, indices, ids := Floats(1, 2, 8), Ints(2, 0, 2, 2, 1), Ints(0, 0, 0, 0, 2)
	Check(t, []Case{
		{Op: "SparseSegmentSum", In: []any{data, indices, ids}, Want: List{Floats(25, 0, 2)}},
		{Op: "SparseSegmentSqrtNWithNumSegments", In: []any{data, indices, ids, Int(4)}, Want: List{Floats(12.5, 0, 2, 0)}},
		{Op: "SparseSegmentMeanWithNumSegments", Name: "too few", In: []any{data, indices, ids, Int(2)},
			Code: invalid, Says: "num_segments"},
		{Op: "SparseSegmentMean", Name: "outside", In: []any{data, Ints(3), Ints(0)}, Code: invalid, Says: "[0, 3)"},
		{Op: "SparseSegmentMeanGrad", In: []any{data, indices, ids, Int(4)}, Want: List{Floats(0.25, 8, 0.75, 0)}},
		{Op: "SparseSegmentSumGradV2", In: []any{data, tensor.Vector[int64](7, 3, 7), Ints(0, 1, 2), Int(9)},
			Want: List{Floats(2, 9), tensor.Vector[int64](3, 7)}},
	})
}

func TestExtremesOfSegmentsOfEveryLength(t *testing.T) {
	var ids []int32
	for segment := range 14 {
		ids = append(ids, slices.Repeat([]int32{int32(segment)}, segment+1)...)
	}
	for _, width := range []int{1, 3, 1400} {
		data, env := Random(1, len(ids), width), NewEnv()
		for _, name := range []string{"SegmentMax", "SegmentMin"} {
			Equal(t, Run(t, env, name, nil, data, Ints(ids...))[0],
				Run(t, env, "Unsorted"+name, nil, data, Ints(ids...), Int(14))[0], 0)
		}
	}
}
