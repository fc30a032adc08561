package elementwise

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	x := Floats(-2.5, -0.4, 0.7, 7)
	y := Floats(2, -0.4, -3, 0.25)
	fractions := Floats(-0.9, 0.1, 0.6)
	positives := Floats(1.25, 2, 30)
	z := tensor.Vector[complex64](3+4i, -1-2i)
	i := Ints(-7, 12, 5)
	j := Ints(2, 10, -3)
	edges := Floats(1, inf, -inf, nan)
	Check(t, []Case{
		{Op: "Abs", In: []any{x}, Want: List{Floats(2.5, 0.4, 0.7, 7)}, Tolerance: 1e-6},
		{Op: "Asinh", In: []any{x}, Want: List{Floats(-1.6472312, -0.39003533, 0.65266657, 2.6441207)},
			Tolerance: 1e-6},
		{Op: "Atan", In: []any{x}, Want: List{Floats(-1.19029, -0.3805064, 0.61072594, 1.4288993)}, Tolerance: 1e-6},
		{Op: "Ceil", In: []any{x}, Want: List{Floats(-2, 0, 1, 7)}},
		{Op: "Cos", In: []any{x}, Want: List{Floats(-0.8011436, 0.921061, 0.7648422, 0.75390226)}, Tolerance: 1e-6},
		{Op: "Cosh", In: []any{x}, Want: List{Floats(6.1322894, 1.0810723, 1.255169, 548.317)}, Tolerance: 1e-6},
		{Op: "Elu", In: []any{x}, Want: List{Floats(-0.917915, -0.32967997, 0.7, 7)}, Tolerance: 1e-6},
		{Op: "Erf", In: []any{x}, Want: List{Floats(-0.999593, -0.42839232, 0.67780113, 1)}, Tolerance: 1e-6},
		{Op: "Erfc", In: []any{x}, Want: List{Floats(1.999593, 1.4283924, 0.3221988, 4.1838257e-23)}, Tolerance: 1e-6},
		{Op: "Exp", In: []any{x}, Want: List{Floats(0.082085, 0.67032003, 2.0137527, 1096.6332)}, Tolerance: 1e-6},
		{Op: "Expm1", In: []any{x}, Want: List{Floats(-0.917915, -0.32967997, 1.0137527, 1095.6332)}, Tolerance: 1e-6},
		{Op: "Floor", In: []any{x}, Want: List{Floats(-3, -1, 0, 7)}},
		{Op: "Inv", In: []any{x}, Want: List{Floats(-0.4, -2.5, 1.4285715, 0.14285715)}, Tolerance: 1e-6},
		{Op: "Neg", In: []any{x}, Want: List{Floats(2.5, 0.4, -0.7, -7)}, Tolerance: 1e-6},
		{Op: "Reciprocal", In: []any{x}, Want: List{Floats(-0.4, -2.5, 1.4285715, 0.14285715)}, Tolerance: 1e-6},
		{Op: "Relu", In: []any{x}, Want: List{Floats(0, 0, 0.7, 7)}, Tolerance: 1e-6},
		{Op: "Relu6", In: []any{x}, Want: List{Floats(0, 0, 0.7, 6)}, Tolerance: 1e-6},
		{Op: "Rint", In: []any{x}, Want: List{Floats(-2, 0, 1, 7)}},
		{Op: "Selu", In: []any{x}, Want: List{Floats(-1.6137857, -0.5796101, 0.7354907, 7.354907)}, Tolerance: 1e-6},
		{Op: "Sigmoid", In: []any{x}, Want: List{Floats(0.075858176, 0.40131232, 0.6681878, 0.99908894)},
			Tolerance: 1e-6},
		{Op: "Sign", In: []any{x}, Want: List{Floats(-1, -1, 1, 1)}},
		{Op: "Sin", In: []any{x}, Want: List{Floats(-0.5984721, -0.38941833, 0.64421767, 0.6569866)}, Tolerance: 1e-6},
		{Op: "Sinh", In: []any{x}, Want: List{Floats(-6.0502048, -0.41075233, 0.75858366, 548.31616)}, Tolerance: 1e-6},
		{Op: "Softplus", In: []any{x}, Want: List{Floats(0.078889735, 0.5130153, 1.103186, 7.0009117)},
			Tolerance: 1e-6},
		{Op: "Softsign", In: []any{x}, Want: List{Floats(-0.71428573, -0.2857143, 0.41176468, 0.875)}, Tolerance: 1e-6},
		{Op: "Square", In: []any{x}, Want: List{Floats(6.25, 0.16000001, 0.48999998, 49)}, Tolerance: 1e-6},
		{Op: "Tan", In: []any{x}, Want: List{Floats(0.74702233, -0.42279324, 0.8422884, 0.871448)}, Tolerance: 1e-6},
		{Op: "Tanh", In: []any{x}, Want: List{Floats(-0.98661435, -0.379949, 0.6043678, 0.99999833)}, Tolerance: 1e-6},
		{Op: "Acos", In: []any{fractions}, Want: List{Floats(2.6905658, 1.4706289, 0.9272952)}, Tolerance: 1e-6},
		{Op: "Asin", In: []any{fractions}, Want: List{Floats(-1.1197695, 0.10016742, 0.64350116)}, Tolerance: 1e-6},
		{Op: "Atanh", In: []any{fractions}, Want: List{Floats(-1.4722193, 0.100335345, 0.6931472)}, Tolerance: 1e-6},
		{Op: "Log1p", In: []any{fractions}, Want: List{Floats(-2.302585, 0.09531018, 0.47000366)}, Tolerance: 1e-6},
		{Op: "Acosh", In: []any{positives}, Want: List{Floats(0.6931472, 1.316958, 4.0940666)}, Tolerance: 1e-6},
		{Op: "Log", In: []any{positives}, Want: List{Floats(0.22314355, 0.6931472, 3.4011974)}, Tolerance: 1e-6},
		{Op: "Rsqrt", In: []any{positives}, Want: List{Floats(0.8944272, 0.70710677, 0.18257418)}, Tolerance: 1e-6},
		{Op: "Sqrt", In: []any{positives}, Want: List{Floats(1.118034, 1.4142135, 5.477226)}, Tolerance: 1e-6},
		{Op: "Angle", In: []any{z}, Want: List{Floats(0.9272952, -2.0344439)}, Tolerance: 1e-6},
		{Op: "Conj", In: []any{z}, Want: List{tensor.Vector[complex64](3-4i, -1+2i)}},
		{Op: "Imag", In: []any{z}, Want: List{Floats(4, -2)}},
		{Op: "Real", In: []any{z}, Want: List{Floats(3, -1)}},
		{Op: "IsFinite", In: []any{edges}, Want: List{tensor.Vector(true, false, false, false)}},
		{Op: "IsInf", In: []any{edges}, Want: List{tensor.Vector(false, true, true, false)}},
		{Op: "IsNan", In: []any{edges}, Want: List{tensor.Vector(false, false, false, true)}},
		{Op: "Atan2", In: []any{x, y}, Want: List{Floats(-0.8960554, -2.3561945, 2.9123607, 1.5350972)},
			Tolerance: 1e-6},
		{Op: "Div", In: []any{x, y}, Want: List{Floats(-1.25, 1, -0.23333333, 28)}, Tolerance: 1e-6},
		{Op: "Greater", In: []any{x, y}, Want: List{tensor.Vector(false, false, true, true)}},
		{Op: "Less", In: []any{x, y}, Want: List{tensor.Vector(true, false, false, false)}},
		{Op: "LessEqual", In: []any{x, y}, Want: List{tensor.Vector(true, true, false, false)}},
		{Op: "Minimum", In: []any{x, y}, Want: List{Floats(-2.5, -0.4, -3, 0.25)}, Tolerance: 1e-6},
		{Op: "Mod", In: []any{x, y}, Want: List{Floats(-0.5, 0, 0.7, 0)}, Tolerance: 1e-6},
		{Op: "Mul", In: []any{x, y}, Want: List{Floats(-5, 0.16000001, -2.1, 1.75)}, Tolerance: 1e-6},
		{Op: "RealDiv", In: []any{x, y}, Want: List{Floats(-1.25, 1, -0.23333333, 28)}, Tolerance: 1e-6},
		{Op: "SquaredDifference", In: []any{x, y}, Want: List{Floats(20.25, 0, 13.690001, 45.5625)}, Tolerance: 1e-6},
		{Op: "Sub", In: []any{x, y}, Want: List{Floats(-4.5, 0, 3.7, 6.75)}, Tolerance: 1e-6},
		{Op: "NextAfter", In: []any{x, y}, Want: List{Floats(-2.4999998, -0.4, 0.6999999, 6.9999995)}},
		{Op: "Xdivy", In: []any{Floats(0, 3, 1), Floats(0, -2, 0)}, Want: List{Floats(0, -1.5, inf)}},
		{Op: "Invert", In: []any{i}, Want: List{Ints(6, -13, -6)}},
		{Op: "PopulationCount", In: []any{i}, Want: List{tensor.Vector[uint8](30, 2, 2)}},
		{Op: "BitwiseAnd", In: []any{i, j}, Want: List{Ints(0, 8, 5)}},
		{Op: "BitwiseOr", In: []any{i, j}, Want: List{Ints(-5, 14, -3)}},
		{Op: "BitwiseXor", In: []any{i, j}, Want: List{Ints(-5, 6, -8)}},
		{Op: "Div", In: []any{i, j}, Want: List{Ints(-3, 1, -1)}},
		{Op: "Mod", In: []any{i, j}, Want: List{Ints(-1, 2, 2)}},
		{Op: "RightShift", In: []any{i, j}, Want: List{Ints(-2, 0, 5)}},
		{Op: "TruncateMod", In: []any{i, j}, Want: List{Ints(-1, 2, 2)}},
		{Op: "LogicalNot", In: []any{tensor.Vector(true, false)}, Want: List{tensor.Vector(false, true)}},
		{Op: "LogicalOr", In: []any{tensor.Vector(true, false, false), tensor.Vector(false, true, false)},
			Want: List{tensor.Vector(true, true, false)}},
	})
}
