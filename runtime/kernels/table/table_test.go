package table

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var (
	long, longs = tensor.Scalar[int64], tensor.Vector[int64]
	text, texts = tensor.Scalar[string], tensor.Vector[string]
)

func mapping(keys, values tensor.DType) Attrs { return Attrs{"key_dtype": keys, "value_dtype": values} }

func exported(keys, values tensor.DType) Attrs { return Attrs{"Tkeys": keys, "Tvalues": values} }

func TestImmutableTablesOfBothVersions(t *testing.T) {
	for _, v := range []string{"", "V2"} {
		s := NewScript(t)
		table := s.Do("HashTable"+v, mapping(tensor.Int32, tensor.String))
		s.Fails(status.FailedPrecondition, "not initialized", "LookupTableFind"+v, nil, table, Ints(1), text("?"))
		s.Fails(status.Aborted, "not initialized", "LookupTableExport"+v, exported(tensor.Int32, tensor.String), table)
		s.Fails(status.InvalidArgument, "no keys", "InitializeTable"+v, nil, table, Ints(), texts())
		s.Fails(status.FailedPrecondition, "key 1 has different values", "InitializeTable"+v, nil, table,
			Ints(1, 1), texts("a", "b"))
		s.Gives(long(0), "LookupTableSize"+v, nil, table)
		s.Do("InitializeTable"+v, nil, table, Ints(1, -2, 1), texts("a", "b", "a"))
		s.Do("LookupTableImport"+v, nil, table, Ints(1, -2), texts("a", "b"))
		s.Gives(Shaped(texts("b", "?", "a"), 1, 3), "LookupTableFind"+v, nil, table, Shaped(Ints(-2, 0, 1), 1, 3), text("?"))
		s.Gives(Ints(1, -2), "LookupTableExport"+v, exported(tensor.Int32, tensor.String), table)
		s.Fails(status.FailedPrecondition, "already initialized", "InitializeTable"+v, nil, table, Ints(1), texts("a"))
		s.Fails(status.Unimplemented, "immutable", "LookupTableInsert"+v, nil, table, Ints(1), texts("a"))
		s.Fails(status.InvalidArgument, "from int64 to string", "LookupTableFind"+v, nil, table, longs(1), text("?"))
		s.Fails(status.InvalidArgument, "default_value must have shape", "LookupTableFind"+v, nil, table,
			Ints(1), texts("a", "b"))
	}
}

func TestMutableTablesAgreeWithAMap(t *testing.T) {
	key := rapid.Int64Range(1, 40)
	rapid.Check(t, func(t *rapid.T) {
		env, model, before := NewEnv(), map[int64]int64{}, buffer.InUse()
		var made List
		keep := func(x *tensor.Tensor) *tensor.Tensor { made = append(made, x); return x }
		run := func(name string, attrs Attrs, in ...any) List {
			outputs := Run(t, env, name, attrs, in...)
			made = append(made, outputs...)
			return outputs
		}
		attrs, name, marks := mapping(tensor.Int64, tensor.Int64), "AnonymousMutableHashTable", []any(nil)
		if rapid.Bool().Draw(t, "dense") {
			attrs["initial_num_buckets"], name, marks = 4, "AnonymousMutableDenseHashTable", []any{keep(long(0)), keep(long(-1))}
		}
		table := run(name, attrs, marks...)[0]
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				keys, values := rapid.SliceOfN(key, 0, 5).Draw(t, "keys"), []int64{}
				for _, k := range keys {
					model[k] = rapid.Int64Range(1, 99).Draw(t, "value")
					values = append(values, model[k])
				}
				run("LookupTableInsertV2", nil, table, keep(longs(keys...)), keep(longs(values...)))
			},
			"remove": func(t *rapid.T) {
				keys := rapid.SliceOfN(key, 0, 9).Draw(t, "keys")
				for _, k := range keys {
					delete(model, k)
				}
				run("LookupTableRemoveV2", nil, table, keep(longs(keys...)))
			},
			"move": func(*rapid.T) {
				saved := run("LookupTableExportV2", exported(tensor.Int64, tensor.Int64), table)
				table = run(name, attrs, marks...)[0]
				run("LookupTableImportV2", nil, table, saved[0], saved[1])
			},
			"": func(t *rapid.T) {
				var keys, want []int64
				for k := range int64(40) {
					keys, want = append(keys, k+1), append(want, model[k+1])
				}
				Equal(t, run("LookupTableFindV2", nil, table, keep(longs(keys...)), keep(long(0)))[0], keep(longs(want...)), 0)
				Equal(t, run("LookupTableSizeV2", nil, table)[0], keep(long(int64(len(model)))), 0)
			},
		})
		tensor.ReleaseAll(made)
		if buffer.InUse() != before {
			t.Fatalf("%d bytes leaked", buffer.InUse()-before)
		}
	})
}

func TestVectorValuesAndADefaultForEachKey(t *testing.T) {
	s, attrs := NewScript(t), mapping(tensor.String, tensor.Float32)
	attrs["value_shape"] = tensor.Ranked(tensor.Shape{2})
	table := s.Do("MutableHashTableOfTensorsV2", attrs)
	s.Do("LookupTableInsertV2", nil, table, text("a"), Floats(7, 8))
	s.Gives(Shaped(Floats(7, 8, 2, 3), 2, 2), "LookupTableFindV2", nil, table, texts("a", "b"), Iota(2, 2))
	s.Fails(status.InvalidArgument, "must have shape [1,2]", "LookupTableInsertV2", nil, table, texts("a"), Floats(7, 8))
	s.Fails(status.InvalidArgument, "not initializable", "InitializeTableV2", nil, table, texts("a"), Floats(7))
}

type counted struct{ refs int }

func (c *counted) Retain()  { c.refs++ }
func (c *counted) Release() { c.refs-- }

func TestATableHoldsItsVariants(t *testing.T) {
	s, object := NewScript(t), new(counted)
	table := s.Do("AnonymousMutableHashTable", mapping(tensor.Int64, tensor.Variant))
	value := tensor.OfObject(tensor.Variant, object)
	for _, key := range []int64{1, 2, 3, 2} {
		s.Do("LookupTableInsertV2", nil, table, long(key), value)
	}
	s.Do("LookupTableRemoveV2", nil, table, long(1))
	value.Release()
	if object.refs != 2 {
		t.Errorf("two entries hold %d references", object.refs)
	}
}

// The buckets are those that TensorFlow 2.19.1 exports.
func TestDenseTablesKeepTensorFlowsLayout(t *testing.T) {
	s, attrs := NewScript(t), Attrs{"value_dtype": tensor.Int64, "initial_num_buckets": 4}
	words := s.Do("AnonymousMutableDenseHashTable", attrs, text(""), text("$"))
	s.Do("LookupTableInsertV2", nil, words, texts("a", "bb", "c", "a longer key"), longs(1, 2, 3, 4))
	s.Gives(Shaped(texts("bb", "", "a longer key", "", "a", "c", "", ""), 8, 1), "LookupTableExportV2",
		exported(tensor.String, tensor.Int64), words)

	pairs := s.Do("AnonymousMutableDenseHashTable", attrs, longs(0, 0), longs(-1, -1))
	s.Do("LookupTableInsertV2", nil, pairs, Shaped(longs(1, 2, 3, 4, -5, 6, 7, 800), 4, 2), longs(1, 2, 3, 4))
	Equal(t, s.All("LookupTableExportV2", exported(tensor.Int64, tensor.Int64), pairs)[1],
		Shaped(longs(4, 0, 0, 1, 0, 0, 3, 2), 8, 1), 0)

	s.Fails(status.InvalidArgument, "empty_key or deleted_key", "LookupTableFindV2", nil, words, text("$"), long(0))
	s.Fails(status.InvalidArgument, "key shape [2]", "LookupTableFindV2", nil, pairs, longs(1, 2, 3), long(0))
	s.Fails(status.InvalidArgument, "power of 2", "LookupTableImportV2", nil, words, Shaped(texts("a", "b", "c"), 3, 1),
		Shaped(longs(1, 2, 3), 3, 1))
	s.Fails(status.InvalidArgument, "differ", "AnonymousMutableDenseHashTable", attrs, long(0), long(0))
	attrs["initial_num_buckets"] = 1 << 60
	s.Fails(status.ResourceExhausted, "", "AnonymousMutableDenseHashTable", attrs, long(0), long(1))
}

func TestVocabularyFiles(t *testing.T) {
	lines, columns := Attrs{"key_index": -2, "value_index": -1}, Attrs{"key_index": 1, "value_index": 0, "delimiter": ","}
	firstTwo := Attrs{"key_index": -2, "value_index": -1, "vocab_size": 2, "offset": 5}
	for _, c := range []struct {
		contents string
		attrs    Attrs
		want     []int64 // For a, b and c.
		code     status.Code
		says     string
	}{
		{contents: "a\nb\nc\n", attrs: lines, want: []int64{0, 1, 2}},
		{contents: "c\r\nb\r\na", attrs: lines, want: []int64{2, 1, 0}},
		{contents: "\ufeffa\nb\n", attrs: lines, want: []int64{-1, 1, -1}},
		{contents: "a\nb\nc\n\n", attrs: firstTwo, want: []int64{5, 6, -1}},
		{contents: "7,b,x\r\n -8,a\r\n", attrs: columns, want: []int64{-8, 7, -1}},
		{contents: "", attrs: lines, code: status.OutOfRange, says: "no lines"},
		{contents: "a\n\nb", attrs: lines, code: status.InvalidArgument, says: "wörter.txt: line 2 is empty"},
		{contents: "a\n", attrs: firstTwo, code: status.InvalidArgument, says: "only 1 lines"},
		{contents: "1,a\n2\n", attrs: columns, code: status.InvalidArgument, says: "line 2 has 1 columns"},
		{contents: "x,a\n", attrs: columns, code: status.InvalidArgument, says: `"x" in line 1 is not a valid int64`},
		{contents: "a\na\n", attrs: lines, code: status.FailedPrecondition, says: `key "a" has different values`},
		{contents: "a\n", attrs: Attrs{"key_index": -1, "value_index": -1},
			code: status.InvalidArgument, says: "line number"},
	} {
		s, path := NewScript(t), filepath.Join(t.TempDir(), "wörter.txt")
		status.Check(os.WriteFile(path, []byte(c.contents), 0o666))
		table := s.Do("AnonymousHashTable", mapping(tensor.String, tensor.Int64))
		if c.code != status.OK {
			s.Fails(c.code, c.says, "InitializeTableFromTextFileV2", c.attrs, table, text(path))
			continue
		}
		for range 2 {
			s.Do("InitializeTableFromTextFileV2", c.attrs, table, text(path))
		}
		s.Gives(longs(c.want...), "LookupTableFindV2", nil, table, texts("a", "b", "c"), long(-1))
		ref := s.Do("HashTable", mapping(tensor.String, tensor.Int64))
		s.Do("InitializeTableFromTextFile", c.attrs, ref, text(path))
		s.Gives(longs(c.want...), "LookupTableFind", nil, ref, texts("a", "b", "c"), long(-1))
	}
}

func TestEveryMutableTableKeepsTheLastValue(t *testing.T) {
	scalars, vectors := mapping(tensor.Int64, tensor.Float32), mapping(tensor.Int64, tensor.Float32)
	vectors["value_shape"] = tensor.Ranked(tensor.Shape{1})
	for _, c := range []struct {
		op      string
		attrs   Attrs
		marks   []any
		version string // Of the ops that use the table.
		element []int
	}{
		{"MutableHashTable", scalars, nil, "", nil},
		{"MutableHashTableV2", scalars, nil, "V2", nil},
		{"MutableHashTableOfTensors", vectors, nil, "", []int{1}},
		{"AnonymousMutableHashTableOfTensors", vectors, nil, "V2", []int{1}},
		{"MutableDenseHashTable", scalars, []any{long(0)}, "", nil},
		{"MutableDenseHashTableV2", scalars, []any{long(0), long(-1)}, "V2", nil},
	} {
		s := NewScript(t)
		values := func(x ...float32) *tensor.Tensor {
			return Shaped(Floats(x...), append([]int{len(x)}, c.element...)...)
		}
		table, missing := s.Do(c.op, c.attrs, c.marks...), Shaped(Floats(-1), c.element...)
		s.Do("LookupTableInsert"+c.version, nil, table, longs(5, 7), values(1, 2))
		s.Do("LookupTableInsert"+c.version, nil, table, longs(5), values(3))
		s.Gives(values(2, -1, 3), "LookupTableFind"+c.version, nil, table, longs(7, 6, 5), missing)
	}
}

func BenchmarkFind(b *testing.B) {
	env, words, queries := NewEnv(), make([]string, 100_000), make([]string, 20_000)
	for i := range words {
		words[i] = fmt.Sprint("word", i)
	}
	for i := range queries {
		queries[i] = fmt.Sprint("word", i*7919%len(words))
	}
	table := Run(b, env, "AnonymousHashTable", mapping(tensor.String, tensor.Float32))[0]
	keys, missing := texts(queries...), Iota()
	Run(b, env, "InitializeTableV2", nil, table, texts(words...), Iota(len(words)))
	for b.Loop() {
		tensor.ReleaseAll(Run(b, env, "LookupTableFindV2", nil, table, keys, missing))
	}
}
