package elementwise

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		resultGradient("TanhGrad", prim.OpTanhGrad), resultGradient("SigmoidGrad", prim.OpSigmoidGrad),
		resultGradient("SqrtGrad", prim.OpSqrtGrad), resultGradient("RsqrtGrad", prim.OpRsqrtGrad),
		resultGradient("ReciprocalGrad", prim.OpReciprocalGrad), resultGradient("InvGrad", prim.OpReciprocalGrad),

		activationGradient("ReluGrad", reals, withIntegers{
			prim.OpReluGrad, simd.PlainReluGrad[int64], simd.PlainReluGrad[uint64],
		}),
		activationGradient("Relu6Grad", reals, withIntegers{
			prim.OpRelu6Grad, simd.PlainRelu6Grad[int64], simd.PlainRelu6Grad[uint64],
		}),
		activationGradient("EluGrad", floats, prim.OpEluGrad), activationGradient("SeluGrad", floats, prim.OpSeluGrad),
		activationGradient("SoftsignGrad", floats, prim.OpSoftsignGrad),
		activationGradient("SoftplusGrad", floats, mapping.Formula{
			Single: softplusGrad[float32], Double: softplusGrad[float64],
		}),
		sloped("LeakyReluGrad", mapping.ShapesSame, prim.OpLeakyReluGrad),
	)
}

// resultGradient defines a gradient that takes the function's result y, and then dy.
func resultGradient(name string, loops mapping.Loops) op.Def {
	return mapping.Shaped(name, inexact, shapeSameCount, loops)
}

func shapeSameCount(s *op.Shapes) {
	s.Same(0, 0)
	if y, dy := s.Shape(0), s.Shape(1); !tensor.SizesMatch(y.Count(), dy.Count()) {
		status.Refusef("y and dy must have the same number of elements, got shapes %v and %v", y, dy)
	}
}

// activationGradient defines a gradient that takes dy, and then the activation's argument x or its result y.
func activationGradient(name string, types tensor.Set, loops mapping.Loops) op.Def {
	return mapping.Shaped(name, types, mapping.ShapesSame, loops)
}

// withIntegers adds loops for integers to an operation that prim has only for floats.
type withIntegers struct {
	prim.Operation
	signed   func(dst, x, y []int64)
	unsigned func(dst, x, y []uint64)
}

func (w withIntegers) For(dtype tensor.DType) *prim.Loop {
	switch {
	case dtype.Is(tensor.Signed):
		return prim.Loop2(prim.CostScalar, w.signed).For(dtype, tensor.Int64)
	case dtype.Is(tensor.Unsigned):
		return prim.Loop2(prim.CostScalar, w.unsigned).For(dtype, tensor.Uint64)
	}
	return w.Operation.For(dtype)
}

func softplusGrad[T tensor.Float]() *prim.Loop {
	dtype := tensor.DTypeOf[T]()
	return prim.OpMul.For(dtype).After(dtype, prim.OpSigmoid.For(dtype))
}
