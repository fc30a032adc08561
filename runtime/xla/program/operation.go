package program

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// operations gives the number under which each elementwise operation is stored, so new ones go at the end. OpCopy
// has two numbers, since version 1 wrote 0 where nothing is computed and 1 for a conversion.
var operations = [...]prim.Operation{
	prim.OpCopy, prim.OpCopy, prim.OpSelect, prim.OpAdd, prim.OpSub,
	prim.OpMul, prim.OpDiv, prim.OpMod, prim.OpPow, prim.OpMin,
	prim.OpMax, prim.OpAtan2, prim.OpAnd, prim.OpOr, prim.OpXor,
	prim.OpShiftLeft, prim.OpShiftRight, prim.OpEqual, prim.OpNotEqual, prim.OpLess,
	prim.OpLessEqual, prim.OpComplex, prim.OpNeg, prim.OpAbs, prim.OpSign,
	prim.OpNot, prim.OpPopCount, prim.OpFloor, prim.OpCeil, prim.OpRound,
	prim.OpRoundAway, prim.OpSqrt, prim.OpRsqrt, prim.OpCbrt, prim.OpExp,
	prim.OpExpm1, prim.OpLog, prim.OpLog1p, prim.OpSigmoid, prim.OpErf,
	prim.OpSin, prim.OpCos, prim.OpTan, prim.OpAsin, prim.OpAcos,
	prim.OpSinh, prim.OpCosh, prim.OpTanh, prim.OpAsinh, prim.OpAcosh,
	prim.OpAtanh, prim.OpIsFinite, prim.OpReal, prim.OpImag, prim.OpMulAdd,
	prim.OpLeakyRelu, prim.OpRelu, prim.OpRelu6, prim.OpSwish, prim.OpGelu,
	prim.OpGeluTanh,
}

// NumberOf returns the number that stands for an operation in a step's params, or -1 if it has none.
func NumberOf(operation prim.Operation) int { return slices.Index(operations[:], operation) }

// OperationOf undoes NumberOf.
func OperationOf(number int) prim.Operation { return operations[number] }

func isOperationNumber(number int) bool { return number >= 0 && number < len(operations) }

// IsActivation reports whether an epilogue can hold the operation: it must have a number, and give a float32 for one
// or two.
func IsActivation(operation prim.Operation) bool {
	l := operation.For(tensor.Float32)
	return NumberOf(operation) >= 0 && l != nil && l.Arity <= 2 && operation.Result(tensor.Float32) == tensor.Float32
}
