package optimize

import (
	"slices"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// The ops in a round of a loop are mostly too small to share between threads. So loops that do not depend on each
// other, such as the two directions of a recurrent layer, each get a thread.

// maxLoopDistance bounds the search for the loops that can run beside one.
const maxLoopDistance = 512

// isMovable reports whether n may change places with any node like it that it does not depend on.
func isMovable(n *graph.Node) bool {
	return n.OnlyReads() || !n.Guarded && !n.Transfers() && (n.Role != graph.Kernel || is(n, "Assert"))
}

// runLoopsTogether makes one node of each group of independent loops, among the given ones that only read.
func runLoopsTogether(body *graph.Body, loops map[*graph.Node]bool) {
	groupOf := map[*graph.Node]*loopGroup{}
	for i := range body.Nodes {
		if n := body.Nodes[i]; loops[n] && groupOf[n] == nil {
			members := gatherLoops(body.Nodes[i:min(i+maxLoopDistance, len(body.Nodes))], loops)
			group := &loopGroup{members: members, node: n.Copy()}
			for _, member := range members {
				groupOf[member] = group
			}
		}
	}
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		if group := groupOf[n]; group != nil && len(group.members) > 1 {
			return group.take(n, emit)
		}
		return emitInstead(n, nil, emit)
	})
}

// gatherLoops returns the loops that can run beside the first node, which is one. It reorders the nodes so that those
// loops are neighbours.
func gatherLoops(nodes []*graph.Node, loops map[*graph.Node]bool) (members []*graph.Node) {
	var before, after []*graph.Node
	isLate := map[*graph.Node]bool{}
	for _, n := range nodes {
		if !loops[n] && !isMovable(n) {
			break
		}
		isLate[n] = slices.ContainsFunc(n.Inputs, func(input graph.Output) bool { return isLate[input.Node] }) ||
			slices.ContainsFunc(n.Controls, func(control *graph.Node) bool { return isLate[control] })
		switch {
		case isLate[n]:
			after = append(after, n)
		case loops[n]:
			members, isLate[n] = append(members, n), true
		default:
			before = append(before, n)
		}
	}
	if len(members) > 1 {
		copy(nodes, slices.Concat(before, members, after))
	}
	return members
}

// loopGroup is some loops, and the node that takes their place and has the inputs and outputs of them all.
type loopGroup struct {
	members []*graph.Node
	node    *graph.Node
}

// take adds a member to the node, and emits that after the last.
func (g *loopGroup) take(member *graph.Node, emit func(*graph.Node)) *graph.Replacement {
	n := g.node
	if member == g.members[0] {
		n.Inputs, n.InTypes, n.Types, n.Static, n.Controls = nil, nil, nil, nil, nil
	}
	replacement := &graph.Replacement{Instead: []*graph.Node{n}}
	for o := range member.Types {
		replacement.Outputs = append(replacement.Outputs, n.Out(len(n.Types)+o))
	}
	n.Inputs, n.InTypes = append(n.Inputs, member.Inputs...), append(n.InTypes, member.InTypes...)
	n.Types, n.Static = append(n.Types, member.Types...), append(n.Static, member.Static...)
	n.WaitFor(member.Controls...)
	if member == g.members[len(g.members)-1] {
		n.Instance = op.NewFused("_Together", n.Name, n.InTypes, n.Types, op.Kernel{Shape: op.ShapesUnknown, Run: g.run})
		n.Signature = n.Instance.Signature
		n.Signature.IsStateful = true
		emit(n)
	}
	return replacement
}

func (g *loopGroup) run(c *op.Call) {
	env := *c.Env
	env.Team.Cancel = new(cancel.Manager) // A loop that fails ends the others.
	defer env.Team.Cancel.Follow(c.Team().Cancel)()
	if env.Team.Limit > 0 {
		env.Team.Limit = max(env.Team.Limit/len(g.members), 1)
	}
	inputs, results := c.TakeInputs(0), make([]*tensor.Tensor, c.NumOutputs())
	defer tensor.ReleaseAll(inputs)
	defer tensor.ReleaseAll(results)
	c.Team().Tasks(len(g.members), func(_, i int) {
		in, out := inputs, results
		for _, earlier := range g.members[:i] {
			in, out = in[len(earlier.InTypes):], out[len(earlier.Types):]
		}
		loop := g.members[i]
		if err := new(op.Call).Run(loop.Instance, &env, in[:len(loop.InTypes)], out[:len(loop.Types)]); err != nil {
			env.Team.Cancel.Cancel(err)
		}
	})
	status.Check(env.Team.Cancel.Err())
	for o, result := range results {
		c.SetOut(o, result)
	}
}
