package optimize

import (
	"cmp"
	"fmt"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file tracks which unknown sizes are equal. A Shape op can then read an earlier tensor, often an argument, and
// leaves the op that makes its input free to be fused.

// size is a number plus what a symbol stands for: a size that is unknown, but has one value throughout a run. Symbol 0
// stands for zero.
type size struct{ symbol, number int }

// opaque is an integer of which nothing is known, not even that it equals another.
var opaque = size{symbol: -1}

const (
	// maxCombinedSizes bounds how many sizes one symbol may be the broadcast or the product of.
	maxCombinedSizes = 8
	// maxAddedSize keeps what is added to a symbol far from the limits of int32.
	maxAddedSize = 1 << 20
)

func known(number int) size { return size{number: number} }

func (s size) isKnown() bool { return s.symbol == 0 }

// asDim returns the size that an element of a shape asks for, or opaque if it may be negative.
func (s size) asDim() size {
	if s.number < 0 {
		return opaque
	}
	return s
}

func (s size) plus(other size) size {
	sum := size{s.symbol + other.symbol, s.number + other.number}
	isFar := func(s size) bool { return s.number < -maxAddedSize || s.number > maxAddedSize }
	if s == opaque || other == opaque || !s.isKnown() && !other.isKnown() || isFar(s) || isFar(other) {
		return opaque
	}
	return sum
}

func (s size) minus(other size) size {
	if s.symbol == other.symbol && s != opaque {
		s.symbol, other.symbol = 0, 0
	}
	if !other.isKnown() {
		return opaque
	}
	return s.plus(known(-other.number))
}

// sizes holds what is known of the outputs so far. It says nothing of guarded nodes, which may run many times or never.
type sizes struct {
	env     *op.Env
	symbols int
	// shapes has the sizes of outputs, and elements the contents of integer scalars and vectors.
	shapes, elements map[graph.Output][]size
	// named has a symbol for each set of sizes that have been broadcast or multiplied together. Members has the set
	// behind a broadcast, and factors that behind a product.
	named            map[string]size
	members, factors map[size][]size
	// positive marks the symbols that never stand for zero.
	positive map[int]bool
	origins  map[int]origin
	// reshapes has the first Reshape whose result has each symbol.
	reshapes map[int]graph.Output
	// soleReaders has the ops that read only a shape, and without which the op that makes their input would not run, nor
	// report its errors.
	soleReaders map[*graph.Node]bool
}

func newSizes(body *graph.Body, env *op.Env) *sizes {
	s := &sizes{
		env: env, shapes: map[graph.Output][]size{}, elements: map[graph.Output][]size{}, named: map[string]size{},
		members: map[size][]size{}, factors: map[size][]size{}, positive: map[int]bool{},
		origins: map[int]origin{}, reshapes: map[int]graph.Output{}, soleReaders: map[*graph.Node]bool{},
	}
	readsShape := func(n *graph.Node) bool { return is(n, "Shape", "OnesLike", "ZerosLike") }
	needed := make([]bool, len(body.Nodes))
	for _, result := range body.Results {
		needed[result.Node.ID] = true
	}
	for _, n := range body.Nodes {
		for _, input := range n.Inputs {
			needed[input.Node.ID] = needed[input.Node.ID] || !readsShape(n)
		}
	}
	for _, n := range body.Nodes {
		if readsShape(n) && !needed[n.Inputs[0].Node.ID] {
			s.soleReaders[n] = true
		}
	}
	return s
}

func (s *sizes) newSymbol() size {
	s.symbols++
	return size{symbol: s.symbols}
}

// dims returns the sizes of an output whose rank is known. The caller must not change them.
func (s *sizes) dims(o graph.Output) []size {
	if s.shapes[o] == nil {
		s.setDims(o, nil)
	}
	return s.shapes[o]
}

// setDims combines the sizes that a rule gives, or nil, with the static shape, and adds to that what the rule knows.
func (s *sizes) setDims(o graph.Output, given []size) {
	static := slices.Clone(shapeOf(o).Dims)
	dims := make([]size, len(static))
	for axis, number := range static {
		switch {
		case number != tensor.Unknown:
			dims[axis] = known(number)
		case len(given) != len(dims) || given[axis] == opaque || given[axis].isKnown() && given[axis].number < 0:
			dims[axis] = s.newSymbol()
		case given[axis].isKnown():
			dims[axis], static[axis] = given[axis], given[axis].number
		default:
			dims[axis] = given[axis]
		}
	}
	s.shapes[o], o.Node.Static[o.Index].Shape.Dims = dims, static
}

// isIndexVector reports whether an output is an integer scalar, or a vector that is short enough to be a shape.
func isIndexVector(o graph.Output) bool {
	shape := shapeOf(o)
	return (o.DType() == tensor.Int32 || o.DType() == tensor.Int64) && shape.Known() && len(shape.Dims) <= 1 &&
		!isLarge(shape.Dims)
}

// values returns the elements of an output, or nil if it is no index vector.
func (s *sizes) values(o graph.Output) []size {
	switch {
	case !isIndexVector(o):
		return nil
	case constant(o) != nil:
		return slicex.Map(integers(o), known)
	case s.elements[o] != nil:
		return s.elements[o]
	}
	return slices.Repeat([]size{opaque}, shapeOf(o).Dims.Count())
}

// broadcast returns the size that two sizes give, if they broadcast at all.
func (s *sizes) broadcast(a, b size) size {
	switch {
	case a == b || b == known(1):
		return a
	case a == known(1) || b.isKnown():
		return b
	case a.isKnown():
		return a
	}
	var all []size
	for _, one := range [...]size{a, b} {
		all = append(all, s.members[one]...)
		if s.members[one] == nil {
			all = append(all, one)
		}
	}
	slices.SortFunc(all, compareSizes)
	all = slices.Compact(all)
	return s.combined("broadcast", all, s.members)
}

func compareSizes(a, b size) int { return cmp.Or(a.symbol-b.symbol, a.number-b.number) }

// combined returns the symbol for a sorted list of sizes that are combined in some way, and records that in lists.
func (s *sizes) combined(way string, parts []size, lists map[size][]size) size {
	key := fmt.Sprint(way, parts)
	if _, isNamed := s.named[key]; !isNamed {
		whole := s.newSymbol()
		s.named[key], s.positive[whole.symbol] = whole, s.arePositive(parts)
		if len(parts) <= maxCombinedSizes {
			lists[whole] = parts
		}
	}
	return s.named[key]
}

// visit works out the sizes and elements of a node's outputs, after inference has.
func (s *sizes) visit(n *graph.Node) {
	isUnranked := func(o graph.Output) bool { return !shapeOf(o).Ranked }
	if n.Role != graph.Kernel || n.Guarded || len(n.Types) == 0 || isUnranked(n.Out(0)) ||
		slices.ContainsFunc(n.Inputs, isUnranked) {
		return
	}
	if !n.Static[0].Shape.Known() {
		dims := s.dimsByRule(n)
		s.setDims(n.Out(0), dims)
		for o := 1; o < len(n.Types) && is(n, "Split", "SplitV", "Unpack"); o++ {
			s.setDims(n.Out(o), dims)
		}
	}
	if isIndexVector(n.Out(0)) && n.Static[0].Value == nil {
		s.noteElements(n)
	}
}
