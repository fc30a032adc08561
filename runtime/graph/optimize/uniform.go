package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Keras weighs a group norm by a mask of ones where the user gives none. Such a tensor is one number, and the ops that
// read it need no more than that. Its own ops stay, for as long as anything needs the whole.

// noteUniform finds out whether all the elements that n gives are one fixed float32.
func (f *folder) noteUniform(n *graph.Node) {
	if !hasKnownFloats(n) {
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
	case is(n, "OnesLike"):
		number = f.addConstant(n, tensor.Scalar[float32](1))
	case is(n, "ZerosLike"):
		number = f.addConstant(n, tensor.Scalar[float32](0))
	case is(n, "Fill"):
		number = numberOf(n.Inputs[1])
	case len(n.Inputs) == 0 || f.uniform[n.Inputs[0]].Node == nil:
	case reshapes(n):
		number = numberOf(n.Inputs[0])
	case is(n, "Sum") && constant(n.Inputs[1]) != nil:
		terms := shapeOf(n.Inputs[0]).Dims.Count() / dimsOf(n).Count()
		times := f.addConstant(n, tensor.Scalar(float32(terms)))
		number = f.add(n, "Mul", op.Values{"T": op.Value(tensor.Float32)}, numberOf(n.Inputs[0]), times)
	case isArithmetic(n) && !slices.ContainsFunc(n.Inputs, isVaried):
		number = f.add(n, n.Op(), n.Attrs, slicex.Map(n.Inputs, numberOf)...)
	}
	if number.Node != nil && isScalar(number) && len(number.Node.Controls) == 0 {
		f.uniform[n.Out(0)] = number
	}
}

// readAsNumber gives an op of two operands the number of a uniform one, if the other has the shape of the result.
func (f *folder) readAsNumber(n *graph.Node) {
	if len(f.uniform) == 0 || len(n.Inputs) != 2 || !hasKnownFloats(n) || !isArithmetic(n) {
		return
	}
	for _, i := range []int{1, 0} {
		if number := f.uniform[n.Inputs[i]]; number.Node != nil && sameShape(n.Inputs[1-i], n.Out(0)) {
			n.Inputs[i] = number
			return
		}
	}
}

// hasKnownFloats reports whether n gives some float32, and its shape rule has seen all the sizes that a run will have.
func hasKnownFloats(n *graph.Node) bool {
	isUnknown := func(o graph.Output) bool { return !shapeOf(o).Known() }
	return len(n.Types) == 1 && n.Types[0] == tensor.Float32 && !isUnknown(n.Out(0)) && dimsOf(n).Count() > 0 &&
		isPlainOp(n) && !slices.ContainsFunc(n.Inputs, isUnknown)
}

// isArithmetic reports whether n broadcasts its operands, and gives the same bits for a number as for a tensor of it.
func isArithmetic(n *graph.Node) bool {
	return is(n, "Add", "AddV2", "Sub", "Mul", "RealDiv", "DivNoNan", "Maximum", "Minimum")
}
