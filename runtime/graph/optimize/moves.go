package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// moved is a tensor, and the ops that make an operand of it, in order.
type moved struct {
	source graph.Output
	moves  []*graph.Node
}

// movedInto goes back from an operand through the ops that do nothing but move elements for it.
func (f *fuser) movedInto(operand graph.Output) moved {
	m := moved{source: operand}
	for n := operand.Node; f.isFree(n) && len(f.users[n.ID]) == 1; n = m.source.Node {
		if !reshapes(n) && !copies(n) {
			break
		}
		m.source, m.moves = n.Inputs[0], slices.Insert(m.moves, 0, n)
	}
	return m
}

// axes says where the elements of the operand lie in the source.
func (m moved) axes(shapes actualShapes) axes {
	a := denseAxes(shapes.of(m.source))
	for _, n := range m.moves {
		a = a.through(n, shapes)
	}
	return a
}

func copies(n *graph.Node) bool { return repeats(n) || permutation(n) != nil }

// fuseMoves makes one copy of several transposes and repeats with reshapes between them, as cut an image into patches
// or enlarge it.
func fuseMoves(f *fuser) {
	for _, last := range slices.Backward(f.body.Nodes) {
		if !f.isFree(last) || !copies(last) || !last.Types[0].Is(tensor.Plain) {
			continue
		}
		m := f.movedInto(last.Inputs[0])
		followsCopy := slices.ContainsFunc(m.moves, copies)
		m.moves = append(m.moves, last)
		if !followsCopy || m.hasNoView() {
			continue
		}
		group := m.moves
		u := f.unfused(group, []graph.Output{m.source})
		m.moves = u.nodes
		k := movesKernel{sharedBindings(f, u, m.bind)}
		f.replace(group, "_Moves", k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
	}
}

// hasNoView reports whether the shapes are known already, and a reshape cuts across the axes that have been moved.
func (m moved) hasNoView() bool {
	shapes, known := actualShapes{m.source: m.source.Static()}, shapeOf(m.source).Known()
	for _, n := range m.moves {
		shapes[n.Out(0)], known = n.Static[0], known && n.Static[0].Shape.Known()
	}
	return known && !status.Tolerate(func() { m.bind(shapes) })
}

// movesKernel runs some moves. Its inputs are their source, and then any sizes.
type movesKernel struct{ *bindings[boundMoves] }

// boundMoves has the shape of a result, and its elements as they lie in the source.
type boundMoves struct {
	result       tensor.Shape
	view, target loop.View
}

func (m moved) bind(shapes actualShapes) *boundMoves {
	result := shapes.of(m.moves[len(m.moves)-1].Out(0))
	if result.Count() == 0 {
		return nil
	}
	view := m.axes(shapes).joined()
	return &boundMoves{result, view, loop.Whole(view.Dims)}
}

func (k movesKernel) run(c *op.Call) {
	b := k.find(c)
	if b == nil {
		k.unfused.run(c)
		return
	}
	c.Set(0, b.result...)
	to := prim.Strided{Tensor: c.Out(0), Strides: b.target.Strides}
	prim.Copy(c.Team(), b.view.Dims, to, prim.Strided{Tensor: c.In(0), Strides: b.view.Strides})
}
