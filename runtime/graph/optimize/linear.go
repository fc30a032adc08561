package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file regroups linear layers that have no activation between them.

// mixesLastAxis reports whether n only multiplies the last axis of its input by a fixed matrix.
func (f *folder) mixesLastAxis(n *graph.Node) bool {
	if !isProduct(n) || !isPlainStep(n) || len(n.Inputs) != 2 || !f.fixed.has(n.Inputs[1]) {
		return false
	}
	p, ok := productOf(n)
	return ok && p == product{summed: 1} && len(shapeOf(n.Inputs[1]).Dims) == 2 || f.mixesChannels(n)
}

// rowCount is how many times a tensor has its last axis: so many for each unit of a size, which is 1 if all is known.
type rowCount struct {
	unit size
	each int
}

// rowsOf counts those of a tensor whose examples have a known shape.
func (f *folder) rowsOf(o graph.Output) rowCount {
	n, dims := o.Node, shapeOf(o).Dims
	if shapeOf(o).Known() {
		return rowCount{known(1), dims[:len(dims)-1].Count()}
	}
	// The first size of a matrix of all the rows has no name, but a layer passes it on.
	if len(dims) == 2 && f.mixesLastAxis(n) && is(n.Inputs[0].Node, "Reshape") {
		flat := n.Inputs[0]
		if whole := flat.Node.Inputs[0]; exampleShape(whole) != nil && lastSize(whole) == lastSize(flat) {
			o, dims = whole, shapeOf(whole).Dims
		}
	}
	return rowCount{f.sizes.dims(o)[0], dims[1 : len(dims)-1].Count()}
}

// keepsRows reports whether a plain step only reshapes, to as many rows as it is given, so that it cannot fail.
func (f *folder) keepsRows(n *graph.Node) bool {
	return reshapes(n) && f.rowsOf(n.Out(0)) == f.rowsOf(n.Inputs[0])
}

// wideningBefore returns the layer that makes x from far fewer channels, or nil, and its bias if it has one.
func (f *folder) wideningBefore(x graph.Output) (layer *graph.Node, bias graph.Output) {
	channels, n := lastSize(x), x.Node
	for steps := 0; steps < maxLayerOps && isPlainStep(n) && lastSize(n.Inputs[0]) == channels; steps++ {
		addsBias := (is(n, "BiasAdd") && channelsLast(n) || is(n, "Add", "AddV2")) && f.fixed.has(n.Inputs[1]) &&
			shapeOf(n.Inputs[1]).Dims.Equal(tensor.Shape{channels})
		if addsBias && bias.Node == nil {
			bias = n.Inputs[1]
		} else if !f.keepsRows(n) {
			break
		}
		n = n.Inputs[0].Node
	}
	if channels < minEnlargedChannels || !f.mixesLastAxis(n) || lastSize(n.Out(0)) != channels ||
		4*lastSize(n.Inputs[0]) > 3*channels {
		return nil, bias
	}
	return n, bias
}

// multiplyRows is add for the product of x and a fixed matrix. If a layer has just widened x, it multiplies the input
// of that layer by the product of both matrices.
func (f *folder) multiplyRows(before *graph.Node, x, matrix graph.Output) graph.Output {
	floats := op.Values{"T": op.Value(tensor.Float32)}
	layer, bias := f.wideningBefore(x)
	if layer == nil {
		return f.add(before, "BatchMatMulV2", floats, x, matrix)
	}
	both := f.add(before, "MatMul", floats, f.matrixOf(before, layer.Inputs[1]), matrix)
	result := f.add(before, "BatchMatMulV2", floats, f.withChannels(before, layer.Inputs[0], shapeOf(x).Dims), both)
	if bias.Node == nil {
		return result
	}
	return f.add(before, "AddV2", floats, result, f.add(before, "MatMul", floats, f.matrixOf(before, bias), matrix))
}

// matrixOf is add for a Reshape that joins all axes but the last.
func (f *folder) matrixOf(before *graph.Node, x graph.Output) graph.Output {
	return f.reshape(before, x, tensor.Shape{-1, lastSize(x)})
}

// withChannels is add for a Reshape to all of a shape but its last size, which stays that of x.
func (f *folder) withChannels(before *graph.Node, x graph.Output, shape tensor.Shape) graph.Output {
	shape = append(slices.Clone(shape[:len(shape)-1]), lastSize(x))
	if shape.Equal(shapeOf(x).Dims) {
		return x
	}
	return f.reshape(before, x, shape)
}

// joinLayers returns the result of a layer that follows a widening one.
func (f *folder) joinLayers(n *graph.Node) (result graph.Output, ok bool) {
	if !f.mixesLastAxis(n) {
		return result, false
	}
	if layer, _ := f.wideningBefore(n.Inputs[0]); layer == nil {
		return result, false
	}
	return f.multiplyRows(n, n.Inputs[0], f.matrixOf(n, n.Inputs[1])), true
}

// poolBeforeConvolving exchanges a 1x1 convolution and the mean of windows that follows it, as between the blocks of a
// DenseNet.
func poolBeforeConvolving(f *folder, uses *fuser) {
	pools := map[*graph.Node]bool{}
	for _, n := range uses.body.Nodes {
		if pool := uses.soleUser(n); is(pool, "AvgPool") && isPlainStep(pool) && channelsLast(pool) && f.mixesChannels(n) &&
			lastSize(n.Out(0)) >= minEnlargedChannels && dimsOf(n)[1:].Count() >= minEnlargement*dimsOf(pool)[1:].Count() {
			pools[pool] = true
		}
	}
	f.replaceEach(uses.body, pools, func(n *graph.Node) graph.Output {
		conv := n.Inputs[0].Node
		return f.add(n, "Conv2D", conv.Attrs, f.add(n, "AvgPool", n.Attrs, conv.Inputs[0]), conv.Inputs[1])
	})
}
