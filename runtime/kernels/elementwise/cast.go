package elementwise

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "Cast", Traits: op.Elementwise, New: newCast})
}

// fractionBits is how many bits follow the point in each kind of float.
var fractionBits = tensor.Table[int]{
	tensor.Float64: 52, tensor.Complex128: 52, tensor.Float32: 23,
	tensor.Complex64: 23, tensor.Float16: 10, tensor.BFloat16: 7,
	tensor.Float8E4M3FN: 3, tensor.Float8E4M3FNUZ: 3,
	tensor.Float8E4M3B11FNUZ: 3, tensor.Float8E5M2: 2, tensor.Float8E5M2FNUZ: 2,
}

func newCast(a *op.Attrs) op.Kernel {
	from, to, truncate := a.Type("SrcT"), a.Type("DstT"), a.Bool("Truncate")
	kernel := op.Kernel{Shape: op.ShapeUnchanged}
	switch {
	case from == to:
		kernel.Run = func(c *op.Call) {
			c.SetOut(0, c.In(0))
		}
	case !from.Is(tensor.Plain) || !to.Is(tensor.Plain):
		kernel.Run = func(*op.Call) { status.Throw(status.Unimplementedf("cannot cast %v to %v", from, to)) }
	case truncate && truncates(to, from):
		kernel.Run = mapping.Run(truncation(to, from))
	default:
		kernel.Run = mapping.Run(prim.Conversion(to, from))
		kernel.Formula = func(b *loop.Builder, inputs []loop.Value) loop.Value { return b.Convert(to, inputs[0]) }
	}
	if from.Is(tensor.Indexes) && to.Is(tensor.Indexes) {
		kernel.Shape = shapeCastSizes
	}
	return kernel
}

// shapeCastSizes lets a shape that is partly known pass through a cast.
func shapeCastSizes(s *op.Shapes) {
	s.Same(0, 0)
	if !s.Known(0) && len(s.Shape(0)) <= 1 {
		s.SetSizes(0, s.Sizes(0)...)
	}
}

// truncates reports whether the attribute Truncate counts. TensorFlow heeds it for bfloat16 only from float32.
func truncates(to, from tensor.DType) bool {
	return fractionBits[to] > 0 && fractionBits[to] < fractionBits[from] &&
		(to != tensor.BFloat16 || from == tensor.Float32)
}

// truncation drops the bits of the fraction that the narrower float lacks, where a conversion would round.
func truncation(to, from tensor.DType) *prim.Loop {
	dropped := uint64(1)<<(fractionBits[tensor.Float64]-fractionBits[to]) - 1
	cut := func(x float64) float64 {
		if x != x {
			return x
		}
		return math.Float64frombits(math.Float64bits(x) &^ dropped)
	}
	if to.Is(tensor.Complexes) {
		parts := prim.Loop1(prim.CostScalar, simd.Each1(func(z complex128) complex128 {
			return complex(cut(real(z)), cut(imag(z)))
		}))
		return parts.Staged(to, tensor.Complex128, tensor.Complex128, from)
	}
	return prim.Loop1(prim.CostScalar, simd.Each1(cut)).Staged(to, tensor.Float64, tensor.Float64, from)
}
