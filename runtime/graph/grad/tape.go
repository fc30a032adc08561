package grad

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// frame adds variables to a loop.
type frame struct {
	name            string
	outside, inside *builder
	condition       value
}

func (f *frame) enter(v value, isConstant bool) value {
	values := op.Values{"frame_name": op.Value(f.name), "is_constant": op.Value(isConstant)}
	return f.inside.add("Enter", values, []value{f.outside.local(v)}).Out(0)
}

// merge starts a variable that has no Switch yet.
func (f *frame) merge(initial value) *variable {
	entered := f.enter(initial, false)
	return &variable{enter: entered.Node, merge: f.inside.op("Merge", []value{entered, entered}).Node}
}

func (f *frame) split(v *variable) *variable {
	v.branch = f.inside.op("Switch", v.merge.Out(0), f.condition).Node
	return v
}

// open starts a variable, which must be closed.
func (f *frame) open(initial value) *variable { return f.split(f.merge(initial)) }

// close gives a variable its value for the next round, and returns its last value.
func (f *frame) close(v *variable, next value) value {
	status.Check(f.inside.graph.SetInput(graph.Input{Node: v.merge, Index: 1}, f.inside.op("NextIteration", next)))
	return f.exit(v)
}

func (f *frame) exit(v *variable) value {
	return f.outside.add("Exit", nil, []value{v.branch.Out(0)}).Out(0)
}

// tape joins a loop to its reverse. A tensor of the loop that the gradient needs is pushed onto a list in each round,
// and popped in the reverse loop, so nothing is computed twice and random ops keep their values.
type tape struct {
	loop             *loop
	forward, reverse frame
	// backward holds the nodes of the reverse loop. replayed maps tensors of the forward loop to their stand-ins there.
	backward map[*graph.Node]bool
	replayed map[value]value
}

// newTape adds a counter of rounds to the loop, and starts a reverse loop that runs as many. B builds outside both.
func newTape(b *builder, l *loop) *tape {
	t := &tape{loop: l, backward: map[*graph.Node]bool{}, replayed: map[value]value{}}
	derive := func(tape *tape) *builder {
		derived := *b
		derived.tape, derived.pivot = tape, nil
		return &derived
	}
	first := l.variables[0]
	t.forward = frame{string(first.enter.Attrs["frame_name"].GetS()), derive(nil), derive(nil), l.condition}
	t.forward.outside.pivot = t.forward.outside.op("Identity", first.initial()).Node
	count := t.forward.open(t.forward.outside.tensor(0))
	t.forward.inside.pivot = t.forward.inside.op("Identity", count.current()).Node
	rounds := t.forward.close(count, t.forward.inside.plus(count.current(), 1))

	inside := derive(t)
	t.reverse = frame{name: b.scope, outside: b, inside: inside}
	left := t.reverse.merge(rounds)
	inside.pivot = left.merge
	t.reverse.condition = inside.op("LoopCond", inside.op("Greater", left.merge.Out(0), 0))
	inside.pivot = inside.op("Identity", t.reverse.split(left).current()).Node
	t.reverse.close(left, inside.minus(left.current(), 1))
	return t
}

// replay returns what v was in the round that the reverse loop is undoing.
func (t *tape) replay(v value) value {
	if t.backward[v.Node] {
		return v
	}
	v = behindIdentities(v)
	if t.replayed[v] == none {
		t.replayed[v] = t.standIn(v)
	}
	return t.replayed[v]
}

func (t *tape) standIn(v value) value {
	switch variable := t.loop.byNode[v.Node]; {
	case v.Node.Role == graph.Const:
		return t.reverse.inside.add("Const", v.Node.Attrs).Out(0)
	case v.Node.Role == graph.Enter:
		return t.fixed(v.Node.Inputs[0])
	case variable != nil && variable.isFixed():
		return t.fixed(variable.initial())
	}
	element := attrs{"element_dtype": typeOf(v)}
	pushing := t.forward.open(t.forward.outside.op("EmptyTensorList", -1, -1, element))
	popping := t.reverse.open(t.forward.close(pushing, t.forward.inside.op("TensorListPushBack", pushing.current(), v)))
	popped := t.reverse.inside.ops("TensorListPopBack", popping.current(), -1, element)
	t.reverse.close(popping, popped[0])
	return popped[1]
}

// fixed brings a tensor from outside into the reverse loop. The copy waits for the pivot. Otherwise, nodes that depend
// only on it would also run in the final round, in which the condition is false.
func (t *tape) fixed(v value) value {
	inside := t.reverse.inside
	copied := inside.op("Identity", t.reverse.enter(v, true))
	inside.graph.AddControl(copied.Node, inside.pivot)
	return copied
}
