package grad

import (
	"math"

	"libtfgo/runtime/base/tensor"
)

// slope defines elementwise functions by their derivative.
func slope(names string, derivative partial) {
	define(names, func(s *step) value { return s.times(s.dy, s.conj(derivative(s))) })
}

// inverseSlope defines elementwise functions by the reciprocal of their derivative.
func inverseSlope(names string, reciprocal partial) {
	define(names, func(s *step) value { return s.over(s.dy, s.conj(reciprocal(s))) })
}

func init() {
	define("Neg", func(s *step) value { return s.neg(s.dy) })
	define("Sign", func(s *step) value { return s.op("ZerosLike", s.x) })
	slope("Abs", func(s *step) value { return s.op("Sign", s.x) })
	slope("Square", func(s *step) value { return s.times(s.x, 2.0) })
	slope("Exp", func(s *step) value { return s.y })
	slope("Expm1", func(s *step) value { return s.op("Exp", s.x) })
	inverseSlope("Log", func(s *step) value { return s.x })
	inverseSlope("Log1p", func(s *step) value { return s.plus(s.x, 1.0) })

	slope("Sin", func(s *step) value { return s.op("Cos", s.x) })
	slope("Cos", func(s *step) value { return s.neg(s.op("Sin", s.x)) })
	inverseSlope("Tan", func(s *step) value { return s.square(s.op("Cos", s.x)) })
	inverseSlope("Asin", func(s *step) value { return s.op("Sqrt", s.minus(1.0, s.square(s.x))) })
	inverseSlope("Acos", func(s *step) value { return s.neg(s.op("Sqrt", s.minus(1.0, s.square(s.x)))) })
	inverseSlope("Atan", func(s *step) value { return s.plus(s.square(s.x), 1.0) })
	slope("Sinh", func(s *step) value { return s.op("Cosh", s.x) })
	slope("Cosh", func(s *step) value { return s.op("Sinh", s.x) })
	inverseSlope("Asinh", func(s *step) value { return s.op("Cosh", s.y) })
	inverseSlope("Acosh", func(s *step) value { return s.op("Sinh", s.y) })
	inverseSlope("Atanh", func(s *step) value { return s.minus(1.0, s.square(s.x)) })

	slope("Erf", func(s *step) value { return s.times(s.op("Exp", s.neg(s.square(s.x))), 2/math.SqrtPi) })
	slope("Erfc", func(s *step) value { return s.times(s.op("Exp", s.neg(s.square(s.x))), -2/math.SqrtPi) })
	slope("Erfinv", func(s *step) value { return s.times(s.op("Exp", s.square(s.y)), math.SqrtPi/2) })
	slope("Ndtri", func(s *step) value {
		return s.times(s.op("Exp", s.times(s.square(s.y), 0.5)), math.Sqrt2*math.SqrtPi)
	})
	slope("Lgamma", func(s *step) value { return s.op("Digamma", s.x) })
	slope("Digamma", func(s *step) value { return s.op("Polygamma", 1.0, s.x) })
}

// These functions have an op for their gradient.
func init() {
	for _, name := range []string{"Inv", "Reciprocal", "Sqrt", "Rsqrt"} {
		define(name, func(s *step) value { return s.op(name+"Grad", s.y, s.dy) })
	}
	define("Tanh Sigmoid", func(s *step) value { return s.op(s.node.Op()+"Grad", s.conj(s.y), s.dy) })
	for _, name := range []string{"Relu", "Elu", "Selu"} {
		define(name, func(s *step) value { return s.op(name+"Grad", s.dy, s.y) })
	}
	for _, name := range []string{"Relu6", "LeakyRelu", "Softplus", "Softsign"} {
		define(name, func(s *step) value { return s.sibling(name+"Grad", s.dy, s.x) })
	}
	define("ReluGrad Relu6Grad LeakyReluGrad",
		func(s *step) value { return s.sibling(s.node.Op(), s.dy, s.in[1]) },
		func(s *step) value { return s.op("ZerosLike", s.in[1]) })
	again := func(s *step) value { return s.op(s.node.Op(), s.conj(s.x), s.dy) }
	define("TanhGrad", func(s *step) value {
		return s.times(s.times(s.dy, s.conj(s.in[1])), s.times(s.conj(s.x), -2.0))
	}, again)
	define("SigmoidGrad", func(s *step) value {
		return s.times(s.times(s.dy, s.conj(s.in[1])), s.minus(1.0, s.times(s.conj(s.x), 2.0)))
	}, again)
}

// These ops go between dtypes.
func init() {
	define("Cast", func(s *step) value {
		if !typeOf(s.x).Is(tensor.Floats | tensor.Complexes) {
			return none
		}
		return s.cast(s.dy, typeOf(s.x))
	})
	define("Conj", func(s *step) value { return s.conj(s.dy) })
	define("Real", func(s *step) value { return s.cast(s.dy, typeOf(s.x)) })
	define("Imag", imaginary)
	define("Angle", func(s *step) value { return s.op("DivNoNan", imaginary(s), s.conj(s.x)) })
	define("ComplexAbs", func(s *step) value { return s.times(s.x, s.cast(s.op("DivNoNan", s.dy, s.y), typeOf(s.x))) })
	broadcasting("Complex",
		func(s *step) value { return s.op("Real", s.dy, attrs{"Tout": typeOf(s.x)}) },
		func(s *step) value { return s.op("Imag", s.dy, attrs{"Tout": typeOf(s.x)}) })
}

// imaginary returns i times dy.
func imaginary(s *step) value { return s.op("Complex", 0.0, s.dy, attrs{"Tout": typeOf(s.x)}) }

// Rounding to a grid passes gradients straight through, within the grid's range.
func init() {
	define("QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3", unchanged)
	defineAll("QuantizeAndDequantizeV4", func(s *step) []value {
		return s.siblings("QuantizeAndDequantizeV4Grad", s.dy, s.x, s.in[1], s.in[2])
	})
	define("FakeQuantWithMinMaxArgs", func(s *step) value {
		return s.sibling("FakeQuantWithMinMaxArgsGradient", s.dy, s.x)
	})
	defineAll("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", func(s *step) []value {
		return s.siblings(s.node.Op()+"Gradient", s.dy, s.x, s.in[1], s.in[2])
	})
}
