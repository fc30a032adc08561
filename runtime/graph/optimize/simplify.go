package optimize

import (
	"slices"

	"libtfgo/runtime/graph"
)

// unchangedInput returns the input of a node that does nothing to it.
func unchangedInput(n *graph.Node) (graph.Output, bool) {
	if len(n.Inputs) == 0 || len(n.Types) != 1 || n.Signature.IsFunction {
		return graph.Output{}, false
	}
	x, unchanged := n.Inputs[0], false
	switch n.Op() {
	case "Cast":
		unchanged = true
	case "Reshape", "BroadcastTo", "Squeeze", "Pad", "PadV2", "Slice":
		varies := func(o graph.Output) bool { return constant(o) == nil }
		unchanged = sameShape(x, n.Out(0)) && !slices.ContainsFunc(n.Inputs[1:], varies)
	case "ResizeBilinear", "ResizeNearestNeighbor":
		unchanged = exampleShape(x) != nil && exampleShape(x).Equal(exampleShape(n.Out(0))) && constant(n.Inputs[1]) != nil
	case "Tile":
		multiples := integers(n.Inputs[1])
		unchanged = n.Static[0].Shape.Ranked && shapeOf(x).Ranked && constant(n.Inputs[1]) != nil &&
			len(multiples) == len(shapeOf(x).Dims) && !slices.ContainsFunc(multiples, func(m int) bool { return m != 1 })
	case "Transpose":
		order := integers(n.Inputs[1])
		unchanged = shapeOf(x).Ranked && n.Static[0].Shape.Ranked && len(order) == len(shapeOf(x).Dims)
		for i, axis := range order {
			unchanged = unchanged && axis == i
		}
	case "Split": // It has one output.
		x, unchanged = n.Inputs[1], isPlainOp(n) && constant(n.Inputs[0]) != nil
	case "Mul":
		if isOne(x) {
			x, unchanged = n.Inputs[1], true
		} else {
			unchanged = isOne(n.Inputs[1])
		}
	case "RealDiv":
		unchanged = isOne(n.Inputs[1])
	}
	return x, unchanged && x.DType() == n.Types[0]
}

func isOne(o graph.Output) bool {
	return slices.Equal(floats(o), []float32{1}) && constant(o).Rank() == 0
}

// skipInnerReshape makes the reshape of a reshape read the original.
func skipInnerReshape(n *graph.Node) {
	if !is(n, "Reshape") {
		return
	}
	if inner := n.Inputs[0].Node; is(inner, "Reshape", "ExpandDims", "Squeeze") && !inner.Guarded &&
		inner.Static[0].Shape.Known() && shapeOf(inner.Inputs[0]).Known() && !inner.Inputs[0].DType().IsRef() {
		n.Inputs[0] = inner.Inputs[0]
	}
}

// dropBatchOfWeights makes a batched product with one fixed matrix read just that matrix, which a layer can pack.
func (f *folder) dropBatchOfWeights(n *graph.Node) {
	if !is(n, "BatchMatMulV2", "BatchMatMulV3") || n.Guarded || !f.fixed.has(n.Inputs[1]) {
		return
	}
	weights := n.Inputs[1]
	dims := shapeOf(weights).Dims
	if len(dims) <= 2 || len(dims) > len(shapeOf(n.Inputs[0]).Dims) || dims[:len(dims)-2].Count() != 1 {
		return
	}
	matrix := dims[len(dims)-2:]
	n.WaitFor(weights.Node.Controls...)
	if inner := weights.Node; is(inner, "Reshape", "ExpandDims") && slices.Equal(shapeOf(inner.Inputs[0]).Dims, matrix) &&
		f.fixed.has(inner.Inputs[0]) {
		n.Inputs[1] = inner.Inputs[0]
		return
	}
	n.Inputs[1] = f.reshape(n, weights, matrix)
}
