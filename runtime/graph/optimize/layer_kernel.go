package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// layerKernel runs a layer. Its inputs are the operand, the residual if there is one, any further parts of the operand,
// and any sizes.
type layerKernel struct {
	*bindings[tensor.Shape]
	runLayer    runLayer
	outShape    func(s *op.Shapes, in tensor.Shape) tensor.Shape
	hasResidual bool
	// keepsResidual is set if the result cannot take the memory of the residual.
	keepsResidual bool
	// reshapes is set if the result has another shape than the product, and joins if the operand is in parts.
	reshapes, joins bool
}

func newLayerKernel(f *fuser, l *layerMatch, run runLayer) *layerKernel {
	k := &layerKernel{runLayer: run, outShape: l.outShape, hasResidual: len(l.inputs) > 1, joins: l.moreParts != nil}
	k.reshapes, k.keepsResidual = l.reshapes, l.isNarrow
	product := slices.IndexFunc(l.group, isProduct)
	k.bindings = sharedBindings(f, f.unfused(l.group, slices.Concat(l.inputs, l.moreParts)),
		func(shapes actualShapes) *tensor.Shape { return commonShape(shapes, k.nodes[product:]) })
	return k
}

// commonShape returns the shape of the last node, unless that is empty or a node has broadcast it to more elements.
func commonShape(shapes actualShapes, nodes []*graph.Node) *tensor.Shape {
	result := shapes.of(nodes[len(nodes)-1].Out(0))
	hasOtherCount := func(n *graph.Node) bool { return shapes.of(n.Out(0)).Count() != result.Count() }
	if result.Count() == 0 || slices.ContainsFunc(nodes, hasOtherCount) {
		return nil
	}
	return &result
}

// resultShape reports false if the ops have to run one by one.
func (k *layerKernel) resultShape(c *op.Call) (shape tensor.Shape, ok bool) {
	if !k.joins {
		shape = k.outShape(&c.Shapes, c.In(0).Shape())
		if shape == nil || c.In(0).Count() == 0 || shape.Count() == 0 {
			return nil, false
		}
	}
	if k.reshapes || k.joins {
		bound := k.find(c)
		if bound == nil {
			return nil, false
		}
		shape = *bound
	}
	return shape, !k.hasResidual || c.In(1).Shape().Equal(shape)
}

func (k *layerKernel) run(c *op.Call) {
	shape, ok := k.resultShape(c)
	if !ok {
		k.unfused.run(c)
		return
	}
	c.Set(0, shape...)
	var residual []float32
	if k.hasResidual {
		residual = op.In[float32](c, 1)
	}
	if k.hasResidual && !k.keepsResidual {
		c.OutReusing(0, 1)
	}
	k.runLayer(c, op.Out[float32](c, 0), residual)
}
