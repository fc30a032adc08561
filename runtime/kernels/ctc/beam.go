package ctc

import (
	"cmp"
	"container/heap"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// chance holds log probabilities that the steps so far spell a prefix: in total, by the paths that end in a blank, and
// by those that end in a label.
type chance struct{ total, blank, label float64 }

func noChance() chance { return chance{impossible, impossible, impossible} }

// prefix is a node in the tree of label sequences.
type prefix struct {
	edge
	before, now chance
}

// edge names a prefix by a shorter one and its last label.
type edge struct {
	parent *prefix
	last   int
}

func (p *prefix) inBeam() bool { return p.now.total != impossible }

// leadingTo returns the log probability of the ways to spell p, before this step, that a new label can follow.
func (p *prefix) leadingTo(label int) float64 {
	if label == p.last { // A repeat counts only after a blank.
		return p.before.blank
	}
	return p.before.total
}

func (p *prefix) labels(mergeRepeats bool) []int64 {
	var labels []int64
	for ; p.parent != nil; p = p.parent {
		labels = append(labels, int64(p.last))
	}
	slices.Reverse(labels)
	if mergeRepeats {
		return slices.Compact(labels)
	}
	return labels
}

// leastFirst is a heap of prefixes with the least likely on top.
type leastFirst []*prefix

func (h leastFirst) Len() int           { return len(h) }
func (h leastFirst) Less(i, j int) bool { return h[i].now.total < h[j].now.total }
func (h leastFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *leastFirst) Push(p any)        { *h = append(*h, p.(*prefix)) }

func (h *leastFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// beam keeps the most likely prefixes from step to step. The blank is the last class.
type beam struct {
	width  int
	kept   leastFirst
	tree   map[edge]*prefix
	cancel *cancel.Manager
}

func newBeam(width int, cancel *cancel.Manager) *beam {
	empty := &prefix{edge: edge{last: -1}, now: chance{label: impossible}}
	return &beam{width, leastFirst{empty}, map[edge]*prefix{}, cancel}
}

// ranked returns the prefixes in the beam, the most likely first.
func (b *beam) ranked() []*prefix {
	return slices.SortedStableFunc(slices.Values(b.kept), func(p, q *prefix) int {
		return cmp.Compare(q.now.total, p.now.total)
	})
}

func (b *beam) admits(total float64) bool {
	return total > impossible && (len(b.kept) < b.width || total > b.kept[0].now.total)
}

// advance takes in one step.
func (b *beam) advance(logits []float64) {
	norm, blank, branches := logSum(logits), len(logits)-1, b.ranked()
	for _, p := range branches {
		p.before = p.now
	}
	for _, p := range branches {
		if p.parent != nil {
			if p.parent.inBeam() {
				p.now.label = logAdd(p.now.label, p.parent.leadingTo(p.last))
			}
			p.now.label += logits[p.last] - norm
		}
		p.now.blank = p.before.total + logits[blank] - norm
		p.now.total = logAdd(p.now.blank, p.now.label)
	}
	b.kept = append(b.kept[:0], branches...)
	heap.Init(&b.kept)
	for _, p := range branches {
		if b.admits(p.before.total) {
			b.checkRoom(blank)
			for label, logit := range logits[:blank] {
				b.offer(edge{p, label}, logit-norm+p.leadingTo(label))
			}
		}
	}
}

// checkRoom throws if the search is cancelled, or if the tree could not take more prefixes.
func (b *beam) checkRoom(more int) {
	const bytesPerPrefix = 512 // With its place in the map, and the garbage collector's slack.
	status.Check(b.cancel.Err())
	status.Check(buffer.Check(len(b.tree)+more, bytesPerPrefix))
}

// offer gives a prefix that is not in the beam a place there, if it is likely enough.
func (b *beam) offer(name edge, total float64) {
	p := b.tree[name]
	switch {
	case p != nil && p.inBeam():
		return
	case !b.admits(total):
		if p != nil {
			p.before = noChance()
		}
		return
	case p == nil:
		p = &prefix{edge: name, before: noChance()}
		b.tree[name] = p
	}
	if len(b.kept) == b.width {
		heap.Pop(&b.kept).(*prefix).now = noChance()
	}
	p.now = chance{total, impossible, total}
	heap.Push(&b.kept, p)
}
