package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"libtfgo/runtime/compute/simd"
)

// Package mathext panics outside a function's domain, so each call is guarded.

func isWhole(x float64) bool { return x == math.Floor(x) }

// zeta is Hurwitz's: the sum of (q+k)^-x.
func zeta(x, q float64) float64 {
	const manyTerms = 100
	switch {
	case x == 1, x > 1 && q <= 0 && isWhole(q) && isWhole(x/2):
		return math.Inf(1)
	case !(x > 1), q != q, q <= 0 && (isWhole(q) || !isWhole(x)):
		return math.NaN()
	case q < -manyTerms: // The negative terms mirror positive ones.
		part := q - math.Floor(q)
		return zeta(x, part) + math.Pow(-1, x)*(zeta(x, 1-part)-zeta(x, 1-q))
	case q > 0 && math.Pow(q, -x) == 0 && math.Pow(q, 1-x) == 0:
		return 0
	}
	return mathext.Zeta(x, q)
}

func polygamma(n, x float64) float64 {
	if n == 0 {
		return simd.Digamma(x)
	}
	return polygammaFactor(n) * zeta(n+1, x)
}

func polygammaFactor(n float64) float64 {
	if n < 0 || !isWhole(n) {
		return math.NaN()
	}
	return math.Pow(-1, n+1) * math.Gamma(n+1)
}

// lowerGamma is the regularised incomplete gamma function, and upperGamma its complement.
func lowerGamma(a, x float64) float64 {
	switch {
	case x == 0:
		return 0
	case !(a > 0 && x > 0):
		return math.NaN()
	case math.IsInf(x, 1):
		return 1
	case math.IsInf(a, 1):
		return 0
	}
	return mathext.GammaIncReg(a, x)
}

func upperGamma(a, x float64) float64 {
	switch {
	case !(a > 0 && x >= 0):
		return math.NaN()
	case x == 0 || math.IsInf(x, 1) || math.IsInf(a, 1):
		return 1 - lowerGamma(a, x)
	case x <= 1.1 && a <= 1.25:
		return smallUpperGamma(a, x)
	}
	return mathext.GammaIncRegComp(a, x)
}

// smallUpperGamma keeps the digits of a result near zero. Package mathext takes fifty times as long for that.
func smallUpperGamma(a, x float64) float64 {
	next := 1 + a
	logGamma, _ := math.Lgamma(next)
	logGamma -= eulerGamma * (a - (next - 1)) // This makes up for the rounding of next.
	sum, power := 0.0, 1.0
	for k := 1.0; k == 1 || !negligible(power, sum); k++ {
		power *= -x / k
		sum += power / (a + k)
	}
	exponent := a*math.Log(x) - logGamma
	return -math.Expm1(exponent) - math.Exp(exponent)*a*sum
}

// lowerGammaByShape is the derivative of lowerGamma by a.
func lowerGammaByShape(a, x float64) float64 {
	if x == 0 || a > 0 && x > 0 && math.IsInf(a+x, 1) {
		return 0
	}
	return -sampleByShape(a, x) * math.Exp((a-1)*math.Log(x)-x-simd.LogGamma(a))
}

// imaginaryStep is for differentiation by a complex step: the imaginary part of f(a + i*step) is step times f'(a).
const imaginaryStep = 0x1p-100

// sampleByShape is how fast a sample x of the gamma distribution moves with the shape a, at a fixed quantile.
func sampleByShape(a, x float64) float64 {
	const hugeShape = 1e8 // The sums take about the square root of a in terms, and the limit is off by 1/a.
	switch {
	case x == 0:
		return 0
	case !(a > 0 && x > 0) || math.IsInf(a+x, 1):
		return math.NaN()
	case a > hugeShape && x == a:
		return 1
	case a > hugeShape:
		return x * math.Log(x/a) / (x - a)
	case x > 1 && x > a:
		fraction := upperFraction(complex(a, imaginaryStep), x)
		return x * (imag(fraction)/imaginaryStep + real(fraction)*(math.Log(x)-simd.Digamma(a)))
	}
	sum := lowerSeries(complex(a, imaginaryStep), x)
	return -x / a * (imag(sum)/imaginaryStep + real(sum)*(math.Log(x)-simd.Digamma(a+1)))
}

// over divides by a number whose imaginary part is too small to have a square.
func over(x float64, z complex128) complex128 {
	inverse := 1 / real(z)
	return complex(x*inverse, -x*inverse*inverse*imag(z))
}

func settled(term, sum complex128) bool {
	return negligible(real(term), real(sum)) && negligible(imag(term), imag(sum))
}

// lowerSeries is 1 + x/(a+1) + x²/((a+1)(a+2)) + ...
func lowerSeries(a complex128, x float64) complex128 {
	sum, term := complex128(1), complex128(1)
	for !settled(term, sum) {
		a++
		term *= over(x, a)
		sum += term
	}
	return sum
}

// upperFraction is Legendre's continued fraction for upperGamma, summed as the differences of its convergents.
func upperFraction(a complex128, x float64) complex128 {
	below := complex(x+1, 0) - a
	ratio := over(1, below)
	sum, term := ratio, ratio
	for k := complex128(1); !settled(term, sum); k++ {
		below += 2
		carried := k * (k - a) * ratio
		ratio = over(1, below-carried)
		term *= carried * ratio
		sum += term
	}
	return sum
}

func incompleteBeta(a, b, x float64) float64 {
	switch {
	case !(a > 0 && b > 0 && x >= 0 && x <= 1):
		return math.NaN()
	case x == 0 || x == 1:
		return x
	case math.IsInf(a+b, 1):
		return math.NaN()
	}
	return mathext.RegIncBeta(a, b, x)
}
