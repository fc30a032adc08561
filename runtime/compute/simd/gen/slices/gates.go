package main

import "math"

// The gates are for float32. They need an absolute error only, which is cheaper than the relative one of exp and erf.

// overOnePlusTwoTo is x / (1 + 2^t). A t of 128 makes the divisor infinite.
func (e *formula) overOnePlusTwoTo(x, t value) value {
	t = e.within(t, -126, 128)
	shift := e.number(e.integerShift() + float64(e.exponentBias()))
	shifted := e.add(t, shift)
	rest := e.sub(t, e.sub(shifted, shift))
	power := e.polynomial(rest, 1, 0.693147, 0.24022242, 0.055507336, 0.009671513, 0.0013264727)
	return e.div(x, e.fma(power, e.shiftLeft(shifted, e.mantissaBits()), e.number(1)))
}

func (e *formula) swish(x value) value {
	return e.overOnePlusTwoTo(x, e.mul(x, e.number(-math.Log2E)))
}

// geluTanh uses that (1 + tanh(y)) / 2 is sigmoid(2y).
func (e *formula) geluTanh(x value) value {
	const slope, cubic = -2 * math.Log2E * math.Sqrt2 / math.SqrtPi, 0.044715
	return e.overOnePlusTwoTo(x, e.mul(x, e.polynomial(e.square(x), slope, slope*cubic)))
}

// gelu is a sigmoid too, of a polynomial that was fitted to the log-odds of the normal distribution.
func (e *formula) gelu(x value) value {
	odds := e.polynomial(e.square(x),
		-2.3022094, -0.10483512, 9.4049225e-05, 0.00015957994, -1.14398335e-05, 3.8163125e-07, -5.067235e-09)
	return e.overOnePlusTwoTo(x, e.mul(x, odds))
}

func (e *formula) hardSwish(x value) value {
	return e.mul(x, e.mul(e.within(e.add(x, e.number(3)), 0, 6), e.number(1.0/6)))
}
