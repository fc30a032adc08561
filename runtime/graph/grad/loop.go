package grad

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
)

// loop is a loop of Enter, Merge, Switch, NextIteration and Exit nodes.
type loop struct {
	condition value
	variables []*variable
	// byNode maps the Merge and the Switch of each variable to it.
	byNode map[*graph.Node]*variable
	// body holds the units inside the loop that depend on the xs. entering holds the loop's constants that do.
	body     []*unit
	entering []value
}

// variable is what a loop passes from round to round.
type variable struct {
	enter, merge, branch *graph.Node
	// next is its value for the following round, and exits are the ways out for its last value.
	next  value
	exits []value
}

func (v *variable) initial() value { return v.enter.Inputs[0] }
func (v *variable) current() value { return v.branch.Out(1) }

// isFixed reports whether each round passes the variable on as it came.
func (v *variable) isFixed() bool { return behindIdentities(v.next) == v.current() }

func behindIdentities(v value) value {
	// The count is bounded because editing a graph can make a cycle of Identity nodes.
	for seen := 0; v.Node.Op() == "Identity" && seen < len(v.Node.Graph().Nodes()); seen++ {
		v = v.Node.Inputs[0]
	}
	return v
}

// loopEndedBy returns the unit of a loop. Its inputs are the initial values and then the constants that vary.
func (p *pass) loopEndedBy(exit *graph.Node) *unit {
	branch := exit.Inputs[0].Node
	if branch.Role != graph.Switch || branch.Inputs[1].Node.Op() != "LoopCond" {
		status.Refusef("%v does not follow the Switch of a loop", exit)
	}
	condition := branch.Inputs[1]
	if u := p.loops[condition.Node]; u != nil {
		return u
	}
	l := &loop{condition: condition, byNode: map[*graph.Node]*variable{}}
	u := &unit{node: condition.Node, loop: l}
	p.loops[condition.Node] = u
	var roots []value
	for _, consumer := range condition.Consumers() {
		if consumer.Node.Role != graph.Switch || consumer.Index != 1 {
			continue
		}
		v := readVariable(consumer.Node)
		l.variables, l.byNode[v.merge], l.byNode[v.branch] = append(l.variables, v), v, v
		u.inputs, u.outputs = append(u.inputs, v.initial()), append(u.outputs, v.exits...)
		roots = append(roots, v.next, v.merge.Out(0))
	}
	l.body, l.entering = p.sort(roots, l)
	for _, constant := range l.entering {
		u.inputs = append(u.inputs, constant.Node.Inputs[0])
	}
	return u
}

func readVariable(branch *graph.Node) *variable {
	v := &variable{branch: branch, merge: branch.Inputs[0].Node}
	for _, input := range v.merge.Inputs {
		switch input.Node.Role {
		case graph.Enter:
			v.enter = input.Node
		case graph.NextIteration:
			v.next = input.Node.Inputs[0]
		}
	}
	if v.merge.Role != graph.Merge || len(v.merge.Inputs) != 2 || v.enter == nil || v.next == none {
		status.Refusef("%v does not follow the Merge of an Enter and a NextIteration", branch)
	}
	for _, consumer := range branch.Out(0).Consumers() {
		if consumer.Node.Role == graph.Exit {
			v.exits = append(v.exits, consumer.Node.Out(0))
		}
	}
	return v
}

// gradient builds a second loop, which goes through the rounds of the first in reverse. The gradient of a variable is
// passed from round to round. That of a constant, or of a variable that never changes, is summed over the rounds.
func (l *loop) gradient(s *step) []value {
	t := newTape(s.builder, l)
	gradients, dys := make([]value, len(s.in)), s.dys
	carried := make([]*variable, len(l.variables))
	var ys, seeds []value
	for i, v := range l.variables {
		gradients[i], dys = s.sum(dys[:len(v.exits)]...), dys[len(v.exits):]
		if v.isFixed() || !s.pass.varies[v.merge.Out(0)] {
			continue
		}
		if gradients[i] == none {
			gradients[i] = s.op("ZerosLike", t.forward.exit(v))
		}
		carried[i] = t.reverse.open(gradients[i])
		ys, seeds = append(ys, v.next), append(seeds, carried[i].current())
	}
	inner := t.reverse.inside
	sums := s.pass.propagate(inner, l.body, ys, seeds)
	accumulate := func(i int, term value) {
		if term == none {
			return
		}
		sum := t.reverse.open(s.zeros(s.in[i], typeOf(term)))
		gradients[i] = s.sum(gradients[i], t.reverse.close(sum, inner.plus(sum.current(), term)))
	}
	for i, v := range l.variables {
		term := inner.sum(slices.Concat(sums[v.current()], sums[v.merge.Out(0)])...)
		switch {
		case carried[i] == nil:
			accumulate(i, term)
		case term == none:
			gradients[i] = t.reverse.close(carried[i], inner.op("ZerosLike", v.current()))
		default:
			gradients[i] = t.reverse.close(carried[i], term)
		}
	}
	for i, constant := range l.entering {
		accumulate(len(l.variables)+i, sums.total(inner, constant))
	}
	return gradients
}
