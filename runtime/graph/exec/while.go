package exec

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// whileLoop runs a While of one plan. Its parts pass tensors through a list of values: the loop's variables, then the
// slices, and then the products or items that were computed ahead.
type whileLoop struct {
	variables int
	// inputs has the variable that each input of the kernel starts, and carried those that rounds change.
	inputs, carried []int
	cond, body      *part
	// slices, unless it is nil, runs before the body and gives it sliced more values.
	slices *part
	sliced int
	// At most one of these is not nil.
	ahead   *lookahead
	mapping *mapping
}

// part is a piece of a loop's functions, with the fixed values of the plan around it built in.
type part struct {
	*Program
	// reads has the index in the list of values of each argument.
	reads []int
}

// repeater runs a part many times, and keeps the plan and its state for as long as they suit.
type repeater struct {
	*part
	plan          *plan
	state         *state
	args, results []*tensor.Tensor
	// resized is set once a round has had other shapes than the one before.
	resized bool
}

// load takes a reference to each value that the part reads.
func (r *repeater) load(values []*tensor.Tensor) {
	if r.args == nil {
		r.args, r.results = make([]*tensor.Tensor, len(r.reads)), make([]*tensor.Tensor, len(r.body.Results))
	}
	for i, from := range r.reads {
		r.args[i] = values[from].Retain()
	}
}

// run turns the loaded arguments into results, whose references the caller may take.
func (r *repeater) run(env *op.Env) error {
	tensor.ReleaseAll(r.results)
	if err := r.fitPlan(env); err != nil {
		tensor.ReleaseAll(r.args)
		return err
	}
	err := r.plan.runIn(r.state, r.args, r.results)
	tensor.ReleaseAll(r.state.slots)
	return shortened(err)
}

// fitPlan keeps the plan if it suits the loaded arguments, and otherwise takes another. Many loops change shape once,
// after their first round. Sizes that change again are taken to go on so, and get no more plans of their own.
func (r *repeater) fitPlan(env *op.Env) (err error) {
	var like []*plan
	switch {
	case r.plan == nil:
	case !r.plan.suits(env, r.args):
		if r.resized {
			like = []*plan{r.plan}
		}
		r.resized = true
	case !r.state.ownsRendezvous && r.plan.isCurrent():
		return nil
	}
	r.dropPlan()
	r.plan, err = r.planFor(env, r.args, like...)
	if err == nil {
		r.state = r.plan.begin(env)
	}
	return err
}

func (r *repeater) dropPlan() {
	if r.plan != nil {
		r.plan.end(r.state)
		r.plan.release()
		r.plan, r.state = nil, nil
	}
}

func (r *repeater) close() {
	tensor.ReleaseAll(r.args)
	tensor.ReleaseAll(r.results)
	r.dropPlan()
}

// rounds is one run of a loop.
type rounds struct {
	*whileLoop
	env                    *op.Env
	values                 []*tensor.Tensor
	test, step, cut, after repeater
	block                  block
	prepared               preparedRounds
}

func (l *whileLoop) run(c *op.Call) {
	status.Check(checkDepth(c.Env, l.cond.Name))
	r := &rounds{whileLoop: l, env: c.Env}
	r.test.part, r.step.part, r.cut.part = l.cond, l.body, l.slices
	// The loop owns its variables, so that the body can change a list or a tensor in place.
	inputs, count := c.TakeInputs(0), l.variables+l.sliced
	if l.ahead != nil {
		r.after.part, r.block.part, r.block.sequence = l.ahead.rest, l.ahead.products, inputs[len(l.inputs)]
		count += l.ahead.count
	}
	if l.mapping != nil {
		r.after.part = l.mapping.rest
		count += l.mapping.count
	}
	r.values = make([]*tensor.Tensor, count)
	for i, variable := range l.inputs {
		r.values[variable] = inputs[i]
	}
	defer r.close()
	for round := 0; r.holds(); round++ {
		if l.mapping != nil {
			r.advanceMapping(round)
		} else {
			r.advance()
		}
	}
	for o, variable := range l.carried {
		c.SetOut(o, r.values[variable])
	}
}

func (r *rounds) close() {
	tensor.ReleaseAll(r.values)
	r.block.sequence.Release()
	for _, part := range [...]*repeater{&r.test, &r.step, &r.cut, &r.after, &r.block.repeater} {
		part.close()
	}
	for _, round := range r.prepared.rounds {
		round.close()
	}
}

func (r *rounds) holds() bool {
	r.test.load(r.values)
	status.Check(r.test.run(r.env))
	defer tensor.ReleaseAll(r.test.results)
	return op.Truth(r.test.results[0])
}

// advance runs one round.
func (r *rounds) advance() {
	body := &r.step
	if r.ahead != nil && r.takeProducts() {
		body = &r.after
	}
	if r.slices != nil {
		r.cut.load(r.values)
		status.Check(r.cut.run(r.env))
		copy(r.values[r.variables:], r.cut.results)
		clear(r.cut.results)
	}
	r.runBody(body)
}

func (r *rounds) runBody(body *repeater) {
	body.load(r.values)
	tensor.ReleaseAll(r.values[r.variables:])
	for _, variable := range r.carried {
		r.values[variable].Release()
		r.values[variable] = nil
	}
	status.Check(body.run(r.env))
	for o, variable := range r.carried {
		r.values[variable] = body.results[o]
	}
	clear(body.results)
}
