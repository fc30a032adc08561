package layer

import (
	"sync"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// function is what one step of a chain computes.
type function struct {
	loop       *prim.Loop
	activation Activation
}

// Chainable reports whether the TensorFlow op of that name can be part of a Formula. Its dtype must be float32.
// BiasAdd is the sum of its operands as they broadcast, which is its format NHWC.
func Chainable(name string) bool { return chainFunctions()[name] != nil }

// Functions that are no TensorFlow op have names that no op can have.
const (
	mulAdd    = "x*y+z"
	cube      = "x*x*x"
	swish     = "swish(x)"
	gelu      = "gelu(x)"
	geluTanh  = "geluTanh(x)"
	hardSwish = "hardSwish(x)"
)

var chainFunctions = sync.OnceValue(func() map[string]*function {
	named := map[string]*function{}
	for name, operation := range map[string]prim.Operation{
		"Neg": prim.OpNeg, "Abs": prim.OpAbs, "Sign": prim.OpSign, "Square": prim.OpSquare, "Sqrt": prim.OpSqrt, "Rsqrt": prim.OpRsqrt,
		"Reciprocal": prim.OpReciprocal, "Floor": prim.OpFloor, "Ceil": prim.OpCeil, "Round": prim.OpRound,
		"Exp": prim.OpExp, "Expm1": prim.OpExpm1, "Log": prim.OpLog, "Log1p": prim.OpLog1p, "Sin": prim.OpSin, "Cos": prim.OpCos,
		"Tanh": prim.OpTanh, "Erf": prim.OpErf, "Erfc": prim.OpErfc, "Sigmoid": prim.OpSigmoid, "Relu": prim.OpRelu, "Relu6": prim.OpRelu6,
		"LeakyRelu": prim.OpLeakyRelu, "Elu": prim.OpElu, "Selu": prim.OpSelu, "Softplus": prim.OpSoftplus, "Softsign": prim.OpSoftsign,
		"AddV2": prim.OpAdd, "Sub": prim.OpSub, "Mul": prim.OpMul, "RealDiv": prim.OpDiv, "FloorDiv": prim.OpFloorDiv, "Pow": prim.OpPow,
		"Minimum": prim.OpMin, "Maximum": prim.OpMax, "SquaredDifference": prim.OpSquaredDifference, "ClipByValue": prim.OpClamp,
		"Tan": prim.OpTan, "Asin": prim.OpAsin, "Acos": prim.OpAcos, "Atan": prim.OpAtan, "Atan2": prim.OpAtan2,
		"Sinh": prim.OpSinh, "Cosh": prim.OpCosh, "Asinh": prim.OpAsinh, "Acosh": prim.OpAcosh, "Atanh": prim.OpAtanh,
		"MulNoNan": prim.OpMulNoNaN, "DivNoNan": prim.OpDivNoNaN, "Xdivy": prim.OpXdivy,
		"ReluGrad": prim.OpReluGrad, "Relu6Grad": prim.OpRelu6Grad, "EluGrad": prim.OpEluGrad, "SeluGrad": prim.OpSeluGrad,
		"SoftsignGrad": prim.OpSoftsignGrad, "TanhGrad": prim.OpTanhGrad, "SigmoidGrad": prim.OpSigmoidGrad,
		"SqrtGrad": prim.OpSqrtGrad, "RsqrtGrad": prim.OpRsqrtGrad, "ReciprocalGrad": prim.OpReciprocalGrad,
		mulAdd: prim.OpMulAdd,
	} {
		named[name] = &function{loop: operation.For(tensor.Float32)}
	}
	s := simd.Slices()
	for name, loop := range map[string]*prim.Loop{
		"Identity": prim.Conversion(tensor.Float32, tensor.Float32), cube: prim.Loop1(prim.CostVector, s.Cube),
		swish: prim.Loop1(prim.CostScalar, s.Swish), hardSwish: prim.Loop1(prim.CostVector, s.HardSwish),
		gelu: prim.Loop1(prim.CostScalar, s.Gelu), geluTanh: prim.Loop1(prim.CostScalar, s.GeluTanh),
	} {
		named[name] = &function{loop: loop}
	}
	for name, activation := range map[string]Activation{
		"Relu": ActivationRelu, "Relu6": ActivationRelu6, "LeakyRelu": ActivationLeakyRelu, "Elu": ActivationElu,
		"Sigmoid": ActivationSigmoid, "Tanh": ActivationTanh,
		swish: ActivationSwish, gelu: ActivationGelu, geluTanh: ActivationGeluTanh, hardSwish: ActivationHardSwish,
	} {
		named[name].activation = activation
	}
	for alias, name := range map[string]string{
		"Add": "AddV2", "BiasAdd": "AddV2", "BiasAddV1": "AddV2", "Div": "RealDiv", "Inv": "Reciprocal", "Rint": "Round",
	} {
		named[alias] = named[name]
	}
	return named
})
