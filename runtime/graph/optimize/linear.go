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
	if layer == nil || !f.cancelInfinities(before, f.matrixOf(before, layer.Inputs[1]), matrix) {
		return f.add(before, "BatchMatMulV2", floats, x, matrix)
	}
	both := f.add(before, "MatMul", floats, f.matrixOf(before, layer.Inputs[1]), matrix)
	narrow := f.withChannels(before, layer.Inputs[0], shapeOf(x).Dims)
	narrow = f.add(before, "AddV2", floats, narrow, f.zeroIfFinite(before, narrow))
	result := f.add(before, "BatchMatMulV2", floats, narrow, both)
	if bias.Node == nil {
		return result
	}
	return f.add(before, "AddV2", floats, result, f.add(before, "MatMul", floats, f.matrixOf(before, bias), matrix))
}

// zeroIfFinite is add for x - x, which is NaN for an infinity.
func (f *folder) zeroIfFinite(before *graph.Node, x graph.Output) graph.Output {
	return f.add(before, "Sub", op.Values{"T": op.Value(tensor.Float32)}, x, x)
}

// cancelInfinities reports whether two fixed matrices are finite, and in turn make all NaN of a row with an infinity.
// They do unless the terms of some element of their product all have one sign. The product alone would not.
func (f *folder) cancelInfinities(before *graph.Node, first, second graph.Output) bool {
	floats := op.Values{"T": op.Value(tensor.Float32)}
	signs := func(x graph.Output) graph.Output { return f.add(before, "Sign", floats, x) }
	balances := f.add(before, "MatMul", floats, signs(first), signs(second))
	return f.isFinite(before, first) && f.isFinite(before, second) &&
		f.isBelow(before, f.add(before, "Abs", floats, balances), float32(lastSize(first)))
}

// isFinite reports that of fixed weights. Sums with an infinite weight cannot be taken in another order.
func (f *folder) isFinite(before *graph.Node, weights graph.Output) bool {
	return f.isBelow(before, f.zeroIfFinite(before, weights), 1)
}

// isBelow reports whether all elements of a fixed float32 tensor are less than a limit.
func (f *folder) isBelow(before *graph.Node, x graph.Output, limit float32) bool {
	less := f.add(before, "Less", op.Values{"T": op.Value(tensor.Float32)}, x, f.addConstant(before, tensor.Scalar(limit)))
	all := constant(f.add(before, "All", nil, f.reshape(before, less, tensor.Shape{-1}), f.addInts(before, nil, 0)))
	return all != nil && op.Truth(all)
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
		if !f.isFinite(n, conv.Inputs[1]) {
			return f.add(n, "AvgPool", n.Attrs, n.Inputs[0])
		}
		return f.add(n, "Conv2D", conv.Attrs, f.add(n, "AvgPool", n.Attrs, conv.Inputs[0]), conv.Inputs[1])
	})
}
