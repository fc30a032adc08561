package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// unfused is the nodes of a group, to be run one by one. A fused op hands it the inputs that it was not made for, and
// so keeps the broadcasts and the errors of the ops that it stands for.
type unfused struct {
	nodes  []*graph.Node
	inputs []graph.Output
	// fixed has the value of whatever else the nodes read.
	fixed map[graph.Output]*weights.Value
}

// unfused must be called before the group is replaced.
func (f *fuser) unfused(group []*graph.Node, inputs []graph.Output) *unfused {
	u := &unfused{slices.Clone(group), slices.Clone(inputs), map[graph.Output]*weights.Value{}}
	u.nodes[len(group)-1] = group[len(group)-1].Copy()
	for _, n := range group {
		for _, input := range n.Inputs {
			if f.fixed.has(input) && !slices.Contains(inputs, input) {
				u.fixed[input] = f.fixed.valueOf(input)
			}
		}
	}
	return u
}

func (u *unfused) result() graph.Output { return u.nodes[len(u.nodes)-1].Out(0) }

// shapes applies the shape rules of the nodes to the inputs of a call, and throws their errors.
func (u *unfused) shapes(c *op.Call) map[graph.Output]op.Static {
	known := map[graph.Output]op.Static{}
	for i, input := range u.inputs {
		known[input] = op.Static{Shape: tensor.Ranked(c.In(i).Shape())}
	}
	for input := range u.fixed {
		known[input] = input.Static()
	}
	for _, n := range u.nodes {
		args := make([]op.Static, len(n.Inputs))
		for i, input := range n.Inputs {
			args[i] = known[input]
		}
		outputs, err := n.Instance.Infer(args)
		status.Check(n.Explain(err))
		for o, output := range outputs {
			known[n.Out(o)] = output
		}
	}
	return known
}

// run looks at the shapes first, since a mistake or an empty batch should not make it unpack any weights.
func (u *unfused) run(c *op.Call) {
	shape := u.shapes(c)[u.result()].Shape
	if shape.Known() && shape.Dims.Count() == 0 {
		c.Allocate(0, shape.Dims...)
		return
	}
	values := map[graph.Output]*tensor.Tensor{}
	for i, input := range u.inputs {
		values[input] = c.In(i)
	}
	for input, value := range u.fixed {
		values[input] = c.Own(value.Compute(c.Env))
	}
	for _, n := range u.nodes {
		args := make([]*tensor.Tensor, len(n.Inputs))
		for i, input := range n.Inputs {
			args[i] = values[input]
		}
		results := status.Must(n.Compute(c.Env, args))
		for o, result := range results {
			values[n.Out(o)] = c.Own(result)
		}
	}
	c.SetOut(0, values[u.result()])
}
