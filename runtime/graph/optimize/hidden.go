package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// exposedNodes marks the nodes whose values can be seen without passing through a further product or convolution: in
// a result, in a comparison or whatever else does not give float32, or in a variable if those count. The
// others are hidden layers.
func exposedNodes(body *graph.Body, seesVariables bool) []bool {
	exposed := make([]bool, len(body.Nodes))
	for _, result := range body.Results {
		exposed[result.Node.ID] = true
	}
	for _, n := range slices.Backward(body.Nodes) {
		givesFloats := len(n.Types) > 0 && n.Types[0] == tensor.Float32 && n.IsPure() && n.Role != graph.NextIteration
		if givesFloats && !exposed[n.ID] || isProduct(n) || readsOnlyShapes(n) || !seesVariables && isUpdate(n) {
			continue
		}
		for _, input := range n.Inputs {
			exposed[input.Node.ID] = true
		}
	}
	return exposed
}

func isUpdate(n *graph.Node) bool { return hasTrait(n, op.Mutates) }

// hideTrainedLayers lets the convolutions of a step of training use Winograd's algorithm, forward and backward. The
// variables then get sums over a batch, such as gradients and statistics, and no single output.
func hideTrainedLayers(f *fuser) {
	if !slices.ContainsFunc(f.body.Nodes, func(n *graph.Node) bool { return is(n, "Conv2DBackpropFilter") }) {
		return
	}
	exposed := exposedNodes(f.body, false)
	for _, n := range f.body.Nodes {
		if is(n, "Conv2D", "Conv2DBackpropInput") && !exposed[n.ID] && !f.fixed.has(n.Inputs[1]) {
			n.Instance = n.Instance.Hidden()
		}
	}
}
