package parse

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

var (
	word  = tensor.Scalar[string]
	words = tensor.Vector[string]
	longs = tensor.Vector[int64]
)

func delimited(number protowire.Number, bodies ...string) string {
	var data []byte
	for _, body := range bodies {
		data = protowire.AppendString(protowire.AppendTag(data, number, protowire.BytesType), body)
	}
	return string(data)
}

func bytesFeature(values ...string) string { return delimited(1, delimited(1, values...)) }

func floatFeature(values ...float32) string {
	var packed []byte
	for _, value := range values {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(value))
	}
	return delimited(2, delimited(1, string(packed)))
}

func intFeature(values ...int64) string {
	var packed []byte
	for _, value := range values {
		packed = protowire.AppendVarint(packed, uint64(value))
	}
	return delimited(3, delimited(1, string(packed)))
}

func encodeMap(number protowire.Number, keysAndValues ...string) string {
	var entries []string
	for pair := range slices.Chunk(keysAndValues, 2) {
		entries = append(entries, delimited(1, pair[0])+delimited(2, pair[1]))
	}
	return delimited(number, delimited(1, entries...))
}

func example(keysAndValues ...string) string { return encodeMap(featuresField, keysAndValues...) }

func dtypes(list ...tensor.DType) []tensor.DType { return list }

func shapes(list ...tensor.Shape) (partials []tensor.Partial) {
	for _, shape := range list {
		partials = append(partials, tensor.Ranked(shape))
	}
	return partials
}

// everyForm asks for the sparse strings s, the floats f, the padded integers p and the ragged integers p.
func everyForm(name string, serialized, defaultOfF *tensor.Tensor) Case {
	return Case{Op: "ParseExampleV2", Name: name,
		Attrs: Attrs{"num_sparse": 1, "sparse_types": dtypes(tensor.String),
			"dense_shapes":       shapes(tensor.Shape{2}, tensor.Shape{-1}),
			"ragged_value_types": dtypes(tensor.Int64), "ragged_split_types": dtypes(tensor.Int32)},
		In: []any{serialized, words(), words("s"), words("f", "p"), words("p"), List{defaultOfF, tensor.Scalar[int64](9)}}}
}

var fullExample = example("s", bytesFeature("a", ""), "f", floatFeature(1, 2),
	"other", "\xff", "p", intFeature(-1, 300))

func TestExamples(t *testing.T) {
	unpacked := delimited(3, "\x08\x05")
	batch := everyForm("batch",
		words(fullExample, example("p", intFeature(1, 2, 3), "f", "")+example("p", unpacked)), Floats(7, 8))
	batch.Want = List{Shaped(longs(0, 0, 0, 1), 2, 2), words("a", ""), longs(2, 2),
		Shaped(Floats(1, 2, 7, 8), 2, 2), Shaped(longs(-1, 300, 5, 9), 2, 2), longs(-1, 300, 5), Ints(0, 2, 3)}
	single := everyForm("single", word(fullExample), Floats())
	single.Want = List{
		Shaped(longs(0, 1), 2, 1), words("a", ""), longs(2), Floats(1, 2), longs(-1, 300), longs(-1, 300), nil,
	}
	failing := func(serialized string, fallback *tensor.Tensor, says string) Case {
		c := everyForm(says, words(serialized), fallback)
		c.Code, c.Says = invalid, says
		return c
	}
	old := Attrs{"sparse_types": dtypes(), "dense_shapes": shapes(tensor.Shape{2})}
	Check(t, []Case{batch, single,
		failing("", Floats(), "required"),
		failing(fullExample, Floats(1), "must be empty or have the shape [2]"),
		failing(fullExample[:20], Floats(), "could not parse example 0"),
		failing(example("f", floatFeature(1)), Floats(), "needs 2 values, got 1"),
		failing(example("f", intFeature(1, 2)), Floats(), "expected values of float, got int64"),
		failing(example("p", delimited(3, delimited(1, "\x80"))), Floats(1, 2), `feature "p": the bytes are damaged`),
		{Op: "ParseExample", Attrs: old, In: []any{words(fullExample), words("n"), List{}, List{word("f")}, List{Floats()}},
			Want: List{Shaped(Floats(1, 2), 1, 2)}},
		{Op: "ParseExample", Name: "named", Attrs: old,
			In: []any{words(""), words("n"), List{}, List{word("f")}, List{Floats()}}, Code: invalid, Says: "example 0 (n)"},
		{Op: "ParseSingleExample",
			Attrs: Attrs{
				"num_sparse": 0, "sparse_keys": []string{}, "dense_keys": []string{"f"},
				"sparse_types": dtypes(), "dense_shapes": shapes(tensor.Shape{1, 2}),
			},
			In: []any{word(fullExample), List{Floats()}}, Want: List{Shaped(Floats(1, 2), 1, 2)}},
	})
}

func TestDamagedExamplesAreInvalidOrRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(fullExample)
		for range 2 {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		c := everyForm("", words(string(data)), Floats(1, 2))
		if _, err := Try(t, NewEnv(), c.Op, c.Attrs, c.In...); err != nil && status.CodeOf(err) != invalid {
			t.Fatal(err)
		}
	})
}

func TestSequenceExamples(t *testing.T) {
	first := example("c", intFeature(4)) + encodeMap(featureListsField,
		"d", delimited(1, floatFeature(1), floatFeature(2)), "s", delimited(1, bytesFeature("a"), "", bytesFeature("b", "c")))
	second := encodeMap(featureListsField, "s", delimited(1, bytesFeature("d")))
	with := func(more Attrs) Attrs {
		more["context_dense_shapes"], more["feature_list_dense_shapes"] = shapes(nil), shapes(nil)
		more["feature_list_dense_types"], more["Nfeature_list_dense"] = dtypes(tensor.Float32), 1
		return more
	}
	attrs := with(Attrs{"Nfeature_list_sparse": 1, "feature_list_sparse_types": dtypes(tensor.String),
		"feature_list_ragged_value_types": dtypes(tensor.String), "feature_list_ragged_split_types": dtypes(tensor.Int32)})
	fallback, abcd := List{tensor.Scalar[int64](9)}, words("a", "b", "c", "d")
	inputs := func(optional bool) []any {
		return []any{
			words(first, second), words(), words(), words("c"), words(),
			words("s"), words("d"), words("s"), tensor.Vector(optional), fallback,
		}
	}
	Check(t, []Case{
		{Op: "ParseSequenceExampleV2", Attrs: attrs, In: inputs(true), Want: List{longs(4, 9),
			Shaped(longs(0, 0, 0, 0, 2, 0, 0, 2, 1, 1, 0, 0), 4, 3), abcd,
			longs(2, 3, 2), Shaped(Floats(1, 2, 0, 0), 2, 2), longs(2, 0),
			abcd, Ints(0, 3, 4), Ints(0, 1, 1, 3, 4)}},
		{Op: "ParseSequenceExampleV2", Name: "missing", Attrs: attrs, In: inputs(false),
			Code: invalid, Says: `example 1, feature "d"`},
		{Op: "ParseSequenceExample",
			Attrs: with(Attrs{"feature_list_dense_missing_assumed_empty": []string{"d"}, "Ncontext_dense": 1,
				"context_sparse_keys": []string{}, "context_dense_keys": []string{"c"},
				"feature_list_sparse_keys": []string{}, "feature_list_dense_keys": []string{"d"}}),
			In: []any{words(second), words(), fallback}, Want: List{longs(9), Shaped(Floats(), 1, 0), longs(0)}},
		{Op: "ParseSingleSequenceExample", Attrs: with(Attrs{}),
			In:   []any{word(first), words(), List{}, List{word("c")}, List{}, List{word("d")}, fallback, word("")},
			Want: List{tensor.Scalar[int64](4), Floats(1, 2)}},
	})
}
