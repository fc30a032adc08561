package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// attention is two products with ops between them that work on each row of scores, and fold it: a softmax, with any
// scales, masks and biases. It also takes over the ops that only move the operands and the result about.
type attention struct {
	scoring, mixing contraction
	// scored are the roles in the result of the first product, and mixed those in the operand of the second.
	scored, mixed roles
	// weighing has the ops between the products, and sides the other inputs of those.
	weighing *chain
	code     loop.Code
	sides    []port
	// logits is nil, or the ops of weighing that lead to its softmax. They read the first logitSides of the sides.
	logits     *loop.Program
	logitSides int

	query, key, value moved
	// after are the ops that move the result, in order.
	after []*graph.Node
	// projections is nil, or has the layers that give the three operands.
	projections *projections
}

func (a *attention) sources() []graph.Output {
	return []graph.Output{a.query.source, a.key.source, a.value.source}
}

// fuseAttention computes attention a block of queries at a time.
func fuseAttention(f *fuser) {
	for _, n := range f.body.Nodes {
		if a := f.attentionFrom(n); a != nil {
			group := slices.Concat(a.query.moves, a.key.moves, a.value.moves, a.weighing.nodes, a.after)
			group = append(group, n, a.mixing.out.Node)
			name := "_Attention"
			a.projections = f.projectionsOf(a, group)
			if a.projections != nil {
				name, group = "_Dense_Attention", append(group, a.projections.nodes()...)
			}
			slices.SortFunc(group, byPosition)
			k := newAttentionKernel(f, a, group)
			f.replace(group, name, k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
		}
	}
}

// attentionFrom returns the attention whose first product is n, or nil.
func (f *fuser) attentionFrom(n *graph.Node) *attention {
	scoring, ok := f.contractionOf(n)
	if !ok {
		return nil
	}
	weighing, next := f.weighingOf(n)
	mixing, ok := f.contractionOf(next)
	if !ok || !slices.ContainsFunc(weighing.nodes, folds) {
		return nil
	}
	weights := weighing.nodes[len(weighing.nodes)-1]
	if mixing.a.Node != weights || mixing.b.Node == weights || weighing.perRow[weights] {
		return nil
	}
	scored, hasQueries := rolesIn(scoring.out, scoring.b, scoring.column)
	mixed, keepsQueries := rolesIn(mixing.a, mixing.b, mixing.inner)
	code, sides := weighing.compile()
	if !hasQueries || !keepsQueries || len(mixing.a.labels) != len(mixing.out.labels) ||
		slices.ContainsFunc(sides, func(p port) bool { return p.level != loop.PerElement }) {
		return nil
	}
	logits, logitSides := weighing.logits()
	return &attention{
		scoring: scoring, mixing: mixing, scored: scored, mixed: mixed,
		weighing: weighing, code: code, sides: sides, logits: logits, logitSides: logitSides,
		query: f.movedInto(scoring.a.Output), key: f.movedInto(scoring.b.Output), value: f.movedInto(mixing.b.Output),
		after: f.movesAfter(next),
	}
}

// weighingOf follows the scores through the ops that work on each row alone. It returns those, and the one other node
// that reads what they give, or nil.
func (f *fuser) weighingOf(scores *graph.Node) (c *chain, next *graph.Node) {
	c = &chain{source: scores, perRow: map[*graph.Node]bool{}}
	for waiting := slices.Clone(f.users[scores.ID]); len(c.nodes) < maxChainNodes; {
		if len(waiting) == 0 || slices.Contains(waiting, nil) {
			break
		}
		n := slices.MinFunc(waiting, byPosition)
		if !f.worksOnRows(n) {
			if len(waiting) == 1 {
				next = n
			}
			break
		}
		waiting = slices.DeleteFunc(waiting, func(other *graph.Node) bool { return other == n })
		waiting = append(waiting, f.users[n.ID]...)
		isPerElement := func(o graph.Output) bool { return c.gives(o) && !c.perRow[o.Node] }
		readsElements := slices.ContainsFunc(operands(n), isPerElement)
		if folds(n) && !readsElements || !slices.ContainsFunc(operands(n), c.gives) {
			break
		}
		c.perRow[n] = hasTrait(n, op.Reduces) || !readsElements
		c.nodes = append(c.nodes, n)
	}
	return c, next
}

func (f *fuser) worksOnRows(n *graph.Node) bool {
	if !f.isFree(n) || !reshapes(n) && !hasFormula(n) {
		return false
	}
	return !folds(n) || slices.Equal(foldedAxes(n), []int{len(shapeOf(n.Inputs[0]).Dims) - 1})
}

// logits returns the loop of the ops before the softmax, and how many sides it reads, if a mask can be found with it.
// Each of those ops must be monotone in the score, and those after the softmax must keep a zero.
func (c *chain) logits() (program *loop.Program, sides int) {
	softmax := slices.IndexFunc(c.nodes, func(n *graph.Node) bool { return is(n, "Softmax") })
	if softmax <= 0 {
		return nil, 0
	}
	previous := c.source
	for i, n := range c.nodes {
		others := slices.DeleteFunc(slices.Clone(operands(n)), func(o graph.Output) bool { return o.Node == previous })
		if len(others) != len(operands(n))-1 || slices.ContainsFunc(others, c.gives) {
			return nil, 0
		}
		isMonotone := is(n, "Add", "AddV2", "Sub", "Mul", "SelectV2") || is(n, "RealDiv") && n.Inputs[0].Node == previous
		keepsZero := is(n, "Mul") && is(others[0].Node, "Cast") && others[0].Node.InTypes[0] == tensor.Bool
		if !reshapes(n) && (i < softmax && !isMonotone || i > softmax && !keepsZero) {
			return nil, 0
		}
		previous = n
	}
	code, ports := (&chain{nodes: c.nodes[:softmax], source: c.source}).compile()
	if len(ports) == 0 {
		return nil, 0
	}
	return loop.Bind(code), len(ports)
}

// movesAfter returns the ops that move the result of a product, as far as the last Transpose that leaves its rows
// whole.
func (f *fuser) movesAfter(product *graph.Node) (moves []*graph.Node) {
	kept := 0
	for n := f.soleUser(product); n != nil; n = f.soleUser(n) {
		order := permutation(n)
		keepsRows := len(order) > 0 && order[len(order)-1] == len(order)-1
		if !reshapes(n) && !keepsRows || n.InTypes[0] != tensor.Float32 {
			break
		}
		moves = append(moves, n)
		if keepsRows {
			kept = len(moves)
		}
	}
	return moves[:kept]
}
