package optimize

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// A Conv3D is a Conv2D of each plane, once the planes under its window lie side by side as channels. As such it becomes
// a layer, which may use Winograd's algorithm or a narrow type.

// The copy of the input may be maxJoinedPlanes times as large, and have maxJoinedElements.
const maxJoinedPlanes, maxJoinedElements = 4, 32 << 20

// convolvePlanes returns the result of a Conv3D with fixed weights.
func (f *folder) convolvePlanes(n *graph.Node) (result graph.Output, ok bool) {
	if !is(n, "Conv3D") || !isPlainStep(n) || stringAttr(n, "data_format") != "NDHWC" || !f.fixed.has(n.Inputs[1]) {
		return result, false
	}
	volume, filter := shapeOf(n.Inputs[0]).Dims, shapeOf(n.Inputs[1]).Dims
	strides, dilations := n.Attrs["strides"].GetList().GetI(), n.Attrs["dilations"].GetList().GetI()
	growth := float64(filter[0]) / float64(strides[1])
	if len(volume) != 5 || volume[4] != filter[3] || growth > maxJoinedPlanes ||
		filter[0] > 1 && growth*likelyCount(n.Inputs[0]) > maxJoinedElements {
		return result, false
	}
	float, padding, planes := op.Value(tensor.Float32), n.Attrs["padding"], n.Inputs[0]
	if filter[0] > 1 || strides[1] > 1 {
		down := func(step int) *tfpb.AttrValue { return op.Value([]int{1, step, 1, 1}) }
		lines := f.reshape(n, planes, tensor.Shape{-1, volume[1], volume[2] * volume[3], volume[4]})
		planes = f.add(n, "ExtractImagePatches", op.Values{
			"T": float, "padding": padding,
			"ksizes": down(filter[0]), "strides": down(int(strides[1])), "rates": down(int(dilations[1])),
		}, lines)
	}
	channels := filter[0] * filter[3]
	planes = f.reshape(n, planes, tensor.Shape{-1, volume[2], volume[3], channels})
	weights := f.transposed(n, n.Inputs[1], []int{1, 2, 0, 3, 4})
	weights = f.reshape(n, weights, tensor.Shape{filter[1], filter[2], channels, filter[4]})
	inPlane := func(steps []int64) *tfpb.AttrValue { return op.Value([]int{1, int(steps[2]), int(steps[3]), 1}) }
	attrs := op.Values{"T": float, "padding": padding, "strides": inPlane(strides), "dilations": inPlane(dilations)}
	return f.reshape(n, f.add(n, "Conv2D", attrs, planes, weights), dimsOf(n)), true
}
