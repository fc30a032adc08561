package main

import (
	"math"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// quarterTurns returns the sine and cosine of what is left of |x| beyond a whole number of quarter turns, and a value
// with that number in its low bits. It takes arguments within simd's maxQuickAngle.
func (e *formula) quarterTurns(x value) (sin, cos, quadrant value) {
	const single, nextSingle = 0x1.921fb6p0, -0x1.777a5cp-25
	const double, nextDouble = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	rest, shift := e.abs(x), e.number(e.integerShift())
	quadrant = e.fma(rest, e.number(2/math.Pi), shift)
	turns := e.sub(quadrant, shift)
	for _, part := range pick(e.target,
		[]float64{single, nextSingle, math.Pi/2 - single - nextSingle},
		[]float64{double, nextDouble, math.Pi/2 - double - nextDouble},
	) {
		rest = e.fma(turns, e.number(-part), rest)
	}
	square := e.square(rest)
	odd := series(pick(e.target, 4, 8), func(k float64) float64 { return math.Pow(-1, k+1) / factorial(2*k+3) })
	even := series(pick(e.target, 6, 9), func(k float64) float64 { return math.Pow(-1, k) / factorial(2*k) })
	return e.fma(e.mul(e.polynomial(square, odd...), square), rest, rest), e.polynomial(square, even...), quadrant
}

// pointOfTurn is simd's PointOfTurn.
func (e *formula) pointOfTurn(words value) []value {
	const droppedBits = 52 - 23
	one := e.number(1)
	turn := e.sub(e.or(e.shiftRight(e.shiftLeft(e.shiftRight(words, 32), 64-23), 12), one), one)
	angle := e.mul(turn, e.number(2*math.Pi))
	half := e.addInts(e.bits(1<<(droppedBits-1)-1), e.and(e.shiftRight(angle, droppedBits), e.bits(1)))
	angle = e.and(e.addInts(angle, half), e.bits(^uint64(1<<droppedBits-1)))

	shift := e.number(e.integerShift())
	quadrant := e.fma(angle, e.number(2/math.Pi), shift)
	x := e.sub(angle, e.mul(e.sub(quadrant, shift), e.number(math.Pi/2)))
	square := e.square(x)
	odd := e.polynomial(square, -0x1.555545995a603p-3, 0x1.1107605230bc4p-7, -0x1.994eb3774cf24p-13)
	sin, cos := e.fma(e.mul(x, square), odd, x), e.polynomial(square,
		1, -0x1.ffffffd0c621cp-2, 0x1.55553e1068f19p-5, -0x1.6c087e89a359dp-10, 0x1.99343027bf8c3p-16)
	return []value{e.inQuadrant(sin, cos, quadrant, 0), e.inQuadrant(sin, cos, quadrant, 1)}
}

// bitAsSign moves one of the low bits of x to the sign.
func (e *formula) bitAsSign(x value, bit int) value { return e.shiftLeft(x, 8*e.size-1-bit) }

// whereSigned picks yes in the lanes in which sign has its sign bit set, and no in the others. All the other bits of
// sign must be zero.
func (e *formula) whereSigned(sign, yes, no value) value {
	return e.where(e.or(sign, e.number(1)), isa.LT, e.number(0), yes, no)
}

// sine is sin(|x| + quarters*pi/2).
func (e *formula) sine(x value, quarters uint64) value {
	sin, cos, quadrant := e.quarterTurns(x)
	return e.inQuadrant(sin, cos, quadrant, quarters)
}

// inQuadrant is sine, given what quarterTurns returns.
func (e *formula) inQuadrant(sin, cos, quadrant value, quarters uint64) value {
	quadrant = e.addInts(quadrant, e.bits(quarters))
	return e.xor(e.whereSigned(e.bitAsSign(quadrant, 0), cos, sin), e.signOf(e.bitAsSign(quadrant, 1)))
}

func (e *formula) sin(x value) value { return e.xor(e.sine(x, 0), e.signOf(x)) }
func (e *formula) cos(x value) value { return e.sine(x, 1) }

func (e *formula) tan(x value) value {
	sin, cos, quadrant := e.quarterTurns(x)
	odd := e.bitAsSign(quadrant, 0)
	ratio := e.div(e.whereSigned(odd, cos, sin), e.whereSigned(odd, sin, cos))
	return e.xor(ratio, e.xor(odd, e.signOf(x)))
}

// atanTerms were fitted to (atan(x) - x) / x³, as polynomials in x² from 0 to 1.
var atanTerms = [2][]float64{
	{-0.33333153, 0.19993773, -0.14211054, 0.106660016, -0.07552208, 0.043211773, -0.016367871, 0.0029206767},
	{
		-0.3333333333333333, 0.19999999999999554, -0.14285714285648404, 0.11111111107234799, -0.09090908969557403,
		0.07692305354678655, -0.06666636435777692, 0.05882074956371294, -0.05261265735709454, 0.04752086773576656,
		-0.04308119655330471, 0.03872640214042632, -0.033750132001619734, 0.027567942297344678, -0.020238706986393514,
		0.012756172907694298, -0.006575683344151699, 0.002622977891906089, -0.0007518472526973822, 0.0001368724853148122,
		-1.1832505417555692e-05,
	},
}

// atanBelowOne takes a slope from 0 to 1.
func (e *formula) atanBelowOne(slope value) value {
	square := e.square(slope)
	terms := e.polynomial(square, pick(e.target, atanTerms[0], atanTerms[1])...)
	return e.fma(e.mul(terms, square), slope, slope)
}

func (e *formula) atan2(y, x value) value {
	across, up, zero := e.abs(x), e.abs(y), e.number(0)
	slope := e.div(e.where(up, isa.GT, across, across, up), e.where(up, isa.GT, across, up, across))
	angle := e.atanBelowOne(e.where(up, isa.EQ, across, e.where(up, isa.EQ, zero, zero, e.number(1)), slope))
	angle = e.where(up, isa.GT, across, e.sub(e.number(math.Pi/2), angle), angle)
	return e.or(e.whereSigned(e.signOf(x), e.sub(e.number(math.Pi), angle), angle), e.signOf(y))
}

func (e *formula) atan(x value) value {
	size, one := e.abs(x), e.number(1)
	angle := e.atanBelowOne(e.atMost(size, e.div(one, size)))
	return e.or(e.where(size, isa.GT, one, e.sub(e.number(math.Pi/2), angle), angle), e.signOf(x))
}

// asinTerms were fitted to (asin(x) - x) / x³, as polynomials in x² from 0 to 1/4.
var asinTerms = [2][]float64{
	{0.16666754, 0.07495243, 0.045476806, 0.024149324, 0.042215376},
	{
		0.16666666666665383, 0.07500000000342727, 0.04464285682384721, 0.03038195931381248, 0.022371753975373436,
		0.017359763990359874, 0.0138846703920177, 0.012172802114840212, 0.006512922418502212, 0.019568258840442738,
		-0.016285266180681678, 0.03195298002343973,
	},
}

// smallAngle is asin(size) up to a size of a half. Beyond that it is acos(size)/2.
func (e *formula) smallAngle(size value) value {
	halved := e.fma(size, e.number(-0.5), e.number(0.5))
	root, square := e.sqrt(halved), e.atMost(halved, e.square(size))
	terms := e.mul(e.polynomial(square, pick(e.target, asinTerms[0], asinTerms[1])...), square)
	sine := e.atMost(root, size)
	return e.fma(terms, sine, sine)
}

func (e *formula) asin(x value) value {
	size := e.abs(x)
	angle := e.smallAngle(size)
	far := e.fma(angle, e.number(-2), e.number(math.Pi/2))
	return e.or(e.where(size, isa.GT, e.number(0.5), far, angle), e.signOf(x))
}

func (e *formula) acos(x value) value {
	size := e.abs(x)
	angle := e.smallAngle(size)
	angle = e.where(size, isa.GT, e.number(0.5), e.add(angle, angle), e.sub(e.number(math.Pi/2), angle))
	return e.where(x, isa.LT, e.number(0), e.sub(e.number(math.Pi), angle), angle)
}

// halfExp is exp(x)/2 for x that is not negative, also where exp(x) alone would overflow.
func (e *formula) halfExp(x value) value {
	if e.presumesSize(x, e.expNormal()) {
		return e.mul(e.normalExp(x), e.number(0.5))
	}
	x = e.atMost(x, e.number(e.expHigh()+1))
	n, biased := e.twos(x, 2*e.exponentBias())
	return e.scale(e.mul(e.polynomial(e.rest(x, n), e.expTerms()...), e.number(0.5)), n, biased)
}

func (e *formula) cosh(x value) value {
	half := e.halfExp(e.abs(x))
	return e.add(half, e.div(e.number(0.25), half))
}

func (e *formula) sinh(x value) value {
	size := e.abs(x)
	grown := e.expm1Near(e.atMost(size, e.number(saturation)))
	near := e.mul(e.add(grown, e.div(grown, e.add(grown, e.number(1)))), e.number(0.5))
	if e.presumesSize(x, saturation) {
		return e.or(near, e.signOf(x))
	}
	return e.or(e.where(size, isa.GT, e.number(saturation), e.halfExp(size), near), e.signOf(x))
}

// inverseHyperbolic is log1p(excess), or for a size so large that the excess may have overflowed, log(2*size).
func (e *formula) inverseHyperbolic(size, excess value) value {
	const large = 1e17
	logarithm := e.log1p(e.where(size, isa.GT, e.number(large), size, excess))
	return e.add(logarithm, e.where(size, isa.GT, e.number(large), e.number(math.Ln2), e.number(0)))
}

func (e *formula) asinh(x value) value {
	size, square, one := e.abs(x), e.square(x), e.number(1)
	excess := e.add(size, e.div(square, e.add(one, e.sqrt(e.add(square, one)))))
	return e.or(e.inverseHyperbolic(size, excess), e.signOf(x))
}

func (e *formula) acosh(x value) value {
	above := e.sub(x, e.number(1))
	result := e.inverseHyperbolic(x, e.add(above, e.sqrt(e.mul(above, e.add(x, e.number(1))))))
	return e.where(x, isa.LT, e.number(1), e.number(math.NaN()), result)
}

func (e *formula) atanh(x value) value {
	size := e.abs(x)
	return e.or(e.mul(e.log1p(e.div(e.add(size, size), e.sub(e.number(1), size))), e.number(0.5)), e.signOf(x))
}
