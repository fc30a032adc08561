package exec

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/optimize"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// This file splits the functions of a While into the parts that while.go runs.

const (
	// maxNesting keeps a function that calls itself from a loop from getting programs for each call.
	maxNesting = 4
	// maxIndexNodes bounds the search through the ops that compute the bounds of a slice.
	maxIndexNodes = 16
)

// splitter knows a While, and what stays the same in all its rounds.
type splitter struct {
	callees
	while *graph.Node
	body  *Program
	// variableOf gives the loop variable that an argument of the body stands for.
	variableOf map[*graph.Node]int
	invariant  []bool
	// fixed has the value of each variable that is invariant and the same in every run, and nil for the others.
	fixed []*weights.Value
	loop  *whileLoop
}

// Loop implements optimize.Callees.
func (c callees) Loop(while *graph.Node, fixed []*weights.Value) *optimize.Loop {
	cond := c.program(op.NewFuncRef(while.Attrs["cond"].GetFunc()))
	body := c.program(op.NewFuncRef(while.Attrs["body"].GetFunc()))
	if c.caller.nesting == maxNesting || cond == nil || body == nil || len(cond.body.Results) != 1 ||
		!cond.body.Takes(while.Inputs) || !body.body.Takes(while.Inputs) || !body.body.Gives(while.Types) {
		return nil
	}
	s := &splitter{
		callees: c, while: while, body: body, variableOf: map[*graph.Node]int{}, invariant: make([]bool, len(fixed)),
		fixed: make([]*weights.Value, len(fixed)), loop: &whileLoop{variables: len(fixed)},
	}
	var inputs, carried []graph.Output
	for i, arg := range body.body.Args {
		s.variableOf[arg] = i
		s.invariant[i] = source(body.body.Results[i]).Node == arg
		if s.invariant[i] {
			s.fixed[i] = fixed[i]
		} else {
			s.loop.carried, carried = append(s.loop.carried, i), append(carried, body.body.Results[i])
		}
		if s.fixed[i] == nil {
			s.loop.inputs, inputs = append(s.loop.inputs, i), append(inputs, while.Inputs[i])
		}
	}
	s.loop.cond = s.whole(cond, cond.body.Results, nil)
	var sliced []*graph.Node
	if !slices.ContainsFunc(body.body.Nodes, func(n *graph.Node) bool { return n.Guarded }) {
		sliced = s.takeOutSlices()
		inputs = append(inputs, s.takeOutProducts(carried, sliced)...)
		if sliced == nil && s.loop.ahead == nil {
			s.takeOutItems(carried)
		}
	}
	s.loop.body = s.whole(body, carried, sliced)
	return &optimize.Loop{Inputs: inputs, Carried: s.loop.carried, Run: s.loop.run}
}

// source returns what an output is an Identity of, or else the output.
func source(o graph.Output) graph.Output {
	for o.Node.Op() == "Identity" && !o.Node.Guarded {
		o = o.Node.Inputs[0]
	}
	return o
}

// copyGiving returns a copy of a function's body with other results.
func copyGiving(function *Program, results []graph.Output) *graph.Body {
	body := *function.body
	body.Results = results
	return body.Copy()
}

// whole returns a part that does all that a function does, except that it is given the outputs of some nodes.
func (s *splitter) whole(function *Program, results []graph.Output, given []*graph.Node) *part {
	body := copyGiving(function, results)
	for _, n := range given {
		body.MakeArg(body.Nodes[n.ID])
	}
	p := s.newPart(function, body)
	p.effects = function.effects
	return p
}

func firstOutputs(nodes []*graph.Node) []graph.Output {
	return slicex.Map(nodes, func(n *graph.Node) graph.Output { return n.Out(0) })
}

// excerpt returns a part that only computes some outputs of the body, and is given those of some nodes. It must not
// change or wait for anything.
func (s *splitter) excerpt(results []graph.Output, given []*graph.Node) *part {
	body := copyGiving(s.body, results)
	for _, n := range body.Nodes {
		n.Kept, n.Controls = false, nil
	}
	for _, n := range given {
		body.MakeArg(body.Nodes[n.ID])
	}
	body.Prune()
	return s.newPart(s.body, body)
}

// newPart drops the arguments that are fixed or unused, and returns the program of what is left.
func (s *splitter) newPart(function *Program, body *graph.Body) *part {
	used := make([]bool, len(body.Nodes))
	for _, result := range body.Results {
		used[result.Node.ID] = true
	}
	for _, n := range body.Nodes {
		for _, input := range n.Inputs {
			used[input.Node.ID] = true
		}
	}
	p := &part{Program: &Program{
		Options: function.Options, runtime: function.runtime, body: body, lease: function.runtime.weights.NewLease(nil, nil),
		bound: map[int]*weights.Value{}, nesting: s.caller.nesting + 1,
	}}
	p.users.Store(1)
	s.lease.Keep(p)
	args := body.Args
	body.Args = nil
	for i, arg := range args {
		switch {
		case !used[arg.ID]:
		case i < len(s.fixed) && s.fixed[i] != nil:
			p.bound[arg.ID] = s.fixed[i]
		default:
			body.Args, p.reads = append(body.Args, arg), append(p.reads, i)
		}
	}
	return p
}

func (s *splitter) isInvariant(o graph.Output) bool {
	i, isVariable := s.variableOf[source(o).Node]
	return isVariable && s.invariant[i]
}

// takeOutSlices finds the slices of invariants whose bounds change, as when a decoder takes tokens[:, i:i+1]. Their
// sizes depend on values, so the body can only be planned for them if they are its arguments.
func (s *splitter) takeOutSlices() (sliced []*graph.Node) {
	for _, n := range s.body.body.Nodes {
		if n.Op() != "StridedSlice" || n.Attrs["shrink_axis_mask"].GetI() != 0 || !s.isInvariant(n.Inputs[0]) {
			continue
		}
		budget := maxIndexNodes
		if canRunFirst(n, &budget) && s.varies(n.Out(0)) {
			sliced = append(sliced, n)
		}
	}
	if sliced != nil {
		s.loop.slices, s.loop.sliced = s.excerpt(firstOutputs(sliced), nil), len(sliced)
	}
	return sliced
}

// varies reports whether an output follows from a variable that rounds change. It visits every path to the output.
func (s *splitter) varies(o graph.Output) bool {
	return o.Node.Role == graph.Arg && !s.isInvariant(o) || slices.ContainsFunc(o.Node.Inputs, s.varies)
}

// canRunFirst reports whether a node follows from arguments and constants by a few pure ops that wait for nothing.
func canRunFirst(n *graph.Node, budget *int) bool {
	if n.Role == graph.Arg || n.Role == graph.Const {
		return len(n.Controls) == 0
	}
	*budget--
	return *budget >= 0 && n.IsPure() && len(n.Controls) == 0 &&
		!slices.ContainsFunc(n.Inputs, func(o graph.Output) bool { return !canRunFirst(o.Node, budget) })
}

// takeOutProducts finds the products of a sequence's items with invariant weights, as in a recurrent layer. It returns
// the sequence as a further input of the loop, or nothing.
func (s *splitter) takeOutProducts(carried []graph.Output, sliced []*graph.Node) []graph.Output {
	if e := s.body.effects; e.unknown || e.waits || len(e.unsteady) > 0 {
		return nil
	}
	var item *graph.Node
	var products []*graph.Node
	for _, n := range s.body.body.Nodes {
		isProduct := n.Op() == "MatMul" && !n.Attrs["transpose_a"].GetB()
		if !isProduct && n.Op() != "BiasAdd" || n.Kept || n.Device != "" || !s.isWeights(n.Inputs[1]) {
			continue
		}
		operand := source(n.Inputs[0]).Node
		if i := slices.Index(products, operand); i >= 0 && !isProduct {
			products[i] = n
		} else if isProduct && (operand == item || item == nil && s.isNextItem(operand)) {
			item, products = operand, append(products, n)
		}
	}
	if item == nil {
		return nil
	}
	ahead := &lookahead{counter: s.variableOf[source(item.Inputs[1]).Node], count: len(products)}
	s.loop.ahead = ahead
	ahead.products = s.excerpt(firstOutputs(products), []*graph.Node{item})
	ahead.rest = s.whole(s.body, carried, slices.Concat(sliced, products))
	return []graph.Output{s.sequenceOf(item).Inputs[0]}
}

// isWeights reports whether an output of the body is the same in all rounds, if no round changes a variable.
func (s *splitter) isWeights(o graph.Output) bool {
	n := source(o).Node
	return s.isInvariant(o) || n.Role == graph.Const || n.Op() == "ReadVariableOp" && s.isInvariant(n.Inputs[0])
}

// sequenceOf returns the node outside the loop that gives the invariant list which a node reads.
func (s *splitter) sequenceOf(item *graph.Node) *graph.Node {
	return s.while.Inputs[s.variableOf[source(item.Inputs[0]).Node]].Node
}

// isNextItem reports whether a node reads the rows of a float32 tensor, in each round the next.
func (s *splitter) isNextItem(n *graph.Node) bool {
	if n.Op() != "TensorListGetItem" || n.Types[0] != tensor.Float32 || !s.isInvariant(n.Inputs[0]) {
		return false
	}
	list, index := s.sequenceOf(n), source(n.Inputs[1])
	counter, isVariable := s.variableOf[index.Node]
	return isVariable && s.countsUp(counter) &&
		list.Op() == "TensorListFromTensor" && list.Inputs[0].DType() == tensor.Float32
}

// countsUp reports whether each round adds 1 to a variable of int32.
func (s *splitter) countsUp(variable int) bool {
	next := source(s.body.body.Results[variable]).Node
	if next.Op() != "AddV2" && next.Op() != "Add" || source(next.Inputs[0]).Node != s.body.body.Args[variable] {
		return false
	}
	step := source(next.Inputs[1]).Node.Value
	return step != nil && step.DType() == tensor.Int32 && step.Rank() == 0 && tensor.Data[int32](step)[0] == 1
}
