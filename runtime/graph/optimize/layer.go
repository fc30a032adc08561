package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// maxLayerOps is above the ops that an exporter writes for a dense layer.
const maxLayerOps = 8

// layerMatch is a product or convolution with constant weights, and the ops around it that it takes over.
type layerMatch struct {
	name  string
	group []*graph.Node
	// inputs holds the operand, and then the residual if there is one.
	inputs []graph.Output
	// weights has the elements of the second operand, and perhaps another shape.
	weights  *weights.Value
	channels int
	finish   layer.Finish
	// isPointwise is set if a row of the result needs just one row of the operand.
	isPointwise bool
	// moreParts follow the operand, if that is the first part of a concatenation.
	moreParts []graph.Output
	parts     operandParts
	// holdsBFloats is set if the operand and the weights are both widened from bfloat16.
	holdsBFloats bool
	// winogradTile is zero unless the layer may use Winograd's algorithm, and that pays.
	winogradTile int
	isNarrow     bool
	// reshapes is set if the result has another shape than the product.
	reshapes bool

	// packing tells apart the ways to pack the same weights.
	packing any
	// plain is the matrix that pack reorders, or zero if it does something else.
	plain layout
	pack  func(team parallel.Team, weights []float32) *prim.Packed[float32]
	bind  func(*prim.Packed[float32], layer.Finish) runLayer
	// conv is set for a convolution.
	conv *layer.ConvSpec
	// stage is set once the layer is prepared, if it can be part of a stack.
	stage *layer.Stage
	// outShape returns the shape of the product, or nil for an operand that does not suit.
	outShape func(s *op.Shapes, in tensor.Shape) tensor.Shape
}

// runLayer fills out from the operand of a call.
type runLayer func(c *op.Call, out, residual []float32)

// fuseLayers packs constant weights once, and lets each layer apply what follows it while its sums are in registers.
func fuseLayers(f *fuser) {
	exposed, raw := exposedNodes(f.body, true), rawNodes(f.body)
	// A cast may be the last node of a layer, and is then gone by the time that the next one asks.
	widened := slicex.Map(f.body.Nodes, func(n *graph.Node) bool { return len(n.Types) > 0 && isWidenedBFloat(n.Out(0)) })
	var layers []*layerMatch
	for _, n := range f.body.Nodes {
		l := f.layerFrom(n)
		if l == nil {
			continue
		}
		l.holdsBFloats = widened[n.Inputs[0].Node.ID] && widened[n.Inputs[1].Node.ID]
		if !exposed[n.ID] {
			l.chooseWinogradTile()
		}
		l.absorbConcat(f)
		var run runLayer
		// If packing fails, the ops stay as they are, and the run reports what is wrong with them.
		if status.Tolerate(func() { run = l.prepare(f, raw[n.Inputs[0].Node.ID]) }) {
			k := newLayerKernel(f, l, run)
			f.replace(l.group, l.name, k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
			layers = append(layers, l)
		}
	}
	stackLayers(f.body, f.env, f.fixed, layers)
}

// layerFrom returns the layer whose product is n, or nil.
func (f *fuser) layerFrom(n *graph.Node) *layerMatch {
	if !f.isFree(n) || !isProduct(n) || len(n.Inputs) != 2 || n.Types[0] != tensor.Float32 || !f.fixed.has(n.Inputs[1]) {
		return nil
	}
	l := &layerMatch{group: []*graph.Node{n}, inputs: []graph.Output{n.Inputs[0]}, weights: f.fixed.valueOf(n.Inputs[1])}
	if l.weights.DType != tensor.Float32 || l.weights.Shape.Count() == 0 || !l.asProduct(f, n) && !l.asConvolution(f, n) {
		return nil
	}
	l.absorbFollowing(f)
	l.reshapes = slices.ContainsFunc(l.group, reshapes)
	return l
}

func readsOnlyShapes(n *graph.Node) bool { return is(n, "Shape", "ShapeN", "Size", "Rank") }

func isProduct(n *graph.Node) bool {
	return is(n, "MatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum") ||
		is(n, "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", "DepthwiseConv2dNative")
}

func (l *layerMatch) last() graph.Output { return l.group[len(l.group)-1].Out(0) }
