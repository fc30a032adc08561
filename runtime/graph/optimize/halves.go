package optimize

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// widenProduct returns the result of a product of halves with fixed weights, as a product of float32 between casts.
// The op sums in float32 anyway. As a layer it has packed weights, and the casts join the ops around it.
func (f *folder) widenProduct(n *graph.Node) (result graph.Output, ok bool) {
	if !isProduct(n) || len(n.Inputs) != 2 || n.Guarded || len(n.Controls) > 0 || !f.fixed.has(n.Inputs[1]) {
		return result, false
	}
	half := n.Types[0]
	if !half.Is(tensor.Halves) || !slices.Equal(n.InTypes, []tensor.DType{half, half}) || !n.Static[0].Shape.Ranked ||
		f.fixed.has(n.Inputs[0]) {
		return result, false
	}
	attrs := maps.Clone(n.Attrs)
	for name, value := range attrs {
		if tensor.DType(value.GetType()) == half {
			attrs[name] = op.Value(tensor.Float32)
		}
	}
	operand, weights := f.cast(n, n.Inputs[0], tensor.Float32), f.cast(n, n.Inputs[1], tensor.Float32)
	product := f.add(n, n.Op(), attrs, operand, weights)
	product.Node.Name = n.Name // Errors and traces name it.
	return f.cast(n, product, half), true
}

func (f *folder) cast(before *graph.Node, x graph.Output, dtype tensor.DType) graph.Output {
	return f.add(before, "Cast", op.Values{"SrcT": op.Value(x.DType()), "DstT": op.Value(dtype)}, x)
}

func isWidenedBFloat(o graph.Output) bool {
	return is(o.Node, "Cast") && o.Node.InTypes[0] == tensor.BFloat16
}
