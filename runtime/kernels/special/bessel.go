package special

import (
	"math"
	"sync"
)

// Below zero, the functions of the second kind keep their value at zero, as in TensorFlow.

func besselY0(x float64) float64 { return math.Y0(max(x, 0)) }
func besselY1(x float64) float64 { return math.Y1(max(x, 0)) }

// order is that of a modified Bessel function: 0 or 1.
type order float64

// asymptoticBessel is the argument from which the asymptotic series converge to full precision before they diverge.
const asymptoticBessel = 25

// i is the function of the first kind, and scaledI that times exp(-|x|).
func (n order) i(x float64) float64 {
	if math.Abs(x) >= asymptoticBessel {
		root := math.Exp(math.Abs(x) / 2)
		return root * n.scaledI(x) * root
	}
	sum := series(func(k float64) float64 { return x * x / (4 * k * (k + float64(n))) })
	if n == 1 {
		return sum * x / 2
	}
	return sum
}

func (n order) scaledI(x float64) float64 {
	size := math.Abs(x)
	if !(size >= asymptoticBessel) {
		return n.i(x) * math.Exp(-size)
	}
	value := series(func(k float64) float64 {
		return ((2*k-1)*(2*k-1) - 4*float64(n)) / (8 * k * size)
	}) / math.Sqrt(2*math.Pi) / math.Sqrt(size)
	if n == 1 {
		return math.Copysign(value, x)
	}
	return value
}

// seriesK is the argument up to which the functions of the second kind use power series, and beyond which integrals.
const seriesK = 2

// k is the function of the second kind, and scaledK that times exp(x).
func (n order) k(x float64) float64 {
	switch {
	case x > seriesK:
		return n.scaledK(x) * math.Exp(-x)
	case x <= 0:
		return math.Inf(1)
	}
	// K0 is the sum of (x/2)^2k / k!² * (H(k) - γ - log(x/2)), where H are the harmonic numbers. K1 is minus its slope.
	power, weight := 1.0, math.Ln2-eulerGamma-math.Log(x)
	value, slope := weight, -1.0
	for k := 1.0; !negligible(power, value); k++ {
		power, weight = power*x*x/(4*k*k), weight+1/k
		value, slope = value+power*weight, slope+power*(2*k*weight-1)
	}
	if n == 1 {
		return -slope / x
	}
	return value
}

// gaussianStep is fine enough for the trapezoid rule to be exact in float64 beyond seriesK.
const gaussianStep = 0.3

var gaussianWeights = sync.OnceValue(func() (weights [22]float64) {
	for i := range weights {
		weights[i] = 2 * gaussianStep * math.Exp(-gaussianStep*gaussianStep*float64(i*i))
	}
	weights[0] /= 2
	return weights
})

// scaledK is the integral of exp(-u²) * (1 + n*u²/x) / sqrt(u² + 2x) over all u.
func (n order) scaledK(x float64) float64 {
	if !(x > seriesK) {
		return n.k(x) * math.Exp(max(x, 0))
	}
	sum := 0.0
	for i, weight := range gaussianWeights() {
		ratio := gaussianStep * gaussianStep * float64(i*i) / x
		sum += weight * (1 + float64(n)*ratio) / math.Sqrt(ratio+2)
	}
	return sum / math.Sqrt(x)
}
