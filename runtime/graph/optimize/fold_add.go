package optimize

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file lets a pass add ops while it rewrites a body.

// replaceEach puts what with adds in the place of some nodes, of which only the first outputs are read.
func (f *folder) replaceEach(body *graph.Body, nodes map[*graph.Node]bool, with func(*graph.Node) graph.Output) {
	if len(nodes) == 0 {
		return
	}
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		f.emit = emit
		if nodes[n] {
			return graph.Bypass(n, with(n))
		}
		emit(n)
		return nil
	})
}

// add emits and folds a new op that runs just before another, which must not be guarded. It returns the output.
func (f *folder) add(before *graph.Node, opName string, attrs op.Values, inputs ...graph.Output) graph.Output {
	return f.addAll(before, opName, attrs, inputs...)[0]
}

// addAll is add for an op that may have several outputs.
func (f *folder) addAll(before *graph.Node, opName string, attrs op.Values, inputs ...graph.Output) []graph.Output {
	n := status.Must(graph.NewNode(before.Name+"/"+opName, op.Lookup(opName), attrs))
	n.Inputs, n.Device, n.Instance = inputs, before.Device, status.Must(n.Instantiate())
	f.infer(n)
	f.sizes.visit(n)
	if replacement := emitInstead(n, f.constantsFor(n), f.emit); replacement != nil {
		return replacement.Outputs
	}
	outputs := make([]graph.Output, len(n.Types))
	for o := range outputs {
		outputs[o] = n.Out(o)
	}
	return outputs
}

// addInts emits an int32 constant.
func (f *folder) addInts(before *graph.Node, shape tensor.Shape, values ...int) graph.Output {
	return f.addConstant(before, intsOf(tensor.Int32, shape, values))
}

// addConstant emits a constant, and takes over the reference to its value.
func (f *folder) addConstant(before *graph.Node, value *tensor.Tensor) graph.Output {
	f.Lease.Keep(value)
	n := graph.NewConst(before.Name, value)
	f.emit(n)
	return n.Out(0)
}

// reshape is add for a Reshape.
func (f *folder) reshape(before *graph.Node, x graph.Output, shape tensor.Shape) graph.Output {
	sizes := f.addConstant(before, intsOf(tensor.Int64, tensor.Shape{len(shape)}, shape))
	return f.add(before, "Reshape", op.Values{"T": op.Value(x.DType()), "Tshape": op.Value(tensor.Int64)}, x, sizes)
}

// expand is add for an ExpandDims.
func (f *folder) expand(before *graph.Node, x graph.Output, axis int) graph.Output {
	return f.add(before, "ExpandDims", op.Values{"T": op.Value(x.DType())}, x, f.addInts(before, nil, axis))
}

// concat is add for a concatenation, if there are several parts.
func (f *folder) concat(before *graph.Node, parts []graph.Output, axis int) graph.Output {
	if len(parts) == 1 {
		return parts[0]
	}
	attrs := op.Values{"T": op.Value(parts[0].DType()), "N": op.Value(len(parts))}
	return f.add(before, "ConcatV2", attrs, append(parts, f.addInts(before, nil, axis))...)
}
