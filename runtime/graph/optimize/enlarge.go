package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Decoders and feature pyramids enlarge an image, and then mix its channels with a 1x1 convolution. Both are sums, one
// over pixels and one over channels. Taken in the other order, the convolution has far fewer pixels to work on.

const (
	// minEnlargement and minEnlargedChannels save enough products to pay for adding up the parts.
	minEnlargement      = 3
	minEnlargedChannels = 32
)

// convolveBeforeEnlarging returns the result of a 1x1 convolution whose input is enlarged, whole or in some channels.
func (f *folder) convolveBeforeEnlarging(n *graph.Node) (result graph.Output, ok bool) {
	if !f.mixesChannels(n) {
		return result, false
	}
	parts := f.channelParts(n.Inputs[0])
	isEnlarged := func(part graph.Output) bool { return f.enlargementOf(part).moves != nil }
	if !slices.ContainsFunc(parts, isEnlarged) || !f.isFinite(n, n.Inputs[1]) {
		return result, false
	}
	floats, filter := op.Values{"T": op.Value(tensor.Float32)}, shapeOf(n.Inputs[1]).Dims
	matrix := f.matrixOf(n, n.Inputs[1])
	var enlarged, plainParts, plainWeights []graph.Output
	first := 0
	for _, part := range parts {
		start, size := f.addInts(n, tensor.Shape{2}, first, 0), f.addInts(n, tensor.Shape{2}, lastSize(part), filter[3])
		rows := f.add(n, "Slice", op.Values{"T": floats["T"], "Index": op.Value(tensor.Int32)}, matrix, start, size)
		first += lastSize(part)
		small := f.enlargementOf(part)
		if small.moves == nil {
			plainParts, plainWeights = append(plainParts, part), append(plainWeights, rows)
			continue
		}
		enlarged = append(enlarged, f.enlarge(n, f.multiplyRows(n, small.source, rows), small.moves))
	}
	result = enlarged[0]
	for _, term := range enlarged[1:] {
		result = f.add(n, "AddV2", floats, result, term)
	}
	if plainParts != nil {
		product := f.multiplyRows(n, f.concat(n, plainParts, -1), f.concat(n, plainWeights, 0))
		result = f.add(n, "AddV2", floats, product, result)
	}
	return result, true
}

// isPlainStep reports whether n gives float32 examples of a known shape, and can go without changing what waits.
func isPlainStep(n *graph.Node) bool {
	return isPlainOp(n) && len(n.Inputs) > 0 && n.InTypes[0] == tensor.Float32 && len(n.Static) == 1 &&
		exampleShape(n.Out(0)) != nil && exampleShape(n.Inputs[0]) != nil
}

// mixesChannels reports whether n is a 1x1 convolution with fixed weights, one group and an output for each pixel.
func (f *folder) mixesChannels(n *graph.Node) bool {
	if !is(n, "Conv2D") || !isPlainStep(n) || !channelsLast(n) || !f.fixed.has(n.Inputs[1]) {
		return false
	}
	image, filter := shapeOf(n.Inputs[0]).Dims, shapeOf(n.Inputs[1]).Dims
	return len(image) == 4 && filter[:3].Equal(tensor.Shape{1, 1, image[3]}) && spatial(n, "strides") == [2]int{1, 1} &&
		dimsOf(n)[1:3].Equal(image[1:3])
}

// channelParts returns what an image is a concatenation of along its channels, or else the image.
func (f *folder) channelParts(image graph.Output) []graph.Output {
	if n := image.Node; joinsChannels(n) && isPlainStep(n) {
		parts := n.Inputs[:len(n.Inputs)-1]
		mayDiffer := func(o graph.Output) bool { return exampleShape(o) == nil || f.rowsOf(o) != f.rowsOf(image) }
		if !slices.ContainsFunc(parts, mayDiffer) {
			return parts
		}
	}
	return []graph.Output{image}
}

// enlargementOf returns the ops that make an image of a much smaller one, and treat all its channels alike.
func (f *folder) enlargementOf(image graph.Output) moved {
	m, channels := moved{source: image}, lastSize(image)
	for n := image.Node; isPlainStep(n) && lastSize(n.Inputs[0]) == channels; n = m.source.Node {
		treatsChannelsAlike := f.keepsRows(n) || is(n, "Tile", "ResizeBilinear", "ResizeNearestNeighbor")
		if !treatsChannelsAlike || len(m.moves) == maxChainNodes {
			break
		}
		m.source, m.moves = n.Inputs[0], slices.Insert(m.moves, 0, n)
	}
	// Reshapes at the start are better left with the layer that they follow.
	for len(m.moves) > 0 && reshapes(m.moves[0]) {
		m.source, m.moves = m.moves[0].Out(0), m.moves[1:]
	}
	if channels < minEnlargedChannels || f.rowsOf(image).each < minEnlargement*f.rowsOf(m.source).each {
		return moved{source: image}
	}
	return m
}

// enlarge repeats the ops of an enlargement on an image with other channels.
func (f *folder) enlarge(before *graph.Node, image graph.Output, steps []*graph.Node) graph.Output {
	for _, step := range steps {
		if reshapes(step) {
			image = f.withChannels(before, image, dimsOf(step))
		} else {
			image = f.add(before, step.Op(), step.Attrs, image, step.Inputs[1])
		}
	}
	return image
}
