package model

import (
	"cmp"
	"slices"

	"libtfgo/internal/text"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/state/resource"
)

func isVariable(node *tfpb.NodeDef) bool {
	return node.GetOp() == "VarHandleOp" || node.GetOp() == "VariableV2" || node.GetOp() == "Variable"
}

// Variables describes the variables of the graph, sorted by name.
func (g *Graph) Variables() (specs []Spec) {
	for _, node := range g.graphDef().Node {
		if isVariable(node) {
			spec := Spec{Name: node.Name, Tensor: node.Name + ":0", DType: tensor.DType(node.Attr["dtype"].GetType())}
			spec.Shape, _ = tensor.PartialFromProto(node.Attr["shape"].GetShape()) // A bad shape stays unknown.
			specs = append(specs, spec)
		}
	}
	slices.SortFunc(specs, func(a, b Spec) int { return cmp.Compare(a.Name, b.Name) })
	return specs
}

// ReadVariable returns a reference to the present value of a variable, which must not be changed.
func (m *Model) ReadVariable(name string) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	status.Check(m.checkOpen())
	if !isVariable(m.nodes[name]) {
		return nil, status.Errorf(status.NotFound, "the model has no variable %q; its variables are: %s",
			name, text.List(Names(m.Variables())))
	}
	node := m.loader.node(name)
	results, _, err := m.loader.session.Run(session.Run{
		Request: graph.Request{Fetches: []graph.Output{node.Out(0)}}, Once: true,
	})
	if err != nil {
		return nil, err
	}
	if node.Op() != "VarHandleOp" { // Fetching a variable of TensorFlow 1 gives its value.
		return results[0], nil
	}
	defer tensor.ReleaseAll(results)
	if variable, err := resource.Get[*resource.Variable](resource.OnlyHandle(results[0])); err == nil {
		value, stowed := variable.Peek()
		defer stowed.Release()
		if stowed != nil {
			return stowed.Borrow(), nil
		} else if value != nil {
			return value, nil
		}
	}
	return nil, status.Errorf(status.FailedPrecondition, "the variable %q has no value: nothing has initialized it", name)
}
