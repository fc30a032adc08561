package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// layerKernel runs a layer. Its inputs are the operand, the residual if there is one, and then any sizes.
type layerKernel struct {
	*bindings[tensor.Shape]
	runLayer    runLayer
	outShape    func(s *op.Shapes, in tensor.Shape) tensor.Shape
	hasResidual bool
	// reshapes is set if the result has another shape than the product.
	reshapes bool
}

func newLayerKernel(f *fuser, l *layerMatch, run runLayer) *layerKernel {
	k := &layerKernel{runLayer: run, outShape: l.outShape, hasResidual: len(l.inputs) > 1}
	k.reshapes = slices.ContainsFunc(l.group, reshapes)
	k.bindings = newBindings(f.unfused(l.group, l.inputs), k.reshaped)
	return k
}

// reshaped returns the shape of the result, unless an op after the first reshape has broadcast that to more elements.
func (k *layerKernel) reshaped(shapes actualShapes) *tensor.Shape {
	result := shapes.of(k.result())
	hasOtherCount := func(n *graph.Node) bool { return shapes.of(n.Out(0)).Count() != result.Count() }
	if slices.ContainsFunc(k.nodes[slices.IndexFunc(k.nodes, reshapes):], hasOtherCount) {
		return nil
	}
	return &result
}

// resultShape reports false if the ops have to run one by one.
func (k *layerKernel) resultShape(c *op.Call) (shape tensor.Shape, ok bool) {
	shape = k.outShape(&c.Shapes, c.In(0).Shape())
	if shape == nil || c.In(0).Count() == 0 || shape.Count() == 0 {
		return nil, false
	}
	if k.reshapes {
		reshaped := k.find(c)
		if reshaped == nil {
			return nil, false
		}
		shape = *reshaped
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
		c.OutReusing(0, 1)
	}
	k.runLayer(c.Team(), op.Out[float32](c, 0), op.In[float32](c, 0), residual, c.In(0).Shape())
}
