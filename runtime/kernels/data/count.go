package data

import (
	"math"

	"libtfgo/runtime/base/status"
)

// This file has the datasets that pick elements by their position.

func init() {
	define(buildTake, "TakeDataset")
	define(buildSkip, "SkipDataset")
	define(buildShard, "ShardDataset")
	define(buildAssertCardinality, "AssertCardinalityDataset")
}

// every turns a count whose negative values stand for all elements into one that is never reached.
func every(count int) int {
	if count < 0 {
		return math.MaxInt
	}
	return count
}

// divideUp returns how many parts of a size it takes to hold count.
func divideUp(count, size int) int { return count/size + min(count%size, 1) }

func buildTake(b *builder) {
	input, count := b.input(), b.int("count")
	switch n := input.cardinality; {
	case count == 0:
		b.cardinality, b.start = 0, nothing
		return
	case n == infinite && count > 0:
		b.cardinality = count
	default:
		b.cardinality = min(n, every(count))
	}
	b.start = func(it *iterator) producer {
		source, left := it.open(input), every(count)
		return func() element {
			if left == 0 {
				return nil
			}
			e := source.next()
			left--
			return e
		}
	}
}

func buildSkip(b *builder) {
	input, count := b.input(), b.int("count")
	b.cardinality = input.cardinality
	if b.cardinality >= 0 {
		b.cardinality = max(b.cardinality-every(count), 0)
	}
	b.start = func(it *iterator) producer {
		source, left := it.open(input), count
		return func() element {
			source.skip(&left)
			return source.next()
		}
	}
	if count < 0 {
		b.start = nothing
	}
}

func buildShard(b *builder) {
	input, shards, index := b.input(), b.atLeast("num_shards", 1), b.atLeast("index", 0)
	if index >= shards {
		status.Refusef("index must be less than num_shards, which is %d, got %d", shards, index)
	}
	b.cardinality = input.cardinality
	if b.cardinality >= 0 {
		b.cardinality = divideUp(max(b.cardinality-index, 0), shards)
	}
	allNeedOne := b.flags["require_non_empty"]
	b.start = func(it *iterator) producer {
		source, left, isChecked := it.open(input), index, !allNeedOne
		return func() element {
			source.skip(&left)
			e := source.next()
			left = shards - 1
			if isChecked || e == nil {
				return e
			}
			defer e.release()
			later := shards - 1 - index
			isChecked, left = true, index
			source.skip(&later)
			if later > 0 {
				status.Refusef("the dataset has %d elements, which are too few for %d shards", shards-later, shards)
			}
			return e.take()
		}
	}
}

func buildAssertCardinality(b *builder) {
	input, want := b.input(), b.int("cardinality")
	b.cardinality = want
	b.start = func(it *iterator) producer {
		source, count, hasEnded := it.open(input), 0, false
		return func() element {
			e := source.next()
			switch {
			case e != nil && count >= every(want):
				e.release()
				status.Throw(status.Errorf(status.FailedPrecondition, "the dataset should have %d elements, but has more", want))
			case e != nil:
				count++
			case count != want && !hasEnded:
				hasEnded = true
				status.Throw(status.Errorf(status.FailedPrecondition,
					"the dataset should have the cardinality %d, but has %d elements", want, count))
			}
			return e
		}
	}
}
