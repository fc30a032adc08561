package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

const (
	// maxChainNodes keeps the search for a group linear. A longer run of ops becomes several chains.
	maxChainNodes = 32
	// minFoldedRun is the fewest neighbouring elements for which rows that lie in pieces are worth gathering.
	minFoldedRun = 8
	// maxCutParts keeps planning linear, since each chain that reads a part works out the shapes of all.
	maxCutParts = 16
)

// rows is a shape, and the axes along which it is folded. With no axes there are no rows, only elements.
type rows struct {
	shape  tensor.Shape
	folded []int
}

// chain is a group of ops that run as one loop, and of which only the last is stored. Each gives a value for every
// element of one shape, or for every row. That is the one rule behind norms, softmax and masks, however they are spelt.
type chain struct {
	rows
	nodes  []*graph.Node
	perRow map[*graph.Node]bool
	// source, if it is not nil, is a node whose result is the first port. Such a chain may have reshapes in it.
	source *graph.Node
	// total, if it is not nil, adds up what the last node gives.
	total *total
}

// gives reports whether an output is that of the source or of a node.
func (c *chain) gives(o graph.Output) bool {
	return o.Node == c.source || slices.Contains(c.nodes, o.Node)
}

func hasTrait(n *graph.Node, traits op.Traits) bool { return op.TraitsOf(n.Op())&traits != 0 }

func folds(n *graph.Node) bool { return hasTrait(n, op.Reduces|op.AlongRows) }

func (f *fuser) isChainable(n *graph.Node) bool {
	return f.isFree(n) && hasFormula(n) && (!folds(n) || foldedRows(n).folded != nil)
}

// hasFormula leaves out a Select whose condition may pick whole rows, since that is not how ports broadcast.
func hasFormula(n *graph.Node) bool {
	if is(n, "Select") && (!shapeOf(n.Inputs[0]).Ranked || len(shapeOf(n.Inputs[0]).Dims) != len(dimsOf(n))) {
		return false
	}
	return n.Instance.Formula() != nil
}

// foldedAxes returns those of an op that folds, in rising order, or nil if they are not known.
func foldedAxes(n *graph.Node) []int {
	rank, axes := len(shapeOf(n.Inputs[0]).Dims), []int{-1}
	if hasTrait(n, op.Reduces) {
		axes = integers(n.Inputs[1])
	}
	if rank == 0 {
		return nil
	}
	for i, axis := range axes {
		axes[i] = op.Axis(axis, rank)
	}
	slices.Sort(axes)
	return slices.Compact(axes)
}

// foldedRows returns the rows of an op that folds, or nothing if they do not suit a loop.
func foldedRows(n *graph.Node) rows {
	shape, axes := shapeOf(n.Inputs[0]).Dims, foldedAxes(n)
	if len(axes) == 0 {
		return rows{}
	}
	var sizes tensor.Shape
	for _, axis := range axes {
		sizes = append(sizes, shape[axis])
	}
	together := len(shape)
	for slices.Contains(axes, together-1) {
		together--
	}
	width, inPieces := sizes.Count(), together > axes[0]
	if width > loop.MaxRow || width == 0 || width == 1 ||
		inPieces && (width == tensor.Unknown || shape[together:].Count() < minFoldedRun) {
		return rows{}
	}
	return rows{shape, axes}
}

// fuseChains runs each group of elementwise ops and reductions a block at a time, so that only its result is stored.
func fuseChains(f *fuser) {
	rowsOf, cuts := f.valuesPerRow(), f.cutsForChains()
	for _, last := range slices.Backward(f.body.Nodes) {
		if group, c := f.groupEndingIn(last, rowsOf, cuts); len(group) > 1 {
			k := newChainKernel(f, c, group)
			f.replace(group, "_Chain", k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
		}
	}
}

// groupEndingIn returns a chain with all its nodes: the cuts that it reads, those that compute, and any total.
func (f *fuser) groupEndingIn(
	last *graph.Node, rowsOf map[*graph.Node]rows, cuts map[*graph.Node]bool,
) ([]*graph.Node, *chain) {
	if c := f.chainForTotal(last); c != nil {
		return slices.Concat(c.cutsAmong(cuts), c.nodes, []*graph.Node{last}), c
	}
	if !f.isChainable(last) {
		return nil, nil
	}
	c := f.chainEndingIn(last, rowsOf)
	if !slices.ContainsFunc(c.nodes, folds) { // The values for each row are then better off in a chain of their own.
		c = f.chainEndingIn(last, nil)
	}
	return append(c.cutsAmong(cuts), c.nodes...), c
}

// cutsForChains returns the splits and slices that only chains read. Their ports then read the elements where they lie.
func (f *fuser) cutsForChains() map[*graph.Node]bool {
	cuts := map[*graph.Node]bool{}
	for _, n := range f.body.Nodes {
		if !f.isFree(n) || n.Instance.Cut() == nil || len(n.Types) > maxCutParts {
			continue
		}
		source := n.Instance.Cut().Input
		bounds := slices.Delete(slices.Clone(n.Inputs), source, source+1)
		varies := func(o graph.Output) bool { return constant(o) == nil }
		needsCopy := func(user *graph.Node) bool { return !f.isChainable(user) || user.Device != n.Device }
		cuts[n] = !slices.ContainsFunc(bounds, varies) && !slices.ContainsFunc(f.users[n.ID], needsCopy)
	}
	return cuts
}

// cutsAmong returns those of some cuts that the chain reads.
func (c *chain) cutsAmong(cuts map[*graph.Node]bool) (read []*graph.Node) {
	for _, n := range c.nodes {
		for _, input := range operands(n) {
			if cuts[input.Node] && !slices.Contains(read, input.Node) {
				read = append(read, input.Node)
			}
		}
	}
	return read
}

// valuesPerRow returns the rows of the reductions, and of the elementwise ops that go on with their results.
func (f *fuser) valuesPerRow() map[*graph.Node]rows {
	rowsOf := map[*graph.Node]rows{}
	for _, n := range f.body.Nodes {
		switch {
		case !f.isChainable(n) || hasTrait(n, op.AlongRows):
		case hasTrait(n, op.Reduces):
			rowsOf[n] = foldedRows(n)
		default:
			for _, input := range n.Inputs {
				r, isPerRow := rowsOf[input.Node]
				if isPerRow && r.keptBy(input.Node) && slices.Equal(dimsOf(n), dimsOf(input.Node)) {
					rowsOf[n] = r
				}
			}
		}
	}
	return rowsOf
}

func dimsOf(n *graph.Node) tensor.Shape { return n.Static[0].Shape.Dims }

// keptBy reports whether a value for each row has the folded axes still, so that it broadcasts over its row.
func (r rows) keptBy(n *graph.Node) bool { return len(dimsOf(n)) == len(r.shape) }

// chainEndingIn returns, in order, the ops whose results go to last alone and that fit one set of rows.
func (f *fuser) chainEndingIn(last *graph.Node, rowsOf map[*graph.Node]rows) *chain {
	c := &chain{rows: rows{shape: dimsOf(last)}, perRow: map[*graph.Node]bool{}}
	if r, isPerRow := rowsOf[last]; isPerRow {
		c.rows = r
	}
	// A node is looked at after all its readers, since the latest comes first.
	for waiting := []*graph.Node{last}; len(waiting) > 0 && len(c.nodes) < maxChainNodes; {
		n := slices.MaxFunc(waiting, byPosition)
		waiting = slices.DeleteFunc(waiting, func(other *graph.Node) bool { return other == n })
		isCandidate := n == last || f.canPrecede(n, c.nodes) && n.Device == last.Device
		if !isCandidate || !c.admit(n, rowsOf) || broadcasts(n) {
			continue
		}
		for _, input := range n.Inputs {
			waiting = append(waiting, input.Node)
		}
	}
	slices.Reverse(c.nodes)
	return c
}

// broadcasts reports whether n only broadcasts its input, which a port can do as it reads.
func broadcasts(n *graph.Node) bool { return is(n, "BroadcastTo") }

// canPrecede reports whether n can join the nodes of a chain that follow it. A broadcast must read a port.
func (f *fuser) canPrecede(n *graph.Node, following []*graph.Node) bool {
	isPortRead := f.isFree(n) && broadcasts(n) && n.Types[0].Is(tensor.Plain)
	return (isPortRead || f.isChainable(n)) && f.usedOnlyBy(n, following) &&
		!slices.ContainsFunc(f.users[n.ID], broadcasts)
}

func byPosition(a, b *graph.Node) int { return a.ID - b.ID }

// admit adds n if it has the chain's shape or its rows. The first node with rows decides what those are.
func (c *chain) admit(n *graph.Node, rowsOf map[*graph.Node]rows) bool {
	needed, isPerRow := rowsOf[n]
	switch {
	case hasTrait(n, op.Reduces) && !isPerRow, isPerRow && len(c.nodes) > 0 && !needed.keptBy(n):
		return false
	case hasTrait(n, op.AlongRows):
		needed = foldedRows(n)
	case !isPerRow:
		needed = rows{dimsOf(n), c.folded}
	}
	if !slices.Equal(needed.shape, c.shape) || c.folded != nil && !slices.Equal(needed.folded, c.folded) {
		return false
	}
	c.folded, c.perRow[n] = needed.folded, isPerRow
	c.nodes = append(c.nodes, n)
	return true
}

// port is an input of a chain, as the ops of one level read it.
type port struct {
	graph.Output
	level loop.Level
	// reader is set in a chain with reshapes, where each op may broadcast the input to another shape.
	reader *graph.Node
}

func (c *chain) portFor(n *graph.Node, input graph.Output) port {
	p := port{Output: input, level: loop.PerElement}
	if c.perRow[n] && !folds(n) {
		p.level = loop.PerRow
	}
	if c.source != nil {
		p.reader = n
	}
	return p
}

// operands returns the inputs of an op that hold elements.
func operands(n *graph.Node) []graph.Output {
	if hasTrait(n, op.Reduces) || reshapes(n) || broadcasts(n) {
		return n.Inputs[:1]
	}
	return n.Inputs
}

// compile returns the loop of the chain, and what its ports read after that of the source. One more takes the result.
func (c *chain) compile() (loop.Code, []port) {
	var b loop.Builder
	var ports []port
	computed, read := map[*graph.Node]loop.Value{}, map[port]loop.Value{}
	if c.source != nil {
		computed[c.source] = b.Input(c.source.Types[0], loop.PerElement)
	}
	for _, n := range c.nodes {
		var args []loop.Value
		for _, input := range operands(n) {
			p := c.portFor(n, input)
			value, known := computed[input.Node]
			if number := constant(input); number != nil && number.Count() == 1 && !broadcasts(n) {
				value, known = b.Constant(number.DType(), number.Bytes()), true
			}
			if !known {
				value, known = read[p]
			}
			if !known {
				value = b.Input(input.DType(), p.level)
				read[p], ports = value, append(ports, p)
			}
			args = append(args, value)
		}
		computed[n] = args[0]
		if formula := n.Instance.Formula(); formula != nil {
			computed[n] = formula(&b, args)
		}
	}
	b.RecogniseActivations()
	result := computed[c.nodes[len(c.nodes)-1]]
	if c.total != nil {
		b.AddTo(result)
	} else {
		b.Output(result)
	}
	b.MultiplyByInverses()
	return b.WithWideHalves().Code(), ports
}
