package special

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	. "libtfgo/runtime/op/optest"
)

// points lie on both sides of each change of method.
var points = []float64{0.01, 0.4, 1.3, 1.999, 2.001, 2.499, 2.501, 4, 6.499, 6.501, 12, 24.99, 25.01, 44.99, 45.01, 90}

func slopeOf(f func(float64) float64, x float64) float64 {
	const h = 1e-5
	return (8*(f(x+h)-f(x-h)) - f(x+2*h) + f(x-2*h)) / (12 * h)
}

func TestIdentities(t *testing.T) {
	for name, sides := range map[string]func(x float64) (got, want float64){
		"Wronskian": func(x float64) (_, _ float64) {
			return x * (order(0).i(x)*order(1).k(x) + order(1).i(x)*order(0).k(x)), 1
		},
		"scaled I": func(x float64) (_, _ float64) {
			return -order(1).scaledI(-x) * math.Exp(x), slopeOf(order(0).i, x)
		},
		"scaled K": func(x float64) (_, _ float64) {
			return order(1).scaledK(x), -slopeOf(order(0).k, x) * math.Exp(x)
		},
		"Dawson":    func(x float64) (_, _ float64) { return slopeOf(dawson, x), 1 - 2*x*dawson(x) },
		"Ei":        func(x float64) (_, _ float64) { return slopeOf(exponentialIntegral, x), math.Exp(x) / x },
		"Spence":    func(x float64) (_, _ float64) { return slopeOf(spence, x), math.Log(x) / (1 - x) },
		"polygamma": func(x float64) (_, _ float64) { return polygamma(1, x), slopeOf(simd.Digamma, x) },
		"zeta below zero": func(x float64) (_, _ float64) {
			return zeta(3, -100.3-x), zeta(3, -99.3-x) - math.Pow(100.3+x, -3)
		},
		"incomplete gamma": func(x float64) (_, _ float64) { return upperGamma(0.5, x), math.Erfc(math.Sqrt(x)) },
		"Fresnel": func(x float64) (_, _ float64) {
			return slopeOf(func(x float64) float64 { return imag(fresnel(x)) }, x), math.Sin(math.Pi / 2 * x * x)
		},
		"gamma by shape": func(x float64) (_, _ float64) {
			return lowerGammaByShape(3, x), slopeOf(func(a float64) float64 { return lowerGamma(a, x) }, 3)
		},
	} {
		for _, x := range points {
			if got, want := sides(x); !(math.Abs(got-want) <= 1e-7*max(1, math.Abs(want))) {
				t.Errorf("%s at %v: got %v, want %v", name, x, got, want)
			}
		}
	}
}

func TestSeriesOnVectorsAgreeWithTheFunctions(t *testing.T) {
	var arguments []float64
	for i := -900; i <= 900; i++ {
		arguments = append(arguments, float64(i)/100)
	}
	arguments = append(arguments, 1e-300, 1e-9, math.Inf(1), math.NaN())
	simd.ForEachLevel(func(level simd.Level) {
		for name, f := range map[string]func(float64) float64{
			"BesselI0": order(0).i, "BesselI1": order(1).i, "BesselI0e": order(0).scaledI, "BesselI1e": order(1).scaledI,
			"BesselK0": order(0).k, "BesselK1": order(1).k, "BesselK0e": order(0).scaledK, "BesselK1e": order(1).scaledK,
			"Dawsn": dawson, "Expint": exponentialIntegral, "FresnelCos": fresnelCos, "FresnelSin": fresnelSin,
		} {
			for i, got := range tensor.Data[float64](NewScript(t).Do(name, nil, tensor.Vector(arguments...))) {
				want := f(arguments[i])
				if got != want && math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 3e-14*math.Abs(want) {
					t.Fatalf("%v: %s of %v is %v, want %v", level, name, arguments[i], got, want)
				}
			}
		}
	})
}

func TestGammaRelativesOnVectorsAgreeWithTheFunctions(t *testing.T) {
	sizes := []float64{0, 1e-9, 0.002, 0.011, 0.3, 1, 1.01, 2, 3, 4.7, 7, 11.5, 15, 15.99, 16, 40, 900, -1, math.NaN()}
	shares := []float64{0, 1e-30, 0.01, 0.06, 0.2, 0.4, 0.5, 0.7, 0.9, 0.94, 0.999, 1, 2}
	for name, f := range map[string]mostlyOnVectors{
		"Igamma": binary(nil, lowerGamma), "Igammac": binary(nil, upperGamma), "Zeta": binary(nil, zeta),
		"Polygamma": binary(nil, polygamma), "Betainc": {arity: 3, anywhere: incompleteBeta},
	} {
		for dtype, tolerance := range map[tensor.DType]float64{tensor.Float64: 5e-13, tensor.Float32: 6.1e-8} {
			s, firsts := NewScript(t), As(dtype, tensor.Vector(sizes...))
			check := func(y, z float64) { // A block of one y and z has no more terms than those need.
				in := []any{firsts, As(dtype, tensor.Scalar(y)), As(dtype, tensor.Scalar(z))}
				given := func(i int) []float64 { return tensor.Data[float64](As(tensor.Float64, in[i].(*tensor.Tensor))) }
				for i, got := range tensor.Data[float64](As(tensor.Float64, s.Do(name, nil, in[:f.arity]...))) {
					want := f.anywhere(given(0)[i], given(1)[0], given(2)[0])
					isRounded := got == want || got == float64(float32(want)) || math.IsNaN(got) && math.IsNaN(want)
					if !isRounded && !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
						t.Errorf("%s of %v, %v and %v is the %v %v, want %v", name, sizes[i], y, z, dtype, got, want)
					}
				}
			}
			for _, y := range sizes {
				for _, z := range shares[:max(1, (f.arity-2)*len(shares))] {
					check(y, z)
				}
			}
		}
	}
}

func TestSmallUpperGammasKeepTheirDigits(t *testing.T) {
	for _, a := range []float64{1e-300, 1e-17, 1e-9, 0.003, 0.3, 1, 1.25} {
		for _, x := range []float64{1e-300, 1e-5, 0.2, 0.56, 1.1} {
			if got, want := upperGamma(a, x), mathext.GammaIncRegComp(a, x); !(math.Abs(got-want) <= 2e-13*want) {
				t.Errorf("for %v and %v, got %v, want %v", a, x, got, want)
			}
		}
	}
}

func TestNoArgumentPanicsOrHangs(t *testing.T) {
	edges := tensor.Vector(0, 1, -1, 2, 0.5, -1e15-0.5, 5e-324, 1e7, 1e300, math.Inf(1), math.Inf(-1), math.NaN())
	s, column := NewScript(t), Shaped(edges, edges.Count(), 1)
	for _, name := range []string{
		"Lgamma", "Digamma", "Erfinv", "Ndtri", "BesselI0", "BesselI1e", "BesselK0e", "BesselK1", "BesselY1", "Dawsn",
		"Expint", "Spence", "FresnelCos",
	} {
		if got := tensor.Data[float64](s.Do(name, nil, edges)); !math.IsNaN(got[len(got)-1]) {
			t.Errorf("%s of NaN is %v", name, got[len(got)-1])
		}
	}
	for _, name := range []string{"Zeta", "Polygamma", "Igamma", "Igammac", "IgammaGradA", "RandomGammaGrad"} {
		s.Do(name, nil, column, edges)
	}
	for _, x := range tensor.Data[float64](edges) {
		s.Do("Betainc", nil, edges, tensor.Scalar(x), tensor.Scalar(0.3))
		s.Do("Betainc", nil, edges, edges, tensor.Scalar(x))
	}
}

func TestValues(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	Check(t, []Case{
		{Op: "Zeta", In: []any{Floats(2, 1, 0.5), Floats(1)},
			Want: List{Floats(math.Pi*math.Pi/6, inf, nan)}, Tolerance: 1e-6},
		{Op: "Digamma", In: []any{Floats(1, 0)}, Want: List{Floats(-eulerGamma, nan)}, Tolerance: 1e-6},
		{Op: "Ndtri", In: []any{Floats(0, 0.5, 1, 2)}, Want: List{Floats(-inf, 0, inf, nan)}},
		{Op: "BesselK0e", In: []any{Floats(-1000, 0, inf)}, Want: List{Floats(inf, inf, 0)}},
		{Op: "FresnelSin", In: []any{Floats(-inf, 0, nan)}, Want: List{Floats(-0.5, 0, nan)}},
		{Op: "Betainc", In: []any{tensor.Scalar[float32](2), Floats(1, 1), Floats(0.5, 1)},
			Want: List{Floats(0.25, 1)}, Tolerance: 1e-6},
		{Op: "Betainc", In: []any{Floats(2), Floats(1, 1), Floats(0.5, 1)},
			Code: status.InvalidArgument, Says: "b must be a scalar"},
	})
}
