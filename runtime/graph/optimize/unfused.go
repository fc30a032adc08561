package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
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
	// holdsSizes marks the inputs on whose values the shapes depend, such as the second of a Reshape.
	holdsSizes []bool
	// fixed has the value of whatever else the nodes read.
	fixed map[graph.Output]*weights.Value
}

// unfused must be called before the group is replaced. It adds to the inputs the sizes that are not fixed.
func (f *fuser) unfused(group []*graph.Node, inputs []graph.Output) *unfused {
	u := &unfused{slices.Clone(group), slices.Clone(inputs), make([]bool, len(inputs)), map[graph.Output]*weights.Value{}}
	u.nodes[len(group)-1] = group[len(group)-1].Copy()
	for _, n := range group {
		for i, input := range n.Inputs {
			switch isSizes := i > 0 && (reshapes(n) || repeats(n)); {
			case f.fixed.has(input) && !slices.Contains(inputs, input):
				u.fixed[input] = f.fixed.valueOf(input)
			case isSizes:
				u.inputs, u.holdsSizes = append(u.inputs, input), append(u.holdsSizes, true)
			}
		}
	}
	return u
}

// actualShapes has what is known of each output in a group, during one call.
type actualShapes map[graph.Output]op.Static

// of throws if the shape is not known.
func (s actualShapes) of(o graph.Output) tensor.Shape {
	if !s[o].Shape.Known() {
		status.Refusef("the shape of %v depends on values", o)
	}
	return s[o].Shape.Dims
}

func (s actualShapes) ofInputs(n *graph.Node) []op.Static {
	return slicex.Map(n.Inputs, func(input graph.Output) op.Static { return s[input] })
}

func (s actualShapes) anyIsEmpty() bool {
	for o := range s {
		if o.DType() == tensor.Float32 && s.of(o).Count() == 0 {
			return true
		}
	}
	return false
}

func (u *unfused) result() graph.Output { return u.nodes[len(u.nodes)-1].Out(0) }

// shapes applies the shape rules of the nodes to the inputs of a call, and throws their errors.
func (u *unfused) shapes(c *op.Call) actualShapes {
	known := actualShapes{}
	for i, input := range u.inputs {
		static := op.Static{Shape: tensor.Ranked(slices.Clone(c.In(i).Shape())), Held: input.Static().Held}
		if u.holdsSizes[i] {
			static.Value = c.In(i)
		}
		known[input] = static
	}
	for input := range u.fixed {
		known[input] = input.Static()
	}
	for _, n := range u.nodes {
		outputs, err := n.Instance.Infer(known.ofInputs(n))
		status.Check(n.Explain(err))
		for o, output := range outputs {
			known[n.Out(o)] = output
		}
	}
	return known
}

// run looks at the shapes first, since a mistake or an empty batch should not make it unpack any weights.
func (u *unfused) run(c *op.Call) { u.runAfter(c, func(actualShapes, actualValues) {}) }

// actualValues has the tensors of a group that one call has so far.
type actualValues map[graph.Output]*tensor.Tensor

// runAfter is run, where first may add the results of some nodes. What only those need is then not computed.
func (u *unfused) runAfter(c *op.Call, first func(actualShapes, actualValues)) {
	shapes := u.shapes(c)
	if shape := shapes[u.result()].Shape; shape.Known() && shape.Dims.Count() == 0 {
		c.Allocate(0, shape.Dims...)
		return
	}
	values := actualValues{}
	for i, input := range u.inputs {
		values[input] = c.In(i)
	}
	first(shapes, values)
	c.SetOut(0, u.compute(c, values, u.result()))
}

func (u *unfused) compute(c *op.Call, values actualValues, o graph.Output) *tensor.Tensor {
	switch {
	case values[o] != nil:
	case u.fixed[o] != nil:
		values[o] = c.Own(u.fixed[o].Compute(c.Env))
	default:
		args := slicex.Map(o.Node.Inputs, func(input graph.Output) *tensor.Tensor { return u.compute(c, values, input) })
		for i, result := range status.Must(o.Node.Compute(c.Env, args)) {
			values[o.Node.Out(i)] = c.Own(result)
		}
	}
	return values[o]
}
