package main

import "libtfgo/runtime/compute/simd/gen/isa"

// unlessZero is x, but zero where test is.
func (e *formula) unlessZero(test, x value) value {
	zero := e.number(0)
	return e.where(test, isa.EQ, zero, zero, x)
}

func (e *formula) mulNoNaN(x, y value) value { return e.unlessZero(y, e.mul(x, y)) }
func (e *formula) divNoNaN(x, y value) value { return e.unlessZero(y, e.div(x, y)) }
func (e *formula) xdivy(x, y value) value    { return e.unlessZero(x, e.div(x, y)) }

func (e *formula) reluGrad(dy, x value) value {
	zero := e.number(0)
	return e.mul(dy, e.where(x, isa.GT, zero, e.number(1), zero))
}

func (e *formula) relu6Grad(dy, x value) value {
	zero := e.number(0)
	return e.mul(dy, e.where(x, isa.GT, zero, e.where(x, isa.LT, e.number(6), e.number(1), zero), zero))
}

func (e *formula) eluGrad(dy, y value) value {
	one := e.number(1)
	return e.mul(dy, e.where(y, isa.LT, e.number(0), e.add(y, one), one))
}

func (e *formula) seluGrad(dy, y value) value {
	return e.mul(dy, e.where(y, isa.LT, e.number(0), e.add(y, e.number(seluScale*seluAlpha)), e.number(seluScale)))
}

func (e *formula) softsignGrad(dy, x value) value {
	return e.div(dy, e.square(e.add(e.abs(x), e.number(1))))
}

func (e *formula) leakyReluGrad(dy, x, slope value) value {
	return e.where(x, isa.GT, e.number(0), dy, e.mul(dy, slope))
}

func (e *formula) tanhGrad(y, dy value) value    { return e.mul(dy, e.sub(e.number(1), e.square(y))) }
func (e *formula) sigmoidGrad(y, dy value) value { return e.mul(e.mul(dy, y), e.sub(e.number(1), y)) }
func (e *formula) sqrtGrad(y, dy value) value    { return e.xdivy(e.mul(dy, e.number(0.5)), y) }

func (e *formula) rsqrtGrad(y, dy value) value {
	return e.unlessZero(dy, e.mul(e.mul(e.mul(dy, e.number(-0.5)), y), e.square(y)))
}

func (e *formula) reciprocalGrad(y, dy value) value {
	return e.unlessZero(dy, e.neg(e.mul(e.mul(dy, y), y)))
}
