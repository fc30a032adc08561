package ragged

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

var (
	longs = tensor.Vector[int64]
	long  = tensor.Scalar[int64]
	// These make [[[1, 2], []], [], [[3, 4, 5]]].
	outer, inner, values = longs(0, 2, 2, 3), longs(0, 2, 2, 5), Floats(1, 2, 3, 4, 5)
)

func TestGatherAndRange(t *testing.T) {
	nested := List{outer, inner}
	Check(t, []Case{
		{Op: "RaggedGather", Attrs: Attrs{"OUTPUT_RAGGED_RANK": 2}, In: []any{nested, values, Ints(2, 1, 0)},
			Want: List{longs(0, 1, 1, 3), longs(0, 3, 5, 5), Floats(3, 4, 5, 1, 2)}},
		{Op: "RaggedGather", Name: "scalar", Attrs: Attrs{"OUTPUT_RAGGED_RANK": 1}, In: []any{nested, values, Int(0)},
			Want: List{longs(0, 2, 2), Floats(1, 2)}},
		{Op: "RaggedGather", Name: "matrix", Attrs: Attrs{"OUTPUT_RAGGED_RANK": 2},
			In:   []any{List{inner}, values, Shaped(Ints(1, 0), 2, 1)},
			Want: List{longs(0, 1, 2), longs(0, 0, 2), Floats(1, 2)}},
		{Op: "RaggedGather", Name: "outside", Attrs: Attrs{"OUTPUT_RAGGED_RANK": 2}, In: []any{nested, values, Ints(3)},
			Code: invalid, Says: "[0, 3)"},
		{Op: "RaggedGather", Name: "bad splits", Attrs: Attrs{"OUTPUT_RAGGED_RANK": 1},
			In: []any{List{longs(0, 6)}, values, Ints(0)}, Code: invalid, Says: "[1] = 6"},
		{Op: "RaggedRange", In: []any{Ints(0, 5, 4), Int(3), Ints(2, 1, -1)}, Want: List{longs(0, 2, 2, 3), Ints(0, 2, 4)}},
		{Op: "RaggedRange", Name: "no delta", In: []any{Int(0), Int(3), Int(0)}, Code: invalid, Says: "zero"},
		{Op: "RaggedRange", Name: "endless", In: []any{Floats(0), Floats(float32(math.Inf(1))), Floats(1)},
			Code: invalid, Says: "2^63"},
	})
}

func TestConversions(t *testing.T) {
	splits, filler := Attrs{"row_partition_types": []string{bySplits, bySplits}}, tensor.Scalar[float32](9)
	ids := Attrs{"row_partition_types": []string{byCount, byIDs}}
	Check(t, []Case{
		{Op: "RaggedTensorToSparse", In: []any{List{outer, inner}, values},
			Want: List{Shaped(longs(0, 0, 0, 0, 0, 1, 2, 0, 0, 2, 0, 1, 2, 0, 2), 5, 3), values, longs(3, 2, 3)}},
		{Op: "RaggedTensorToSparse", Name: "values left over", In: []any{List{outer}, values},
			Code: invalid, Says: "number of values, 5"},
		{Op: "RaggedTensorToTensor", Attrs: splits, In: []any{long(-1), values, filler, List{outer, inner}},
			Want: List{Shaped(Floats(1, 2, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 3, 4, 5, 9, 9, 9), 3, 2, 3)}},
		{Op: "RaggedTensorToTensor", Name: "cut and padded", Attrs: splits,
			In:   []any{longs(4, 1, 2), values, filler, List{outer, inner}},
			Want: List{Shaped(Floats(1, 2, 9, 9, 3, 4, 9, 9), 4, 1, 2)}},
		{Op: "RaggedTensorToTensor", Name: "row ids", Attrs: ids,
			In:   []any{long(-1), Iota(1, 2), Floats(7, 8), List{long(3), longs(1)}},
			Want: List{Shaped(Floats(7, 8, 0, 1, 7, 8), 3, 1, 2)}},
		{Op: "RaggedTensorToTensor", Name: "id outside", Attrs: ids,
			In: []any{long(-1), Floats(1), filler, List{long(1), longs(1)}}, Code: invalid, Says: "row 1"},
	})
}

func fromVariantAttrs(inputLevels, levels int) Attrs {
	return Attrs{"input_ragged_rank": inputLevels, "output_ragged_rank": levels, "Tvalues": tensor.Float32}
}

func checkParts(t *testing.T, got List, want ...*tensor.Tensor) {
	t.Helper()
	for o := range want {
		Equal(t, got[o], want[o], 0)
	}
}

func TestVariantsHoldRaggedTensors(t *testing.T) {
	batched, column, dense, gradientShape := Attrs{"batched_input": true}, Ints(3, 1), Iota(2, 3), Ints(5)
	uniform, doubled, zeros := longs(0, 1, 2, 3), Floats(2, 4, 6, 8, 10), Floats(0, 0, 0, 0, 0)
	LeaksNothing(t, func(s *Script) {
		whole := s.Do("RaggedTensorToVariant", Attrs{"batched_input": false}, List{outer, inner}, values)
		checkParts(t, s.All("RaggedTensorFromVariant", fromVariantAttrs(2, 2), whole), outer, inner, values)
		s.Fails(invalid, "must have ragged rank 1", "RaggedTensorFromVariant", fromVariantAttrs(1, 1), whole)

		rows := s.Do("RaggedTensorToVariant", batched, List{outer, inner}, values)
		checkParts(t, s.All("RaggedTensorFromVariant", fromVariantAttrs(-1, 2), rows), outer, inner, values)
		matrix := rows.View(0, column.AppendInts(nil))
		defer matrix.Release()
		checkParts(t, s.All("RaggedTensorFromVariant", fromVariantAttrs(1, 3), matrix), uniform, outer, inner, values)
		s.Gives(values, "RaggedTensorToVariantGradient", Attrs{"Tvalues": tensor.Float32}, rows, outer, gradientShape)

		message := status.Must(rows.Proto())
		for want, result := range map[*tensor.Tensor]*tensor.Tensor{
			doubled: algebra.Sum(s.Env.Team, rows, rows), zeros: algebra.ZerosLike(s.Env.Team, rows),
			values: status.Must(tensor.FromProto(message)),
		} {
			checkParts(t, s.All("RaggedTensorFromVariant", fromVariantAttrs(1, 2), result), outer, inner, want)
			result.Release()
		}
		s.Gives(dense, "RaggedTensorFromVariant", fromVariantAttrs(0, 0),
			s.Do("RaggedTensorToVariant", batched, List{}, dense))
	})
}

func TestAVariantKeepsNoMemoryThatTheHostCanWrite(t *testing.T) {
	LeaksNothing(t, func(s *Script) {
		fed, attrs := Floats(1, 2), Attrs{"metadata": "\x0a\x02\x08\x03"}
		defer fed.Release()
		fed.Expose()
		encoded := s.Do("CompositeTensorVariantFromComponents", attrs, List{fed})
		clear(fed.Bytes())
		attrs["Tcomponents"] = []tensor.DType{tensor.Float32}
		if got := tensor.Data[float32](s.Do("CompositeTensorVariantToComponents", attrs, encoded)); got[1] != 2 {
			t.Errorf("the variant now holds %v", got)
		}
	})
}

func TestVariantsHoldComposites(t *testing.T) {
	const ragged, sparse = "\x0a\x02\x08\x03", "\x0a\x02\x08\x01"
	types := []tensor.DType{tensor.Float32, tensor.Int64}
	LeaksNothing(t, func(s *Script) {
		encoded := s.Do("CompositeTensorVariantFromComponents", Attrs{"metadata": ragged}, List{values, inner})
		checkParts(t,
			s.All("CompositeTensorVariantToComponents", Attrs{"metadata": ragged, "Tcomponents": types}, encoded), values, inner)
		s.Fails(invalid, "class 3", "CompositeTensorVariantToComponents",
			Attrs{"metadata": sparse, "Tcomponents": types}, encoded)
		s.Fails(invalid, "2 components", "CompositeTensorVariantToComponents",
			Attrs{"metadata": ragged, "Tcomponents": types[:1]}, encoded)
	})
}
