package optimize

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// TensorFlow spells a dilated convolution as a plain one, between ops that deal the pixels out to many small images and
// gather them again. Those are two copies, and they keep the layer from taking over what follows it.

// dilate returns the result of a BatchToSpaceND that ends such a convolution.
func (f *folder) dilate(gather *graph.Node) (result graph.Output, ok bool) {
	if !is(gather, "BatchToSpaceND") || !isPlainStep(gather) {
		return result, false
	}
	conv := pastOneLine(gather.Inputs[0]).Node
	if !f.hasPlainWindows(conv) {
		return result, false
	}
	deal, rates := pastOneLine(conv.Inputs[0]).Node, integers(gather.Inputs[1])
	if !is(deal, "SpaceToBatchND") || !isPlainStep(deal) || !slices.Equal(integers(deal.Inputs[1]), rates) ||
		len(rates) > 2 || len(dimsOf(deal)) != len(rates)+2 || len(dimsOf(gather)) != len(rates)+2 {
		return result, false
	}
	paddings, crops := integers(deal.Inputs[2]), integers(gather.Inputs[2])
	if paddings == nil || crops == nil {
		return result, false
	}
	for i, crop := range crops {
		paddings[i] -= crop
	}
	if slices.Min(paddings) < 0 || suitsWinograd(conv) {
		return result, false
	}
	image := deal.Inputs[0]
	if len(rates) == 1 {
		image = f.asLines(gather, image)
		rates, paddings = append([]int{1}, rates...), append([]int{0, 0}, paddings...)
	}
	attrs := maps.Clone(conv.Attrs)
	attrs["dilations"], attrs["padding"] = op.Value([]int{1, rates[0], rates[1], 1}), op.Value("EXPLICIT")
	attrs["explicit_paddings"] = op.Value(slices.Concat([]int{0, 0}, paddings, []int{0, 0}))
	return f.withChannels(gather, f.add(conv, conv.Op(), attrs, image, conv.Inputs[1]), dimsOf(gather)), true
}

// pastOneLine goes back past an op that makes images of one line of sequences, or sequences of those.
func pastOneLine(o graph.Output) graph.Output {
	if n := o.Node; reshapes(n) && isPlainStep(n) {
		isLineOf := func(image, sequence graph.Output) bool {
			return exampleShape(image).Equal(append(tensor.Shape{1}, exampleShape(sequence)...))
		}
		if isLineOf(o, n.Inputs[0]) || isLineOf(n.Inputs[0], o) {
			return n.Inputs[0]
		}
	}
	return o
}

// hasPlainWindows reports whether n convolves images with fixed weights, and has no padding, strides or dilations.
func (f *folder) hasPlainWindows(n *graph.Node) bool {
	return is(n, "Conv2D", "DepthwiseConv2dNative") && isPlainStep(n) && len(dimsOf(n)) == 4 && channelsLast(n) &&
		f.fixed.has(n.Inputs[1]) && stringAttr(n, "padding") == "VALID" &&
		spatial(n, "strides") == everyPixel && spatial(n, "dilations") == everyPixel
}

// suitsWinograd reports whether a convolution with plain windows would gain more from that algorithm, which takes no
// dilations.
func suitsWinograd(conv *graph.Node) bool {
	image, filter := shapeOf(conv.Inputs[0]).Dims, shapeOf(conv.Inputs[1]).Dims
	spec := convSpecOf(conv, filter)
	return is(conv, "Conv2D") && spec.WinogradTile(filter.Count(), image[1], image[2]) > 0
}
