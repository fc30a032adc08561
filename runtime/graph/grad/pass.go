package grad

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// pass is the part of a graph that lies between some xs and ys. A tensor varies if it depends on the xs.
type pass struct {
	isX, varies map[value]bool
	feedsY      map[*graph.Node]bool
	// loops maps each LoopCond to its loop.
	loops map[*graph.Node]*unit
	units map[*graph.Node]*unit
}

// unit is what one gradient rule applies to: a node, or a whole loop seen from outside.
type unit struct {
	node            *graph.Node
	inputs, outputs []value
	loop            *loop
}

func newPass(ys, xs []value) *pass {
	p := &pass{
		isX: map[value]bool{}, varies: map[value]bool{}, feedsY: map[*graph.Node]bool{},
		loops: map[*graph.Node]*unit{}, units: map[*graph.Node]*unit{},
	}
	consumers := map[value][]*graph.Node{}
	for pending := slices.Clone(ys); len(pending) > 0; pending = pending[1:] {
		if n := pending[0].Node; !p.feedsY[n] {
			p.feedsY[n], pending = true, append(pending, n.Inputs...)
			for _, input := range n.Inputs {
				consumers[input] = append(consumers[input], n)
			}
		}
	}
	for _, x := range xs {
		p.isX[x], p.varies[x] = true, true
	}
	for pending := slices.Clone(xs); len(pending) > 0; pending = pending[1:] {
		for _, n := range consumers[pending[0]] {
			for _, output := range outputsOf(n) {
				if !p.varies[output] && passesOn(pending[0], output) {
					p.varies[output], pending = true, append(pending, output)
				}
			}
		}
	}
	return p
}

// passesOn reports whether a small change to an input of a node may change its output by a small amount.
func passesOn(input, output value) bool {
	const smooth = tensor.Floats | tensor.Complexes | tensor.Objects
	return !stopsGradient[output.Node.Op()] && (typeOf(output).Is(smooth) || typeOf(output) == typeOf(input))
}

// run returns the gradients of xs.
func (p *pass) run(b *builder, ys, seeds, xs []value) []value {
	order, _ := p.sort(ys, nil)
	sums := p.propagate(b, order, ys, seeds)
	gradients := make([]value, len(xs))
	for i, x := range xs {
		gradients[i] = sums.total(b, x)
	}
	return gradients
}

func (p *pass) unitOf(n *graph.Node) *unit {
	if n.Role == graph.Exit {
		return p.loopEndedBy(n)
	}
	if p.units[n] == nil {
		p.units[n] = &unit{node: n, inputs: n.Inputs, outputs: outputsOf(n)}
	}
	return p.units[n]
}

// sort returns the units that vary and lead to the roots, each after its inputs. In the body of a loop it stops at
// the loop's variables and at the constants that enter it, and returns those constants too.
func (p *pass) sort(roots []value, within *loop) (order []*unit, entering []value) {
	type visit struct {
		unit *unit
		rest []value
	}
	done, stack := map[*unit]bool{}, []visit{{rest: roots}}
	for {
		top := &stack[len(stack)-1]
		if len(top.rest) == 0 {
			if top.unit == nil {
				return order, entering
			}
			done[top.unit], order, stack = true, append(order, top.unit), stack[:len(stack)-1]
			continue
		}
		v := top.rest[0]
		if within != nil && p.isX[v] {
			status.Refusef("cannot differentiate by %v, which is inside a loop; use what enters the loop", v)
		}
		top.rest = top.rest[1:]
		if !p.varies[v] || within != nil && within.byNode[v.Node] != nil {
			continue
		}
		u := p.unitOf(v.Node)
		finished, seen := done[u]
		switch role := v.Node.Role; {
		case finished:
		case role == graph.Enter && within != nil:
			done[u], entering = true, append(entering, v)
		case role == graph.Enter || role == graph.NextIteration:
			status.Refusef("cannot differentiate a tensor inside the loop of %v; use what the loop gives", v.Node)
		case seen:
			status.Refusef("%v is part of a cycle", v.Node)
		default:
			done[u], stack = false, append(stack, visit{u, u.inputs})
		}
	}
}

// terms holds, for each tensor, what its consumers have added to its gradient.
type terms map[value][]value

func (t terms) total(b *builder, v value) value {
	if len(t[v]) == 0 {
		return none
	}
	t[v] = []value{b.sum(t[v]...)}
	return t[v][0]
}

// propagate applies the rules of the units, last first.
func (p *pass) propagate(b *builder, order []*unit, ys, seeds []value) terms {
	sums := terms{}
	deliver := func(to, gradients []value) {
		for i, gradient := range gradients {
			if gradient != none && p.varies[to[i]] {
				sums[to[i]] = append(sums[to[i]], gradient)
			}
		}
	}
	deliver(ys, seeds)
	for _, u := range slices.Backward(order) {
		if !slices.ContainsFunc(u.inputs, func(v value) bool { return p.varies[v] }) || stopsGradient[u.node.Op()] {
			continue
		}
		s := &step{builder: b.named(u.node), pass: p, node: u.node, in: u.inputs, out: u.outputs}
		for _, output := range u.outputs {
			s.dys = append(s.dys, sums.total(s.builder, output))
		}
		if !slices.ContainsFunc(s.dys, func(dy value) bool { return dy != none }) {
			continue
		}
		s.x, s.y, s.dy = u.inputs[0], u.outputs[0], s.dys[0]
		if err := status.Try(func() { deliver(u.inputs, u.rule()(s)) }); err != nil {
			status.Throw(fmt.Errorf("the gradient of %v: %w", u.node, err))
		}
	}
	return sums
}

func (u *unit) rule() rule {
	if u.loop != nil {
		return u.loop.gradient
	}
	if u.node.Signature.IsFunction {
		return callGradient
	}
	if rules[u.node.Op()] == nil {
		status.Throw(status.Errorf(status.NotFound, "no gradient is defined for the op %s", u.node.Op()))
	}
	return rules[u.node.Op()]
}
