package optimize

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// joinGroups returns the result of a concatenation of like convolutions, each of one part of an image's channels. That
// is how converters spell a convolution with groups.
func (f *folder) joinGroups(concat *graph.Node) (result graph.Output, ok bool) {
	if !joinsChannels(concat) || !isPlainOp(concat) || concat.Types[0] != tensor.Float32 ||
		!is(concat.Inputs[0].Node, "Conv2D") {
		return result, false
	}
	first, parts := concat.Inputs[0].Node, concat.Inputs[:len(concat.Inputs)-1]
	split, filter := first.Inputs[0].Node, shapeOf(first.Inputs[1]).Dims
	if !is(split, "Split") || !isPlainOp(split) || len(split.Types) != len(parts) || !channelsLast(first) ||
		len(filter) != 4 || lastSize(split.Inputs[1]) != len(parts)*filter[2] || lastSize(split.Out(0)) != filter[2] {
		return result, false
	}
	var filters []graph.Output
	attributes := describe(first)
	for i, part := range parts {
		conv := part.Node
		if !is(conv, "Conv2D") || !isPlainOp(conv) || conv.Inputs[0] != split.Out(i) ||
			!f.fixed.has(conv.Inputs[1]) || !slices.Equal(shapeOf(conv.Inputs[1]).Dims, filter) ||
			!bytes.Equal(describe(conv), attributes) {
			return result, false
		}
		filters = append(filters, conv.Inputs[1])
	}
	return f.add(first, "Conv2D", first.Attrs, split.Inputs[1], f.concat(first, filters, -1)), true
}
