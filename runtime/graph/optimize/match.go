package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// This file has the questions that patterns ask of nodes.

// is reports whether a pass may treat n as one of the named ops. N may be nil.
func is(n *graph.Node, ops ...string) bool {
	return n != nil && !n.Signature.IsFunction && slices.Contains(ops, n.Op())
}

// constant returns the tensor of a Const, or nil.
func constant(o graph.Output) *tensor.Tensor { return o.Node.Value }

// isScalar reports whether an output is a float32 constant of rank 0.
func isScalar(o graph.Output) bool { return floats(o) != nil && constant(o).Rank() == 0 }

// floats returns the elements of a float32 constant, or nil.
func floats(o graph.Output) []float32 {
	if value := constant(o); value != nil && value.DType() == tensor.Float32 && value.Count() > 0 {
		return tensor.Data[float32](value)
	}
	return nil
}

// integers returns the elements of an integer constant, or nil.
func integers(o graph.Output) []int {
	if value := constant(o); value != nil && value.DType().Is(tensor.Integers) {
		return value.AppendInts(nil)
	}
	return nil
}

func shapeOf(o graph.Output) tensor.Partial { return o.Static().Shape }

// sameShape reports whether two outputs are known to have one shape.
func sameShape(a, b graph.Output) bool {
	return shapeOf(a).Known() && shapeOf(b).Known() && shapeOf(a).Dims.Equal(shapeOf(b).Dims)
}

// exampleShape returns all the sizes but the first, or nil unless there are some, and they are known and not zero.
func exampleShape(o graph.Output) tensor.Shape {
	dims := shapeOf(o).Dims
	if len(dims) < 2 || dims[0] == 0 || dims[1:].Count() <= 0 {
		return nil
	}
	return dims[1:]
}

// likelyCount guesses the sizes that are not known.
func likelyCount(o graph.Output) float64 {
	const likelySize = 16
	count := 1.0
	for _, size := range shapeOf(o).Dims {
		if size == tensor.Unknown {
			size = likelySize
		}
		count *= float64(size)
	}
	return count
}

// lastSize returns the size of the last axis, or Unknown.
func lastSize(o graph.Output) int {
	if dims := shapeOf(o).Dims; len(dims) > 0 {
		return dims[len(dims)-1]
	}
	return tensor.Unknown
}

// otherOperand returns the input of a binary op that is not o.
func otherOperand(n *graph.Node, o graph.Output) graph.Output {
	if n.Inputs[0] == o {
		return n.Inputs[1]
	}
	return n.Inputs[0]
}

func stringAttr(n *graph.Node, name string) string { return string(n.Attrs[name].GetS()) }

func sliceMask(n *graph.Node, name string) int { return int(n.Attrs[name+"_mask"].GetI()) }

// isPlainOp reports whether n knows the ranks of all its tensors, and can go without changing what waits.
func isPlainOp(n *graph.Node) bool {
	isOdd := func(o graph.Output) bool { return !shapeOf(o).Ranked || o.DType().IsRef() }
	return n.Role == graph.Kernel && !n.Guarded && len(n.Controls) == 0 && len(n.Static) > 0 && !isOdd(n.Out(0)) &&
		!slices.ContainsFunc(n.Inputs, isOdd)
}

func isFixedPad(n *graph.Node) bool {
	return is(n, "Pad") && isPlainOp(n) && integers(n.Inputs[1]) != nil
}

// isInferringNorm reports whether n is a batch norm along the last axis that is given its statistics.
func isInferringNorm(n *graph.Node) bool {
	return isBatchNorm(n) && !n.Attrs["is_training"].GetB() && (channelsLast(n) || stringAttr(n, "data_format") == "NDHWC")
}

func isBatchNorm(n *graph.Node) bool {
	return is(n, "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
}

// channelsLast reports whether an op with the attribute data_format has the usual layout.
func channelsLast(n *graph.Node) bool { return stringAttr(n, "data_format") == "NHWC" }

// perChannel returns a fixed output's value for each channel, if it broadcasts over x without changing the shape of
// x, and repeats every so many elements.
func (f *fuser) perChannel(o, x graph.Output, channels int) []float32 {
	dims, into := shapeOf(o).Dims, shapeOf(x).Dims
	if !f.fixed.has(o) || !shapeOf(x).Ranked || len(dims) > len(into) || dims.Count() == 0 || channels%dims.Count() != 0 {
		return nil
	}
	for len(dims) > 0 && dims[0] == 1 {
		dims = dims[1:]
	}
	if !dims.Equal(into[len(into)-len(dims):]) {
		return nil
	}
	values := f.fixed.floats(o)
	if values == nil {
		return nil
	}
	return slices.Repeat(values, channels/len(values))
}
