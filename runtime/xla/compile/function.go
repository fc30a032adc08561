package compile

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// function is an elementwise operation. Stored programs hold these numbers, so new ones go at the end.
type function int

const (
	fnNone function = iota
	fnConvert
	fnSelect
	fnAdd
	fnSub
	fnMul
	fnDiv
	fnMod
	fnPow
	fnMin
	fnMax
	fnAtan2
	fnAnd
	fnOr
	fnXor
	fnShiftLeft
	fnShiftRight
	fnEqual
	fnNotEqual
	fnLess
	fnLessEqual
	fnComplex
	fnNeg
	fnAbs
	fnSign
	fnNot
	fnPopCount
	fnFloor
	fnCeil
	fnRoundEven
	fnRoundAway
	fnSqrt
	fnRsqrt
	fnCbrt
	fnExp
	fnExpm1
	fnLog
	fnLog1p
	fnSigmoid
	fnErf
	fnSin
	fnCos
	fnTan
	fnAsin
	fnAcos
	fnSinh
	fnCosh
	fnTanh
	fnAsinh
	fnAcosh
	fnAtanh
	fnIsFinite
	fnReal
	fnImag
	fnMulAdd
	fnLeakyRelu
	fnRelu
	fnRelu6
	fnSwish
	fnGelu
	fnGeluTanh
	numFunctions
)

var operations = [numFunctions]prim.Operation{
	fnConvert: prim.OpCopy, fnSelect: prim.OpSelect, fnAdd: prim.OpAdd, fnSub: prim.OpSub, fnMul: prim.OpMul, fnDiv: prim.OpDiv, fnMod: prim.OpMod,
	fnPow: prim.OpPow, fnMin: prim.OpMin, fnMax: prim.OpMax, fnAtan2: prim.OpAtan2, fnAnd: prim.OpAnd, fnOr: prim.OpOr,
	fnXor: prim.OpXor, fnShiftLeft: prim.OpShiftLeft, fnShiftRight: prim.OpShiftRight, fnEqual: prim.OpEqual,
	fnNotEqual: prim.OpNotEqual, fnLess: prim.OpLess, fnLessEqual: prim.OpLessEqual, fnComplex: prim.OpComplex,
	fnNeg: prim.OpNeg, fnAbs: prim.OpAbs, fnSign: prim.OpSign, fnNot: prim.OpNot, fnPopCount: prim.OpPopCount,
	fnFloor: prim.OpFloor, fnCeil: prim.OpCeil, fnRoundEven: prim.OpRound, fnSqrt: prim.OpSqrt, fnRsqrt: prim.OpRsqrt,
	fnExp: prim.OpExp, fnExpm1: prim.OpExpm1, fnLog: prim.OpLog, fnLog1p: prim.OpLog1p, fnSigmoid: prim.OpSigmoid,
	fnErf: prim.OpErf, fnSin: prim.OpSin, fnCos: prim.OpCos, fnTan: prim.OpTan, fnAsin: prim.OpAsin, fnAcos: prim.OpAcos,
	fnSinh: prim.OpSinh, fnCosh: prim.OpCosh, fnTanh: prim.OpTanh, fnAsinh: prim.OpAsinh, fnAcosh: prim.OpAcosh,
	fnAtanh: prim.OpAtanh, fnIsFinite: prim.OpIsFinite, fnReal: prim.OpReal, fnImag: prim.OpImag, fnMulAdd: prim.OpMulAdd,
	fnLeakyRelu: prim.OpLeakyRelu, fnRoundAway: prim.OpRoundAway, fnCbrt: prim.OpCbrt,
	fnRelu: prim.OpRelu, fnRelu6: prim.OpRelu6, fnSwish: prim.OpSwish, fnGelu: prim.OpGelu, fnGeluTanh: prim.OpGeluTanh,
}

// functionOf returns the function of an operation, or fnNone if it has none.
func functionOf(operation prim.Operation) function {
	return fnConvert + function(slices.Index(operations[fnConvert:], operation))
}

// loop returns the loop of f for operands of a dtype, or nil.
func (f function) loop(dtype tensor.DType) *prim.Loop {
	if f == fnNone {
		return nil
	}
	return operations[f].For(dtype)
}

// isActivation reports whether f gives a float32 for one, or for one and a constant.
func (f function) isActivation() bool {
	l := f.loop(tensor.Float32)
	return l != nil && l.Arity <= 2 && operations[f].Result(tensor.Float32) == tensor.Float32
}

// narrowFloats are computed in float32, and rounded after each operation.
const narrowFloats = tensor.Halves | tensor.Float8s

const anyFloats = tensor.Floats | tensor.Float8s

func widened(dtype tensor.DType) tensor.DType {
	if dtype.Is(narrowFloats) {
		return tensor.Float32
	}
	return dtype
}

func (b *builder) widen(v value) value { return b.cast(v, widened(v.dtype)) }

// onBools gives the functions that stand for arithmetic on predicates.
var onBools = [numFunctions]function{fnAdd: fnOr, fnMax: fnOr, fnMul: fnAnd, fnMin: fnAnd}

// apply computes f as prim defines it. The operands have the same dimensions, or are scalars.
func (b *builder) apply(f function, operands ...value) value {
	dtype := operands[len(operands)-1].dtype
	switch {
	case isIdentity(f, operands):
		return operands[0].filling(commonDims(operands...))
	case dtype == tensor.Bool && onBools[f] != fnNone:
		f = onBools[f]
	case dtype == tensor.Bool && (f == fnLess || f == fnLessEqual):
		return b.apply(f, operands[0].as(tensor.Uint8), operands[1].as(tensor.Uint8))
	case dtype.Is(narrowFloats):
		result := b.apply(f, each(operands, b.widen)...)
		if result.dtype == tensor.Bool {
			return result
		}
		return b.cast(result, dtype)
	}
	return b.elementwise(f, operations[f].Result(dtype), operands...)
}

// isIdentity reports whether f leaves its first operand as it is, because the second is an exact zero.
func isIdentity(f function, operands []value) bool {
	last := operands[len(operands)-1]
	zero := last.uniformBytes()
	if zero == nil || slices.Max(zero) > 0 || last.dtype != tensor.Bool && !last.dtype.Is(tensor.Integers) {
		return false
	}
	return f == fnAdd || f == fnSub || f == fnOr || f == fnXor || f == fnNotEqual && last.dtype == tensor.Bool
}

// cast converts as prim does.
func (b *builder) cast(v value, dtype tensor.DType) value {
	if v.dtype == dtype || v.dtype.Is(tensor.Integers) && dtype.Is(tensor.Integers) && v.dtype.Size() == dtype.Size() {
		return v.as(dtype)
	}
	return b.elementwise(fnConvert, dtype, v)
}

func (b *builder) choose(test, yes, no value) value {
	if known := test.uniformBytes(); known != nil {
		dims := commonDims(test, yes, no)
		if known[0] == 0 {
			return no.filling(dims)
		}
		return yes.filling(dims)
	}
	return b.elementwise(fnSelect, no.dtype, test, yes, no)
}

func commonDims(operands ...value) tensor.Shape {
	for _, v := range operands {
		if len(v.Dims) > 0 {
			return v.Dims
		}
	}
	return nil
}

// elementwise computes f only once along the axes where all the operands repeat. So at least one operand of a node
// varies along its innermost dimension, which prim's loops of one operand rely on.
func (b *builder) elementwise(f function, dtype tensor.DType, operands ...value) value {
	dims := commonDims(operands...)
	inputs, computed := each(operands, func(v value) value { return v.filling(dims) }), slices.Clone(dims)
	for axis, size := range dims {
		if size > 1 && !slices.ContainsFunc(inputs, func(v value) bool { return v.Strides[axis] != 0 }) {
			computed[axis] = 1
		}
	}
	for i := range inputs {
		inputs[i].Dims = computed
		if isLargeTranspose(inputs[i].view) {
			inputs[i] = b.dense(inputs[i])
		}
	}
	result := b.add(&node{kernel: kernelMap, dtype: dtype, inputs: inputs, params: []int{int(f)}}, computed...)
	for axis := range dims {
		if computed[axis] != dims[axis] {
			result.Strides[axis] = 0
		}
	}
	result.Dims = dims
	return result
}

// isLargeTranspose reports whether v is read faster after a blocked copy than row by row.
func isLargeTranspose(v view) bool {
	m := v.merged()
	_, stride := m.Innermost()
	return v.Count() > maxFolded && stride > 1 && slices.Contains(m.Strides, 1) && !slices.Contains(m.Strides, 0)
}

// function returns what a node of kernelMap computes, and fnNone for any other.
func (n *node) function() function {
	if n.kernel != kernelMap {
		return fnNone
	}
	return function(n.params[0])
}
