package optimize

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/state/resource"
)

// freezer turns the reads of variables into constants.
type freezer struct {
	Options
	fixed *fixedValues
	// variables holds the frozen variable that an output names.
	variables map[graph.Output]variable
}

// variable is a handle, with the ID that the node which names it had before the passes.
type variable struct {
	reader int
	handle *resource.Handle
}

// noteVariable finds the variable that a node names, if it names the same one in every run.
func (f *freezer) noteVariable(n *graph.Node) {
	if !is(n, "VarHandleOp", "VariableV2", "Variable") || !f.Frozen(n.ID) {
		return
	}
	if n.Device != "" && !f.OnOwnDevice(n.Device) || stringAttr(n, "shared_name") == resource.AnonymousName {
		return
	}
	if results, err := n.Compute(f.Env, nil); err == nil {
		f.noteHandle(n, results[0])
		tensor.ReleaseAll(results)
	}
}

// noteHandle relies only on the shape of the variable. Its value is frozen once a node reads it whole, so a table
// whose rows are looked up can change in place, and the plan stays.
func (f *freezer) noteHandle(n *graph.Node, scalar *tensor.Tensor) {
	handle := resource.OnlyHandle(scalar)
	if handle == nil || !f.Frozen(n.ID) {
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

// frozenValue returns the value of the variable that an output names, if it is frozen and has that dtype, or nil.
func (f *freezer) frozenValue(o graph.Output, dtype tensor.DType) *weights.Value {
	v, isFrozen := f.variables[o]
	if !isFrozen {
		return nil
	}
	if value := f.Lease.Read(v.reader, v.handle); value != nil && value.DType == dtype {
		return value
	}
	return nil
}

// frozenRead returns the value that a ReadVariableOp gives, or nil.
func (f *freezer) frozenRead(n *graph.Node) *weights.Value {
	if !is(n, "ReadVariableOp") {
		return nil
	}
	return f.frozenValue(n.Inputs[0], n.Types[0])
}

// freezeReferences gives a constant to each input that wants the value of a reference variable.
func (f *freezer) freezeReferences(n *graph.Node, emit func(*graph.Node)) {
	for i, input := range n.Inputs {
		if !input.DType().IsRef() || n.InTypes[i].IsRef() {
			continue
		}
		if value := f.frozenValue(input, n.InTypes[i]); value != nil {
			n.Inputs[i] = f.fixed.constant(input.Node.Name, value).Out(0)
			emit(n.Inputs[i].Node)
		}
	}
}
