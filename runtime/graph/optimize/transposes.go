package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// A model that was made with its channels first has a Transpose on each side of every convolution. Most ops between two
// of them work as well on the axes in any order. So the first moves down past those, and the two cancel. Others end up
// next to an attention, which reads its operands in any order.

// maxMovedResults keeps planning linear, since the readers of an op are looked at for each of its results.
const maxMovedResults = 64

// regions groups the ops past which the same transposes would move. They move for a whole region, or not at all.
type regions struct {
	*fuser
	// orders has, for each op of a region, the permutation that would move from its inputs to its results.
	orders map[*graph.Node][]int
	// joined has, for each Transpose, the one that it would be together with any that moves down to it, or nil for none.
	joined map[*graph.Node][]int
	// leaders leads from each node of a region to the one that stands for it.
	leaders map[*graph.Node]*graph.Node
}

// sinkTransposes moves them down wherever no more elements are transposed afterwards than before.
func sinkTransposes(f *folder, uses *fuser) {
	r := regions{uses, map[*graph.Node][]int{}, map[*graph.Node][]int{}, map[*graph.Node]*graph.Node{}}
	for _, n := range uses.body.Nodes {
		r.admit(n)
	}
	if len(r.leaders) == 0 {
		return
	}
	saved, followsPad := map[*graph.Node]float64{}, map[*graph.Node]bool{}
	for _, n := range uses.body.Nodes {
		if isFixedPad(n) && r.orders[n] == nil && uses.soleUser(n) != nil {
			followsPad[uses.soleUser(n)] = true
		}
		if r.leaders[n] != nil {
			saved[r.leaderOf(n)] += r.savedAt(n)
		}
	}
	uses.body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		f.emit = emit
		switch {
		case r.orders[n] != nil && saved[r.leaderOf(n)] >= 0:
			return graph.Bypass(n, f.beforeTransposing(n, r.orders[n])...)
		case isPlainTranspose(n) && isPlainTranspose(n.Inputs[0].Node):
			return graph.Bypass(n, f.transposed(n, n.Inputs[0], permutation(n)))
		case isPlainTranspose(n) && followsPad[n]: // A layer can then take over the padding.
			return graph.Bypass(n, f.padTransposed(n.Inputs[0].Node, permutation(n)))
		}
		emit(n)
		return nil
	})
}

func isPlainTranspose(n *graph.Node) bool { return len(permutation(n)) > 1 && isPlainOp(n) }

// orderOf returns the permutation that would come last in making an output, or nil.
func (r regions) orderOf(o graph.Output) []int {
	if order, isTranspose := r.joined[o.Node]; isTranspose {
		return order
	}
	return resultOrder(o, r.orders[o.Node])
}

func (r regions) leaderOf(n *graph.Node) *graph.Node {
	for r.leaders[n] != n {
		r.leaders[n] = r.leaders[r.leaders[n]]
		n = r.leaders[n]
	}
	return n
}

// admit adds n to the regions of its inputs, if a transpose can move past it.
func (r regions) admit(n *graph.Node) {
	if !r.isFree(n) || !isPlainOp(n) || len(n.Types) > maxMovedResults {
		return
	}
	if isPlainTranspose(n) {
		r.admitTranspose(n)
		return
	}
	var order []int
	if hasChannelsFirst(n) {
		order = channelsFirst
	}
	for _, input := range imagesOf(n) {
		if order == nil && len(shapeOf(input).Dims) >= len(dimsOf(n)) {
			order = r.orderOf(input)
		}
	}
	if order == nil || !suitsOrder(n, order) {
		return
	}
	r.orders[n], r.leaders[n] = order, n
	for _, input := range imagesOf(n) {
		if r.passes(input, n) {
			r.leaders[r.leaderOf(input.Node)] = r.leaderOf(n)
		}
	}
}

func (r regions) admitTranspose(n *graph.Node) {
	order := permutation(n)
	r.leaders[n] = n
	if earlier := r.orderOf(n.Inputs[0]); earlier != nil {
		order, r.leaders[n] = composed(earlier, order), n.Inputs[0].Node
	}
	if slices.IsSorted(order) {
		order = nil
	}
	r.joined[n] = order
}

// passes reports whether a reader would take an output as it is before its transpose.
func (r regions) passes(o graph.Output, reader *graph.Node) bool {
	return r.orders[reader] != nil && slices.Equal(r.orders[reader], r.orderOf(o)) && slices.Contains(imagesOf(reader), o)
}

// savedAt returns how many elements fewer would be transposed around a node of a region.
func (r regions) savedAt(n *graph.Node) (saved float64) {
	if isPlainTranspose(n) {
		saved += likelyCount(n.Out(0))
	}
	for _, input := range imagesOf(n) {
		if !r.passes(input, n) && !r.fixed.has(input) && shapeOf(input).Dims.Count() != 1 {
			saved -= likelyCount(input)
		}
	}
	if hasChannelsFirst(n) && n.Attrs["strides"] != nil { // Its kernel transposes both images.
		saved += likelyCount(imagesOf(n)[0]) + likelyCount(n.Out(0))
	}
	for o := range n.Types {
		if r.orderOf(n.Out(o)) != nil && r.isStillNeeded(n.Out(o)) {
			saved -= likelyCount(n.Out(o))
		}
	}
	return saved
}

// isStillNeeded reports whether anything would read an output after its transpose.
func (r regions) isStillNeeded(o graph.Output) bool {
	return slices.ContainsFunc(r.users[o.Node.ID], func(user *graph.Node) bool {
		return user == nil || slices.Contains(user.Inputs, o) && !isPlainTranspose(user) && !r.passes(o, user)
	})
}

// beforeTransposing is add for the op of n on inputs whose transposes are undone, and for transposes of its results.
func (f *folder) beforeTransposing(n *graph.Node, order []int) []graph.Output {
	attrs, inputs := f.reordered(n, order)
	first, end := imageInputs(n)
	for i := first; i < end; i++ {
		if shapeOf(inputs[i]).Dims.Count() != 1 || len(shapeOf(inputs[i]).Dims) == len(order) {
			inputs[i] = f.transposed(n, f.withRank(n, inputs[i], len(order)), inverseOf(order))
		}
	}
	moved := f.addAll(n, n.Op(), attrs, inputs...)
	for o := range moved {
		if after := resultOrder(n.Out(o), order); after != nil {
			moved[o] = f.transposed(n, moved[o], after)
		}
	}
	return moved
}

// padTransposed is add for the transpose of what a Pad gives, with the padding last.
func (f *folder) padTransposed(pad *graph.Node, order []int) graph.Output {
	attrs, inputs := f.reordered(pad, inverseOf(order))
	return f.add(pad, "Pad", attrs, f.transposed(pad, inputs[0], order), inputs[1])
}

// withRank is add for as many first axes of size one as x lacks.
func (f *folder) withRank(before *graph.Node, x graph.Output, rank int) graph.Output {
	for range rank - len(shapeOf(x).Dims) {
		x = f.expand(before, x, 0)
	}
	return x
}

// transposed is add for a Transpose. It makes one of two in a row, and none of one that changes nothing.
func (f *folder) transposed(before *graph.Node, x graph.Output, order []int) graph.Output {
	if isPlainTranspose(x.Node) {
		x, order = x.Node.Inputs[0], composed(permutation(x.Node), order)
	}
	if slices.IsSorted(order) {
		return x
	}
	axes := f.addInts(before, tensor.Shape{len(order)}, order...)
	return f.add(before, "Transpose", op.Values{"T": op.Value(x.DType())}, x, axes)
}

// composed returns the permutation that does one and then another.
func composed(first, second []int) []int {
	return slicex.Map(second, func(axis int) int { return first[axis] })
}

func inverseOf(order []int) []int {
	inverse := make([]int, len(order))
	for i, axis := range order {
		inverse[axis] = i
	}
	return inverse
}
