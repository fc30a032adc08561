package optimize

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
)

// bindWeights builds their fixed inputs into the ops that have a Binding, which can then pack them once.
func bindWeights(f *fuser) {
	for _, n := range f.body.Nodes {
		if n.Role == graph.Kernel && n.Instance.Binding() != nil && !f.fixed.isDeferred(n) && !f.fixed.refused {
			status.Tolerate(func() { f.bindWeightsOf(n) }) // The run reports what is wrong.
		}
	}
}

func (f *fuser) bindWeightsOf(n *graph.Node) {
	values := make([]*weights.Value, len(n.Inputs))
	for i, input := range n.Inputs {
		// A few integers may be sizes. Those differ between plans, which would then not share the packed weights.
		if value := f.fixed.valueOf(input); value != nil && (isLarge(value.Shape) || !value.DType.Is(tensor.Integers)) {
			values[i] = value
		}
	}
	binding := n.Instance.Binding()
	n.Instance = n.Instance.WithBound(weights.MadeOfAll(f.fixed.lease, values, binding.Identity(), binding.Bind))
}
