package optimize

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file lets a chain end in a sum or a mean over leading axes, so that its terms are never stored.

// total is such an op. The loop adds up the axes from first to end, and a reduction of what it gives does the rest.
type total struct {
	isMean     bool
	axes       []int
	first, end int
}

// totalAt returns nil unless n is a total whose terms would not stay in the first cache.
func (f *fuser) totalAt(n *graph.Node) *total {
	const minTerms, minRows = 16 << 10, 16
	if !is(n, "Sum", "Mean") || !f.isFree(n) || !hasFormula(n) || f.isChainable(n) {
		return nil
	}
	shape, axes := shapeOf(n.Inputs[0]).Dims, foldedAxes(n)
	if len(axes) == 0 {
		return nil
	}
	t := &total{isMean: is(n, "Mean"), axes: axes, end: min(axes[len(axes)-1]+1, len(shape)-1)}
	for t.first = t.end; slices.Contains(axes, t.first-1); {
		t.first--
	}
	isBelow := func(sizes tensor.Shape, least int) bool {
		return sizes.Count() != tensor.Unknown && sizes.Count() < least
	}
	width := shape[t.end:].Count()
	if width < 2 || width > loop.MaxRow || isBelow(shape, minTerms) || isBelow(shape[t.first:t.end], minRows) {
		return nil
	}
	return t
}

// chainForTotal returns nil unless n is a total whose terms come from elementwise ops, and go nowhere else.
func (f *fuser) chainForTotal(n *graph.Node) *chain {
	t := f.totalAt(n)
	if t == nil {
		return nil
	}
	terms := n.Inputs[0].Node
	if !f.isChainable(terms) || f.soleUser(terms) != n || terms.Device != n.Device {
		return nil
	}
	c := f.chainEndingIn(terms, nil)
	if len(c.nodes) == 0 || slices.ContainsFunc(c.nodes, folds) {
		return nil
	}
	c.total = t
	return c
}

// layOut fills in the layout and the partial sums for terms of a shape.
func (t *total) layOut(b *boundChain, program *loop.Program, terms tensor.Shape, ports []loop.View) {
	var rowAxes []int
	for axis := t.end; axis < len(terms); axis++ {
		rowAxes = append(rowAxes, axis)
	}
	b.layout = program.Broadcasting(terms, rowAxes, append(ports, loop.Whole(terms)))
	b.partial, b.divisor = slices.Clone(terms), terms.Count()/b.result.Count()
	for axis := t.first; axis < t.end; axis++ {
		b.partial[axis] = 1
	}
	b.partial[t.first] = b.layout.SumGroups(terms[t.first:t.end].Count())
}

// run takes the addresses of all the ports but the last.
func (t *total) run(c *op.Call, b *boundChain, addresses []unsafe.Pointer) {
	out := c.Out(0)
	partial := c.Temp(out.DType(), b.partial...)
	b.layout.RunSums(c.Team(), append(slices.Clone(addresses), partial.Pointer()))
	prim.Reduce(c.Team(), prim.OpAdd, out, partial, t.axes)
	if t.isMean {
		prim.Map(c.Team(), prim.OpDiv.For(out.DType()), out, out, c.Own(prim.Number(out.DType(), float64(b.divisor))))
	}
}
