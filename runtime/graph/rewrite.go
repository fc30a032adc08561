package graph

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// Replacement says what takes the place of a node.
type Replacement struct {
	Outputs []Output
	// After are the nodes for which the readers of the outputs must now wait.
	After []*Node
	// Instead are the nodes that take over the control edges that left the node.
	Instead []*Node
}

// Bypass returns the replacement of a node by outputs that exist already. Its readers take over its control edges.
func Bypass(n *Node, outputs ...Output) *Replacement {
	r := &Replacement{Outputs: outputs, After: n.Controls, Instead: slices.Clone(n.Controls)}
	for _, o := range outputs {
		r.Instead = append(r.Instead, o.Node)
	}
	return r
}

// Rewrite passes each node in turn to visit, which calls emit for the nodes that take its place, often the node itself.
// Visit returns the node's replacement, or nil to keep its edges. By the time that a node is visited, its inputs
// already lead to the replacements of earlier nodes.
func (b *Body) Rewrite(visit func(n *Node, emit func(*Node)) *Replacement) {
	old, replaced := b.Nodes, map[*Node]*Replacement{}
	b.Nodes = make([]*Node, 0, len(old))
	emit := func(n *Node) { b.Nodes = append(b.Nodes, n) }
	for _, n := range old {
		controls := redirect(n.Inputs, replaced)
		for _, control := range n.Controls {
			if r := replaced[control]; r != nil {
				controls = append(controls, r.Instead...)
			} else {
				controls = append(controls, control)
			}
		}
		n.Controls = nil
		n.WaitFor(controls...)
		if r := visit(n, emit); r != nil {
			replaced[n] = r
			for _, other := range r.Instead { // A target may be no more than an Identity of the op whose effect is wanted.
				other.Kept = other.Kept || n.Kept
			}
		}
	}
	for _, awaited := range redirect(b.Results, replaced) {
		awaited.Kept = true
	}
	b.number()
}

// redirect replaces outputs, and returns the nodes for which their reader must then wait.
func redirect(outputs []Output, replaced map[*Node]*Replacement) (after []*Node) {
	for i, o := range outputs {
		if r := replaced[o.Node]; r != nil {
			outputs[i] = r.Outputs[o.Index]
			after = append(after, r.After...)
		}
	}
	return after
}

// WaitFor adds control edges to n, each once. A node that does nothing is passed over in favour of what it waits for.
func (n *Node) WaitFor(sources ...*Node) {
	if len(sources) == 0 {
		return
	}
	known := map[*Node]bool{}
	for _, control := range n.Controls {
		known[control] = true
	}
	n.Controls = slices.Clip(n.Controls)
	for i, source := range sources {
		added := sources[i : i+1]
		if source.Role == Const || source.Role == NoOp && len(source.Controls) <= 1 {
			added = source.Controls
		}
		for _, control := range added {
			if !known[control] {
				known[control], n.Controls = true, append(n.Controls, control)
			}
		}
	}
	n.noteGuards()
}

// Gate returns a node that runs only if an output is alive, to be the source of a control edge. For an output of a
// Switch it emits a new node.
func Gate(o Output, emit func(*Node)) *Node {
	if o.Node.Role != Switch {
		return o.Node
	}
	name := "Identity"
	if o.DType().IsRef() {
		name = "RefIdentity"
	}
	gate := status.Must(NewNode(o.Node.Name+"/gate", op.Lookup(name), op.Values{"T": op.Value(o.DType().Base())}))
	gate.Inputs, gate.Device, gate.Instance = []Output{o}, o.Node.Device, status.Must(gate.Instantiate())
	gate.Guarded, gate.Kept, gate.Frame = true, true, o.Node.Frame
	emit(gate)
	return gate
}

// Prune removes the nodes that are neither kept nor used. Those that route or wait always stay.
func (b *Body) Prune() {
	used := make([]bool, len(b.Nodes))
	for _, result := range b.Results {
		used[result.Node.ID] = true
	}
	for _, n := range slices.Backward(b.Nodes) {
		if n.Role == Arg || n.Routes() || n.Blocks() || n.Kept && n.Role == Kernel {
			used[n.ID] = true
		}
		if !used[n.ID] {
			continue
		}
		for _, input := range n.Inputs {
			used[input.Node.ID] = true
		}
		for _, control := range n.Controls {
			used[control.ID] = true
		}
	}
	b.Nodes = slices.DeleteFunc(b.Nodes, func(n *Node) bool { return !used[n.ID] })
	b.number()
}
