package optimize

import (
	"strings"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/state/resource"
)

// writtenShapes lets inference know the shapes of the variables that a run writes, as a training step does. It trusts
// a shape that the graph declares in full and that the variable has now, up to the first op that might change it.
type writtenShapes struct {
	*freezer
	// named lists the outputs that name each such variable. It is nil if the nodes may run out of order.
	named   map[*resource.Handle][]graph.Output
	handles map[graph.Output]*resource.Handle
	lost    map[*resource.Handle]bool
}

func newWrittenShapes(body *graph.Body, f *freezer) *writtenShapes {
	w := &writtenShapes{
		freezer: f, named: map[*resource.Handle][]graph.Output{},
		handles: map[graph.Output]*resource.Handle{}, lost: map[*resource.Handle]bool{},
	}
	for _, n := range body.Nodes {
		if f.Waits || n.Frame != nil || n.Role == graph.Arg && n.Types[0] == tensor.Resource {
			w.named = nil
		}
	}
	return w
}

// visit must follow the inference of each node, in order.
func (w *writtenShapes) visit(n *graph.Node) {
	if w.named == nil {
		return
	}
	if is(n, "VarHandleOp") {
		w.note(n)
	}
	for _, input := range n.Inputs {
		if handle := w.handles[input]; handle != nil && !keepsShape(n) {
			w.lost[handle] = true
			for _, o := range w.named[handle] {
				o.Node.Static[0].Held = tensor.Partial{}
			}
		}
	}
}

func (w *writtenShapes) note(n *graph.Node) {
	if len(w.unsteady) == 0 {
		return
	}
	handle := w.handleOf(n)
	if handle == nil || !w.unsteady[handle] {
		return
	}
	w.handles[n.Out(0)], w.named[handle] = handle, append(w.named[handle], n.Out(0))
	declared, err := tensor.PartialFromProto(n.Attrs["shape"].GetShape())
	if err != nil || !declared.Known() || w.lost[handle] || !w.Frozen(n.ID) {
		return
	}
	if shape, hasValue := w.Lease.Shape(n.ID, handle); hasValue && shape.Equal(declared.Dims) {
		n.Static[0].Held = declared
	}
}

// keepsShape reports whether an op that takes a variable neither passes it on nor gives it another shape.
func keepsShape(n *graph.Node) bool {
	if is(n, "AssignVariableOp") {
		value := shapeOf(n.Inputs[1])
		return value.Known() && value.Dims.Equal(n.Inputs[0].Static().Held.Dims)
	}
	updatesInPlace := !n.Signature.IsFunction && strings.HasPrefix(n.Op(), "Resource")
	return updatesInPlace || is(n, "ReadVariableOp", "VariableShape", "AssignAddVariableOp", "AssignSubVariableOp")
}
