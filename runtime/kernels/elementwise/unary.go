// Package elementwise holds the ops that compute each element of their result from the same element of each input:
// arithmetic, comparisons, activations and their gradients, casts and selection.
package elementwise

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

const (
	floats   = tensor.Floats
	inexact  = tensor.Floats | tensor.Complexes
	integers = tensor.Integers
	reals    = tensor.Reals
	numbers  = tensor.Numbers
)

func init() {
	op.Register(
		unary("Neg", numbers, prim.OpNeg), unary("Abs", reals, prim.OpAbs), unary("Sign", numbers, prim.OpSign),
		unary("Square", numbers, prim.OpSquare), unary("Sqrt", inexact, prim.OpSqrt), unary("Rsqrt", inexact, prim.OpRsqrt),
		unary("Reciprocal", inexact, prim.OpReciprocal), unary("Inv", inexact, prim.OpReciprocal),
		unary("Floor", floats, prim.OpFloor), unary("Ceil", floats, prim.OpCeil),
		unary("Round", reals, prim.OpRound), unary("Rint", floats, prim.OpRound),

		unary("Exp", inexact, prim.OpExp), unary("Expm1", inexact, prim.OpExpm1),
		unary("Log", inexact, prim.OpLog), unary("Log1p", inexact, prim.OpLog1p),
		unary("Sin", inexact, prim.OpSin), unary("Cos", inexact, prim.OpCos), unary("Tan", inexact, prim.OpTan),
		unary("Asin", inexact, prim.OpAsin), unary("Acos", inexact, prim.OpAcos), unary("Atan", inexact, prim.OpAtan),
		unary("Sinh", inexact, prim.OpSinh), unary("Cosh", inexact, prim.OpCosh), unary("Tanh", inexact, prim.OpTanh),
		unary("Asinh", inexact, prim.OpAsinh), unary("Acosh", inexact, prim.OpAcosh), unary("Atanh", inexact, prim.OpAtanh),
		unary("Erf", floats, prim.OpErf), unary("Erfc", floats, prim.OpErfc),

		unary("Sigmoid", inexact, prim.OpSigmoid),
		unary("Relu", reals|tensor.Quantized, prim.OpRelu), unary("Relu6", reals, prim.OpRelu6),
		unary("Elu", floats, prim.OpElu), unary("Selu", floats, prim.OpSelu),
		unary("Softplus", floats, prim.OpSoftplus), unary("Softsign", floats, prim.OpSoftsign),
		sloped("LeakyRelu", op.ShapeUnchanged, prim.OpLeakyRelu),

		unary("IsNan", floats, prim.OpIsNaN), unary("IsInf", floats, prim.OpIsInf),
		unary("IsFinite", floats, prim.OpIsFinite),
		unary("LogicalNot", tensor.All, prim.OpNot), unary("Invert", integers, prim.OpNot),
		unary("PopulationCount", integers, prim.OpPopCount),

		unary("Conj", tensor.Complexes, prim.OpConj),
		changingField("ComplexAbs", prim.OpAbs), changingField("Angle", prim.OpAngle),
		changingField("Real", prim.OpReal), changingField("Imag", prim.OpImag), changingField("Complex", prim.OpComplex),
	)
}

func unary(name string, types tensor.Set, operation prim.Operation) op.Def {
	return mapping.Shaped(name, types, op.ShapeUnchanged, operation)
}

// changingField defines an op from complex numbers to their parts, or back. Tout must have the precision of T.
func changingField(name string, operation prim.Operation) op.Def {
	return op.Def{Name: name, Traits: op.Elementwise, New: func(a *op.Attrs) op.Kernel {
		from, to := a.Type("T"), a.Type("Tout")
		kernel := op.Kernel{Shape: op.ShapeBroadcast, Run: mapping.Run(operation.For(from))}
		if want := operation.Result(from); to != want {
			kernel.Run = func(*op.Call) {
				status.Throw(status.Errorf(status.NotFound, "there is no kernel for T=%v and Tout=%v: set Tout to %v",
					from, to, want))
			}
		}
		return kernel
	}}
}

// sloped defines an op whose attribute alpha is the operation's last operand.
func sloped(name string, rule func(*op.Shapes), operation prim.Operation) op.Def {
	return op.Def{Name: name, Traits: op.Elementwise, New: func(a *op.Attrs) op.Kernel {
		dtype, alpha := a.Type("T"), float64(a.Float("alpha"))
		formula := func(b *loop.Builder, inputs []loop.Value) loop.Value {
			return b.Apply(operation, append(inputs, b.Number(dtype, alpha))...)
		}
		return op.Kernel{Shape: rule, Run: mapping.Run(operation.For(dtype).WithLast(dtype, alpha)), Formula: formula}
	}}
}
