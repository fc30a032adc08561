package optimize

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// Callees gives the functions that a body calls. What it returns lasts as long as the lease.
type Callees interface {
	// Body returns the prepared body of a function, which must not be changed, or nil if the function is faulty.
	Body(function op.FuncRef) *graph.Body
	// Loop returns what can take the place of a While, or nil. Fixed has the value of each input, or nil.
	Loop(while *graph.Node, fixed []*weights.Value) *Loop
}

// Loop is a While whose functions have built in the fixed values that no round changes.
type Loop struct {
	Inputs []graph.Output
	// Carried lists the outputs of the While that Run gives. Each of the others is the same as its input.
	Carried []int
	Run     func(*op.Call)
}

// CallsOnlyRead reports whether n is a branch or a loop whose functions change nothing and wait for nothing.
func CallsOnlyRead(callees Callees, n *graph.Node) bool {
	budget := 256 // It bounds the functions that are searched, which may call each other.
	var callsOnlyRead func(n *graph.Node) bool
	hasEffect := func(n *graph.Node) bool { return !isMovable(n) && !callsOnlyRead(n) }
	callsOnlyRead = func(n *graph.Node) bool {
		return (isBranch(n) || isLoop(n)) && !slices.ContainsFunc(n.Functions(), func(function op.FuncRef) bool {
			budget--
			body := callees.Body(function)
			return budget < 0 || body == nil || slices.ContainsFunc(body.Nodes, hasEffect)
		})
	}
	return callsOnlyRead(n)
}

func isBranch(n *graph.Node) bool { return is(n, "If", "StatelessIf", "Case", "StatelessCase") }
func isLoop(n *graph.Node) bool   { return is(n, "While", "StatelessWhile") && !n.Guarded }

// specializeCall returns the replacement of a branch or a loop, or nil if the node stays as it is.
func (f *folder) specializeCall(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
	switch {
	case f.Callees == nil:
	case isBranch(n):
		return f.inlineBranch(n, emit)
	case isLoop(n):
		return f.specializeLoop(n, emit)
	}
	return nil
}

// chosenBranch returns the function that an If or a Case calls in every run, or nil.
func chosenBranch(n *graph.Node) *tfpb.NameAttrList {
	choice, branches := constant(n.Inputs[0]), n.Attrs["branches"].GetList().GetFunc()
	switch {
	case choice == nil:
		return nil
	case is(n, "Case", "StatelessCase"):
		if choice.Rank() != 0 || len(branches) == 0 {
			return nil
		}
		index := integers(n.Inputs[0])[0]
		if index < 0 || index >= len(branches) {
			index = len(branches) - 1
		}
		return branches[index]
	case choice.DType() != tensor.Bool && !choice.DType().Is(tensor.Integers):
		return nil
	case op.Truth(choice):
		return n.Attrs["then_branch"].GetFunc()
	}
	return n.Attrs["else_branch"].GetFunc()
}

// inlineBranch folds the nodes of the branch that is always taken as if they had been in the body from the start.
func (f *folder) inlineBranch(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
	function := chosenBranch(n)
	if function == nil || f.branches >= limits.InlineDepth || f.inlined >= limits.InlineNodes {
		return nil
	}
	call := n.Copy()
	call.Inputs = call.Inputs[1:]
	call.WaitFor(n.Inputs[0].Node)
	// The caller knows variables by the IDs of its own nodes, and has ordered its nodes around the ops that wait.
	mustStayInside := func(n *graph.Node) bool { return n.NamesVariable() || n.Blocks() }
	callee := f.Callees.Body(op.NewFuncRef(function))
	if callee == nil || !callee.CanReplace(call) || slices.ContainsFunc(callee.Nodes, mustStayInside) {
		return nil
	}
	branch := new(graph.Body)
	replacement := graph.Splice(call, callee.Copy(), func(n *graph.Node) { branch.Nodes = append(branch.Nodes, n) })
	branch.Results = replacement.Outputs
	f.inlined += len(branch.Nodes)
	f.branches++
	branch.Rewrite(f.visit)
	f.branches--
	for _, folded := range branch.Nodes {
		emit(folded)
	}
	return replacement
}

func (f *folder) specializeLoop(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
	fixed := make([]*weights.Value, len(n.Inputs))
	for i, input := range n.Inputs {
		if input.DType().Is(tensor.Plain) && !f.fixed.refused {
			fixed[i] = f.fixed.valueOf(input)
		}
	}
	loop := f.Callees.Loop(n, fixed)
	if loop == nil {
		return nil
	}
	f.written.visit(n)
	f.readingLoops[n] = CallsOnlyRead(f.Callees, n)
	waits := []*graph.Node{n}
	replacement := &graph.Replacement{Outputs: n.Inputs, After: waits, Instead: waits}
	for o, i := range loop.Carried {
		replacement.Outputs[i] = n.Out(o)
	}
	n.Inputs, n.InTypes = loop.Inputs, slicex.Map(loop.Inputs, graph.Output.DType)
	n.Types = slicex.Map(loop.Carried, func(i int) tensor.DType { return n.Types[i] })
	n.Instance = op.NewFused("_While", n.Name, n.InTypes, n.Types, op.Kernel{Shape: op.ShapesUnknown, Run: loop.Run})
	n.Signature, n.Attrs, n.Static = n.Instance.Signature, nil, make([]op.Static, len(n.Types))
	// The loop must run even if only its unchanged values are read, and no pass may take it for a pure op.
	n.Kept, n.Signature.IsStateful = true, true
	emit(n)
	return replacement
}
