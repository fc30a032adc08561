package optimize

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/state/resource"
)

// freezer finds the variables that count as constants, and their values.
type freezer struct {
	Options
	// variables holds the frozen variable that an output names.
	variables map[graph.Output]variable
	// unsteady has the variables that may change during a run. It is nil if any may.
	unsteady map[*resource.Handle]bool
	// handles holds the result of each node that names one variable in every run.
	handles map[*graph.Node]*tensor.Tensor
}

// variable is a handle, with the ID that the node which names it had before the passes.
type variable struct {
	reader int
	handle *resource.Handle
}

func newFreezer(body *graph.Body, options Options) *freezer {
	f := &freezer{options, map[graph.Output]variable{}, map[*resource.Handle]bool{}, map[*graph.Node]*tensor.Tensor{}}
	args := map[*graph.Node]*resource.Handle{}
	for i, arg := range body.Args {
		args[arg] = resource.OnlyHandle(f.Args[i].Value)
	}
	for _, id := range options.Unsteady {
		n := body.Nodes[id]
		handle := args[n]
		if n.Role != graph.Arg {
			handle = f.handleOf(n)
		}
		if handle == nil && !isAnonymous(n) {
			f.unsteady = nil
			return f
		}
		f.unsteady[handle] = true
	}
	for _, arg := range body.Args {
		f.note(arg, args[arg])
	}
	return f
}

// isAnonymous reports whether a node makes a new variable in each run.
func isAnonymous(n *graph.Node) bool { return stringAttr(n, "shared_name") == resource.AnonymousName }

// handleOf returns the variable that a node names in every run, or nil if that is not known.
func (f *freezer) handleOf(n *graph.Node) *resource.Handle {
	if isAnonymous(n) || n.Device != "" && !f.OnOwnDevice(n.Device) {
		return nil
	}
	results, err := n.Compute(f.Env, nil)
	if err != nil {
		return nil
	}
	f.Lease.Keep(results[0])
	f.handles[n] = results[0]
	return resource.OnlyHandle(results[0])
}

// visit notes the variable that a node names or passes on.
func (f *freezer) visit(n *graph.Node) {
	if n.NamesVariable() && f.unsteady != nil && f.Frozen(n.ID) {
		f.note(n, f.handleOf(n))
	}
	if !passesFirstInput(n) {
		return
	}
	if v, isFrozen := f.variables[n.Inputs[0]]; isFrozen {
		for o := range n.Types {
			f.variables[n.Out(o)], n.Static[o].Held = v, n.Inputs[0].Static().Held
		}
	}
}

// passesFirstInput reports whether each output of n, when it is alive, is the first input.
func passesFirstInput(n *graph.Node) bool {
	return n.Role == graph.Switch || n.IsInvariant() || is(n, "Identity", "RefIdentity")
}

// note relies only on the shape of the variable. Its value is frozen once a node reads it whole, so a table whose
// rows are looked up can change in place, and the plan stays.
func (f *freezer) note(n *graph.Node, handle *resource.Handle) {
	if handle == nil || f.unsteady[handle] || !f.Frozen(n.ID) {
		return
	}
	shape, hasValue := f.Lease.Shape(n.ID, handle)
	if !hasValue {
		return
	}
	f.variables[n.Out(0)] = variable{n.ID, handle}
	if !n.Types[0].IsRef() {
		n.Static[0].Held = tensor.Ranked(shape)
	}
}

// value returns that of the variable that an output names, if it is frozen and has that dtype, or nil.
func (f *freezer) value(o graph.Output, dtype tensor.DType) *weights.Value {
	v, isFrozen := f.variables[o]
	if !isFrozen {
		return nil
	}
	if value := f.Lease.Read(v.reader, v.handle); value != nil && value.DType == dtype {
		return value
	}
	return nil
}

// buildInHandles replaces the ops that name frozen variables by constants, which spares each run a look-up under a
// lock. It is the last pass, since the others take a constant for data.
func (f *freezer) buildInHandles(body *graph.Body) {
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		if _, isFrozen := f.variables[n.Out(0)]; isFrozen && is(n, "VarHandleOp") {
			return emitInstead(n, []*graph.Node{graph.NewConst(n.Name, f.handles[n])}, emit)
		}
		return emitInstead(n, nil, emit)
	})
}
