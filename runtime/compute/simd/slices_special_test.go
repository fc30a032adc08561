package simd

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// The values were computed with 40 digits, at the roots and on both sides of each change of method.
func TestSpecialFunctionsKeepTheirStatedError(t *testing.T) {
	for name, points := range map[string][][2]float64{
		"LogGamma": {
			{1e-30, 69.07755278982137}, {0.3, 1.0957979948180756}, {0.9999, 5.7729791561193866e-05},
			{1.0, 0.0}, {1.4616321, -0.12148629053584863}, {2.0001, 4.2281658112919945e-05},
			{7.5, 7.534364236758733}, {8.5, 9.549267257300997},
			{15.99, 27.87186447594001}, {16.01, 27.926684741120564},
			{1000000000.0, 19723265827.503716},
		},
		"Digamma": {
			{1e-30, -9.999999999999999e+29}, {0.3, -3.502524222200133}, {0.9999, -0.5773801703298691},
			{1.0, -0.5772156649015329}, {1.4616321, -4.3514636958769774e-08}, {2.0001, 0.4228488264846654},
			{7.5, 1.9467574842460869}, {8.5, 2.08009081757942},
			{15.99, 2.7403681825035515}, {16.01, 2.7416580583502705},
			{1000000000.0, 20.723265836446412},
		},
		"Erfinv": {
			{1e-30, 8.862269254527581e-31}, {-0.01, -0.008862501280950598}, {0.5, 0.4769362762044699},
			{0.9, 1.1630871536766743}, {-0.9995, -2.461266457171732}, {0.9996, 2.503217260387322},
		},
		"NormalQuantile": {
			{0.0002, -3.540083799206145}, {0.00025, -3.480756404346213}, {0.1, -1.2815515655446004},
			{0.5, 0.0}, {0.5000001, 2.506628273311648e-07}, {0.99, 2.3263478740408408},
		},
	} {
		ForEachLevel(func(level Level) {
			routine := reflect.ValueOf(Slices().SpecialRoutines).FieldByName(name).Interface().(func(dst, x []float64))
			rough := reflect.ValueOf(Slices().Rough).FieldByName(name).Interface().(func(dst, x []float64))
			for _, point := range points {
				near := slices.Repeat(point[:1], formatGranule)
				rough(near, near)
				if level != Go && !(math.Abs(near[0]-point[1]) <= 3e-9*math.Abs(point[1])) {
					t.Errorf("rough %s at level %v: %v gives %v, want %v", name, level, point[0], near[0], point[1])
				}
				got := slices.Repeat(point[:1], formatGranule)
				routine(got, got)
				if level != Go && !(ulpsApart(got[0], point[1]) <= 8) {
					t.Errorf("%s at level %v: %v gives %v, want %v", name, level, point[0], got[0], point[1])
				}
			}
		})
	}
}

func TestTheModulusOfComplex64IsTheNearestNumber(t *testing.T) {
	random, inf := rand.New(rand.NewPCG(1, 1)), float32(math.Inf(1))
	x := []complex64{0, 3 + 4i, -1e-40i, 2e38 + 2e38i, complex(inf-inf, -inf), complex(1, inf-inf), complex(inf-inf, 0)}
	for len(x) < 1<<14 {
		size := math.Pow(10, 50*random.Float64()-25)
		x = append(x, complex64(complex(size*random.NormFloat64(), size*random.NormFloat64())))
	}
	ForEachLevel(func(level Level) {
		got := make([]float32, len(x))
		Slices().Modulus64(got, x)
		for i, z := range x {
			if want := float32(cmplx.Abs(complex128(z))); got[i] != want && (want == want || got[i] == got[i]) {
				t.Fatalf("%v: %v gives %v, want %v", level, z, got[i], want)
			}
		}
	})
}
