package list

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"libtfgo/runtime/base/tensor"
)

const (
	fanBits = 5
	fan     = 1 << fanBits
)

// sequence is an array of tensors, any of which may be unset, stored as a tree whose nodes are shared between copies.
// A copy costs nothing, and a change copies only the shared nodes on its path. So a loop takes linear time even if it
// keeps the list of an earlier step, and a long list with one element, such as the gradient of a read, is small.
type sequence struct {
	root   *node
	length int
	tensor.Nesting
}

// node has branches or, at height 0, leaves. A nil node stands for unset elements.
type node struct {
	refs     atomic.Int32
	branches []*node
	leaves   []*tensor.Tensor
}

func heightFor(length int) int { return (bits.Len(uint(max(length, 2)-1)) - 1) / fanBits }

func digit(index, height int) int { return index >> (height * fanBits) % fan }

func (n *node) retain() *node {
	if n != nil {
		n.refs.Add(1)
	}
	return n
}

func (n *node) release() {
	if n == nil || n.refs.Add(-1) > 0 {
		return
	}
	tensor.ReleaseAll(n.leaves)
	for _, branch := range n.branches {
		branch.release()
	}
}

// writable makes the node at a place one that nobody else holds, and returns it.
func writable(place **node, height int) *node {
	old := *place
	if old != nil && old.refs.Load() == 1 {
		return old
	}
	fresh := new(node).retain()
	if height == 0 {
		fresh.leaves = make([]*tensor.Tensor, fan)
	} else {
		fresh.branches = make([]*node, fan)
	}
	if old != nil {
		for i, branch := range old.branches {
			fresh.branches[i] = branch.retain()
		}
		for i, leaf := range old.leaves {
			if leaf != nil {
				fresh.leaves[i] = leaf.Retain()
			}
		}
		old.release()
	}
	*place = fresh
	return fresh
}

func (s *sequence) clone() sequence { return sequence{s.root.retain(), s.length, s.Nesting} }

// at returns an element, or nil.
func (s *sequence) at(index int) *tensor.Tensor {
	n := s.root
	for height := heightFor(s.length); n != nil && height > 0; height-- {
		n = n.branches[digit(index, height)]
	}
	if n == nil {
		return nil
	}
	return n.leaves[index%fan]
}

// set stores an element, growing the sequence if need be, and takes over the reference to it. It throws.
func (s *sequence) set(index int, item *tensor.Tensor) {
	admit(&s.Nesting, item)
	if index >= s.length {
		s.resize(index + 1)
	}
	place := &s.root
	for height := heightFor(s.length); height > 0; height-- {
		place = &writable(place, height).branches[digit(index, height)]
	}
	leaf := &writable(place, 0).leaves[index%fan]
	(*leaf).Release()
	*leaf = item
}

// resize drops elements from the end, or adds unset ones.
func (s *sequence) resize(length int) {
	height, wanted := heightFor(s.length), heightFor(length)
	if length < s.length {
		truncate(&s.root, height, length)
	}
	for ; s.root != nil && height > wanted; height-- {
		old := s.root
		s.root = old.branches[0].retain()
		old.release()
	}
	for ; s.root != nil && height < wanted; height++ {
		old := s.root
		s.root = nil
		writable(&s.root, height+1).branches[0] = old
	}
	s.length = length
}

func truncate(place **node, height, keep int) {
	switch branchSpan := 1 << (height * fanBits); {
	case *place == nil || keep >= branchSpan*fan:
	case keep <= 0:
		(*place).release()
		*place = nil
	case height == 0:
		tensor.ReleaseAll(writable(place, 0).leaves[keep:])
	default:
		branches := writable(place, height).branches
		for i := keep / branchSpan; i < fan; i++ {
			truncate(&branches[i], height-1, keep-i*branchSpan)
		}
	}
}

// all yields the elements that are set, in order.
func (s *sequence) all() iter.Seq2[int, *tensor.Tensor] {
	return func(yield func(int, *tensor.Tensor) bool) { s.root.walk(0, yield) }
}

func (n *node) walk(prefix int, yield func(int, *tensor.Tensor) bool) bool {
	if n == nil {
		return true
	}
	for i, branch := range n.branches {
		if !branch.walk(prefix*fan+i, yield) {
			return false
		}
	}
	for i, leaf := range n.leaves {
		if leaf != nil && !yield(prefix*fan+i, leaf) {
			return false
		}
	}
	return true
}

// merge takes in the elements of a sequence of the same length. Where both are set, join gives a new tensor.
func (s *sequence) merge(other *sequence, join func(a, b *tensor.Tensor) *tensor.Tensor) {
	s.Join(other.Nesting)
	mergeNodes(&s.root, other.root, heightFor(s.length), join)
}

func mergeNodes(place **node, other *node, height int, join func(a, b *tensor.Tensor) *tensor.Tensor) {
	if other == nil {
		return
	}
	if *place == nil {
		*place = other.retain()
		return
	}
	n := writable(place, height)
	for i, branch := range other.branches {
		mergeNodes(&n.branches[i], branch, height-1, join)
	}
	for i, leaf := range other.leaves {
		switch old := n.leaves[i]; {
		case leaf == nil:
		case old == nil:
			n.leaves[i] = leaf.Retain()
		default:
			n.leaves[i] = join(old, leaf)
			old.Release()
		}
	}
}
