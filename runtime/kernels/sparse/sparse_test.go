package sparse

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

var (
	longs = tensor.Vector[int64]
	long  = tensor.Scalar[int64]
	// These make [[1, 0, 2], [0, 0, 0], [0, -3, 0]].
	places, values, square = pairs(0, 0, 0, 2, 2, 1), Floats(1, 2, -3), longs(3, 3)
)

func pairs(coordinates ...int64) *tensor.Tensor {
	return tensor.Of(tensor.Shape{len(coordinates) / 2, 2}, coordinates...)
}

// sample returns the inputs of an op on the sample matrix.
func sample(more ...any) []any { return append([]any{places, values, square}, more...) }

func TestWithDenseTensors(t *testing.T) {
	zero := tensor.Scalar[float32](0)
	grid := func(rows int, v ...float32) *tensor.Tensor { return Shaped(Floats(v...), rows, len(v)/rows) }
	Check(t, []Case{
		{Op: "SparseToDense", In: []any{places, square, values, zero}, Want: List{grid(3, 1, 0, 2, 0, 0, 0, 0, -3, 0)}},
		{Op: "SparseToDense", Name: "one value", In: []any{Ints(0, 2), Ints(3), tensor.Scalar("x"), tensor.Scalar("-")},
			Want: List{tensor.Vector("x", "-", "x")}},
		{Op: "SparseToDense", Name: "unordered", In: []any{Ints(2, 0), Ints(3), zero, zero},
			Code: invalid, Says: "[1] = [0] is out of order"},
		{Op: "SparseToDense", Name: "outside", In: []any{places, longs(3, 2), values, zero},
			Code: invalid, Says: "[1] = [0 2] is outside"},
		{Op: "SparseTensorDenseAdd", In: sample(Iota(3, 3)), Want: List{grid(3, 1, 1, 4, 3, 4, 5, 6, 4, 8)}},
		{Op: "SparseDenseCwiseMul", In: sample(Floats(2, 3, 4)), Want: List{Floats(2, 8, -9)}},
		{Op: "SparseDenseCwiseDiv", In: sample(grid(3, 2, 0, 3)), Want: List{Floats(0.5, 1, -1)}},
		{Op: "SparseDenseCwiseAdd", Name: "mismatch", In: sample(Floats(1, 2)), Code: invalid, Says: "cannot broadcast"},
		{Op: "SparseTensorDenseMatMul", In: sample(Iota(3, 2)), Want: List{grid(3, 8, 11, 0, 0, -6, -9)}},
		{Op: "SparseTensorDenseMatMul", Name: "adjoints", Attrs: Attrs{"adjoint_a": true, "adjoint_b": true},
			In:   []any{pairs(0, 1), tensor.Vector(2i), longs(1, 2), tensor.Of(tensor.Shape{1, 1}, 1+1i)},
			Want: List{tensor.Of(tensor.Shape{2, 1}, 0, -2-2i)}},
		{Op: "SparseTensorDenseMatMul", Name: "wide", In: []any{pairs(0, 0, 0, 0), Floats(3, -2), longs(1, 1), Iota(1, 21)},
			Want: List{Iota(1, 21)}},
		{Op: "SparseTensorDenseMatMul", Name: "mismatch", In: sample(Iota(2, 2)), Code: invalid, Says: "inner sizes"},
	})
}

func TestArranging(t *testing.T) {
	Check(t, []Case{
		{Op: "SparseReorder", In: []any{pairs(2, 1, 0, 0, 0, 2), Floats(-3, 1, 2), square}, Want: List{places, values}},
		{Op: "SparseReorder", Name: "too few values", In: []any{places, Floats(1), square},
			Code: invalid, Says: "input_values must have shape [3]"},
		{Op: "SparseReshape", In: []any{places, square, longs(-1, 1)}, Want: List{pairs(0, 0, 2, 0, 7, 0), longs(9, 1)}},
		{Op: "SparseReshape", Name: "uneven", In: []any{places, square, longs(-1, 2)}, Code: invalid, Says: "9 elements"},
		{Op: "SparseConcat", Attrs: Attrs{"concat_dim": -1},
			In:   []any{List{places, pairs(1, 0)}, List{values, Floats(7)}, List{square, longs(3, 1)}},
			Want: List{pairs(0, 0, 0, 2, 1, 3, 2, 1), Floats(1, 2, 7, -3), longs(3, 4)}},
		{Op: "SparseSplit", Attrs: Attrs{"num_split": 2}, In: append([]any{long(1)}, sample()...),
			Want: List{pairs(0, 0, 2, 1), pairs(0, 0), Floats(1, -3), Floats(2), longs(3, 2), longs(3, 1)}},
		{Op: "SparseSlice", In: sample(longs(0, 1), longs(2, math.MaxInt64)),
			Want: List{pairs(0, 1), Floats(2), longs(2, 2)}},
		{Op: "SparseSliceGrad", In: []any{Floats(5), places, longs(0, 1), pairs(0, 1)}, Want: List{Floats(0, 5, 0)}},
		{Op: "SparseFillEmptyRows", In: []any{pairs(2, 1, 0, 2, 0, 0), values, longs(4, 3), tensor.Scalar[float32](9)},
			Want: List{pairs(0, 2, 0, 0, 1, 0, 2, 1, 3, 0), Floats(2, -3, 9, 1, 9),
				tensor.Vector(false, true, false, true), longs(3, 0, 1)}},
		{Op: "RaggedFillEmptyRows", In: []any{longs(1), tensor.Vector("a"), long(2), tensor.Scalar("-")},
			Want: List{longs(0, 1), tensor.Vector("-", "a"), tensor.Vector(true, false), longs(1)}},
		{Op: "SparseFillEmptyRowsGrad", In: []any{longs(3, 0), Floats(1, 2, 4, 8)},
			Want: List{Floats(8, 1), tensor.Scalar[float32](6)}},
	})
}

func TestManyPointsSortStably(t *testing.T) {
	const count = 1000
	random, coordinates, order := rand.New(rand.NewPCG(1, 2)), make([]int64, 0, 2*count), make([]int32, count)
	for n := range order {
		order[n], coordinates = int32(n), append(coordinates, random.Int64N(5)-2, random.Int64N(40)<<57)
	}
	got := Run(t, NewEnv(), "SparseReorder", nil, pairs(coordinates...), Ints(order...), square)
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(coordinates[2*a], coordinates[2*b]), cmp.Compare(coordinates[2*a+1], coordinates[2*b+1]))
	})
	Equal(t, got[1], Ints(order...), 0)
}

func TestArithmetic(t *testing.T) {
	other := []any{pairs(0, 2, 1, 1), Floats(-1.5, 0.25), square}
	Check(t, []Case{
		{Op: "SparseAdd", In: append(sample(other...), tensor.Scalar[float32](0.5)),
			Want: List{pairs(0, 0, 0, 2, 1, 1, 2, 1), Floats(1, 0.5, 0.25, -3), square}},
		{Op: "SparseAdd", Name: "small sums go", In: append(sample(other...), tensor.Scalar[float32](2)),
			Want: List{pairs(0, 0, 1, 1, 2, 1), Floats(1, 0.25, -3), square}},
		{Op: "SparseAddGrad", In: []any{Floats(1, 2, 3), places, other[0], pairs(0, 0, 1, 1, 2, 1)},
			Want: List{Floats(1, 0, 3), Floats(0, 2)}},
		{Op: "SparseSparseMaximum", In: sample(other...), Want: List{pairs(0, 0, 0, 2, 1, 1, 2, 1), Floats(1, 2, 0.25, 0)}},
		{Op: "SparseSparseMinimum", Name: "mismatch", In: sample(places, values, longs(3, 4)),
			Code: invalid, Says: "one shape"},
		{Op: "SparseReduceSum", In: sample(Int(-1)), Want: List{Floats(3, 0, -3)}},
		{Op: "SparseReduceMax", Attrs: Attrs{"keep_dims": true}, In: sample(Ints(1)),
			Want: List{Shaped(Floats(2, 0, -3), 3, 1)}},
		{Op: "SparseReduceSumSparse", Attrs: Attrs{"keep_dims": true}, In: sample(Ints(0)),
			Want: List{pairs(0, 0, 0, 1, 0, 2), Floats(1, -3, 2), longs(1, 3)}},
		{Op: "SparseReduceMaxSparse", Name: "no such axis", In: sample(Int(2)), Code: invalid, Says: "axis 2"},
		{Op: "SparseSoftmax", In: sample(), Want: List{Floats(1/(1+math.E), math.E/(1+math.E), 1)}, Tolerance: 1e-6},
	})
}

func TestSetsAndSequences(t *testing.T) {
	first, second := Shaped(Ints(3, 1, 3, 5, 5, 5), 2, 3), []any{pairs(0, 0, 0, 1), Ints(4, 3), longs(2, 2)}
	operation := func(name string) Attrs { return Attrs{"set_operation": name} }
	words := []any{pairs(0, 0, 0, 1, 0, 2, 1, 0), tensor.Vector("b", "a", "b", "c"), longs(4, 3)}
	Check(t, []Case{
		{Op: "DenseToSparseSetOperation", Name: "union", Attrs: operation("union"), In: append([]any{first}, second...),
			Want: List{pairs(0, 0, 0, 1, 0, 2, 1, 0), Ints(1, 3, 4, 5), longs(2, 3)}},
		{Op: "DenseToSparseSetOperation", Name: "b-a", Attrs: operation("b-a"), In: append([]any{first}, second...),
			Want: List{pairs(0, 0), Ints(4), longs(2, 1)}},
		{Op: "DenseToDenseSetOperation", Attrs: operation("a-b"), In: []any{first, first},
			Want: List{pairs(), Ints(), longs(2, 0)}},
		{Op: "DenseToDenseSetOperation", Name: "unknown", Attrs: operation("xor"), In: []any{first, first},
			Code: invalid, Says: "intersection"},
		{Op: "SparseToSparseSetOperation", Attrs: operation("intersection"), In: append(slices.Clone(words), words...),
			Want: List{pairs(0, 0, 0, 1, 1, 0), tensor.Vector("a", "b", "c"), longs(4, 2)}},
		{Op: "SetSize", In: words, Want: List{Ints(2, 1, 0, 0)}},
		{Op: "EditDistance",
			In:   append(slices.Clone(words), pairs(0, 0, 0, 1, 2, 0), tensor.Vector("a", "c", "z"), longs(3, 2)),
			Want: List{Floats(1, float32(math.Inf(1)), 1, 0)}},
	})
}

func TestCounting(t *testing.T) {
	ids, none := Ints(2, 2, 0), Floats()
	Check(t, []Case{
		{Op: "SparseBincount", In: []any{places, ids, square, Int(3), values},
			Want: List{Shaped(Floats(0, 0, 3, 0, 0, 0, -3, 0, 0), 3, 3)}},
		{Op: "RaggedBincount", Attrs: Attrs{"binary_output": true}, In: []any{longs(0, 3), Ints(1, 1, 2), Int(2), none},
			Want: List{Shaped(Floats(0, 1), 1, 2)}},
		{Op: "RaggedBincount", Name: "negative", In: []any{longs(0, 1), Ints(-1), Int(2), none},
			Code: invalid, Says: "negative"},
		{Op: "DenseCountSparseOutput", Attrs: Attrs{"binary_output": false, "minlength": 5}, In: []any{ids, none},
			Want: List{Shaped(longs(0, 2), 2, 1), Floats(1, 2), longs(5)}},
		{Op: "SparseCountSparseOutput", Attrs: Attrs{"binary_output": false}, In: []any{places, ids, square, values},
			Want: List{pairs(0, 2, 2, 0), Floats(3, -3), square}},
		{Op: "RaggedCountSparseOutput", Attrs: Attrs{"binary_output": true, "maxlength": 2},
			In: []any{longs(0, 1, 3), ids, none}, Want: List{pairs(1, 0), Floats(1), longs(2, 2)}},
	})
}

func TestCrossing(t *testing.T) {
	columns := []any{
		List{places}, List{longs(7, 8, 9)}, List{square}, List{Shaped(tensor.Vector("a", "b", "c", "d", "e", "f"), 3, 2)},
	}
	layout := pairs(0, 0, 0, 1, 0, 2, 0, 3, 2, 0, 2, 1)
	hashing := Attrs{
		"hashed_output": true, "num_buckets": 1000, "hash_key": 5, "out_type": tensor.Int64, "internal_type": tensor.Int64,
	}
	ragged := func(order string) Attrs {
		return Attrs{
			"input_order": order, "hashed_output": false, "num_buckets": 0, "hash_key": 0, "out_values_type": tensor.String,
			"out_row_splits_type": tensor.Int32,
		}
	}
	raggedColumns := []any{
		List{tensor.Vector("x", "y")}, List{Ints(0, 1, 2, 2)}, columns[0], columns[1], columns[2], List{},
	}
	Check(t, []Case{
		{Op: "SparseCrossV2", In: append(slices.Clone(columns), tensor.Scalar("+")),
			Want: List{layout, tensor.Vector("7+a", "7+b", "8+a", "8+b", "9+e", "9+f"), longs(3, 4)}},
		{Op: "SparseCrossV2", Name: "batches differ",
			In: append(slices.Clone(columns[:3]), List{pairs(1, 2)}, tensor.Scalar("")), Code: invalid, Says: "has 1 rows"},
		// The buckets are TensorFlow's.
		{Op: "SparseCross", Attrs: hashing, In: columns, Want: List{layout, longs(43, 784, 344, 943, 138, 459), nil}},
		{Op: "SparseCrossHashed", In: append(slices.Clone(columns), long(1000), tensor.Scalar(true), longs(1, 2)),
			Want: List{layout, longs(195, 378, 743, 749, 884, 257), nil}},
		{Op: "RaggedCross", Attrs: ragged("SR"), In: raggedColumns,
			Want: List{tensor.Vector("7_X_x", "8_X_x"), Ints(0, 2, 2, 2)}},
		{Op: "RaggedCross", Name: "wrong order", Attrs: ragged("SS"), In: raggedColumns, Code: invalid, Says: "input_order"},
	})
}

func TestSerializingKeepsEverything(t *testing.T) {
	words := tensor.Vector("a", "", "ccc")
	for _, dtype := range []tensor.DType{tensor.String, tensor.Variant} {
		for _, name := range []string{"SerializeSparse", "SerializeManySparse"} {
			LeaksNothing(t, func(s *Script) {
				serialized := s.Do(name, Attrs{"out_type": dtype}, places, words, square)
				for o, got := range s.All("DeserializeSparse", Attrs{"dtype": tensor.String}, serialized) {
					Equal(t, got, List{places, words, square}[o], 0)
				}
				s.Fails(invalid, "float", "DeserializeSparse", Attrs{"dtype": tensor.Float32}, serialized)
			})
		}
	}
}

func TestDeserializeManySparseJoinsRows(t *testing.T) {
	s, values := NewScript(t), Floats(3, -1, 4)
	serialized := s.Do("SerializeManySparse", nil, places, values, square)
	for o, got := range s.All("DeserializeManySparse", Attrs{"dtype": tensor.Float32}, serialized) {
		Equal(t, got, List{places, values, square}[o], 0)
	}
}
