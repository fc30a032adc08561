package simd

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// SpecialRoutines follow the rules of FloatRoutines. For positive arguments, and for all of Erfinv's, the assembly is
// off by at most 8 units in the last place.
type SpecialRoutines struct {
	LogGamma, Digamma, Erfinv, NormalQuantile func(dst, x []float64)
}

func plainSpecials() SpecialRoutines {
	return SpecialRoutines{Each1(LogGamma), Each1(Digamma), Each1(math.Erfinv), Each1(normalQuantile)}
}

// LogGamma is the logarithm of the size of the gamma function.
func LogGamma(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Inf(1)
	}
	value, _ := math.Lgamma(x)
	return value
}

// Digamma is the derivative of LogGamma.
func Digamma(x float64) float64 {
	if x == 0 {
		return math.NaN()
	}
	const exactFrom = 20 // Below it, mathext keeps only ten digits.
	steps := 0.0
	for ; x > 0 && x < exactFrom; x++ {
		steps += 1 / x
	}
	return mathext.Digamma(x) - steps
}

func normalQuantile(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}
