package optimize

import (
	"libtfgo/runtime/graph"
	"libtfgo/runtime/resource"
	"libtfgo/runtime/tensor"
)

// Guards list the variables whose values a specialised body has built in.
type Guards []guard

type guard struct {
	handle   *resource.Handle
	variable *resource.Variable
	version  uint64
}

// Hold reports whether no variable has changed since.
func (guards Guards) Hold() bool {
	for i := range guards {
		g := &guards[i]
		if g.variable.Version() != g.version {
			return false
		}
		if variable, _ := resource.Get[*resource.Variable](g.handle); variable != g.variable {
			return false
		}
	}
	return true
}

// freezer turns the reads of variables into constants.
type freezer struct {
	options Options
	guards  Guards
	// values holds the value of the variable that an output names.
	values   map[graph.Output]*snapshot
	byHandle map[*resource.Handle]*snapshot
	standIns standIns
}

func newFreezer(options Options, standIns standIns) freezer {
	return freezer{options: options, values: map[graph.Output]*snapshot{}, byHandle: map[*resource.Handle]*snapshot{}, standIns: standIns}
}

// noteVariable finds the variable that a node names, if it names the same one in every run.
func (f *freezer) noteVariable(n *graph.Node) {
	switch n.Op() {
	case "VarHandleOp", "VariableV2", "Variable":
	default:
		return
	}
	if !f.options.Freeze || n.Device != "" && !f.options.OnOwnDevice(n.Device) ||
		string(n.Attrs["shared_name"].GetS()) == resource.AnonymousName {
		return
	}
	if results, err := n.Compute(f.options.Env, nil); err == nil {
		f.noteHandle(n.Out(0), results[0])
		tensor.ReleaseAll(results)
	}
}

func (f *freezer) noteHandle(o graph.Output, scalar *tensor.Tensor) {
	handle := resource.OnlyHandle(scalar)
	if handle == nil || !f.options.Freeze {
		return
	}
	if f.byHandle[handle] == nil {
		variable, err := resource.Get[*resource.Variable](handle)
		if err != nil {
			return
		}
		// The version first: a write between the two then fails the guard, and is never missed.
		version, value := variable.Version(), takeSnapshot(handle, variable)
		if value == nil {
			return
		}
		f.options.Lease.Keep(value)
		f.guards, f.byHandle[handle] = append(f.guards, guard{handle, variable, version}), value
	}
	f.values[o] = f.byHandle[handle]
	if !o.DType().IsRef() {
		o.Node.Static[o.Index].Held = tensor.Ranked(f.values[o].shape)
	}
}

// frozenRead returns the value that a ReadVariableOp gives, or nil.
func (f *freezer) frozenRead(n *graph.Node) *snapshot {
	if n.Op() == "ReadVariableOp" {
		if value := f.values[n.Inputs[0]]; value != nil && value.dtype == n.Types[0] {
			return value
		}
	}
	return nil
}

// freezeReferences gives a constant to each input that wants the value of a reference variable.
func (f *freezer) freezeReferences(n *graph.Node, emit func(*graph.Node)) {
	for i, input := range n.Inputs {
		if value := f.values[input]; value != nil && input.DType().IsRef() && n.InTypes[i] == value.dtype {
			n.Inputs[i] = f.standIns.constant(input.Node.Name, value, emit)
		}
	}
}
