package data

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/op"
)

func init() {
	define(buildInterleave, "FlatMapDataset", "InterleaveDataset",
		"ParallelInterleaveDataset", "ExperimentalParallelInterleaveDataset", "LegacyParallelInterleaveDatasetV2",
		"ParallelInterleaveDatasetV2", "ParallelInterleaveDatasetV3", "ParallelInterleaveDatasetV4")
}

// readAheadBytes bounds what a parallel interleave holds ready of each of its open datasets.
const readAheadBytes = 4 << 20

// interleaving says how many datasets are open at once, and how many elements each gives in its turn.
type interleaving struct {
	f            function
	cycle, block int
	// calls is the value of num_parallel_calls, or zero if nothing is read ahead.
	calls int
}

func buildInterleave(b *builder) {
	input, plan := b.input(), interleaving{f: b.function("f", "other_arguments"), cycle: 1, block: math.MaxInt}
	if b.has("cycle_length") {
		plan.cycle, plan.block = b.tunable("cycle_length"), b.atLeast("block_length", 1)
	}
	if b.has("num_parallel_calls") {
		plan.calls = b.tunable("num_parallel_calls")
	} else if b.has("buffer_output_elements") { // The first versions have a thread for each open dataset.
		plan.calls = plan.cycle
	}
	if plan.cycle == autotune {
		plan.cycle = parallel.CPUs()
		if plan.calls > 0 {
			plan.cycle = min(plan.cycle, plan.calls)
		}
	}
	b.start = func(it *iterator) producer {
		c := &cycle{interleaving: plan, env: it.env, source: it.open(input)}
		if plan.calls != 0 {
			c.seats = newSeats(threads(it.env, plan.calls))
		}
		it.onClose(c.close)
		return c.next
	}
}

// cycle is one pass of an interleave.
type cycle struct {
	interleaving
	env    *op.Env
	source *iterator
	seats  chan struct{}
	// open has a place for each dataset that takes turns. It is nil where one has ended.
	open []*iterator
	// at is the place whose turn it is, and given counts the elements of that turn.
	at, given int
}

func (c *cycle) next() element {
	for {
		if c.at == len(c.open) {
			c.open = append(c.open, nil)
		}
		if c.open[c.at] == nil && !c.refill() {
			return nil
		}
		e := c.open[c.at].next()
		c.given++
		if e == nil {
			c.open[c.at] = nil
		}
		if e == nil || c.given == c.block {
			c.at, c.given = (c.at+1)%c.cycle, 0
		}
		if e != nil {
			return e
		}
	}
}

// refill opens a dataset at the place whose turn it is. If the source has no more, the turn goes to the next place that
// has one. It reports whether there is any.
func (c *cycle) refill() bool {
	if e := c.source.next(); e != nil {
		c.open[c.at] = c.begin(e)
		return true
	}
	for len(c.open) > 0 && c.open[c.at] == nil {
		c.open = slices.Delete(c.open, c.at, c.at+1)
		if c.at == len(c.open) {
			c.at = 0
		}
	}
	c.cycle = len(c.open)
	return len(c.open) > 0
}

// begin takes over an element of the source, and returns an iterator over the dataset that it stands for.
func (c *cycle) begin(e element) *iterator {
	if c.seats == nil {
		return c.f.iterate(c.env, e)
	}
	inner := c.f.callForDataset(c.env, e)
	defer inner.Release()
	r := room{elements: max(tunedElements, c.block), bytes: readAheadBytes, calls: 1, seats: c.seats}
	readAhead := newDataset(inner.name, inner.spec)
	readAhead.start = func(it *iterator) producer { return it.workAhead(r, inner.iterate, nil) }
	return readAhead.iterate(nested(c.env, inner))
}

func (c *cycle) close() {
	for _, inner := range c.open {
		inner.close()
	}
}
