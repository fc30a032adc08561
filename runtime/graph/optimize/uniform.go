package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Keras weighs a group norm by a mask of ones where the user gives none. Such a tensor is one number, and the ops that
// read it need no more than that. Its own ops stay, for as long as anything needs the whole. So that no error is lost
// with them, they must be sure to accept their inputs.

// noteUniform finds out whether all the elements that n gives are one fixed float32.
func (f *folder) noteUniform(n *graph.Node) {
	if !givesFloats(n) {
		return
	}
	numberOf := func(o graph.Output) graph.Output {
		if isScalar(o) {
			return o
		}
		return f.uniform[o]
	}
	isVaried := func(o graph.Output) bool { return numberOf(o).Node == nil }
	var number graph.Output
	switch {
	case f.sizes.soleReaders[n] && !shapeOf(n.Out(0)).Known():
	case is(n, "OnesLike"):
		number = f.addConstant(n, tensor.Scalar[float32](1))
	case is(n, "ZerosLike"):
		number = f.addConstant(n, tensor.Scalar[float32](0))
	case is(n, "Fill") && !slices.Contains(slicex.Map(f.sizes.values(n.Inputs[0]), size.asDim), opaque):
		number = numberOf(n.Inputs[1])
	case len(n.Inputs) == 0 || f.uniform[n.Inputs[0]].Node == nil:
	case reshapes(n) && f.sizes.keepsCount(n):
		number = numberOf(n.Inputs[0])
	case is(n, "Sum") && termsOf(n) > 0:
		times := f.addConstant(n, tensor.Scalar(float32(termsOf(n))))
		number = f.add(n, "Mul", op.Values{"T": op.Value(tensor.Float32)}, numberOf(n.Inputs[0]), times)
	case isArithmetic(n) && !slices.ContainsFunc(n.Inputs, isVaried) && f.sizes.surelyBroadcasts(n):
		number = f.add(n, n.Op(), n.Attrs, slicex.Map(n.Inputs, numberOf)...)
	}
	if number.Node != nil && isScalar(number) && len(number.Node.Controls) == 0 {
		f.uniform[n.Out(0)] = number
	}
}

// termsOf returns how many elements a reduction folds into one, or at most zero if that is not known.
func termsOf(n *graph.Node) int {
	axes, dims := foldedAxes(n), shapeOf(n.Inputs[0]).Dims
	if len(axes) == 0 {
		return 0
	}
	return tensor.Shape(slicex.Map(axes, func(axis int) int { return dims[axis] })).Count()
}

// readAsNumber gives an op of two operands the number of a uniform one, if the other has the shape of the result.
func (f *folder) readAsNumber(n *graph.Node) {
	if len(f.uniform) == 0 || !isArithmetic(n) || !givesFloats(n) || !f.sizes.surelyBroadcasts(n) {
		return
	}
	for _, i := range []int{1, 0} {
		number := f.uniform[n.Inputs[i]]
		if number.Node != nil && slices.Equal(f.sizes.dims(n.Inputs[1-i]), f.sizes.dims(n.Out(0))) {
			n.Inputs[i] = number
			return
		}
	}
}

// givesFloats reports whether n gives some float32, and its shape rule has accepted its inputs.
func givesFloats(n *graph.Node) bool {
	return len(n.Types) == 1 && n.Types[0] == tensor.Float32 && isPlainOp(n) && dimsOf(n).Count() != 0
}

// keepsCount reports whether a run cannot refuse an op that reshapes.
func (s *sizes) keepsCount(n *graph.Node) bool {
	left, divides := divided(s.expanded(s.dims(n.Inputs[0])), s.expanded(s.dims(n.Out(0))))
	return divides && slices.Equal(left, []size{known(1)})
}

// surelyBroadcasts reports whether a run cannot refuse the operands of an elementwise op.
func (s *sizes) surelyBroadcasts(n *graph.Node) bool {
	result := s.dims(n.Out(0))
	for _, input := range n.Inputs {
		dims := s.dims(input)
		for axis, dim := range dims {
			if dim != known(1) && dim != result[len(result)-len(dims)+axis] {
				return false
			}
		}
	}
	return true
}

// isArithmetic reports whether n broadcasts its operands, and gives the same bits for a number as for a tensor of it.
func isArithmetic(n *graph.Node) bool {
	return is(n, "Add", "AddV2", "Sub", "Mul", "RealDiv", "DivNoNan", "Maximum", "Minimum")
}
