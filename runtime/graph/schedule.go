package graph

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// schedule fills b.Nodes with what the results and targets need, in the order in which it is to run.
func (b *Body) schedule(targets []*Node) error {
	roots := slices.Clone(b.Args)
	for _, result := range b.Results {
		roots = append(roots, result.Node)
	}
	roots = append(roots, targets...)
	for _, target := range targets {
		target.Kept = true
	}
	// Depth-first order uses each value soon after it is made, while it is still in the cache.
	b.Nodes = postOrder(roots, (*Node).predecessors)
	b.number()
	successors := make([][]*Node, len(b.Nodes))
	for _, n := range b.Nodes {
		for _, p := range n.prerequisites() {
			successors[p.ID] = append(successors[p.ID], n)
		}
	}
	if err := assignFrames(b.Nodes, successors); err != nil {
		return err
	}
	for _, root := range roots {
		if frame := root.outputFrame(); frame != nil && !root.Transfers() {
			return status.Invalidf("%v is inside the loop %q, so it cannot be fetched or run alone", root, frame.Name)
		}
	}
	var err error
	b.Nodes, err = order(b.Nodes, successors)
	if err != nil {
		return err
	}
	b.number()
	b.markGuarded()
	for _, n := range b.Nodes {
		forwardReference(n)
		for _, control := range n.Controls {
			control.Kept = true
		}
	}
	return nil
}

// forwardReference makes the Identity of a reference variable pass the variable on. In TensorFlow it shares the
// variable's memory, so its consumers see the assignments that run before them.
func forwardReference(n *Node) {
	if n.Op() == "Identity" && n.Inputs[0].DType().IsRef() {
		n.Signature = op.Lookup("RefIdentity")
		n.InTypes = n.Inputs[0].Node.Types[n.Inputs[0].Index:][:1]
		n.Types = n.InTypes
	}
}

func (b *Body) markGuarded() {
	for _, n := range b.Nodes {
		n.noteGuards()
	}
}

// noteGuards works out n.Guarded from the node itself and from its predecessors.
func (n *Node) noteGuards() {
	n.Guarded = n.Guarded || n.Routes() || n.Blocks() ||
		slices.ContainsFunc(n.Inputs, func(input Output) bool { return input.Node.Guarded }) ||
		slices.ContainsFunc(n.Controls, func(control *Node) bool { return control.Guarded })
}

// outputFrame returns the loop in which the node's consumers run.
func (n *Node) outputFrame() *Frame {
	switch n.Role {
	case Enter:
		return n.Enters
	case Exit:
		return n.Frame.Parent
	}
	return n.Frame
}

// assignFrames works out the loop of each node, and checks that edges and cycles keep to their loops.
func assignFrames(nodes []*Node, successors [][]*Node) error {
	waiting, frames := make([]int, len(nodes)), map[Frame]*Frame{}
	for _, list := range successors {
		for _, n := range list {
			waiting[n.ID]++
		}
	}
	ready := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return waiting[n.ID] > 0 })
	for i := 0; i < len(ready); i++ {
		n := ready[i]
		if n.Role == Enter {
			key := Frame{Name: string(n.Attrs["frame_name"].GetS()), Parent: n.Frame}
			if n.Frame != nil {
				key.outer = n.Frame.outer + 1
			}
			if key.outer >= limits.LoopNesting {
				return status.Invalidf("%v enters a loop that is nested more than %d deep", n, limits.LoopNesting)
			}
			if frames[key] == nil {
				frames[key] = &key
			}
			n.Enters = frames[key]
		} else if (n.Role == Exit || n.Role == NextIteration) && n.Frame == nil {
			return status.Invalidf("%v is not inside a loop", n)
		}
		for _, next := range successors[n.ID] {
			next.Frame = n.outputFrame()
			waiting[next.ID]--
			if waiting[next.ID] == 0 {
				ready = append(ready, next)
			}
		}
	}
	if len(ready) < len(nodes) {
		return cycleError(nodes[slices.IndexFunc(waiting, func(count int) bool { return count > 0 })])
	}
	for _, n := range nodes {
		for _, p := range n.predecessors() {
			if p.outputFrame() != n.Frame {
				return status.Invalidf("%v takes inputs from different loops, among them that of %v", n, p)
			}
			if p.Role == NextIteration && n.Role != Merge {
				return status.Invalidf("%v follows %v, which only a Merge may do", n, p)
			}
		}
	}
	return nil
}
