package optimize

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/einsum"
)

// product says that the last axes of an operand are summed against the first axes of the weights.
type product struct {
	summed     int
	transposed bool
}

func productOf(n *graph.Node) (product, bool) {
	rank := len(shapeOf(n.Inputs[1]).Dims)
	switch {
	case n.InTypes[0] != tensor.Float32 || !shapeOf(n.Inputs[0]).Ranked && !is(n, "MatMul"):
	case is(n, "MatMul"):
		return product{1, n.Attrs["transpose_b"].GetB()}, rank == 2 && !n.Attrs["transpose_a"].GetB()
	case is(n, "BatchMatMulV2", "BatchMatMulV3"):
		return product{1, n.Attrs["adj_y"].GetB()}, rank == 2 && !n.Attrs["adj_x"].GetB()
	case is(n, "Einsum"):
		summed := summedAxes(n)
		return product{summed: summed}, summed > 0
	}
	return product{}, false
}

// summedAxes returns the length of K for an equation of the form PK,KN->PN, and 0 for any other.
func summedAxes(n *graph.Node) int {
	left, right, result := equationOf(n)
	for summed := 1; summed < len(right) && summed <= len(left); summed++ {
		kept, isSuffix := strings.CutSuffix(left, right[:summed])
		labels := []byte(strings.TrimPrefix(kept, einsum.Ellipsis) + right)
		slices.Sort(labels)
		areDistinct := !slices.Contains(labels, '.') && len(labels) == len(slices.Compact(labels))
		if isSuffix && result == kept+right[summed:] && areDistinct {
			return summed
		}
	}
	return 0
}

func (l *layerMatch) asProduct(f *fuser, n *graph.Node) bool {
	p, ok := productOf(n)
	if !ok || p.summed >= len(l.weights.Shape) {
		return false
	}
	dims := slices.Clone(l.weights.Shape)
	plain := layout{dims[:p.summed].Count(), dims[p.summed:].Count(), 1, p.transposed}
	if p.transposed {
		slices.Reverse(dims)
	}
	summed, added, rank := dims[:p.summed], dims[p.summed:], len(n.Static[0].Shape.Dims)
	l.weights, plain = f.fixed.matrixBehind(n.Inputs[1], plain)
	l.name, l.channels, l.packing, l.plain = "_Dense", added.Count(), plain, plain
	l.isPointwise = p.summed == 1
	l.pack = func(team parallel.Team, weights []float32) *prim.Packed[float32] {
		return prim.PackMatrix(team, plain.matrix(weights))
	}
	l.bind = func(weights *prim.Packed[float32], finish layer.Finish) runLayer {
		dense := layer.NewDenseLayer(weights, finish)
		return func(c *op.Call, out, residual []float32) { dense.Run(c.Team(), out, op.In[float32](c, 0), residual) }
	}
	l.outShape = func(s *op.Shapes, in tensor.Shape) tensor.Shape {
		kept := rank - len(added)
		if kept < 0 || len(in) != kept+len(summed) || !in[kept:].Equal(summed) {
			return nil
		}
		return append(append(s.Dims(rank)[:0], in[:kept]...), added...)
	}
	return true
}

// spatial returns the height and the width of an attribute in the layout NHWC.
func spatial(n *graph.Node, name string) [2]int {
	values := n.Attrs[name].GetList().GetI()
	return [2]int{int(values[1]), int(values[2])}
}

// convSpecOf describes a Conv2D or a depthwise convolution with its channels last.
func convSpecOf(n *graph.Node, filter tensor.Shape) layer.ConvSpec {
	spec := layer.ConvSpec{
		Taps: [2]int(filter), Strides: spatial(n, "strides"), Dilations: spatial(n, "dilations"),
		Same:       stringAttr(n, "padding") == "SAME",
		InChannels: filter[2], OutChannels: filter[3], Groups: 1,
	}
	channels := lastSize(n.Inputs[0])
	if is(n, "DepthwiseConv2dNative") {
		spec.OutChannels, spec.Groups = filter[2]*filter[3], filter[2]
	} else if channels > filter[2] {
		spec.InChannels, spec.Groups = channels, channels/filter[2]
	}
	if padding := n.Attrs["explicit_paddings"].GetList().GetI(); len(padding) == 8 {
		spec.Before, spec.After = [2]int{int(padding[2]), int(padding[4])}, [2]int{int(padding[3]), int(padding[5])}
	}
	return spec
}

func (l *layerMatch) asConvolution(f *fuser, n *graph.Node) bool {
	filter := l.weights.Shape
	if !is(n, "Conv2D", "DepthwiseConv2dNative") || !channelsLast(n) || len(filter) != 4 {
		return false
	}
	spec := convSpecOf(n, filter)
	l.name = "_Convolution"
	if is(n, "DepthwiseConv2dNative") {
		l.name = "_Depthwise"
	}
	l.absorbPad(f, &spec)
	l.channels, l.conv, l.packing = spec.OutChannels, &spec, "depthwise"
	if spec.PacksPlainly(filter.Count()) {
		l.plain = layout{filter.Count() / spec.OutChannels, spec.OutChannels, spec.Groups, false}
		l.packing, l.weights = l.plain, f.fixed.valueOf(f.fixed.behindReshapes(n.Inputs[1]))
		ones := [2]int{1, 1}
		l.isPointwise = spec.Taps == ones && spec.Strides == ones && spec.Before == spec.After && spec.After == [2]int{}
	}
	l.pack = spec.Pack
	l.bind = func(weights *prim.Packed[float32], finish layer.Finish) runLayer {
		conv := layer.NewConvLayer(spec, weights, finish)
		l.stage = conv.Stage()
		return convolving(conv)
	}
	l.outShape = func(s *op.Shapes, in tensor.Shape) tensor.Shape {
		out, err := spec.OutShape(in)
		if err != nil {
			return nil
		}
		return append(s.Dims(4)[:0], out[:]...)
	}
	return true
}

func convolving(conv *layer.ConvLayer) runLayer {
	return func(c *op.Call, out, residual []float32) {
		conv.Run(c.Team(), out, op.In[float32](c, 0), residual, c.In(0).Shape())
	}
}

// absorbPad takes over the zeros that a Pad puts around the image.
func (l *layerMatch) absorbPad(f *fuser, spec *layer.ConvSpec) {
	pad := l.inputs[0].Node
	if !is(pad, "Pad") || !f.isFree(pad) || f.soleUser(pad) == nil {
		return
	}
	amounts := integers(pad.Inputs[1])
	if len(amounts) != 8 || slices.Min(amounts) < 0 || amounts[0]|amounts[1]|amounts[6]|amounts[7] != 0 {
		return
	}
	for axis := range 2 {
		spec.Before[axis] += amounts[2+2*axis]
		spec.After[axis] += amounts[3+2*axis]
	}
	l.group, l.inputs[0] = append([]*graph.Node{pad}, l.group...), pad.Inputs[0]
}
