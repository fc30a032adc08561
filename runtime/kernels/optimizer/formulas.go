package optimizer

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// The operands that every formula has.
var (
	weights = value{state, 0}
	grad    = value{area: gradient}
)

func (p *program) complement(x value) value { return p.sub(p.constant(1), x) }

// track moves a running average towards x, keeping the part decay of it.
func (p *program) track(average, x, decay value) {
	p.set(average, p.mulAdd(p.sub(x, average), p.complement(decay), average))
}

// blend is track, rounded as the older optimizers do.
func (p *program) blend(average, x, decay value) {
	p.set(average, p.mulAdd(average, decay, p.mul(x, p.complement(decay))))
}

// descend moves the weights against a direction, at a uniform rate.
func (p *program) descend(direction, rate value) {
	p.set(weights, p.mulAdd(direction, p.neg(rate), weights))
}

// shrink moves x towards zero by a threshold, and no further than zero.
func (p *program) shrink(x, threshold value) value {
	zero := p.constant(0)
	return p.mul(p.sign(x), p.larger(p.sub(p.abs(x), threshold), zero))
}

// positiveL1 treats a negative strength as none.
func (p *program) positiveL1() value { return p.larger(p.scalar("l1"), p.constant(0)) }

func gradientDescent(p *program) { p.descend(grad, p.scalar("alpha")) }

func (p *program) proximalStep(rate value) {
	moved := p.shrink(p.sub(weights, p.mul(grad, rate)), p.mul(rate, p.positiveL1()))
	p.set(weights, p.div(moved, p.add(p.constant(1), p.mul(p.scalar("l2"), rate))))
}

func proximalGradientDescent(p *program) { p.proximalStep(p.scalar("alpha")) }

func momentum(p *program) {
	velocity, rate, decay := p.variable("accum"), p.scalar("lr"), p.scalar("momentum")
	p.set(velocity, p.mulAdd(velocity, decay, grad))
	if p.attrs.Bool("use_nesterov") {
		velocity = p.mulAdd(velocity, decay, grad)
	}
	p.descend(velocity, rate)
}

func kerasMomentum(p *program) {
	velocity, decay, push := p.variable("accum"), p.scalar("momentum"), p.mul(grad, p.neg(p.scalar("lr")))
	p.set(velocity, p.mulAdd(velocity, decay, push))
	if p.attrs.Bool("use_nesterov") {
		velocity = p.mulAdd(velocity, decay, push)
	}
	p.set(weights, p.add(weights, velocity))
}

// sumSquares adds the squared gradient to a variable, unless the op says not to, and returns the variable.
func (p *program) sumSquares(name string) value {
	sum := p.variable(name)
	if !p.attrs.Has("update_slots") || p.attrs.Bool("update_slots") {
		p.set(sum, p.mulAdd(grad, grad, sum))
	}
	return sum
}

func adagrad(p *program) {
	p.descend(p.div(grad, p.sqrt(p.sumSquares("accum"))), p.scalar("lr"))
}

func adagradV2(p *program) {
	p.descend(p.div(grad, p.add(p.sqrt(p.sumSquares("accum")), p.scalar("epsilon"))), p.scalar("lr"))
}

func proximalAdagrad(p *program) {
	p.proximalStep(p.div(p.scalar("lr"), p.sqrt(p.sumSquares("accum"))))
}

func adagradDualAveraging(p *program) {
	sum, rate, steps := p.variable("gradient_accumulator"), p.scalar("lr"), p.scalarOf("global_step", tensor.Int64)
	p.set(sum, p.add(sum, grad))
	scale := p.add(p.mul(p.mul(p.scalar("l2"), steps), rate), p.sqrt(p.sumSquares("gradient_squared_accumulator")))
	p.set(weights, p.div(p.mul(p.shrink(sum, p.mul(p.positiveL1(), steps)), p.neg(rate)), scale))
}

func adadelta(p *program) {
	squares, moves, decay, epsilon := p.variable("accum"), p.variable("accum_update"), p.scalar("rho"), p.scalar("epsilon")
	p.blend(squares, p.mul(grad, grad), decay)
	move := p.mul(p.div(p.sqrt(p.add(moves, epsilon)), p.sqrt(p.add(squares, epsilon))), grad)
	p.descend(move, p.scalar("lr"))
	p.blend(moves, p.mul(move, move), decay)
}

func rmsProp(centered bool) func(*program) {
	return func(p *program) {
		spread, velocity, decay := p.variable("ms"), p.variable("mom"), p.scalar("rho")
		p.track(spread, p.mul(grad, grad), decay)
		if centered {
			mean := p.variable("mg")
			p.track(mean, grad, decay)
			spread = p.sub(spread, p.mul(mean, mean))
		}
		push := p.div(p.mul(grad, p.scalar("lr")), p.sqrt(p.add(spread, p.scalar("epsilon"))))
		p.set(velocity, p.mulAdd(velocity, p.scalar("momentum"), push))
		p.set(weights, p.sub(weights, velocity))
	}
}

func adam(amsgrad bool) func(*program) {
	return func(p *program) {
		mean, spread, decay := p.variable("m"), p.variable("v"), p.scalar("beta1")
		rate := p.div(p.mul(p.scalar("lr"), p.sqrt(p.complement(p.scalar("beta2_power")))), p.complement(p.scalar("beta1_power")))
		p.track(mean, grad, decay)
		p.track(spread, p.mul(grad, grad), p.scalar("beta2"))
		if amsgrad {
			highest := p.variable("vhat")
			p.set(highest, p.larger(highest, spread))
			spread = highest
		} else if p.attrs.Bool("use_nesterov") {
			mean = p.mulAdd(grad, p.complement(decay), p.mul(decay, mean))
		}
		p.descend(p.div(mean, p.add(p.sqrt(spread), p.scalar("epsilon"))), rate)
	}
}

func adaMax(p *program) {
	mean, peak := p.variable("m"), p.variable("v")
	p.track(mean, grad, p.scalar("beta1"))
	p.set(peak, p.larger(p.mul(p.scalar("beta2"), peak), p.abs(grad)))
	p.descend(p.div(mean, p.add(peak, p.scalar("epsilon"))), p.div(p.scalar("lr"), p.complement(p.scalar("beta1_power"))))
}

// agreement returns sign_decay where the gradient has the sign of its running average, and its negative where not.
func (p *program) agreement() value {
	mean := p.variable("m")
	p.blend(mean, grad, p.scalar("beta"))
	return p.mul(p.scalar("sign_decay"), p.mul(p.sign(grad), p.sign(mean)))
}

func addSign(p *program) {
	p.descend(p.mul(p.add(p.scalar("alpha"), p.agreement()), grad), p.scalar("lr"))
}

func powerSign(p *program) {
	p.descend(p.mul(p.apply(prim.OpExp, p.mul(p.scalar("logbase"), p.agreement())), grad), p.scalar("lr"))
}

// ftrl is "follow the regularized leader". With multiply_linear_by_lr the linear term is stored times the rate, which
// may then be zero.
func ftrl(shrinkage bool) func(*program) {
	return func(p *program) {
		linear, rate, l1, two := p.variable("linear"), p.scalar("lr"), p.scalar("l1"), p.constant(2)
		push, l2, exponent := grad, p.mul(two, p.scalar("l2")), p.neg(p.scalar("lr_power"))
		if shrinkage {
			push = p.add(grad, p.mul(p.mul(two, p.scalar("l2_shrinkage")), weights))
		}
		before := p.power(p.variable("accum"), exponent)
		scale := p.power(p.sumSquares("accum"), exponent)
		growth := p.sub(scale, before)
		if p.attrs.Bool("multiply_linear_by_lr") {
			push, l1, l2 = p.mul(push, rate), p.mul(l1, rate), p.mul(l2, rate)
		} else {
			growth, scale = p.div(growth, rate), p.div(scale, rate)
		}
		p.set(linear, p.add(linear, p.sub(push, p.mul(growth, weights))))
		solved := p.div(p.sub(p.mul(l1, p.sign(linear)), linear), p.add(scale, l2))
		p.set(weights, p.apply(prim.OpSelect, p.apply(prim.OpGreater, p.abs(linear), l1), solved, p.constant(0)))
	}
}
