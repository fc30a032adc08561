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
		onVectors("Lgamma", func(r *simd.SpecialRoutines) routine { return r.LogGamma }),
		onVectors("Digamma", func(r *simd.SpecialRoutines) routine { return r.Digamma }),
		mapping.Def("Polygamma", tensor.Floats, binary(polygammas, polygamma).formula()),
		mapping.Def("Zeta", tensor.Floats, binary(zetas, zeta).formula()),
		mapping.Def("Igamma", tensor.Floats, binary(lowerGammas, lowerGamma).formula()),
		mapping.Def("Igammac", tensor.Floats, binary(upperGammas, upperGamma).formula()),
		eachPair("IgammaGradA", lowerGammaByShape), eachPair("RandomGammaGrad", sampleByShape),
		mapping.Shaped("Betainc", tensor.Floats, shapeBetainc,
			mostlyOnVectors{3, 2 * prim.CostFunction, incompleteBetas, incompleteBeta}.formula()),
		onVectors("Erfinv", func(r *simd.SpecialRoutines) routine { return r.Erfinv }),
		onVectors("Ndtri", func(r *simd.SpecialRoutines) routine { return r.NormalQuantile }),

		unary("BesselJ0", math.J0), unary("BesselJ1", math.J1), unary("BesselY0", besselY0), unary("BesselY1", besselY1),
		withSeries("BesselI0", order(0).i, order(0).nearI),
		mapping.Shaped("BesselI0e", tensor.Floats, op.ShapeUnchanged, order(0).scaledILoops()),
		withSeries("BesselI1", order(1).i, order(1).nearI),
		mapping.Shaped("BesselI1e", tensor.Floats, op.ShapeUnchanged, order(1).scaledILoops()),
		withSeries("BesselK0", order(0).k, order(0).nearK),
		withSeries("BesselK0e", order(0).scaledK, order(0).nearScaledK),
		withSeries("BesselK1", order(1).k, order(1).nearK),
		withSeries("BesselK1e", order(1).scaledK, order(1).nearScaledK),

		withSeries("Dawsn", dawson, nearDawson), withSeries("Expint", exponentialIntegral, nearExponentialIntegral),
		withSeries("FresnelCos", fresnelCos, nearFresnel(0)), withSeries("FresnelSin", fresnelSin, nearFresnel(1)),
		unary("Spence", spence),
	)
}

func unary(name string, f func(float64) float64) op.Def {
	return mapping.Shaped(name, tensor.Floats, op.ShapeUnchanged, mapping.Formula{Double: func() *prim.Loop {
		return prim.Loop1(2*prim.CostFunction, simd.Each1(f))
	}})
}

type routine = func(dst, x []float64)

func onVectors(name string, pick func(*simd.SpecialRoutines) routine) op.Def {
	const cost = 4 * prim.CostScalar
	return mapping.Shaped(name, tensor.Floats, op.ShapeUnchanged, mapping.Formula{
		Single: func() *prim.Loop {
			return prim.Loop1(cost, pick(&simd.Slices().Rough)).For(tensor.Float32, tensor.Float64)
		},
		Double: func() *prim.Loop { return prim.Loop1(cost, pick(&simd.Slices().SpecialRoutines)) },
	})
}

func eachPair(name string, f func(x, y float64) float64) op.Def {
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
func negligible(term, sum float64) bool { return !(math.Abs(term) > fullPrecision*math.Abs(sum)) }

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
