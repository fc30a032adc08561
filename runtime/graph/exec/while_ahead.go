package exec

import "libtfgo/runtime/base/tensor"

// A product of a few rows is as slow as reading its weights. So a loop multiplies the items of its input sequence for
// several rounds at once, in blocks that are small enough to stay in the cache.
const (
	blockRows      = 64
	minBlockRounds = 4
)

// lookahead holds the products that a loop can compute before the rounds that use them.
type lookahead struct {
	// counter is the variable that holds the index of the item.
	counter int
	// products gives count results. Its last argument takes the rows of several items. Rest is the body without them.
	products, rest *part
	count          int
}

// block holds, as its results, the products of the items from start up to end.
type block struct {
	repeater
	sequence   *tensor.Tensor
	start, end int
	failed     bool
}

// takeProducts puts the products of this round among the values. If it reports false, the round must run the whole
// body, which also reports whatever is wrong.
func (r *rounds) takeProducts() bool {
	b, counter := &r.block, r.values[r.ahead.counter]
	if b.failed || b.sequence.Rank() != 3 || counter.Rank() != 0 {
		return false
	}
	index, rows := int(tensor.Data[int32](counter)[0]), b.sequence.Dim(1)
	if index < 0 || index >= b.sequence.Dim(0) || rows == 0 || rows > blockRows/minBlockRounds {
		return false
	}
	if (index < b.start || index >= b.end) && !r.fillBlock(index) {
		return false
	}
	for i, product := range b.results {
		width := product.Dim(1)
		r.values[r.variables+r.sliced+i] = product.View((index-b.start)*rows*width, tensor.Shape{rows, width})
	}
	return true
}

func (r *rounds) fillBlock(start int) bool {
	b := &r.block
	rows, width := b.sequence.Dim(1), b.sequence.Dim(2)
	b.start, b.end = start, min(start+blockRows/rows, b.sequence.Dim(0))
	r.values[r.variables] = b.sequence.View(start*rows*width, tensor.Shape{(b.end - start) * rows, width})
	b.load(r.values)
	tensor.ReleaseAll(r.values[r.variables:])
	b.failed = b.run(r.env) != nil
	return !b.failed
}
