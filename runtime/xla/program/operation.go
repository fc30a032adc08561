package program

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// operations gives the number under which each elementwise operation is stored, so new ones go at the end.
var operations = [...]prim.Operation{
	0: prim.OpCopy, prim.OpCopy, prim.OpSelect, prim.OpAdd, prim.OpSub,
	5: prim.OpMul, prim.OpDiv, prim.OpMod, prim.OpPow, prim.OpMin,
	10: prim.OpMax, prim.OpAtan2, prim.OpAnd, prim.OpOr, prim.OpXor,
	15: prim.OpShiftLeft, prim.OpShiftRight, prim.OpEqual, prim.OpNotEqual, prim.OpLess,
	20: prim.OpLessEqual, prim.OpComplex, prim.OpNeg, prim.OpAbs, prim.OpSign,
	25: prim.OpNot, prim.OpPopCount, prim.OpFloor, prim.OpCeil, prim.OpRound,
	30: prim.OpRoundAway, prim.OpSqrt, prim.OpRsqrt, prim.OpCbrt, prim.OpExp,
	35: prim.OpExpm1, prim.OpLog, prim.OpLog1p, prim.OpSigmoid, prim.OpErf,
	40: prim.OpSin, prim.OpCos, prim.OpTan, prim.OpAsin, prim.OpAcos,
	45: prim.OpSinh, prim.OpCosh, prim.OpTanh, prim.OpAsinh, prim.OpAcosh,
	50: prim.OpAtanh, prim.OpIsFinite, prim.OpReal, prim.OpImag, prim.OpMulAdd,
	55: prim.OpLeakyRelu, prim.OpRelu, prim.OpRelu6, prim.OpSwish, prim.OpGelu,
	60: prim.OpGeluTanh,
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
