package exec

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/observe/telemetry"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// state is one run of a plan. Runs reuse them, so that a step allocates nothing but its outputs.
type state struct {
	slots []*tensor.Tensor
	env   op.Env
	// device is that of the steps that ask for none.
	device *device.Device
	// ownsStep is set in the outermost run, which ends env.Step when it finishes.
	ownsStep        bool
	ownsRendezvous  bool
	call            op.Call
	inputs, outputs []*tensor.Tensor
	ops             int64
	// parts serve the branches of a fan.
	parts []*fanPart
}

func (p *plan) begin(env *op.Env) *state {
	s, _ := p.states.Get().(*state)
	if s == nil {
		s = &state{slots: make([]*tensor.Tensor, p.slots)}
	}
	s.env, s.device = *env, env.Device
	s.env.Depth++
	s.env.Precision = p.precision
	s.env.Round = rendezvous.Round{}
	s.ownsRendezvous = p.transfers && env.Rendezvous == nil
	if s.ownsRendezvous {
		s.env.Rendezvous = &rendezvous.Step{Table: new(rendezvous.Table)}
	}
	s.ownsStep = p.stateful && env.Step == nil
	if s.ownsStep {
		s.env.Step = &resource.Manager{}
	}
	return s
}

func (p *plan) end(s *state) {
	tensor.ReleaseAll(s.slots)
	if s.ownsStep {
		s.env.Step.Close()
	}
	if s.ownsRendezvous {
		s.env.Rendezvous.Abort(cancel.ErrCancelled)
	}
	telemetry.GraphOps.Add(s.ops)
	s.env, s.ops = op.Env{}, 0
	p.states.Put(s)
}

func (p *plan) run(env *op.Env, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	s := p.begin(env)
	defer p.end(s)
	results := make([]*tensor.Tensor, len(p.results))
	if err := p.runIn(s, args, results); err != nil {
		return nil, err
	}
	return results, nil
}

// runIn takes over the references to args, and fills results unless it fails. The slots of s must be empty.
func (p *plan) runIn(s *state, args, results []*tensor.Tensor) (err error) {
	if p.runs.Load() < max(worthwhileRuns, p.lifetime) {
		p.runs.Add(1)
	}
	for i, arg := range args {
		s.store(p.args[i], arg)
	}
	clear(args)
	if p.unordered {
		err = newDataflow(p, s, p.body.Args).advance()
	} else {
		err = s.runSteps(p.steps)
	}
	for i := 0; err == nil && i < len(results); i++ {
		results[i], err = p.result(s, i)
	}
	if err != nil {
		tensor.ReleaseAll(results)
	}
	return err
}

func (p *plan) result(s *state, i int) (*tensor.Tensor, error) {
	source := p.body.Results[i]
	if value := p.results[i].constant; value != nil && s.env.Depth == 1 && value.DType().Is(tensor.Plain) {
		return value.Clone() // The host may write to what it is given.
	}
	t, err := s.load(&p.results[i])
	if err == nil && t == nil {
		err = status.Invalidf("output %d has no value, because it is on a branch that was not taken", source.Index)
	}
	return t, source.Node.Explain(err)
}

func (s *state) runSteps(steps []step) error {
	for i := range steps {
		if err := s.env.Team.Cancel.Err(); err != nil {
			return err
		}
		if err := s.runStep(&steps[i]); err != nil {
			return err
		}
	}
	return s.env.Team.Cancel.Err()
}

func (s *state) runStep(step *step) error {
	switch {
	case step.loop != nil:
		return s.runLoop(step.loop)
	case step.fan != nil:
		return s.runFan(step.fan)
	case step.node.Guarded:
		return s.runGuarded(step)
	}
	return s.runKernel(step)
}

func (s *state) loadInputs(step *step) (err error) {
	s.inputs = slicex.Resized(s.inputs, len(step.inputs))
	for i := range step.inputs {
		s.inputs[i], err = s.load(&step.inputs[i])
		if err != nil {
			tensor.ReleaseAll(s.inputs[:i])
			return step.explainInput(i, err)
		}
	}
	return nil
}

func (s *step) explainInput(i int, err error) error {
	return s.node.Explain(s.node.Inputs[i].Node.Explain(err))
}

func (s *state) runKernel(step *step) error {
	if err := s.loadInputs(step); err != nil {
		return err
	}
	s.outputs = slicex.Resized(s.outputs, len(step.outputs))
	s.env.Device = step.device
	if step.device == nil {
		s.env.Device = s.device
	}
	s.ops++
	if err := s.call.Run(step.node.Instance, &s.env, s.inputs, s.outputs); err != nil {
		return err
	}
	for i, output := range s.outputs {
		s.store(step.outputs[i], output)
	}
	return nil
}

// load returns a reference to an operand, or nil for a dead one.
func (s *state) load(o *operand) (*tensor.Tensor, error) {
	t := o.constant
	if t != nil {
		return t.Retain(), nil
	}
	switch t = s.slots[o.slot]; {
	case t == nil:
		return nil, nil
	case o.last:
		s.slots[o.slot] = nil
	default:
		t.Retain()
	}
	if o.reference {
		return readReference(t)
	}
	return t, nil
}

// readReference is apart from load, which its defer would slow down.
func readReference(t *tensor.Tensor) (*tensor.Tensor, error) {
	defer t.Release()
	return resource.ReadRef(t)
}

// store takes over a reference to t.
func (s *state) store(to slot, t *tensor.Tensor) {
	if to != noSlot {
		t, s.slots[to] = s.slots[to], t
	}
	t.Release()
}
