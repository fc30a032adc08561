package special

import (
	"math"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
)

// interpolation returns the polynomial with so many terms that meets f at Chebyshev's points between -1 and 1.
func interpolation(count int, f func(float64) float64) polynomial {
	points, differences := make([]float64, count), make([]float64, count)
	for i := range points {
		points[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(count))
		differences[i] = f(points[i])
	}
	for order := 1; order < count; order++ {
		for i := count - 1; i >= order; i-- {
			differences[i] = (differences[i] - differences[i-1]) / (points[i] - points[i-order])
		}
	}
	coefficients := make([]float64, count)
	for i := count - 1; i >= 0; i-- {
		lower := differences[i]
		for k, coefficient := range coefficients {
			coefficients[k], lower = lower-points[i]*coefficient, coefficient
		}
	}
	return polynomialOf(coefficients)
}

// scaledILoops returns the loops of scaledI. Those for float32 have one polynomial for any x, in a variable that goes
// from -1 to 1 as the size of x goes from zero to infinity.
func (n order) scaledILoops() mapping.Formula {
	const middle, terms = 4, 24
	loops := seriesLoops(n.scaledI, n.nearScaledI)
	loops.Single = func() *prim.Loop {
		fitted := interpolation(terms, func(t float64) float64 {
			x := middle * (1 + t) / (1 - t)
			return n.scaledI(x) * math.Sqrt(x+middle) * math.Pow((x+middle)/x, float64(n))
		})
		fill := func(dst []float64, b *block) {
			root, square := b.more[0], b.more[1]
			b.Abs(root, b.x)
			b.Add(root, root, b.number(middle))
			b.Rsqrt(root, root)
			b.Square(square, root)
			b.MulAdd(b.power, square, b.number(-2*middle), b.number(1))
			b.evaluate(dst, fitted)
			b.Mul(dst, dst, root)
			if n == 1 {
				b.Mul(square, square, b.x)
				b.Mul(dst, dst, square)
			}
		}
		anywhere := func(x, _, _ float64) float64 { return n.scaledI(x) }
		function := mostlyOnVectors{1, prim.CostFunction / 4, fill, anywhere}
		return function.loop(roughPrecision).For(tensor.Float32, tensor.Float64)
	}
	return loops
}
