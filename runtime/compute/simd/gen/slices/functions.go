package main

import (
	"math"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// ln2High has so few bits that its product with any exponent is exact.
const (
	ln2High = 0x1.62e4p-1
	ln2Low  = math.Ln2 - ln2High
)

// series returns count coefficients.
func series(count int, term func(k float64) float64) []float64 {
	coefficients := make([]float64, count)
	for k := range coefficients {
		coefficients[k] = term(float64(k))
	}
	return coefficients
}

func factorial(n float64) float64 { return math.Round(math.Gamma(n + 1)) }

// integerShift, added to a small number, rounds it to an integer and leaves that in the low bits.
func (e *formula) integerShift() float64 { return math.Ldexp(1.5, e.mantissaBits()) }

// twos returns the integer n that is nearest to x/ln(2), and a number with n + bias in its low bits.
func (e *formula) twos(x value, bias int) (n, biased value) {
	shift := e.number(e.integerShift() + float64(bias))
	biased = e.fma(x, e.number(math.Log2E), shift)
	return e.sub(biased, shift), biased
}

// rest is x - n*ln(2), which for the n of twos is within ln(2)/2.
func (e *formula) rest(x, n value) value {
	return e.fma(n, e.number(-ln2Low), e.fma(n, e.number(-ln2High), x))
}

// expTerms is a polynomial for the exp of a rest: fitted for float32, and the Taylor series for float64.
func (e *formula) expTerms() []float64 {
	fitted := []float64{1, 1, 0.49999994, 0.16666521, 0.04166839, 0.008368716, 0.0013814603}
	return pick(e.target, fitted, e.taylorTerms())
}

func (e *formula) taylorTerms() []float64 {
	return series(pick(e.target, 8, roughly(e, 9, 14)), func(k float64) float64 { return 1 / factorial(k) })
}

// twoTo is 2^n. N must be an integer for which that is a normal number.
func (e *formula) twoTo(n value) value {
	return e.shiftLeft(e.add(n, e.number(e.integerShift()+float64(e.exponentBias()))), e.mantissaBits())
}

// scale is x * 2^n, for results from zero through the denormals to infinity. Biased is what twos gives for twice the
// exponent's bias, so that its halves are the exponents of two normal factors.
func (e *formula) scale(x, n, biased value) value {
	if e.scales {
		return e.node(opScale, 0, x, n)
	}
	first := e.and(e.shiftLeft(biased, e.mantissaBits()-1), e.number(math.Inf(1)))
	x = e.mul(x, first)
	return e.mul(x, e.subInts(e.shiftLeft(biased, e.mantissaBits()), first))
}

// Beyond these arguments exp is zero or infinite.
func (e *formula) expLow() float64  { return pick(e.target, -104.0, -746) }
func (e *formula) expHigh() float64 { return pick(e.target, 89.0, 710) }

// expNormal is the size of x up to which exp(x) is a normal number.
func (e *formula) expNormal() float64 { return pick(e.target, 87.0, 708) }

func (e *formula) exp(x value) value {
	if e.presumesSize(x, e.expNormal()) {
		return e.normalExp(x)
	}
	return e.expBelowHigh(e.atMost(x, e.number(e.expHigh())))
}

// normalExp is exp where the result is a normal number.
func (e *formula) normalExp(x value) value {
	n, biased := e.twos(x, e.exponentBias())
	return e.mul(e.polynomial(e.rest(x, n), e.expTerms()...), e.shiftLeft(biased, e.mantissaBits()))
}

func (e *formula) expBelowHigh(x value) value {
	x = e.atLeast(x, e.number(e.expLow()))
	n, biased := e.twos(x, 2*e.exponentBias())
	// Underflow is slow on Intel's CPUs, and masked logits would meet it in every vector: multiply by a zero instead.
	zeroAtLow := func(v value) value { return e.where(x, isa.EQ, e.number(e.expLow()), e.number(0), v) }
	biased = zeroAtLow(biased)
	power := e.polynomial(e.rest(x, n), e.expTerms()...)
	if e.scales {
		power = zeroAtLow(power)
	}
	return e.scale(power, n, biased)
}

// share is exp(x - greatest), where x is not above greatest. As in TensorFlow, it is zero far below the normal numbers.
func (e *formula) share(x, greatest value) value {
	return e.normalExp(e.atLeast(e.sub(x, greatest), e.number(-float64(e.exponentBias())*math.Ln2)))
}

// saturation is an argument beyond which adding 1 to exp(x), or exp(-x) to 1, has no effect.
const saturation = 40

// expm1Near is exp(x) - 1 for an x from -saturation to saturation.
func (e *formula) expm1Near(x value) value {
	n, biased := e.twos(x, e.exponentBias())
	rest := e.rest(x, n)
	small := e.fma(e.polynomial(rest, e.taylorTerms()[2:]...), e.square(rest), rest)
	power := e.shiftLeft(biased, e.mantissaBits())
	return e.fma(small, power, e.sub(power, e.number(1)))
}

func (e *formula) expm1(x value) value {
	if e.presumesSize(x, saturation) {
		return e.or(e.expm1Near(x), e.signOf(x))
	}
	near := e.or(e.expm1Near(e.within(x, -saturation, saturation)), e.signOf(x))
	far := e.exp(e.atLeast(x, e.number(0)))
	return e.where(x, isa.GT, e.number(saturation), far, near)
}

// sigmoidal is x * above(x²) / below(x²) up to the first x at which that is exactly 1, and mirrored below zero. The
// polynomials were fitted for the least relative error in float32.
func (e *formula) sigmoidal(x value, reachesOne float64, above, below []float64) value {
	x = e.within(x, -reachesOne, reachesOne)
	square := e.square(x)
	return e.div(e.mul(x, e.polynomial(square, above...)), e.polynomial(square, below...))
}

func (e *formula) tanh(x value) value {
	if e.size == 4 {
		return e.sigmoidal(x, 8.113835,
			[]float64{1, 0.13415858, 0.003537077, 2.1299356e-05, 1.4332984e-08},
			[]float64{1, 0.46749184, 0.026034486, 0.00033537697, 8.1718724e-07})
	}
	grown := e.expm1Near(e.atMost(e.abs(e.add(x, x)), e.number(saturation)))
	return e.or(e.div(grown, e.add(grown, e.number(2))), e.signOf(x))
}

// decay is exp(-|x|).
func (e *formula) decay(x value) value {
	negative := e.or(x, e.bits(e.signMask()))
	if e.presumesSize(x, e.expNormal()) {
		return e.normalExp(negative)
	}
	return e.expBelowHigh(negative)
}

func (e *formula) sigmoid(x value) value {
	decay, one := e.decay(x), e.number(1)
	return e.div(e.where(x, isa.LT, e.number(0), decay, one), e.add(decay, one))
}

func (e *formula) softplus(x value) value {
	return e.add(e.log1p(e.decay(x)), e.atLeast(x, e.number(0)))
}

func (e *formula) elu(x value) value {
	return e.where(x, isa.LT, e.number(0), e.expm1Near(e.within(x, -saturation, 0)), x)
}

const seluScale, seluAlpha = 1.0507009873554805, 1.6732632423543772

func (e *formula) selu(x value) value {
	elu := e.elu(x)
	return e.mul(elu, e.where(x, isa.LT, e.number(0), e.number(seluScale*seluAlpha), e.number(seluScale)))
}

// split writes x, which is positive, normal and finite, as 2^n * (1+f), with 1+f within a factor of sqrt(2) of 1.
func (e *formula) split(x value) (n, f value) {
	mantissa, root := e.mantissaBits(), e.bitsOf(math.Sqrt2/2)
	moved := e.addInts(x, e.bits(e.bitsOf(1)-root))
	unit := math.Ldexp(1, mantissa)
	n = e.sub(e.or(e.shiftRight(moved, mantissa), e.number(unit)), e.number(unit+float64(e.exponentBias())))
	return n, e.sub(e.addInts(e.and(moved, e.bits(1<<mantissa-1)), e.bits(root)), e.number(1))
}

// logNormal is log(x) + offset*ln(2), for an x that split takes. It sums the series of 2*atanh(f/(2+f)).
func (e *formula) logNormal(x, offset value) value {
	n, f := e.split(x)
	if !e.isZero(offset) {
		n = e.add(n, offset)
	}
	s := e.div(f, e.add(f, e.number(2)))
	square := e.mul(s, s)
	terms := series(pick(e.target, 4, roughly(e, 5, 10)), func(k float64) float64 { return -2 / (2*k + 3) })
	excess := e.mul(s, e.fma(e.polynomial(square, terms...), square, f))
	return e.fma(n, e.number(ln2High), e.sub(f, e.fma(n, e.number(-ln2Low), excess)))
}

// logEdges replaces the logarithm of what is zero, negative, infinite or NaN.
func (e *formula) logEdges(x, logarithm value) value {
	logarithm = e.where(x, isa.LT, e.number(math.Inf(1)), logarithm, x)
	logarithm = e.where(x, isa.EQ, e.number(0), e.number(math.Inf(-1)), logarithm)
	return e.where(x, isa.LT, e.number(0), e.number(math.NaN()), logarithm)
}

func (e *formula) log(x value) value {
	const boost = 64
	if e.presumesPositive(x) {
		return e.logNormal(x, e.number(0))
	}
	offset := e.where(x, isa.LT, e.bits(1<<e.mantissaBits()), e.number(-boost), e.number(0))
	return e.logEdges(x, e.logNormal(e.mul(x, e.twoTo(e.neg(offset))), offset))
}

func (e *formula) log1p(x value) value {
	sum := e.add(x, e.number(1))
	isUsual := e.presumesPositive(sum)
	logarithm := e.logNormal(sum, e.number(0))
	lost := e.sub(x, e.sub(sum, e.number(1)))
	logarithm = e.add(logarithm, e.div(lost, sum))
	if !isUsual {
		logarithm = e.logEdges(sum, logarithm)
	}
	return e.or(logarithm, e.signOf(x))
}

// rsqrt refines an estimate by the series of (1-gap)^-0.5, with a gap that is nearly exact.
func (e *formula) rsqrt(x value) value {
	if !e.estimatesRoots {
		return e.div(e.number(1), e.sqrt(x))
	}
	near := x
	if e.scales { // Bochs, which runs the tests of AVX-512, estimates wrongly at powers of two.
		near = e.or(x, e.bits(1))
	}
	estimate := e.node(opInverseRoot, 0, near)
	root, negated := e.mul(x, estimate), e.neg(estimate)
	gap := e.fma(e.fma(x, negated, root), estimate, e.fma(root, negated, e.number(1)))
	refined := e.fma(e.mul(estimate, gap), e.polynomial(gap, 0.5, 0.375), estimate)
	if e.presumesPositive(x) {
		return refined
	}
	plain := e.div(e.number(1), e.sqrt(x))
	refined = e.where(x, isa.LT, e.number(math.Inf(1)), refined, plain)
	return e.where(x, isa.LT, e.bits(1<<e.mantissaBits()), plain, refined)
}

// sign keeps a NaN.
func (e *formula) sign(x value) value {
	zero := e.number(0)
	return e.where(x, isa.GT, zero, e.number(1), e.where(x, isa.LT, zero, e.number(-1), e.unlessZero(x, x)))
}

// mod has the sign of x. It is exact, and NaN if the quotient is too large for that or y is infinite.
func (e *formula) mod(x, y value) value {
	size, divisor := e.abs(x), e.abs(y)
	quotient := e.nanBeyond(e.round(e.div(size, divisor), down), math.Ldexp(1, e.mantissaBits()))
	rest := e.fma(e.neg(quotient), divisor, size)
	return e.or(e.where(rest, isa.LT, e.number(0), e.add(rest, divisor), rest), e.signOf(x))
}

// floorMod is mod with the sign of y, unless it is zero.
func (e *formula) floorMod(x, y value) value {
	rest := e.mod(x, y)
	return e.where(e.xor(rest, e.signOf(y)), isa.LT, e.number(0), e.add(rest, y), rest)
}
