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
	exponent := e.fma(e.polynomial(size, // Fitted to -log(erfc(x))/x - 1.
		0.12837916709551253, 0.636619772367602, 0.10277260330065187, -0.01912844697751624, -0.00020919504513889871,
		0.001696209089508818, -0.0005901393864937796, 2.5928322506161282e-05, 6.436115030010785e-05,
		-2.946518811342258e-05, 3.012659821136348e-06, 3.3056391277329113e-06, -2.1854488966294596e-06,
		6.704177949078236e-07, -6.429728186693765e-08, -4.419440612917055e-08, 2.784852246584439e-08,
		-9.223479743726382e-09, 2.1209329568303634e-09, -3.5878330997617775e-10, 4.489824288353943e-11,
		-4.063150095211088e-12, 2.521017590755443e-13, -9.60633347749972e-15, 1.695716152227131e-16,
	), size, size)
	return e.or(e.abs(e.expm1Near(e.neg(exponent))), e.signOf(x))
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
