// Package special holds the ops of the special functions. All are computed in float64.
package special

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		onVectors("Lgamma", func(r *simd.SliceRoutines) routine { return r.LogGamma }),
		onVectors("Digamma", func(r *simd.SliceRoutines) routine { return r.Digamma }),
		binary("Polygamma", polygamma), binary("Zeta", zeta),
		binary("Igamma", lowerGamma), binary("Igammac", upperGamma),
		binary("IgammaGradA", lowerGammaByShape), binary("RandomGammaGrad", sampleByShape),
		mapping.Shaped("Betainc", tensor.Floats, shapeBetainc, mapping.Formula{Double: func() *prim.Loop {
			return prim.Loop3(prim.CostSeries, simd.Each3(incompleteBeta))
		}}),
		onVectors("Erfinv", func(r *simd.SliceRoutines) routine { return r.Erfinv }),
		onVectors("Ndtri", func(r *simd.SliceRoutines) routine { return r.NormalQuantile }),

		unary("BesselJ0", math.J0), unary("BesselJ1", math.J1), unary("BesselY0", besselY0), unary("BesselY1", besselY1),
		unary("BesselI0", order(0).i), unary("BesselI0e", order(0).scaledI),
		unary("BesselI1", order(1).i), unary("BesselI1e", order(1).scaledI),
		unary("BesselK0", order(0).k), unary("BesselK0e", order(0).scaledK),
		unary("BesselK1", order(1).k), unary("BesselK1e", order(1).scaledK),

		unary("Dawsn", dawson), unary("Expint", exponentialIntegral), unary("Spence", spence),
		unary("FresnelCos", func(x float64) float64 { return real(fresnel(x)) }),
		unary("FresnelSin", func(x float64) float64 { return imag(fresnel(x)) }),
	)
}

func unary(name string, f func(float64) float64) op.Def {
	return mapping.Shaped(name, tensor.Floats, op.ShapeUnchanged, mapping.Formula{Double: func() *prim.Loop {
		return prim.Loop1(2*prim.CostFunction, simd.Each1(f))
	}})
}

type routine = func(dst, x []float64)

func onVectors(name string, pick func(*simd.SliceRoutines) routine) op.Def {
	return mapping.Shaped(name, tensor.Floats, op.ShapeUnchanged, mapping.Formula{Double: func() *prim.Loop {
		return prim.Loop1(4*prim.CostScalar, pick(simd.Slices()))
	}})
}

func binary(name string, f func(x, y float64) float64) op.Def {
	return mapping.Def(name, tensor.Floats, mapping.Formula{Double: func() *prim.Loop {
		return prim.Loop2(prim.CostSeries, simd.Each2(f))
	}})
}

// shapeBetainc takes scalars, and tensors of one shape.
func shapeBetainc(s *op.Shapes) {
	var shape tensor.Shape
	for i := range s.NumInputs() {
		switch next := s.Shape(i); {
		case len(next) == 0:
		case shape == nil:
			shape = next
		case shape.Compatible(next):
			shape = shape.Merge(next)
		default:
			status.Refusef("%s must be a scalar or have the shape %v, got %v", s.Name(i), shape, next)
		}
	}
	s.Set(0, shape...)
}

// negligible reports whether a term no longer changes a sum. It is true for NaN, so that a NaN ends a series.
func negligible(term, sum float64) bool { return !(math.Abs(term) > 0x1p-54*math.Abs(sum)) }

// series returns 1 + ratio(1) + ratio(1)*ratio(2) + ..., as far as the terms matter.
func series(ratio func(k float64) float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; !negligible(term, sum); k++ {
		term *= ratio(k)
		sum += term
	}
	return sum
}

const eulerGamma = 0.5772156649015329
