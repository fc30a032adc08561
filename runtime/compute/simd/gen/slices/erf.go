package main

import "libtfgo/runtime/compute/simd/gen/isa"

func (e *formula) erf(x value) value {
	if e.size == 4 {
		return e.sigmoidal(x, 3.600176,
			[]float64{1.1283792, 0.18849885, 0.05250266, 0.0036860523, 0.0002834865, 2.069543e-06},
			[]float64{1, 0.5003858, 0.113326356, 0.014808891, 0.0011440176, 3.8221082e-05})
	}
	const roundsToOne = 6
	size := e.atMost(e.abs(x), e.number(roundsToOne))
	far := e.sub(e.number(1), e.erfcTail(size))
	near := e.fma(e.polynomial(e.square(size), // Fitted to erf(x)/x - 1.
		0.1283791670955126, -0.3761263890318375, 0.11283791670954879, -0.026866170645076792, 0.0052239776248180145,
		-0.000854832698083379, 0.0001205533111164271, -1.4925595266831182e-05, 1.6461000484121368e-06,
		-1.6350312701054695e-07, 1.4659775274047436e-08, -1.1372848856791674e-09, 5.957176147748911e-11,
	), size, size)
	return e.or(e.where(size, isa.GT, e.number(1), far, near), e.signOf(x))
}

func (e *formula) erfc(x value) value {
	roundsToTwo, roundsToZero := pick(e.target, -4.0, -6), pick(e.target, 10.1, 27.3)
	tail := e.erfcTail(e.abs(e.within(x, roundsToTwo, roundsToZero)))
	return e.where(x, isa.LT, e.number(0), e.sub(e.number(2), tail), tail)
}

// erfcTail is erfc for an x from zero to where the result vanishes.
func (e *formula) erfcTail(x value) value {
	ratio := e.scaledErfc(x)
	negated := e.neg(e.square(x))
	lost := e.fma(x, x, negated)
	n, biased := e.twos(negated, 2*e.exponentBias())
	return e.scale(e.mul(ratio, e.polynomial(e.sub(e.rest(negated, n), lost), e.expTerms()...)), n, biased)
}

// scaledErfc is erfc(x) * exp(x²).
func (e *formula) scaledErfc(x value) value {
	if e.size == 4 {
		return e.div(e.polynomial(x, 1, 1.2364547, 0.72945255, 0.22815084, 0.03255452),
			e.polynomial(x, 1, 2.3648343, 2.3978746, 1.3213333, 0.40441376, 0.057700668))
	}
	// The function times 1+2x, less 1, is a gentle curve over t = (x-4) / (x+4).
	four := e.number(4)
	t := e.fma(e.div(x, e.add(x, four)), e.number(2), e.number(-1))
	curve := e.polynomial(t,
		0.2329951186255525, -0.1396211168405629, 0.01537965210262074, 0.06809705425473732, -0.10103906603635213,
		0.09373283499679412, -0.06633036581152939, 0.03716751556249286, -0.016197734059115006, 0.005031969755895426,
		-0.00075777334141333, -0.00019925550755614952, 0.000150622243948303, -2.4403169244974074e-05,
		-1.1224789135154701e-05, 5.7178872846321855e-06, 3.0135049944875397e-07, -8.351619688696847e-07,
		6.270727157198311e-08, 1.1534943745754157e-07, -7.71541861441783e-09, -1.3670989863347383e-08,
		-1.8206098680308682e-09)
	one := e.number(1)
	return e.div(e.add(curve, one), e.fma(x, e.number(2), one))
}
