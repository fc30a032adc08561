package optimize

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file spells ops in the ways that layers and chains can take over.

// fixRange returns the result of a fake quantization whose range is fixed, as the op that has that in its attributes.
func (f *folder) fixRange(n *graph.Node) (result graph.Output, ok bool) {
	if !is(n, "FakeQuantWithMinMaxVars") || !isPlainOp(n) || !isScalar(n.Inputs[1]) || !isScalar(n.Inputs[2]) {
		return result, false
	}
	low, high := floats(n.Inputs[1])[0], floats(n.Inputs[2])[0]
	if !(low < high) {
		return result, false
	}
	attrs := op.Values{
		"min": op.Value(low), "max": op.Value(high), "num_bits": n.Attrs["num_bits"], "narrow_range": n.Attrs["narrow_range"],
	}
	return f.add(n, "FakeQuantWithMinMaxArgs", attrs, n.Inputs[0]), true
}

// resizeBytes returns the result of a ResizeBilinear of an image that was cast from bytes. The op can read those, and
// then widens only the rows that it needs.
func (f *folder) resizeBytes(n *graph.Node) (result graph.Output, ok bool) {
	if !is(n, "ResizeBilinear") || !isPlainOp(n) || n.InTypes[0] != tensor.Float32 {
		return result, false
	}
	cast := n.Inputs[0].Node
	if !is(cast, "Cast") || !isPlainOp(cast) || cast.InTypes[0] != tensor.Uint8 {
		return result, false
	}
	attrs := maps.Clone(n.Attrs)
	attrs["T"] = op.Value(tensor.Uint8)
	return f.add(n, n.Op(), attrs, cast.Inputs[0], n.Inputs[1]), true
}

// padLine returns the result of an ExpandDims that makes images of padded sequences.
func (f *folder) padLine(n *graph.Node) (result graph.Output, ok bool) {
	if !is(n, "ExpandDims") || !isPlainOp(n) || len(dimsOf(n)) != 4 || !isFixedPad(n.Inputs[0].Node) {
		return result, false
	}
	if axis := integers(n.Inputs[1]); axis == nil || op.Axis(axis[0], 4) != 1 {
		return result, false
	}
	return f.asLines(n, n.Inputs[0]), true
}

// asLines is add for images of one line. Any padding of the sequences comes last, so that a layer can take it over.
func (f *folder) asLines(before *graph.Node, sequences graph.Output) graph.Output {
	if pad := sequences.Node; isFixedPad(pad) {
		amounts := intsOf(pad.InTypes[1], tensor.Shape{4, 2}, slices.Insert(integers(pad.Inputs[1]), 2, 0, 0))
		return f.add(pad, "Pad", pad.Attrs, f.expand(before, pad.Inputs[0], 1), f.addConstant(pad, amounts))
	}
	return f.expand(before, sequences, 1)
}

// spellOutNorms makes elementwise ops of each batch norm with fixed statistics that does not follow a layer's sums, and
// of each that is Keras 2's layer norm.
func spellOutNorms(f *folder, uses *fuser) {
	norms := map[*graph.Node]bool{}
	for _, n := range uses.body.Nodes {
		if uses.isFixedNorm(n) && !uses.endsSums(n.Inputs[0].Node) || f.normalizesRows(uses, n) {
			norms[n] = true
		}
	}
	f.replaceEach(uses.body, norms, f.spellOutNorm)
}

func (f *folder) spellOutNorm(n *graph.Node) graph.Output {
	float := op.Value(tensor.Float32)
	apply := func(name string, args ...graph.Output) graph.Output {
		return f.add(n, name, op.Values{"T": float}, args...)
	}
	x, gamma, beta, mean, variance := n.Inputs[0], n.Inputs[1], n.Inputs[2], n.Inputs[3], n.Inputs[4]
	if !isInferringNorm(n) {
		axes, forRows := f.addInts(n, tensor.Shape{2}, 2, 3), tensor.Shape{1, -1, 1, 1}
		average := func(terms graph.Output) graph.Output {
			return f.add(n, "Mean", op.Values{"T": float, "keep_dims": op.Value(true)}, terms, axes)
		}
		gamma, beta, mean = f.reshape(n, gamma, forRows), f.reshape(n, beta, forRows), average(x)
		variance = average(apply("SquaredDifference", x, mean))
	}
	epsilon := f.addConstant(n, tensor.Scalar(n.Attrs["epsilon"].GetF()))
	scale := apply("Mul", gamma, apply("Rsqrt", apply("AddV2", variance, epsilon)))
	return apply("AddV2", apply("Mul", apply("Sub", x, mean), scale), beta)
}

// isPlainNorm reports whether n is a batch norm of float32 whose statistics nothing reads.
func (f *fuser) isPlainNorm(n *graph.Node) bool {
	return isBatchNorm(n) && f.isFree(n) && isPlainOp(n) && n.Types[0] == tensor.Float32 && f.usesOnlyOutput(n, 0)
}

// normalizesRows reports whether n measures one image with its channels first, so that each channel is a row.
func (f *folder) normalizesRows(uses *fuser, n *graph.Node) bool {
	if !uses.isPlainNorm(n) || !n.Attrs["is_training"].GetB() || !hasChannelsFirst(n) || dimsOf(n)[0] != 1 ||
		dimsOf(n)[2:].Count() <= 0 || dimsOf(n)[1] == 0 || n.Attrs["exponential_avg_factor"].GetF() < 1 {
		return false
	}
	rows := f.sizes.dims(n.Inputs[0])[1:2]
	return slices.Equal(f.sizes.dims(n.Inputs[1]), rows) && slices.Equal(f.sizes.dims(n.Inputs[2]), rows)
}

// isFixedNorm reports whether n is a batch norm of float32 that has a fixed number of each kind for each channel.
func (f *fuser) isFixedNorm(n *graph.Node) bool {
	if !isInferringNorm(n) || !f.isPlainNorm(n) {
		return false
	}
	misfits := func(vector graph.Output) bool {
		return !f.fixed.has(vector) || lastSize(vector) != lastSize(n.Inputs[0])
	}
	return !slices.ContainsFunc(n.Inputs[1:], misfits)
}

// endsSums reports whether n is a product, or the bias of one, and has one reader.
func (f *fuser) endsSums(n *graph.Node) bool {
	if is(n, "BiasAdd", "Add", "AddV2") && len(f.users[n.ID]) == 1 {
		n = n.Inputs[0].Node
	}
	return isProduct(n) && !is(n, "Conv2DBackpropInput") && len(f.users[n.ID]) == 1
}
