package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// maxChainNodes keeps the search for a group linear. A longer run of ops becomes several chains.
const maxChainNodes = 32

func isScalar(o graph.Output) bool { return floats(o) != nil && constant(o).Rank() == 0 }

func (f *fuser) isChainable(n *graph.Node) bool {
	if !f.isFree(n) || n.Signature.IsFunction || !layer.Chainable(n.Op()) ||
		slices.ContainsFunc(n.InTypes, func(dtype tensor.DType) bool { return dtype != tensor.Float32 }) {
		return false
	}
	return len(n.Inputs) == 1 || op.TraitsOf(n.Op())&op.Broadcasts != 0 || broadcastsAsChecked(n)
}

// broadcastsAsChecked reports whether an op that refuses some shapes which broadcast has seen all that it could
// refuse, and pairs its inputs up as a broadcast would.
func broadcastsAsChecked(n *graph.Node) bool {
	if is(n, "BiasAdd", "BiasAddV1") {
		return (is(n, "BiasAddV1") || channelsLast(n)) && len(shapeOf(n.Inputs[0]).Dims) > 1 &&
			lastSize(n.Inputs[0]) != tensor.Unknown && shapeOf(n.Inputs[1]).Known()
	}
	return !slices.ContainsFunc(n.Inputs[1:], func(o graph.Output) bool {
		return !sameShape(o, n.Inputs[0]) && !(is(n, "ClipByValue") && shapeOf(o).Ranked && len(shapeOf(o).Dims) == 0)
	})
}

// fuseChains runs each group of elementwise ops with one result a block at a time, so that only the result is stored.
func fuseChains(f *fuser) {
	for _, last := range slices.Backward(f.body.Nodes) {
		if !f.isChainable(last) {
			continue
		}
		group := f.chainEndingIn(last)
		if len(group) < 2 {
			continue
		}
		if chain, inputs, err := compileChain(group); err == nil && len(inputs) > 0 {
			f.replace(group, "_Chain", inputs, chainKernel(chain, len(inputs)))
		}
	}
}

// chainEndingIn returns, in order, the ops of the same shape whose results go to last alone.
func (f *fuser) chainEndingIn(last *graph.Node) []*graph.Node {
	group := []*graph.Node{last}
	for grown := true; grown && len(group) < maxChainNodes; {
		grown = false
		for _, input := range chainInputs(group) {
			n := input.Node
			if f.isChainable(n) && slices.Equal(n.Static[0].Shape.Dims, last.Static[0].Shape.Dims) && f.usedOnlyBy(n, group) &&
				len(chainInputs(append(group, n))) < layer.MaxChainTensors {
				group, grown = append(group, n), true
			}
		}
	}
	slices.SortFunc(group, func(a, b *graph.Node) int { return a.ID - b.ID })
	return group
}

// chainInputs returns the tensors that a group reads from outside, scalar constants aside.
func chainInputs(group []*graph.Node) (inputs []graph.Output) {
	for _, n := range group {
		for _, input := range n.Inputs {
			if !isScalar(input) && !slices.Contains(group, input.Node) && !slices.Contains(inputs, input) {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}

// compileChain returns the chain for a group that is in order, and its inputs.
func compileChain(group []*graph.Node) (*layer.Chain, []graph.Output, error) {
	var formula layer.Formula
	inputs, values := chainInputs(group), map[graph.Output]layer.Value{}
	for _, input := range inputs {
		values[input] = formula.Input()
	}
	for _, n := range group {
		var operands []layer.Value
		for _, input := range n.Inputs {
			if _, known := values[input]; !known {
				values[input] = formula.Constant(floats(input)[0])
			}
			operands = append(operands, values[input])
		}
		if is(n, "LeakyRelu") {
			operands = append(operands, formula.Constant(n.Attrs["alpha"].GetF()))
		}
		values[n.Out(0)] = formula.Op(n.Op(), operands...)
	}
	chain, err := formula.Compile(values[group[len(group)-1].Out(0)])
	return chain, inputs, err
}

func chainKernel(chain *layer.Chain, inputs int) op.Kernel {
	all := make([]int, inputs)
	for i := range all {
		all[i] = i
	}
	return op.Kernel{Shape: op.ShapeBroadcast, Run: func(c *op.Call) {
		if c.OutReusing(0, all...).Count() > 0 {
			chain.Run(c.Team(), c.Outputs(), c.Inputs())
		}
	}}
}
