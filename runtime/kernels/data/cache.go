package data

import (
	"sync/atomic"

	"libtfgo/runtime/op"
)

func init() {
	define(buildCache, "CacheDataset", "CacheDatasetV2")
	op.Register( // The elements stay with the dataset, so the handle of a cache holds nothing.
		op.Def{Name: "DummyMemoryCache", New: op.Fixed(op.ShapesScalar, runEmptyHandle)},
		op.Def{Name: "AnonymousMemoryCache", New: op.Fixed(op.ShapesScalar, runEmptyHandle)},
	)
}

func buildCache(b *builder) {
	input := b.input()
	b.cardinality = input.cardinality
	if name := scalar[string](b, "filename"); name != "" {
		b.start = cacheInFile(input, name)
		return
	}
	var complete atomic.Pointer[[]element]
	b.free = func() {
		if items := complete.Load(); items != nil {
			(&queue{items: *items}).release()
		}
	}
	b.start = func(it *iterator) producer {
		if items := complete.Load(); items != nil {
			return counting(len(*items), func(index int) element { return (*items)[index].retained() })(it)
		}
		seen := it.newQueue()
		return recording(it.open(input), func(e element) { seen.push(e.retained()) }, func() {
			if complete.CompareAndSwap(nil, new(seen.items)) {
				seen.items = nil
			}
		})
	}
}

// recording returns a producer that lends each element of source to keep, and calls finish after the last. That is
// before the end is seen if the cardinality is known, since the reader may stop there. Once keep or finish has thrown,
// the record would have a gap, and so it is never finished.
func recording(source *iterator, keep func(element), finish func()) producer {
	left, isRecording := source.dataset.cardinality, true
	return func() element {
		e := source.next()
		if !isRecording {
			return e
		}
		defer e.release()
		isRecording = false
		left--
		if e != nil {
			keep(e)
		}
		if e == nil || left == 0 {
			finish()
		} else {
			isRecording = true
		}
		return e.take()
	}
}
