package optimizer

import (
	"libtfgo/runtime/compute/prim"
)

func (p *formula) complement(x value) value { return p.sub(p.constant(1), x) }

// track moves a running average towards x. Decay is the fraction of the old average that is kept.
func (p *formula) track(average, x, decay value) {
	p.Store(average, p.mulAdd(p.sub(x, average), p.complement(decay), average))
}

// blend is track, rounded as the older optimizers do.
func (p *formula) blend(average, x, decay value) {
	p.Store(average, p.mulAdd(average, decay, p.mul(x, p.complement(decay))))
}

// descend moves the weights against a direction, at a uniform rate.
func (p *formula) descend(direction, rate value) {
	p.Store(p.weights, p.mulAdd(direction, p.neg(rate), p.weights))
}

// shrink moves x towards zero by a threshold, and no further than zero.
func (p *formula) shrink(x, threshold value) value {
	zero := p.constant(0)
	return p.mul(p.sign(x), p.larger(p.sub(p.abs(x), threshold), zero))
}

// positiveL1 treats a negative strength as none.
func (p *formula) positiveL1() value { return p.larger(p.scalar("l1"), p.constant(0)) }

func gradientDescent(p *formula) { p.descend(p.grad, p.scalar("alpha")) }

func (p *formula) proximalStep(rate value) {
	moved := p.shrink(p.sub(p.weights, p.mul(p.grad, rate)), p.mul(rate, p.positiveL1()))
	p.Store(p.weights, p.div(moved, p.add(p.constant(1), p.mul(p.scalar("l2"), rate))))
}

func proximalGradientDescent(p *formula) { p.proximalStep(p.scalar("alpha")) }

func momentum(p *formula) {
	velocity, rate, decay := p.variable("accum"), p.scalar("lr"), p.scalar("momentum")
	p.Store(velocity, p.mulAdd(velocity, decay, p.grad))
	if p.attrs.Bool("use_nesterov") {
		velocity = p.mulAdd(velocity, decay, p.grad)
	}
	p.descend(velocity, rate)
}

func kerasMomentum(p *formula) {
	velocity, decay, push := p.variable("accum"), p.scalar("momentum"), p.mul(p.grad, p.neg(p.scalar("lr")))
	p.Store(velocity, p.mulAdd(velocity, decay, push))
	if p.attrs.Bool("use_nesterov") {
		velocity = p.mulAdd(velocity, decay, push)
	}
	p.Store(p.weights, p.add(p.weights, velocity))
}

// sumSquares adds the squared gradient to a variable, unless the op says not to, and returns the variable.
func (p *formula) sumSquares(name string) value {
	sum := p.variable(name)
	if !p.attrs.Has("update_slots") || p.attrs.Bool("update_slots") {
		p.Store(sum, p.mulAdd(p.grad, p.grad, sum))
	}
	return sum
}

func adagrad(p *formula) {
	p.descend(p.div(p.grad, p.sqrt(p.sumSquares("accum"))), p.scalar("lr"))
}

func adagradV2(p *formula) {
	p.descend(p.div(p.grad, p.add(p.sqrt(p.sumSquares("accum")), p.scalar("epsilon"))), p.scalar("lr"))
}

func proximalAdagrad(p *formula) {
	p.proximalStep(p.div(p.scalar("lr"), p.sqrt(p.sumSquares("accum"))))
}

func adagradDualAveraging(p *formula) {
	sum, rate, steps := p.variable("gradient_accumulator"), p.scalar("lr"), p.scalar("global_step")
	p.Store(sum, p.add(sum, p.grad))
	scale := p.add(p.mul(p.mul(p.scalar("l2"), steps), rate), p.sqrt(p.sumSquares("gradient_squared_accumulator")))
	p.Store(p.weights, p.div(p.mul(p.shrink(sum, p.mul(p.positiveL1(), steps)), p.neg(rate)), scale))
}

func adadelta(p *formula) {
	squares, moves, decay, epsilon := p.variable("accum"), p.variable("accum_update"), p.scalar("rho"), p.scalar("epsilon")
	p.blend(squares, p.mul(p.grad, p.grad), decay)
	move := p.mul(p.div(p.sqrt(p.add(moves, epsilon)), p.sqrt(p.add(squares, epsilon))), p.grad)
	p.descend(move, p.scalar("lr"))
	p.blend(moves, p.mul(move, move), decay)
}

func rmsProp(centered bool) func(*formula) {
	return func(p *formula) {
		spread, velocity, decay := p.variable("ms"), p.variable("mom"), p.scalar("rho")
		p.track(spread, p.mul(p.grad, p.grad), decay)
		if centered {
			mean := p.variable("mg")
			p.track(mean, p.grad, decay)
			spread = p.sub(spread, p.mul(mean, mean))
		}
		push := p.div(p.mul(p.grad, p.scalar("lr")), p.sqrt(p.add(spread, p.scalar("epsilon"))))
		p.Store(velocity, p.mulAdd(velocity, p.scalar("momentum"), push))
		p.Store(p.weights, p.sub(p.weights, velocity))
	}
}

func adam(amsgrad bool) func(*formula) {
	return func(p *formula) {
		mean, spread, decay := p.variable("m"), p.variable("v"), p.scalar("beta1")
		rate := p.div(p.mul(p.scalar("lr"), p.sqrt(p.complement(p.scalar("beta2_power")))),
			p.complement(p.scalar("beta1_power")))
		p.track(mean, p.grad, decay)
		p.track(spread, p.mul(p.grad, p.grad), p.scalar("beta2"))
		if amsgrad {
			highest := p.variable("vhat")
			p.Store(highest, p.larger(highest, spread))
			spread = highest
		} else if p.attrs.Bool("use_nesterov") {
			mean = p.mulAdd(p.grad, p.complement(decay), p.mul(decay, mean))
		}
		p.descend(p.div(mean, p.add(p.sqrt(spread), p.scalar("epsilon"))), rate)
	}
}

func adaMax(p *formula) {
	mean, peak := p.variable("m"), p.variable("v")
	p.track(mean, p.grad, p.scalar("beta1"))
	p.Store(peak, p.larger(p.mul(p.scalar("beta2"), peak), p.abs(p.grad)))
	p.descend(p.div(mean, p.add(peak, p.scalar("epsilon"))), p.div(p.scalar("lr"), p.complement(p.scalar("beta1_power"))))
}

// agreement returns sign_decay where the gradient has the sign of its running average, and its negative where not.
func (p *formula) agreement() value {
	mean := p.variable("m")
	p.blend(mean, p.grad, p.scalar("beta"))
	return p.mul(p.scalar("sign_decay"), p.mul(p.sign(p.grad), p.sign(mean)))
}

func addSign(p *formula) {
	p.descend(p.mul(p.add(p.scalar("alpha"), p.agreement()), p.grad), p.scalar("lr"))
}

func powerSign(p *formula) {
	p.descend(p.mul(p.Apply(prim.OpExp, p.mul(p.scalar("logbase"), p.agreement())), p.grad), p.scalar("lr"))
}

// ftrl is "follow the regularized leader". With multiply_linear_by_lr the linear term is stored times the rate, which
// may then be zero.
func ftrl(shrinkage bool) func(*formula) {
	return func(p *formula) {
		linear, rate, l1, two := p.variable("linear"), p.scalar("lr"), p.scalar("l1"), p.constant(2)
		push, l2, exponent := p.grad, p.mul(two, p.scalar("l2")), p.neg(p.scalar("lr_power"))
		if shrinkage {
			push = p.add(p.grad, p.mul(p.mul(two, p.scalar("l2_shrinkage")), p.weights))
		}
		before := p.power(p.variable("accum"), exponent)
		scale := p.power(p.sumSquares("accum"), exponent)
		growth := p.sub(scale, before)
		if p.attrs.Bool("multiply_linear_by_lr") {
			push, l1, l2 = p.mul(push, rate), p.mul(l1, rate), p.mul(l2, rate)
		} else {
			growth, scale = p.div(growth, rate), p.div(scale, rate)
		}
		p.Store(linear, p.add(linear, p.sub(push, p.mul(growth, p.weights))))
		solved := p.div(p.sub(p.mul(l1, p.sign(linear)), linear), p.add(scale, l2))
		p.Store(p.weights, p.Apply(prim.OpSelect, p.Apply(prim.OpGreater, p.abs(linear), l1), solved, p.constant(0)))
	}
}
