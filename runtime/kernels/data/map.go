package data

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	define(buildMap, "MapDataset", "ParallelMapDataset", "ParallelMapDatasetV2")
	define(buildMapAndBatch, "MapAndBatchDataset", "ExperimentalMapAndBatchDataset")
	define(buildScan, "ScanDataset", "ExperimentalScanDataset")
}

func buildMap(b *builder) {
	input, f, keepsCardinality := b.input(), b.function("f", "other_arguments"), b.flags["preserve_cardinality"]
	if keepsCardinality {
		b.cardinality = input.cardinality
	}
	apply := func(env *op.Env, e element) element { return f.transform(env, e, keepsCardinality) }
	if b.has("num_parallel_calls") {
		calls := b.tunable("num_parallel_calls")
		b.start = func(it *iterator) producer {
			return it.workAhead(tunedRoom(threads(it.env, calls)), input.iterate, apply)
		}
		return
	}
	b.start = func(it *iterator) producer {
		source := it.open(input)
		return func() element {
			if e := source.next(); e != nil {
				return apply(it.env, e)
			}
			return nil
		}
	}
}

func buildMapAndBatch(b *builder) {
	buildMap(b)
	b.batch(b.preceded(), stackAll)
}

func buildScan(b *builder) {
	input, f, keepsCardinality := b.input(), b.function("f", "other_arguments"), b.flags["preserve_cardinality"]
	initial := b.list("initial_state")
	if keepsCardinality {
		b.cardinality = input.cardinality
	}
	b.start = func(it *iterator) producer {
		source, state := it.open(input), initial.retained()
		it.onClose(state.release)
		return func() element {
			e := source.next()
			if e == nil {
				return nil
			}
			results := f.transform(it.env, append(state.retained(), e...), keepsCardinality)
			if results == nil {
				return nil
			}
			f.checkState(results, state)
			tensor.ReleaseAll(state)
			return results[copy(state, results):]
		}
	}
}
