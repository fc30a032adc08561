package data

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func init() {
	define(buildShuffle, "ShuffleDataset", "ShuffleDatasetV2", "ShuffleDatasetV3")
	define(buildShuffleAndRepeat, "ShuffleAndRepeatDataset", "ShuffleAndRepeatDatasetV2")
	define(buildRandom, "RandomDataset", "RandomDatasetV2", "ExperimentalRandomDataset")
}

func buildShuffle(b *builder) {
	input, size, seeds := b.input(), b.int("buffer_size"), b.seeds(b.flags["reshuffle_each_iteration"])
	if size <= 0 && size != unknown { // That is what shuffle(dataset.cardinality()) may pass, and means all elements.
		status.Refusef("buffer_size must be positive, got %d", size)
	}
	b.cardinality, b.shuffles = input.cardinality, true
	b.start = func(it *iterator) producer {
		draw := seeds.nextStream()
		source, waiting := it.open(input), it.newQueue()
		return func() element {
			waiting.fill(source, every(size))
			items := waiting.items
			if len(items) == 0 {
				return nil
			}
			chosen := int(draw()) % len(items)
			items[0], items[chosen] = items[chosen], items[0]
			return waiting.pop()
		}
	}
}

func buildShuffleAndRepeat(b *builder) {
	if count := b.int("count"); count == 0 || count < infinite {
		status.Refusef("count must be positive or -1, got %d", count)
	}
	buildShuffle(b)
	b.repeat(b.preceded())
}

func buildRandom(b *builder) {
	seeds := b.seeds(b.flags["rerandomize_each_iteration"])
	b.cardinality = infinite
	b.start = func(*iterator) producer {
		draw := seeds.nextStream()
		return func() element { return element{tensor.Scalar(int64(draw()))} }
	}
}
