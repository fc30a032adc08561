package optimize

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file lets a Shape op read its sizes from earlier tensors.

// origin is an axis of a tensor whose shape can be read at no cost to fusion.
type origin struct {
	graph.Output
	axis int
}

// noteOrigin lets later Shape ops read the sizes of an output.
func (s *sizes) noteOrigin(o graph.Output) {
	if o.Node.Guarded || shapeOf(o).Known() {
		return
	}
	for axis, dim := range s.dims(o) {
		if _, hasOrigin := s.origins[dim.symbol]; !hasOrigin && !dim.isKnown() {
			s.origins[dim.symbol] = origin{o, axis}
		}
	}
}

// isUnread reports whether addSize has no way to get a size.
func (s *sizes) isUnread(dim size) bool {
	if dim.isKnown() || s.origins[dim.symbol].Node != nil {
		return false
	}
	factors := s.factors[size{symbol: dim.symbol}]
	return factors == nil || slices.ContainsFunc(factors, s.isUnread)
}

// noteReshape is told of each Reshape that stays in the body.
func (s *sizes) noteReshape(n *graph.Node) {
	for _, dim := range s.shapes[n.Out(0)] {
		if _, isSeen := s.reshapes[dim.symbol]; !isSeen && !dim.isKnown() {
			s.reshapes[dim.symbol] = n.Out(0)
		}
	}
}

// readFromReshapes gives an origin to the sizes that a Reshape has worked out. The scores of an attention, which some
// models check the shape of, then need not exist.
func (s *sizes) readFromReshapes(dims []size) {
	for _, dim := range dims {
		if first, isSeen := s.reshapes[dim.symbol]; isSeen && s.isUnread(dim) {
			s.noteOrigin(first)
		}
	}
}

// withEarlierSizes returns an output that can stand for n: the input of a Reshape that keeps every size, or the sizes
// of a Shape as earlier tensors have them.
func (f *folder) withEarlierSizes(n *graph.Node) (graph.Output, bool) {
	if !is(n, "Shape", "Reshape") || n.Guarded || !canBypass(n) {
		return graph.Output{}, false
	}
	x, s := n.Inputs[0], f.sizes
	if !shapeOf(x).Ranked || shapeOf(x).Known() || x.DType().IsRef() {
		return x, false
	}
	dims := s.dims(x)
	if is(n, "Reshape") {
		return x, n.Static[0].Shape.Ranked && slices.Equal(s.reshaped(n), dims)
	}
	if isProduct(x.Node) && !f.fixed.has(x.Node.Inputs[1]) {
		s.readFromReshapes(dims)
	}
	isOwn := func(dim size) bool { return s.origins[dim.symbol].Output == x || dim.number > math.MaxInt32 }
	if n.Types[0] != tensor.Int32 || s.soleReaders[n] || slices.ContainsFunc(dims, s.isUnread) ||
		slices.ContainsFunc(dims, isOwn) {
		s.noteOrigin(x)
		return x, false
	}
	scalars := slicex.Map(dims, func(dim size) graph.Output { return f.addSize(n, dim) })
	return f.add(n, "Pack", op.Values{"T": op.Value(tensor.Int32), "N": op.Value(len(dims))}, scalars...), true
}

// addSize emits an int32 scalar with a size that is not unread. Sharing later removes the repeats.
func (f *folder) addSize(before *graph.Node, dim size) graph.Output {
	if dim.isKnown() {
		return f.addInts(before, nil, dim.number)
	}
	ints := op.Value(tensor.Int32)
	var scalar graph.Output
	if from := f.sizes.origins[dim.symbol]; from.Node != nil {
		shape := f.add(before, "Shape", op.Values{"T": op.Value(from.DType()), "out_type": ints}, from.Output)
		scalar = f.add(before, "GatherV2", op.Values{"Tparams": ints, "Tindices": ints, "Taxis": ints},
			shape, f.addInts(before, nil, from.axis), f.addInts(before, nil, 0))
		dim.number -= f.sizes.dims(from.Output)[from.axis].number
	} else {
		factors := f.sizes.factors[size{symbol: dim.symbol}]
		scalar = f.addSize(before, factors[0])
		for _, factor := range factors[1:] {
			scalar = f.add(before, "Mul", op.Values{"T": ints}, scalar, f.addSize(before, factor))
		}
	}
	if dim.number != 0 {
		return f.add(before, "AddV2", op.Values{"T": ints}, scalar, f.addInts(before, nil, dim.number))
	}
	return scalar
}
