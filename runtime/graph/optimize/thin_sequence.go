package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// A classifier reads only the first position of a sequence, and a generator only the last. The layers that work on each
// position alone, which is most of a Transformer's last block, need not compute the others.

// position is the one that is read along the second axis of a tensor of three or more.
type position int

const (
	everyPosition position = iota
	firstPosition
	lastPosition
)

// sequences finds the ops that work on each position alone.
type sequences struct {
	*fuser
	sizes *sizes
	// flat has the nodes that give the positions of all examples as the rows of one matrix.
	flat map[*graph.Node]bool
}

// thinSequences leaves out the positions that nothing reads.
func thinSequences(f *folder, uses *fuser) {
	s := sequences{uses, f.sizes, map[*graph.Node]bool{}}
	wanted := wantedParts(uses, s.canThin, s.readBy)
	if len(wanted) == 0 {
		return
	}
	along, thinned := map[*graph.Node][]int{}, map[*graph.Node]bool{}
	for n := range wanted {
		along[n] = s.inputsAlong(n)
	}
	uses.body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		f.emit = emit
		readsThinned := slices.ContainsFunc(n.Inputs, func(o graph.Output) bool { return thinned[o.Node] })
		thinned[n] = wanted[n] != everyPosition && (readsThinned || isProduct(n) || s.flat[n])
		for _, i := range along[n] {
			if thinned[n] && !thinned[n.Inputs[i].Node] {
				n.Inputs[i] = f.pickPosition(n, n.Inputs[i], wanted[n])
			}
		}
		if thinned[n] && is(n, "Reshape") {
			f.reshapeOnePosition(n, s.flat[n])
		}
		if thinned[n] || readsThinned {
			f.infer(n)
		}
		emit(n)
		return nil
	})
}

func (s sequences) readBy(user, n *graph.Node, ofUser position) position {
	if ofUser == everyPosition {
		return s.slicedBy(user)
	}
	along := s.inputsAlong(user)
	for i, input := range user.Inputs {
		if input.Node == n && !slices.Contains(along, i) {
			return everyPosition
		}
	}
	return ofUser
}

// slicedBy returns the position to which a StridedSlice reduces its input. It would take the same from that alone.
func (s sequences) slicedBy(n *graph.Node) position {
	if !is(n, "StridedSlice") || !s.isFree(n) || len(shapeOf(n.Inputs[0]).Dims) < 3 {
		return everyPosition
	}
	const firstTwo, second = 0b11, 0b10
	begin, addsAxes := integers(n.Inputs[1]), sliceMask(n, "ellipsis")|sliceMask(n, "new_axis")
	if len(begin) < 2 || addsAxes&firstTwo != 0 || sliceMask(n, "shrink_axis")&second == 0 {
		return everyPosition
	}
	return map[int]position{0: firstPosition, -1: lastPosition}[begin[1]]
}

// canThin also notes the flat nodes before n, which are asked about later.
func (s sequences) canThin(n *graph.Node) bool {
	dims := dimsOf(n)
	switch {
	case s.flat[n]:
		return true
	case n.Types[0] != tensor.Float32 || len(n.Types) > 1 || len(dims) < 3 || dims[1] == 0 || dims[1] == 1:
		return false
	case is(n, "Reshape"):
		return s.noteFlatNodes(n)
	}
	return len(s.inputsAlong(n)) > 0
}

// noteFlatNodes reports whether a Reshape gives back the first two axes that an earlier one joined for a dense layer.
func (s sequences) noteFlatNodes(last *graph.Node) bool {
	var path []*graph.Node
	for n := last.Inputs[0].Node; len(path) < maxLayerOps; n = n.Inputs[0].Node {
		if !s.isFree(n) || s.soleUser(n) == nil || len(dimsOf(n)) != 2 || !is(n, "Reshape") && !s.worksOnEachRow(n) {
			return false
		}
		path = append(path, n)
		if is(n, "Reshape") {
			break
		}
	}
	first := path[len(path)-1]
	hasRowsOf := func(sequence, matrix graph.Output) bool {
		dims := shapeOf(sequence).Dims
		return len(dims) >= 3 && lastSize(matrix) > 0 && dims[2:].Count() == lastSize(matrix)
	}
	isUndone := is(first, "Reshape") &&
		hasRowsOf(first.Inputs[0], first.Out(0)) && hasRowsOf(last.Out(0), last.Inputs[0]) &&
		slices.Equal(s.sizes.dims(first.Inputs[0])[:2], s.sizes.dims(last.Out(0))[:2])
	for _, n := range path {
		s.flat[n] = isUndone
	}
	return isUndone
}

// worksOnEachRow reports whether n multiplies its first input by a matrix, or joins each row of it to a vector.
func (s sequences) worksOnEachRow(n *graph.Node) bool {
	if len(n.Inputs) != 2 || len(shapeOf(n.Inputs[0]).Dims) != 2 || !s.fixed.has(n.Inputs[1]) {
		return false
	}
	if _, ok := productOf(n); ok {
		return is(n, "MatMul")
	}
	return is(n, "BiasAdd", "Add", "AddV2") && shapeOf(n.Inputs[1]).Dims.Count() == lastSize(n.Inputs[1])
}

// inputsAlong returns those that have the positions of n. It returns none unless n treats each position alone.
func (s sequences) inputsAlong(n *graph.Node) (along []int) {
	first := []int{0}
	switch {
	case s.flat[n] || is(n, "Reshape") || is(n, "BiasAdd") && channelsLast(n):
		return first
	case isProduct(n):
		p, ok := productOf(n)
		return onlyIf(ok && len(shapeOf(n.Inputs[0]).Dims) >= p.summed+2, first)
	case is(n, "BiasAdd", "Select") || !s.isChainable(n):
		return nil
	case folds(n):
		return onlyIf(foldedAxes(n)[0] >= 2, first)
	}
	own := s.sizes.dims(n.Out(0))
	for i, input := range n.Inputs {
		dims := s.sizes.dims(input)
		switch axis := 1 + len(dims) - len(own); {
		case axis == 1 && dims[1] == own[1]:
			along = append(along, i)
		case !shapeOf(input).Ranked || axis >= 0 && dims[axis] != known(1):
			return nil
		}
	}
	return along
}

// pickPosition is add for x[:, position, None], which refuses an empty sequence as the final slice would have.
func (f *folder) pickPosition(before *graph.Node, x graph.Output, at position) graph.Output {
	const batch, sequence, added = 0b001, 0b010, 0b100
	attrs := op.Values{
		"T": op.Value(x.DType()), "Index": op.Value(tensor.Int32), "begin_mask": op.Value(batch), "end_mask": op.Value(batch),
		"shrink_axis_mask": op.Value(sequence), "new_axis_mask": op.Value(added),
	}
	index, specs := map[position]int{firstPosition: 0, lastPosition: -1}[at], tensor.Shape{3}
	return f.add(before, "StridedSlice", attrs, x,
		f.addInts(before, specs, 0, index, 0), f.addInts(before, specs, 0, index+1, 0), f.addInts(before, specs, 1, 1, 1))
}

// reshapeOnePosition gives a Reshape the sizes for sequences of one position.
func (f *folder) reshapeOnePosition(n *graph.Node, isFlat bool) {
	sizes := tensor.Shape{-1, lastSize(n.Out(0))}
	if !isFlat {
		sizes = append(tensor.Shape{-1, 1}, dimsOf(n)[2:]...)
	}
	n.Inputs[1] = f.addConstant(n, intsOf(n.InTypes[1], tensor.Shape{len(sizes)}, sizes))
}
