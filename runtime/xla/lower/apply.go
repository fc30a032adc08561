package lower

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

// narrowFloats are computed in float32, and rounded after each operation.
const narrowFloats = tensor.Halves | tensor.Float8s

const anyFloats = tensor.Floats | tensor.Float8s

func widened(dtype tensor.DType) tensor.DType {
	if dtype.Is(narrowFloats) {
		return tensor.Float32
	}
	return dtype
}

func (b *builder) widen(v Value) Value { return b.cast(v, widened(v.DType)) }

// onBools gives the functions that stand for arithmetic on predicates.
var onBools = map[prim.Operation]prim.Operation{
	prim.OpAdd: prim.OpOr, prim.OpMax: prim.OpOr, prim.OpMul: prim.OpAnd, prim.OpMin: prim.OpAnd,
}

// apply computes f as prim defines it. The operands have the same dimensions, or are scalars.
func (b *builder) apply(f prim.Operation, operands ...Value) Value {
	dtype := operands[len(operands)-1].DType
	switch {
	case isIdentity(f, operands):
		return operands[0].filling(commonDims(operands...))
	case dtype == tensor.Bool && onBools[f] != prim.OpCopy:
		f = onBools[f]
	case dtype == tensor.Bool && (f == prim.OpLess || f == prim.OpLessEqual):
		return b.apply(f, operands[0].as(tensor.Uint8), operands[1].as(tensor.Uint8))
	case dtype.Is(narrowFloats):
		result := b.apply(f, each(operands, b.widen)...)
		if result.DType == tensor.Bool {
			return result
		}
		return b.cast(result, dtype)
	}
	return b.elementwise(f, f.Result(dtype), operands...)
}

// isIdentity reports whether f leaves its first operand as it is, because the second is an exact zero.
func isIdentity(f prim.Operation, operands []Value) bool {
	last := operands[len(operands)-1]
	zero := last.uniformBytes()
	if zero == nil || slices.Max(zero) > 0 || last.DType != tensor.Bool && !last.DType.Is(tensor.Integers) {
		return false
	}
	return f == prim.OpAdd || f == prim.OpSub || f == prim.OpOr || f == prim.OpXor ||
		f == prim.OpNotEqual && last.DType == tensor.Bool
}

// cast converts as prim does.
func (b *builder) cast(v Value, dtype tensor.DType) Value {
	if v.DType == dtype || v.DType.Is(tensor.Integers) && dtype.Is(tensor.Integers) && v.DType.Size() == dtype.Size() {
		return v.as(dtype)
	}
	return b.elementwise(prim.OpCopy, dtype, v)
}

func (b *builder) choose(test, yes, no Value) Value {
	if known := test.uniformBytes(); known != nil {
		dims := commonDims(test, yes, no)
		if known[0] == 0 {
			return no.filling(dims)
		}
		return yes.filling(dims)
	}
	return b.elementwise(prim.OpSelect, no.DType, test, yes, no)
}

func commonDims(operands ...Value) tensor.Shape {
	for _, v := range operands {
		if len(v.Dims) > 0 {
			return v.Dims
		}
	}
	return nil
}

// elementwise computes f only once along the axes where all the operands repeat. So at least one operand of a node
// varies along its innermost dimension, which prim's loops of one operand rely on.
func (b *builder) elementwise(f prim.Operation, dtype tensor.DType, operands ...Value) Value {
	dims := commonDims(operands...)
	inputs, computed := each(operands, func(v Value) Value { return v.filling(dims) }), slices.Clone(dims)
	for axis, size := range dims {
		if size > 1 && !slices.ContainsFunc(inputs, func(v Value) bool { return v.Strides[axis] != 0 }) {
			computed[axis] = 1
		}
	}
	for i := range inputs {
		inputs[i].Dims = computed
		if isLargeTranspose(inputs[i].View) {
			inputs[i] = b.dense(inputs[i])
		}
	}
	params := []int{program.NumberOf(f)}
	result := b.add(&Node{Kernel: program.Map, DType: dtype, Inputs: inputs, Params: params}, computed...)
	for axis := range dims {
		if computed[axis] != dims[axis] {
			result.Strides[axis] = 0
		}
	}
	result.Dims = dims
	return result
}

// isLargeTranspose reports whether v is read faster after a blocked copy than row by row.
func isLargeTranspose(v program.View) bool {
	m := v.Merged()
	_, stride := m.Innermost()
	return v.Count() > maxFolded && stride > 1 && slices.Contains(m.Strides, 1) && !slices.Contains(m.Strides, 0)
}

// Operation returns what a node of program.Map or Fold computes, and OpCopy for any other.
func (n *Node) Operation() prim.Operation {
	if n.Kernel != program.Map && n.Kernel != Fold {
		return prim.OpCopy
	}
	return program.OperationOf(n.Params[0])
}

// applies reports whether n applies f to each element.
func (n *Node) applies(f prim.Operation) bool { return n.Kernel == program.Map && n.Operation() == f }
