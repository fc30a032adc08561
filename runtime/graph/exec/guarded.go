package exec

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
)

// This file runs the control flow of TensorFlow 1. A Switch leaves one output dead, a node with a dead input is
// skipped and leaves all its outputs dead, and a Merge passes on whichever input is alive.

// aliveSignal is the tensor that a live control edge carries. It is a string, so it does not count as memory in use.
var aliveSignal = sync.OnceValue(func() *tensor.Tensor { return tensor.Scalar("alive") })

// runLoop repeats the steps of a loop until no NextIteration is alive.
func (s *state) runLoop(l *loop) (err error) {
	outer, done := s.env.Round, slices.Repeat([]bool{true}, l.nodes)
	defer func() { s.env.Round = outer }()
	s.env.Round = outer.Enter(l.hash)
	for again := true; again; s.env.Round.Iteration++ {
		if l.receives() {
			err = s.runUnorderedRound(l, done)
		} else {
			err = s.runSteps(l.steps)
		}
		if err != nil {
			return err
		}
		again = false
		for _, from := range l.carried {
			again = again || s.slots[from] != nil
			s.store(from+1, s.slots[from])
			s.slots[from] = nil
		}
	}
	for _, invariant := range l.invariants {
		s.store(invariant, nil)
	}
	return nil
}

func (s *state) isDead(o operand) bool { return o.constant == nil && s.slots[o.slot] == nil }

func (s *state) countDead(operands []operand) (count int) {
	for _, o := range operands {
		count += prim.OneIf(s.isDead(o))
	}
	return count
}

func (s *state) followsDead(step *step) bool { return s.countDead(step.inputs)+s.countDead(step.controls) > 0 }

func (s *state) discard(operands []operand) {
	for _, o := range operands {
		if o.last {
			s.store(o.slot, nil)
		}
	}
}

func (s *state) runGuarded(step *step) error {
	var alive bool
	switch step.node.Role {
	case graph.Send:
		return s.runSend(step)
	case graph.Recv:
		return s.runRecv(step)
	case graph.Merge:
		alive = s.countDead(step.inputs) < len(step.inputs)
	case graph.ControlTrigger:
		alive = true
	default:
		alive = !s.followsDead(step)
	}
	if !alive {
		s.discard(step.inputs)
		s.discard(step.controls)
		return nil
	}
	if err := s.loadInputs(step); err != nil {
		return err
	}
	s.discard(step.controls)
	if step.signal != noSlot {
		s.store(step.signal, aliveSignal().Retain())
	}
	if step.node.Role == graph.Kernel {
		return s.runKernel(step)
	}
	err := s.route(step)
	tensor.ReleaseAll(s.inputs)
	return step.node.Explain(err)
}

// route runs a node that has no kernel.
func (s *state) route(step *step) error {
	switch step.node.Role {
	case graph.Const:
		s.store(step.outputs[0], step.node.Value.Retain())
	case graph.Enter, graph.Exit, graph.NextIteration:
		s.pass(0, step.outputs[0])
	case graph.Merge:
		index := slices.IndexFunc(s.inputs, func(t *tensor.Tensor) bool { return t != nil })
		s.pass(index, step.outputs[0])
		if step.outputs[1] != noSlot {
			chosen := int32(index) //nolint:gosec // At most limits.ListLength.
			return status.Try(func() { s.store(step.outputs[1], tensor.Scalar(chosen)) })
		}
	case graph.Switch:
		branch, err := chosenBranch(s.inputs[1], len(step.outputs))
		if err != nil {
			return err
		}
		s.pass(0, step.outputs[branch])
	}
	return nil
}

// pass moves an input of the step to a slot.
func (s *state) pass(input int, to slot) {
	s.store(to, s.inputs[input])
	s.inputs[input] = nil
}

// chosenBranch reads a predicate, or an index. One that is out of range chooses the last branch.
func chosenBranch(choice *tensor.Tensor, branches int) (int, error) {
	if choice.Rank() != 0 {
		return 0, status.Invalidf("the second input must be a scalar, got %v", choice)
	}
	if choice.DType() == tensor.Bool {
		if tensor.Data[bool](choice)[0] {
			return 1, nil
		}
		return 0, nil
	}
	if index := int(tensor.Data[int32](choice)[0]); index >= 0 && index < branches {
		return index, nil
	}
	return branches - 1, nil
}
