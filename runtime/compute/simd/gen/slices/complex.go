package main

import "libtfgo/runtime/compute/simd/gen/isa"

// pair is a complex number.
type pair struct{ re, im value }

func (e *formula) addPairs(a, b pair) pair { return pair{e.add(a.re, b.re), e.add(a.im, b.im)} }
func (e *formula) subPairs(a, b pair) pair { return pair{e.sub(a.re, b.re), e.sub(a.im, b.im)} }

// mulPairs rounds each product, so that a number times its conjugate is real.
func (e *formula) mulPairs(a, b pair) pair {
	return pair{e.sub(e.mul(a.re, b.re), e.mul(a.im, b.im)), e.add(e.mul(a.re, b.im), e.mul(a.im, b.re))}
}

func complexUnary(name string, f format, build func(*formula, pair) pair) routine {
	return routine{name: name, in: []format{f}, out: &f, build: func(e *formula, in []value) []value {
		z := build(e, pair{in[0], in[1]})
		return []value{z.re, z.im}
	}}
}

func complexBinary(name string, f format, build func(e *formula, a, b pair) pair) routine {
	return routine{name: name, in: []format{f, f}, out: &f, build: func(e *formula, in []value) []value {
		z := build(e, pair{in[0], in[1]}, pair{in[2], in[3]})
		return []value{z.re, z.im}
	}}
}

func complexToReal(name string, in, out format, build func(*formula, pair) value) routine {
	return routine{name: name, in: []format{in}, out: &out, build: func(e *formula, in []value) []value {
		return []value{build(e, pair{in[0], in[1]})}
	}}
}

// complexArithmetic exists for parts of float32 and of float64.
func complexArithmetic(t target) []routine {
	f, part := pairs("[2]T", t), native(t)
	return []routine{
		complexToReal("RealParts", f, part, func(_ *formula, z pair) value { return z.re }),
		complexToReal("ImagParts", f, part, func(_ *formula, z pair) value { return z.im }),
		{name: "PairUp", in: []format{part, part}, out: &f, build: func(_ *formula, in []value) []value { return in }},
		complexUnary("Conjugate", f, func(e *formula, z pair) pair { return pair{z.re, e.neg(z.im)} }),
		complexBinary("AddPairs", f, of.addPairs), complexBinary("SubPairs", f, of.subPairs),
		complexBinary("MulPairs", f, of.mulPairs),
	}
}

// complexFunctions are for complex128. They leave to their twins what is not finite, or nearly so.
func complexFunctions(t target) []routine {
	f, part := pairs("complex128", t), native(t)
	one := func(name string, build func(*formula, pair) pair) routine {
		return unsure(complexUnary(name, f, build))
	}
	return []routine{
		unsure(complexToReal("Modulus", f, part, of.modulus)),
		complexToReal("Angle", f, part, func(e *formula, z pair) value { return e.atan2(z.im, z.re) }),
		unsure(complexBinary("Quotient", f, of.divPairs)),
		unsure(complexBinary("Power", f, func(e *formula, x, y pair) pair {
			return e.complexExp(e.mulPairs(y, e.complexLog(x)))
		})),
		one("Direction", of.complexSign), one("Root", of.complexSqrt),
		one("Exponential", of.complexExp), one("Logarithm", of.complexLog),
		one("HyperbolicSine", of.complexSinh), one("HyperbolicCosine", of.complexCosh),
		one("HyperbolicTangent", of.complexTanh),
		one("Sine", circular(of.complexSinh)), one("Tangent", circular(of.complexTanh)),
		one("Cosine", func(e *formula, z pair) pair { return e.complexCosh(pair{e.neg(z.im), z.re}) }),
	}
}

// circular returns the function -i*f(i*z), for an odd hyperbolic f.
func circular(f func(*formula, pair) pair) func(*formula, pair) pair {
	return func(e *formula, z pair) pair {
		w := f(e, pair{e.neg(z.im), z.re})
		return pair{w.im, e.neg(w.re)}
	}
}

// Within these bounds, sums of squares neither overflow nor lose digits.
const leastSquare, greatestSquare = 1e-290, 1e290

// nanBeyond is x where its size is at most the limit.
func (e *formula) nanBeyond(x value, limit float64) value {
	return e.where(e.abs(x), isa.LE, e.number(limit), x, e.nan())
}

// squaredModulus is NaN for zero too.
func (e *formula) squaredModulus(z pair) value {
	sum := e.fma(z.re, z.re, e.square(z.im))
	return e.where(sum, isa.GE, e.number(leastSquare), e.nanBeyond(sum, greatestSquare), e.nan())
}

func (e *formula) modulus(z pair) value {
	return e.unlessZero(e.or(z.re, z.im), e.sqrt(e.squaredModulus(z)))
}

// roundedModulus is for float32. One step of Newton's method, from exact products, makes it the nearest number.
func (e *formula) roundedModulus(z pair) value {
	const least = 1e-14 // Below it the products lose digits. An overflow gives NaN by itself.
	across, up := e.abs(z.re), e.abs(z.im)
	large, small := e.atLeast(across, up), e.atMost(up, across)
	square := e.square(large)
	root := e.sqrt(e.fma(small, small, square))
	negated := e.mul(root, e.neg(root))
	lost := e.sub(e.fma(large, large, e.neg(square)), e.fma(root, root, negated))
	excess := e.add(e.fma(small, small, e.add(square, negated)), lost)
	better := e.add(root, e.div(excess, e.add(root, root)))
	return e.unlessZero(e.or(across, up), e.where(root, isa.GE, e.number(least), better, e.nan()))
}

func (e *formula) complexSign(z pair) pair {
	size := e.sqrt(e.squaredModulus(z))
	return pair{e.div(z.re, size), e.div(z.im, size)}
}

// divPairs is Smith's method, which divides both parts of b by the larger.
func (e *formula) divPairs(a, b pair) pair {
	across, up := e.abs(b.re), e.abs(b.im)
	choose := func(flat, steep value) value { return e.where(across, isa.GE, up, flat, steep) }
	large, small := choose(b.re, b.im), choose(b.im, b.re)
	ratio := e.div(small, large)
	below := e.add(large, e.mul(ratio, small))
	first, second := choose(e.number(1), ratio), choose(ratio, e.number(1))
	return pair{
		e.div(e.add(e.mul(a.re, first), e.mul(a.im, second)), below),
		e.div(e.sub(e.mul(a.im, first), e.mul(a.re, second)), below),
	}
}

// divSinglePairs is for parts that came from float32, whose products are exact. It is NaN where they are not finite.
func (e *formula) divSinglePairs(a, b pair) pair {
	inverse := e.div(e.number(1), e.fma(b.re, b.re, e.square(b.im)))
	re, im := e.fma(a.re, b.re, e.mul(a.im, b.im)), e.sub(e.mul(a.im, b.re), e.mul(a.re, b.im))
	return pair{e.mul(re, inverse), e.mul(im, inverse)}
}

func (e *formula) complexSqrt(z pair) pair {
	half, zero := e.number(0.5), e.number(0)
	large := e.sqrt(e.mul(e.add(e.sqrt(e.squaredModulus(z)), e.abs(z.re)), half))
	small := e.div(e.mul(e.abs(z.im), half), large)
	return pair{e.where(z.re, isa.LT, zero, small, large), e.or(e.where(z.re, isa.LT, zero, large, small), e.signOf(z.im))}
}

func (e *formula) complexLog(z pair) pair {
	square := e.squaredModulus(z)
	size := e.mul(e.logNormal(square, e.number(0)), e.number(0.5))
	return pair{e.where(square, isa.Unordered, square, square, size), e.atan2(z.im, z.re)}
}

// sinAndCos are NaN beyond simd's maxQuickAngle.
func (e *formula) sinAndCos(x value) (sin, cos value) {
	const maxQuickAngle = 1 << 17
	sin, cos, quadrant := e.quarterTurns(e.nanBeyond(x, maxQuickAngle))
	return e.xor(e.inQuadrant(sin, cos, quadrant, 0), e.signOf(x)), e.inQuadrant(sin, cos, quadrant, 1)
}

// maxGrowth is an argument for which exp is still finite.
const maxGrowth = 700

func (e *formula) complexExp(z pair) pair {
	size := e.exp(e.nanBeyond(z.re, maxGrowth))
	sin, cos := e.sinAndCos(z.im)
	return pair{e.mul(size, cos), e.mul(size, sin)}
}

func (e *formula) complexSinh(z pair) pair {
	x := e.nanBeyond(z.re, maxGrowth)
	sin, cos := e.sinAndCos(z.im)
	return pair{e.mul(e.sinh(x), cos), e.mul(e.cosh(x), sin)}
}

func (e *formula) complexCosh(z pair) pair {
	x := e.nanBeyond(z.re, maxGrowth)
	sin, cos := e.sinAndCos(z.im)
	return pair{e.mul(e.cosh(x), cos), e.mul(e.sinh(x), sin)}
}

func (e *formula) complexTanh(z pair) pair {
	const roundsToOne = 22
	sinh := e.sinh(e.nanBeyond(z.re, roundsToOne))
	sin, cos := e.sinAndCos(z.im)
	below := e.fma(sinh, sinh, e.square(cos))
	return pair{e.div(e.mul(sinh, e.sqrt(e.fma(sinh, sinh, e.number(1)))), below), e.div(e.mul(sin, cos), below)}
}
