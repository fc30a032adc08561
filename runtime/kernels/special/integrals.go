package special

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mathext"
)

// Each function here uses a power series near zero. Far from zero it uses an asymptotic series, which reaches full
// precision before it diverges.

// dawson is exp(-x²) times the integral of exp(t²) from 0 to x.
func dawson(x float64) float64 {
	const far = 6.5
	if math.Abs(x) >= far {
		return series(func(k float64) float64 { return (k - 0.5) / (x * x) }) / 2 / x
	}
	return x * math.Exp(-x*x) * series(func(k float64) float64 { return x * x * (2*k - 1) / (k * (2*k + 1)) })
}

// exponentialIntegral is Ei, which TensorFlow does not define below zero.
func exponentialIntegral(x float64) float64 {
	const far = 45
	switch {
	case x < 0:
		return math.NaN()
	case x >= far:
		root := math.Exp(x / 2)
		return root / min(x, math.MaxFloat64) * series(func(k float64) float64 { return k / x }) * root
	}
	return eulerGamma + math.Log(x) + x*series(func(k float64) float64 { return x * k / ((k + 1) * (k + 1)) })
}

// spence is the integral of log(t)/(1-t) from 1 to x.
func spence(x float64) float64 {
	if !(x >= 0) {
		return math.NaN()
	}
	return real(mathext.Li2(complex(1-x, 0)))
}

func fresnelCos(x float64) float64 { return real(fresnel(x)) }
func fresnelSin(x float64) float64 { return imag(fresnel(x)) }

// fresnel is the integral of exp(iπt²/2) from 0 to x.
func fresnel(x float64) complex128 {
	const far, roundsToLimit = 2.5, 1e17
	const limit = 0.5 + 0.5i
	phase := complex(0, math.Pi/2*x*x)
	switch {
	case x != x:
		return cmplx.NaN()
	case x < 0:
		return -fresnel(-x)
	case x > roundsToLimit:
		return limit
	case x > far:
		// What is missing from the limit is erfc(z), for which Laplace has a continued fraction.
		z := complex(math.SqrtPi/2*x, -math.SqrtPi/2*x)
		fraction := z
		for k := math.Floor(8 + 400/(x*x)); k > 0; k-- {
			fraction = z + complex(k/2, 0)/fraction
		}
		return limit * (1 - cmplx.Exp(phase)/(math.SqrtPi*fraction))
	}
	power := complex(x, 0)
	sum := power
	for k := 1.0; !settled(power, sum); k++ {
		power *= complex(0, imag(phase)/k)
		sum += power * complex(1/(2*k+1), 0)
	}
	return sum
}
