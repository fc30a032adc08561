package data

import (
	"libtfgo/internal/limits"
	"libtfgo/runtime/op"
)

func init() { define(buildPrefetch, "PrefetchDataset") }

// A buffer whose size is left to the library ends at whichever of these comes first.
const tunedElements, tunedBytes = 16, 32 << 20

// tunedRoom returns the room for a stage that makes that many elements at once.
func tunedRoom(calls int) room {
	return room{elements: max(tunedElements, 2*calls), bytes: calls * tunedBytes, calls: calls, seats: newSeats(calls)}
}

func newSeats(count int) chan struct{} { return make(chan struct{}, count) }

// threads returns the number of threads for a value of num_parallel_calls.
func threads(env *op.Env, calls int) int {
	if calls == autotune {
		calls = env.Team.Size()
	}
	return min(calls, limits.ParallelCalls)
}

func buildPrefetch(b *builder) {
	input, size := b.input(), b.atLeast("buffer_size", autotune)
	b.cardinality = input.cardinality
	b.start = func(it *iterator) producer {
		r := tunedRoom(1)
		if size != autotune {
			r.elements, r.bytes = size, limits.PrefetchBytes
		}
		return it.workAhead(r, input.iterate, nil)
	}
}
