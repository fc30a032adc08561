package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// fuser is the state of one pass that turns groups of nodes into one. The last node of a group becomes the fused op,
// and the others are left for Prune.
type fuser struct {
	body  *graph.Body
	env   *op.Env
	fixed *fixedValues
	// users lists the nodes that read each node, once for each edge. Nil stands for a control edge, or a use outside the
	// body.
	users    [][]*graph.Node
	absorbed []bool
	// alike lists the bindings of the ops that have been fused so far, by their outline.
	alike map[string][]any
}

func newFuser(body *graph.Body, env *op.Env, fixed *fixedValues) *fuser {
	count := len(body.Nodes)
	f := &fuser{body, env, fixed, make([][]*graph.Node, count), make([]bool, count), map[string][]any{}}
	for _, n := range body.Nodes {
		for _, input := range n.Inputs {
			f.users[input.Node.ID] = append(f.users[input.Node.ID], n)
		}
		for _, control := range n.Controls {
			f.users[control.ID] = append(f.users[control.ID], nil)
		}
		if n.Kept {
			f.users[n.ID] = append(f.users[n.ID], nil)
		}
	}
	for _, result := range body.Results {
		f.users[result.Node.ID] = append(f.users[result.Node.ID], nil)
	}
	return f
}

// maxMemberInputs is more than any node of a group has. Each producer asks about its user, which must cost little.
const maxMemberInputs = 16

// isFree reports whether n, which may be nil, can join a group. Its shape rule must have accepted its inputs.
func (f *fuser) isFree(n *graph.Node) bool {
	return n != nil && n.Role == graph.Kernel && !f.absorbed[n.ID] && !f.fixed.isDeferred(n) &&
		len(n.Inputs) <= maxMemberInputs && len(n.Types) > 0 && n.Static[0].Shape.Ranked &&
		!slices.ContainsFunc(n.Inputs, func(input graph.Output) bool { return input.DType().IsRef() })
}

// soleUser returns the only node that reads n, if that is free, or nil.
func (f *fuser) soleUser(n *graph.Node) *graph.Node {
	if users := f.users[n.ID]; len(users) == 1 && f.isFree(users[0]) {
		return users[0]
	}
	return nil
}

// usedOnlyBy reports whether all that read n are in the group.
func (f *fuser) usedOnlyBy(n *graph.Node, group []*graph.Node) bool {
	return !slices.ContainsFunc(f.users[n.ID], func(user *graph.Node) bool { return !slices.Contains(group, user) })
}

// usesOnlyOutput reports whether nothing reads the outputs of n but the one with that index.
func (f *fuser) usesOnlyOutput(n *graph.Node, index int) bool {
	readsAnother := func(o graph.Output) bool { return o.Node == n && o.Index != index }
	return !slices.ContainsFunc(f.users[n.ID], func(user *graph.Node) bool {
		if user == nil {
			return slices.ContainsFunc(f.body.Results, readsAnother)
		}
		return slices.ContainsFunc(user.Inputs, readsAnother)
	})
}

// replace turns the last node of a group into an op with the given inputs and one result. That waits for whatever the
// nodes did, and for whatever the constants did that it has built in.
func (f *fuser) replace(group []*graph.Node, name string, inputs []graph.Output, kernel op.Kernel) {
	var controls []*graph.Node
	for _, n := range group {
		f.absorbed[n.ID] = true
		controls = append(controls, n.Controls...)
		for _, input := range n.Inputs {
			if f.fixed.has(input) {
				controls = append(controls, input.Node.Controls...)
			}
		}
	}
	last := group[len(group)-1]
	last.WaitFor(controls...)
	last.InTypes, last.Types = make([]tensor.DType, len(inputs)), last.Types[:1]
	for i, input := range inputs {
		last.InTypes[i] = input.DType()
	}
	last.Instance = op.NewFused(name, last.Name, last.InTypes, last.Types, kernel)
	last.Signature, last.Attrs = last.Instance.Signature, nil
	last.Inputs, last.Static = slices.Clone(inputs), last.Static[:1]
}
