package parse

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		parser("ParseSequenceExample", sequenceOp(version{rank: 1, namesInput: "debug_name"})),
		parser("ParseSequenceExampleV2", sequenceOp(version{rank: scalarOrVector, namesInput: "debug_name"})),
		parser("ParseSingleSequenceExample",
			sequenceOp(version{rank: 0, namesInput: "debug_name", listOfScalars: true})),
	)
}

// featureLists reads the feature lists of a SequenceExample.
type featureLists struct {
	wanted
	// optional reports which dense features may be missing.
	optional func(s *op.Shapes, dense []key) []bool
	// lengthsAt is the first of the outputs that count the steps of dense features, or -1.
	lengthsAt int
}

func readFeatureLists(a *op.Attrs, v version) *featureLists {
	const prefix, optional = "feature_list_", "feature_list_dense_missing_assumed_empty"
	f := &featureLists{lengthsAt: -1}
	f.wanted = readWanted(a, prefix, prefix+"dense_types", v.listOfScalars,
		prefix+"ragged_outer_splits", prefix+"ragged_inner_splits")
	if v.rank != 0 {
		f.lengthsAt = newForm(a, prefix+"dense_keys", prefix+"dense_types", false, prefix+"dense_lengths").at[0]
	}
	if v.rank == scalarOrVector {
		at, _ := a.Inputs(optional)
		f.optional = func(s *op.Shapes, _ []key) []bool { return tensor.Data[bool](s.In(at)) }
		return f
	}
	names := namesFrom(a, optional, false)
	f.optional = func(s *op.Shapes, dense []key) (flags []bool) {
		for _, key := range dense {
			flags = append(flags, slices.Contains(names(s), key.name))
		}
		return flags
	}
	return f
}

func sequenceOp(v version) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src, context, lists := v.source(a), readFeatures(a, "context_", v.listOfScalars), readFeatureLists(a, v)
		for _, count := range []struct {
			attr string
			form form
		}{{"Ncontext_dense", context.dense}, {"Nfeature_list_dense", lists.dense}} {
			if a.Has(count.attr) && a.Int(count.attr) != len(count.form.dtypes) {
				status.Refusef("%s is %d, and there are %d types", count.attr, a.Int(count.attr), len(count.form.dtypes))
			}
		}
		shape := func(s *op.Shapes) {
			batch := src.shape(s)
			context.setShapes(s, batch)
			lists.setShapes(s, append(slices.Clip(batch), tensor.Unknown))
			for i := 0; lists.lengthsAt >= 0 && i < len(lists.denseShapes); i++ {
				s.Set(lists.lengthsAt+i, batch...)
			}
			context.checkDefaults(s)
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			b := src.batch(c)
			context.parse(b)
			lists.parse(b)
		}}
	}
}

// sequences is a column of a feature list.
type sequences struct {
	column
	// starts divides the lists between the examples, and positions gives the example and the step of each list.
	starts    []int
	positions [][2]int
	longest   int
}

// sequences reads the feature lists, which must be present if required says so.
func (b *batch) sequences(keys []key, required func(k int) bool) []sequences {
	status.Check(buffer.Check(len(keys), 32*len(b.examples)))
	steps := make([][]valueList, len(keys)*len(b.examples))
	b.scan(featureListsField, keys, func(example, k int, featureList string, present bool) {
		if !present && required(k) {
			b.fail(example, keys[k].name, "the feature list is required but could not be found; "+
				"feature_list_dense_missing_assumed_empty would allow that")
		}
		lists := &steps[k*len(b.examples)+example]
		intact := eachMember(featureList, func(feature string) bool {
			*lists = append(*lists, b.read(example, keys[k], feature))
			return true
		})
		if !intact {
			b.fail(example, keys[k].name, "%v", errDamaged)
		}
	})
	all := make([]sequences, len(keys))
	for k, key := range keys {
		s := sequences{column: column{key: key}, starts: []int{0}}
		for example, lists := range steps[k*len(b.examples):][:len(b.examples)] {
			for step := range lists {
				s.positions = append(s.positions, [2]int{example, step})
			}
			s.lists = append(s.lists, lists...)
			s.starts, s.longest = append(s.starts, len(s.lists)), max(s.longest, len(lists))
		}
		all[k] = s
	}
	return all
}

func (f *featureLists) parse(b *batch) {
	keys, sparse, dense := f.keys(&b.Shapes), len(f.sparse.dtypes), len(f.denseShapes)
	optional := f.optional(&b.Shapes, keys[sparse:][:dense])
	if len(optional) != dense {
		status.Refusef("feature_list_dense_missing_assumed_empty has %d elements for %d keys", len(optional), dense)
	}
	all := b.sequences(keys, func(k int) bool { return k >= sparse && k < sparse+dense && !optional[k-sparse] })
	for i, s := range all[:sparse] {
		at, grid := f.sparse.at, append(slices.Clip(b.shape), s.longest)
		b.emitSparse(at[0]+i, at[1]+i, at[2]+i, s.column, grid, func(list int) [2]int { return s.positions[list] })
	}
	for i, s := range all[sparse:][:dense] {
		b.emitSteps(f.dense.at[0]+i, s, f.denseShapes[i])
		if f.lengthsAt >= 0 {
			lengths := op.Out[int](b.Call, f.lengthsAt+i)
			for example := range lengths {
				lengths[example] = s.starts[example+1] - s.starts[example]
			}
		}
	}
	for i, s := range all[sparse+dense:] {
		splits, _ := b.emitValues(f.ragged.at[2]+i, s.column)
		b.emitExampleSplits(f.ragged.at[0]+i, s.starts)
		emit.Ints(b.Call, f.ragged.at[1]+i, splits...)
	}
}

// emitSteps makes output o a tensor with a row of a shape for each step, and zeros after an example's last.
func (b *batch) emitSteps(o int, s sequences, row tensor.Shape) {
	size := row.Count()
	for i, list := range s.lists {
		if list.count != size {
			b.fail(s.positions[i][0], s.name, "the shape %v needs %d values, and step %d has %d",
				row, size, s.positions[i][1], list.count)
		}
	}
	out := b.Allocate(o, slices.Concat(b.shape, tensor.Shape{s.longest}, row)...)
	clear(out.Bytes())
	b.decodeInto(out, s.lists, func(i int) int { return (s.positions[i][0]*s.longest + s.positions[i][1]) * size })
}
