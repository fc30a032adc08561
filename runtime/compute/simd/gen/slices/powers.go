package main

import (
	"math"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// widePow is for float32 values in lanes of float64, in which exp(y*log(x)) is exact enough to round as the power does.
func (e *formula) widePow(x, y value) value {
	const beyondFloat32 = 200
	e.rough = true
	if e.presumesPositive(x) {
		exponent := e.mul(y, e.logNormal(x, e.number(0)))
		e.presumesSize(exponent, beyondFloat32)
		return e.roughExp(exponent)
	}
	size := e.abs(x)
	logarithm := e.where(size, isa.LT, e.number(math.Inf(1)), e.logNormal(size, e.number(0)), size)
	logarithm = e.where(size, isa.EQ, e.number(0), e.number(math.Inf(-1)), logarithm)
	exponent := e.where(size, isa.EQ, e.number(1), e.number(0), e.unlessZero(y, e.mul(y, logarithm)))
	return e.signedPower(x, y, e.roughExp(e.within(exponent, -beyondFloat32, beyondFloat32)))
}

// roughExp is normalExp with fewer digits of ln(2).
func (e *formula) roughExp(x value) value {
	n, biased := e.twos(x, e.exponentBias())
	rest := e.fma(n, e.number(-math.Ln2), x)
	return e.mul(e.polynomial(rest, e.expTerms()...), e.shiftLeft(biased, e.mantissaBits()))
}

// signedPower is x to the y, given that power of the size of x.
func (e *formula) signedPower(x, y, power value) value {
	half := e.mul(y, e.number(0.5))
	signed := e.or(power, e.where(e.sub(half, e.round(half, down)), isa.EQ, e.number(0.5), e.signOf(x), e.number(0)))
	fractional := e.where(x, isa.EQ, e.number(math.Inf(-1)), signed, e.where(x, isa.LT, e.number(0), e.nan(), signed))
	return e.where(y, isa.EQ, e.round(y, down), signed, fractional)
}

// pow is for float64, and is NaN unless x and the result are normal numbers. It carries the rounding error of each
// large term along, so that a power that is a float64 comes out exactly.
func (e *formula) pow(x, y value) value {
	size := e.abs(x)
	logarithm, logLost := e.logInTwoParts(size)
	exponent := e.mul(y, logarithm)
	lost := e.fma(y, logLost, e.fma(y, logarithm, e.neg(exponent)))
	power := e.expOfTwoParts(e.nanBeyond(exponent, maxGrowth), lost)
	if e.presumesPositive(x) {
		return power
	}
	normal := e.where(size, isa.GE, e.bits(1<<e.mantissaBits()), power, e.nan())
	return e.signedPower(x, y, e.where(size, isa.LT, e.number(math.Inf(1)), normal, e.nan()))
}

// sumInTwoParts returns a + b and its rounding error, if a is zero or the larger.
func (e *formula) sumInTwoParts(a, b value) (sum, lost value) {
	sum = e.add(a, b)
	return sum, e.add(e.sub(a, sum), b)
}

// logInTwoParts is logNormal and its rounding error.
func (e *formula) logInTwoParts(x value) (logarithm, lost value) {
	n, f := e.split(x)
	inverse := e.div(e.number(1), e.add(f, e.number(2)))
	s := e.mul(f, inverse)
	sLost := e.mul(e.fma(e.neg(s), f, e.fma(s, e.number(-2), f)), inverse)
	square := e.square(s)
	terms := e.polynomial(square, series(12, func(k float64) float64 { return 2 / (2*k + 3) })...)
	sLost = e.add(sLost, sLost)
	tail := e.fma(e.fma(terms, s, sLost), square, sLost)
	head, headLost := e.sumInTwoParts(e.mul(n, e.number(ln2High)), e.add(s, s))
	return e.sumInTwoParts(head, e.add(e.fma(n, e.number(ln2Low), headLost), tail))
}

// expOfTwoParts is exp(x + small), where the result is a normal number.
func (e *formula) expOfTwoParts(x, small value) value {
	n, biased := e.twos(x, e.exponentBias())
	rest, restLost := e.sumInTwoParts(e.fma(n, e.number(-ln2High), x), e.fma(n, e.number(-ln2Low), small))
	terms := e.polynomial(rest, series(13, func(k float64) float64 { return 1 / factorial(k+2) })...)
	head, headLost := e.sumInTwoParts(e.number(1), rest)
	tail := e.fma(terms, e.square(rest), e.fma(restLost, head, headLost))
	return e.mul(e.add(head, tail), e.shiftLeft(biased, e.mantissaBits()))
}
