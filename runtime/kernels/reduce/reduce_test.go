package reduce

import (
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

func number(x float32) *tensor.Tensor { return tensor.Scalar(x) }

func TestFolds(t *testing.T) {
	const invalid = status.InvalidArgument
	Check(t, []Case{
		{Op: "Sum", In: []any{Iota(2, 3), Int(-1)}, Want: List{Floats(3, 12)}},
		{Op: "Sum", Attrs: Attrs{"keep_dims": true}, In: []any{Iota(2, 2, 2), Ints(2, 0)},
			Want: List{Shaped(Floats(10, 18), 1, 2, 1)}},
		{Op: "Sum", In: []any{Iota(2, 1), Ints(1)}, Want: List{Iota(2)}},
		{Op: "Sum", In: []any{Iota(2, 3), Ints(1, -1)}, Code: invalid, Says: "axis 1 twice"},
		{Op: "Sum", In: []any{Iota(2), Ints(1)}, Code: invalid, Says: "[-1, 1)"},
		{Op: "Prod", In: []any{Iota(0, 2), Ints(0)}, Want: List{Floats(1, 1)}},
		{Op: "Max", In: []any{Iota(0), Ints(0)}, Want: List{number(-inf)}},
		{Op: "Min", In: []any{Floats(1, nan, 0), Ints(0)}, Want: List{number(nan)}},
		{Op: "Mean", In: []any{tensor.Vector[int8](100, 100, 103), Ints(0)}, Want: List{tensor.Scalar[int8](101)}},
		{Op: "Any", In: []any{tensor.Vector(false, true), Ints(0)}, Want: List{tensor.Scalar(true)}},
		{Op: "EuclideanNorm", In: []any{tensor.Vector(3i, 4), Ints(0)}, Want: List{tensor.Scalar(5 + 0i)}},
		{Op: "EuclideanNorm", In: []any{Ints(-3, 4), Ints()}, Want: List{Ints(3, 4)}},
		{Op: "L2Loss", In: []any{Iota(10000)}, Want: List{number(9999 * 10000 * 19999 / 12.0)}, Tolerance: 1e-6},
		{Op: "L2Loss", In: []any{Iota(0)}, Want: List{number(0)}},
		{Op: "AddN", In: []any{List{Iota(2), Iota(2), Floats(5, 5)}}, Want: List{Floats(5, 7)}},
		{Op: "AddN", In: []any{List{Iota(2), Iota(1)}}, Code: invalid, Says: "inputs[1]"},
		{Op: "AccumulateNV2", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{3})}, In: []any{List{Iota(2)}},
			Code: invalid, Says: "[3]"},
	})
}

func TestLongSumOfTensors(t *testing.T) {
	x, want := Iota(50000), Iota(50000)
	for i := range want.Count() {
		tensor.Data[float32](want)[i] *= 4
	}
	Check(t, []Case{{Op: "AddN", In: []any{List{x, x, x, x}}, Want: List{want}}})
}

func TestScans(t *testing.T) {
	Check(t, []Case{
		{Op: "Cumsum", Attrs: Attrs{"exclusive": true, "reverse": true}, In: []any{Ints(1, 2, 3), Int(0)},
			Want: List{Ints(5, 3, 0)}},
		{Op: "Cumprod", In: []any{Iota(2, 2), Int(0)}, Want: List{Shaped(Floats(0, 1, 0, 3), 2, 2)}},
		{Op: "CumulativeLogsumexp", In: []any{Floats(-inf, 0, 0), Int(-1)},
			Want: List{Floats(-inf, 0, math.Ln2)}, Tolerance: 1e-6},
		{Op: "Cumsum", In: []any{Iota(2), Ints(0)}, Code: status.InvalidArgument, Says: "axis must have rank 0"},
		{Op: "IsotonicRegression", In: []any{Floats(5, 1, 2, 6, 0)}, Want: List{Floats(5, 3, 3, 3, 0), Ints(0, 1, 1, 1, 2)}},
	})
}

func TestRanking(t *testing.T) {
	const invalid = status.InvalidArgument
	scores := Shaped(Floats(1, 3, 3, 1, 2, nan), 2, 3)
	Check(t, []Case{
		{Op: "ArgMax", Name: "nothing beats the least", In: []any{Floats(slices.Repeat([]float32{-inf}, 5000)...), Int(0)},
			Want: List{tensor.Scalar[int64](0)}},
		{Op: "ArgMax", In: []any{scores, Int(1)}, Want: List{tensor.Vector[int64](1, 1)}},
		{Op: "ArgMin", Attrs: Attrs{"output_type": tensor.Int32}, In: []any{scores, Int(0)}, Want: List{Ints(0, 1, 0)}},
		{Op: "ArgMax", In: []any{Iota(2, 0), Int(1)}, Code: invalid, Says: "empty"},
		{Op: "TopKV2", In: []any{Floats(1, 3, 2, 3), Int(3)}, Want: List{Floats(3, 3, 2), Ints(1, 3, 2)}},
		{Op: "TopKV2", In: []any{Iota(2, 0), Int(0)}, Want: List{Iota(2, 0), nil}},
		{Op: "TopKV2", In: []any{Iota(2), Int(3)}, Code: invalid, Says: "k is 3"},
		{Op: "TopKV2", Attrs: Attrs{"index_type": tensor.Int16}, In: []any{Iota(40000), Int(1)},
			Code: invalid, Says: "int16"},
		{Op: "NthElement", Attrs: Attrs{"reverse": true}, In: []any{Ints(4, 9, 1, 7), Int(1)}, Want: List{Int(7)}},
		{Op: "NthElement", In: []any{Iota(2), Int(2)}, Code: invalid, Says: "n is 2"},
		{Op: "InTopKV2", In: []any{scores, Ints(2, 1), Int(1)}, Want: List{tensor.Vector(true, false)}},
		{Op: "InTopK", Attrs: Attrs{"k": 3}, In: []any{Iota(2, 2), Ints(0, 2)}, Want: List{tensor.Vector(true, false)}},
	})
}

func TestCounting(t *testing.T) {
	const invalid = status.InvalidArgument
	values := Shaped(Ints(1, 1, 0, 9), 2, 2)
	Check(t, []Case{
		{Op: "Bincount", In: []any{values, Int(2), Iota(4)}, Want: List{Floats(2, 1)}},
		{Op: "DenseBincount", In: []any{values, Int(2), Ints()}, Want: List{Shaped(Ints(0, 2, 1, 0), 2, 2)}},
		{Op: "DenseBincount", Attrs: Attrs{"binary_output": true}, In: []any{Ints(1, 1), Int(2), Ints()},
			Want: List{Ints(0, 1)}},
		{Name: "a long vector is counted in parts", Op: "Bincount",
			In:   []any{Ints(slices.Repeat([]int32{0, 2, 2, 5, 1}, 20001)...), Int(3), Ints()},
			Want: List{Ints(20001, 20001, 40002)}},
		{Name: "each part has its own weights", Op: "Bincount",
			In: []any{Ints(slices.Repeat([]int32{0, 1, 1}, 16385)...), Int(2),
				Floats(slices.Repeat([]float32{1, 2, 4}, 16385)...)},
			Want: List{Floats(16385, 6*16385)}},
		{Op: "Bincount", In: []any{Ints(-1), Int(2), Ints()}, Code: invalid, Says: "negative"},
		{Name: "among others", Op: "Bincount", In: []any{Ints(0, 1, 1, 0, 7, -3, 0, 0), Int(2), Ints()},
			Code: invalid, Says: "-3"},
		{Name: "in parts", Op: "HistogramFixedWidth",
			In:   []any{Floats(slices.Repeat([]float32{-1, 1, 2.5, 1.5, 9}, 20001)...), Floats(0, 3), Int(3)},
			Want: List{Ints(20001, 40002, 40002)}},
		{Name: "far on", Op: "HistogramFixedWidth",
			In:   []any{Floats(append(make([]float32, 50000), nan)...), Floats(0, 3), Int(3)},
			Code: invalid, Says: "element 50000"},
		{Op: "Bincount", In: []any{Ints(1), Int(2), Iota(2)}, Code: invalid, Says: "weights"},
		{Op: "HistogramFixedWidth", In: []any{Floats(-inf, 0.5, 1, 2.9, inf), Floats(0, 3), Int(3)},
			Want: List{Ints(2, 1, 2)}},
		{Op: "HistogramFixedWidth", In: []any{Floats(nan), Floats(0, 3), Int(3)}, Code: invalid, Says: "NaN"},
		{Op: "HistogramFixedWidth", In: []any{Floats(1), Floats(3, 3), Int(3)}, Code: invalid, Says: "rise"},
	})
}
