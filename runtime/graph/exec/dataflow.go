package exec

import (
	"slices"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// dataflow runs each step as soon as its inputs are ready, and not in the order of the plan. It serves runs whose feeds
// arrive in stages, and those with several ops that wait, of which one may be waiting for another.
type dataflow struct {
	state *state
	rest  []*step
	done  []bool // By node.
	// running counts the steps that wait on goroutines of their own.
	running  int
	finished chan outcome
	abort    cancel.Manager
}

type outcome struct {
	step *step
	err  error
}

func newDataflow(p *plan, s *state, given []*graph.Node) *dataflow {
	d := &dataflow{state: s, done: make([]bool, len(p.body.Nodes)), finished: make(chan outcome)}
	for i := range p.steps {
		d.rest = append(d.rest, &p.steps[i])
	}
	for _, n := range p.body.Nodes {
		d.done[n.ID] = !n.Guarded && (n.Role == graph.Const || n.Role == graph.NoOp)
	}
	d.markDone(given...)
	return d
}

func (d *dataflow) markDone(nodes ...*graph.Node) {
	for _, n := range nodes {
		d.done[n.ID] = true
	}
}

func (d *dataflow) isReady(s *step) bool {
	isPending := func(n *graph.Node) bool { return !d.done[n.ID] }
	if s.loop != nil {
		return !slices.ContainsFunc(s.loop.entries, isPending)
	}
	return !slices.ContainsFunc(s.node.Controls, isPending) &&
		!slices.ContainsFunc(s.node.Inputs, func(input graph.Output) bool { return isPending(input.Node) })
}

// advance runs all the steps that can run.
func (d *dataflow) advance() error {
	defer d.abort.Follow(d.state.env.Team.Cancel)()
	for {
		err := d.startReadySteps()
		if err == nil && d.running == 0 {
			return d.abort.Err()
		}
		if err == nil {
			err = d.await()
		}
		if err != nil {
			for d.abort.Cancel(err); d.running > 0; {
				_ = d.await() // The first error is the cause of the others.
			}
			return err
		}
	}
}

func (d *dataflow) startReadySteps() (err error) {
	d.rest = slices.DeleteFunc(d.rest, func(s *step) bool {
		if err != nil || !d.isReady(s) {
			return false
		}
		if s.waits() {
			d.start(s)
		} else if err = d.abort.Err(); err == nil {
			err = d.complete(outcome{s, d.state.runStep(s)})
		}
		return true
	})
	return err
}

func (d *dataflow) start(s *step) {
	own := &state{slots: d.state.slots, env: d.state.env, device: d.state.device}
	own.env.Team.Cancel = &d.abort
	d.running++
	spawn.Go(func() { d.finished <- outcome{s, status.Try(func() { status.Check(own.runStep(s)) })} })
}

func (d *dataflow) await() error {
	d.running--
	return d.complete(<-d.finished)
}

func (d *dataflow) complete(o outcome) error {
	if o.step.loop != nil {
		d.markDone(o.step.loop.exits...)
	} else {
		d.markDone(o.step.node)
	}
	return o.err
}

// StagedRun is a run that is fed and fetched from over several calls. It is not safe for concurrent use.
type StagedRun struct {
	plan *plan
	flow *dataflow
}

// Stage starts a run of a body that was extracted as staged. The program must outlive the run, which must be closed.
func (p *Program) Stage(env *op.Env) (_ *StagedRun, err error) {
	defer status.Catch(&err)
	staged := &plan{body: p.body}
	staged.compile(p.runtime, true)
	return &StagedRun{staged, newDataflow(staged, staged.begin(env), nil)}, nil
}

// Feed gives argument i a new reference to value.
func (r *StagedRun) Feed(i int, value *tensor.Tensor) {
	r.flow.state.store(r.plan.args[i], value.Retain())
	r.flow.markDone(r.plan.body.Args[i])
}

// Advance runs whatever the feeds so far allow.
func (r *StagedRun) Advance() error { return r.flow.advance() }

// CanFetch reports whether result i follows from the feeds so far, and those about to be given.
func (r *StagedRun) CanFetch(i int, feeding []int) bool {
	available := slices.Clone(r.flow.done)
	for _, arg := range feeding {
		available[r.plan.body.Args[arg].ID] = true
	}
	trial := dataflow{done: available}
	for _, s := range r.flow.rest {
		if trial.isReady(s) {
			_ = trial.complete(outcome{step: s}) // It returns the error that it is given.
		}
	}
	return available[r.plan.body.Results[i].Node.ID]
}

// Fetch returns a reference to result i, once Advance has computed it.
func (r *StagedRun) Fetch(i int) (*tensor.Tensor, error) { return r.plan.result(r.flow.state, i) }

// Close releases the tensors of the run.
func (r *StagedRun) Close() { r.plan.end(r.flow.state) }
