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

		def("DivNoNan", inexact, prim.OpDivNoNaN), def("MulNoNan", inexact, prim.OpMulNoNaN),
		def("Xdivy", inexact, prim.OpXdivy),
		def("Xlogy", inexact, timesLogarithm(prim.OpLog)), def("Xlog1py", inexact, timesLogarithm(prim.OpLog1p)),
	)
}

func each[T any](f func(x, y T) T) func() *prim.Loop {
	return func() *prim.Loop { return prim.Loop2(2*prim.CostScalar, simd.Each2(f)) }
}

// timesLogarithm is x times a logarithm of y, and zero where x is.
func timesLogarithm(logarithm prim.Operation) mapping.Formula {
	in := func(dtype tensor.DType) func() *prim.Loop {
		return func() *prim.Loop { return prim.OpMulNoNaN.For(dtype).Swapped().After(dtype, logarithm.For(dtype)) }
	}
	return mapping.Formula{Single: in(tensor.Float32), Double: in(tensor.Float64), Complex: in(tensor.Complex128)}
}
