package main

import (
	"math"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// specialRoutines are for float64. They leave to their twins the arguments that are rare in practice.
func specialRoutines(t target, rough bool) []routine {
	one := func(name string, build func(*formula, value) value) routine {
		r := unsure(unary(name, native(t), native(t), func(e *formula, x value) value {
			e.rough = rough
			return build(e, x)
		}))
		if rough {
			r.owner, r.variant = "Rough.", "Rough"
		}
		return r
	}
	return []routine{
		one("LogGamma", of.logGamma), one("Digamma", of.digamma),
		one("Erfinv", of.erfinv), one("NormalQuantile", of.normalQuantile),
	}
}

// asymptoticGamma is the argument from which Stirling's series reaches all the digits with the terms of stirling.
func (e *formula) asymptoticGamma() value { return e.number(roughly(e, 8.0, 16)) }

func (e *formula) stirling(inverse value, terms ...float64) value {
	return e.polynomial(e.square(inverse), roughly(e, terms[:3], terms)...)
}

// ratio divides one polynomial by another.
func (e *formula) ratio(x value, polynomials [2][]float64) value {
	return e.div(e.polynomial(x, polynomials[0]...), e.polynomial(x, polynomials[1]...))
}

// gammaArgument returns x, or NaN unless it is positive and of a moderate size. It also returns how far x is above 1,
// up to asymptoticGamma. An x below 1 is first moved up by 1.
func (e *formula) gammaArgument(x value) (checked, excess value) {
	x = e.where(x, isa.GE, e.number(1e-150), e.nanBeyond(x, 1e150), e.nan())
	return x, e.where(x, isa.LT, e.number(1), x, e.sub(e.atMost(x, e.asymptoticGamma()), e.number(1)))
}

func (e *formula) logGamma(x value) value {
	x, t := e.gammaArgument(x)
	// Fitted to the function at 1+t, over t*(t-1).
	ratio := e.ratio(t, roughly(e, [2][]float64{
		{0.5772156646227, 0.9126770997646, 0.4417759341846, 0.07133539998015, 0.002944162285979, 6.857138846831e-06},
		{1, 2.006058581758, 1.348422873379, 0.3557953591138, 0.03357073456508, 0.00078216440407},
	}, [2][]float64{{
		0.5772156649015328, 1.792965411263386, 2.2066810177232434, 1.381482239598009, 0.47197854307973075,
		0.08838382230052805, 0.008732010655571793, 0.00041887128807982624, 8.338715926198806e-06, 4.874179990562642e-08,
		1.5039566981070226e-11,
	}, {
		1, 3.5311182695182732, 5.054017964624389, 3.7893580538447833, 1.6113791222918858, 0.39525033344838395,
		0.05482510976286271, 0.004080236885956839, 0.00014807176676031534, 2.197817475038623e-06, 8.942517091407507e-09,
	}}))
	logarithm, inverse := e.logNormal(x, e.number(0)), e.div(e.number(1), x)
	shift := e.where(x, isa.LT, e.number(1), e.neg(logarithm), e.number(0))
	near := e.fma(e.mul(t, e.sub(t, e.number(1))), ratio, shift)
	terms := e.stirling(inverse, 1./12, -1./360, 1./1260, -1./1680, 1./1188, -691./360360)
	rest := e.fma(terms, inverse, e.number((math.Log(2*math.Pi)-1)/2))
	far := e.fma(e.sub(x, e.number(0.5)), e.sub(logarithm, e.number(1)), rest)
	return e.where(x, isa.GT, e.asymptoticGamma(), far, near)
}

func (e *formula) digamma(x value) value {
	const root, rootLost = 0x1.762d86356be3fp0, 9.549995429965697e-17
	x, t := e.gammaArgument(x)
	// Fitted to the function at 1+t, over the distance from its root.
	ratio := e.ratio(t, roughly(e, [2][]float64{
		{1.250380136224, 1.409365257033, 0.4479802492714, 0.04237782598654, 0.0007896403794609},
		{1, 1.810696160297, 0.9941803081376, 0.1952522016499, 0.01203938960303, 0.0001366187703131},
	}, [2][]float64{{
		1.2503801375034054, 2.2003055050878975, 1.4832952133969497, 0.4980841666264011, 0.09016679440142684,
		0.008870549243068815, 0.0004546858134634827, 1.0982452046470698e-05, 1.0184651830186785e-07,
		2.1951913042346137e-10,
	}, {
		1, 2.4432560739404448, 2.254563713226238, 1.0405738217965472, 0.2643140967786661, 0.037954907841302156,
		0.0030317203537092627, 0.00012720888932012654, 2.500909983386615e-06, 1.836404912760083e-08,
		2.8486957459339018e-11,
	}}))
	inverse := e.div(e.number(-1), x)
	shift := e.where(x, isa.LT, e.number(1), inverse, e.number(0))
	near := e.fma(e.sub(e.sub(t, e.number(root-1)), e.number(rootLost)), ratio, shift)
	terms := e.stirling(inverse, -1./12, 1./120, -1./252, 1./240, -1./132, 691./32760)
	far := e.fma(e.fma(terms, inverse, e.number(0.5)), inverse, e.logNormal(x, e.number(0)))
	return e.where(x, isa.GT, e.asymptoticGamma(), far, near)
}

// erfinvRatio is erfinv(x)/x, given 1 - x². It is NaN for the one x in a thousand that is nearest to 1 or -1.
func (e *formula) erfinvRatio(gap value) value {
	const reach = 7
	ratio := e.polynomial(e.sub(e.number(-reach/2.), e.logNormal(gap, e.number(0))), roughly(e, []float64{
		1.742829920059, 0.235358397027, -0.006717054211346, -0.0004812544027387, 0.0001585497003436, -1.581822012068e-05,
		-3.774897316895e-07, 3.2746738993e-07, -3.778988017867e-08, -1.538100285498e-09, 8.383291144999e-10,
		-2.657794870267e-11, -7.456261785975e-12,
	}, []float64{
		1.742829922065944, 0.23535840920787876, -0.006717066587672793, -0.00048128346332053905, 0.0001585623150180245,
		-1.579845366564595e-05, -3.823684554390017e-07, 3.216821954862208e-07, -3.687230689761107e-08,
		-7.043996225785222e-10, 7.447509275958403e-10, -8.611537787283273e-11, -1.9206560076191575e-12,
		1.7994431109341962e-12, -2.03268832434807e-13, -5.597210929697618e-15, 4.454833737010736e-15,
		-5.016589380845955e-16, -1.7546830637374982e-17, 1.2660637228746742e-17, -1.144611158924732e-18,
		-1.3995048247887378e-19, 2.8366861495095e-20, 5.695767841738872e-22, -2.523992790479981e-22,
	})...)
	return e.where(gap, isa.GE, e.number(math.Exp(-reach)), ratio, e.nan())
}

func (e *formula) erfinv(x value) value {
	return e.mul(x, e.erfinvRatio(e.fma(e.neg(x), x, e.number(1))))
}

func (e *formula) normalQuantile(p value) value {
	ratio := e.erfinvRatio(e.mul(e.fma(e.neg(p), p, p), e.number(4)))
	return e.mul(e.mul(e.sub(p, e.number(0.5)), e.number(2*math.Sqrt2)), ratio)
}
