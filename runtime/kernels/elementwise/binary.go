package elementwise

import (
	"math"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	def := mapping.Def
	op.Register(
		def("Add", numbers|1<<tensor.String, prim.OpAdd), def("AddV2", numbers, prim.OpAdd),
		def("Sub", numbers, prim.OpSub), def("Mul", numbers, prim.OpMul), def("Pow", numbers, prim.OpPow),
		def("Div", numbers, prim.OpDiv), def("RealDiv", numbers, prim.OpDiv),
		def("FloorDiv", reals, prim.OpFloorDiv), def("TruncateDiv", reals, prim.OpTruncateDiv),
		def("FloorMod", reals, prim.OpFloorMod), def("Mod", reals, prim.OpMod), def("TruncateMod", reals, prim.OpMod),
		def("Minimum", reals, prim.OpMin), def("Maximum", reals, prim.OpMax),
		def("SquaredDifference", numbers, prim.OpSquaredDifference), def("Atan2", floats, prim.OpAtan2),
		def("NextAfter", floats, mapping.Formula{Single: each(math.Nextafter32), Double: each(math.Nextafter)}),

		def("LogicalAnd", tensor.All, prim.OpAnd), def("LogicalOr", tensor.All, prim.OpOr),
		def("BitwiseAnd", integers, prim.OpAnd), def("BitwiseOr", integers, prim.OpOr),
		def("BitwiseXor", integers, prim.OpXor),
		def("LeftShift", integers, prim.OpShiftLeft), def("RightShift", integers, prim.OpShiftRight),

		def("DivNoNan", inexact, guarded{prim.OpDivNoNaN, prim.OpDiv, 1}), def("MulNoNan", inexact, mulNoNaN),
		def("Xdivy", inexact, guarded{prim.OpXdivy, prim.OpDiv, 0}),
		def("Xlogy", inexact, timesLogarithm(prim.OpLog)), def("Xlog1py", inexact, timesLogarithm(prim.OpLog1p)),
	)
}

func each[T any](f func(x, y T) T) func() *prim.Loop {
	return func() *prim.Loop { return prim.Loop2(2*prim.CostScalar, simd.Each2(f)) }
}

// withComplex adds loops for complex numbers to an operation that prim has only for floats.
type withComplex struct {
	prim.Operation
	complexes func(x, y complex128) complex128
}

func (w withComplex) For(dtype tensor.DType) *prim.Loop {
	if dtype.Is(tensor.Complexes) {
		return each(w.complexes)().For(dtype, tensor.Complex128)
	}
	return w.Operation.For(dtype)
}

// guarded is an operation that prim has only for floats. It is a plain one, but zero where one operand is.
type guarded struct {
	prim.Operation
	plain   prim.Operation
	operand int
}

func (g guarded) For(dtype tensor.DType) *prim.Loop {
	switch dtype {
	case tensor.Complex64:
		return prim.ZeroWhere[complex64](g.operand, g.plain.For(dtype))
	case tensor.Complex128:
		return prim.ZeroWhere[complex128](g.operand, g.plain.For(dtype))
	}
	return g.Operation.For(dtype)
}

var mulNoNaN = guarded{prim.OpMulNoNaN, prim.OpMul, 1}

// timesLogarithm is x times a logarithm of y, and zero where x is.
func timesLogarithm(logarithm prim.Operation) mapping.Formula {
	in := func(dtype tensor.DType) func() *prim.Loop {
		return func() *prim.Loop { return mulNoNaN.For(dtype).Swapped().After(dtype, logarithm.For(dtype)) }
	}
	return mapping.Formula{Single: in(tensor.Float32), Double: in(tensor.Float64), Complex: in(tensor.Complex128)}
}
