package exec

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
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

func (s *state) hasDead(operands []operand) bool {
	for i := range operands {
		if o := &operands[i]; o.constant == nil && s.slots[o.slot] == nil {
			return true
		}
	}
	return false
}

// firstAlive returns the index of an operand, or their count if all are dead.
func (s *state) firstAlive(operands []operand) (index int) {
	for index < len(operands) && s.hasDead(operands[index:index+1]) {
		index++
	}
	return index
}

func (s *state) discard(operands []operand) {
	for i := range operands {
		if o := &operands[i]; o.last && s.slots[o.slot] != nil {
			s.store(o.slot, nil)
		}
	}
}

func (s *state) runGuarded(step *step) error {
	source, isDead := 0, false
	switch step.node.Role {
	case graph.Send:
		return s.runSend(step)
	case graph.Recv:
		return s.runRecv(step)
	case graph.Merge:
		source = s.firstAlive(step.inputs)
		isDead = source == len(step.inputs)
	case graph.ControlTrigger:
	default:
		isDead = s.hasDead(step.inputs) || s.hasDead(step.controls)
	}
	var err error
	if isDead {
		s.discard(step.inputs)
	} else {
		err = s.runAlive(step, source)
	}
	if len(step.controls) > 0 {
		s.discard(step.controls)
	}
	return err
}

// runAlive takes the input that a Merge passes on.
func (s *state) runAlive(step *step, source int) error {
	if step.signal != noSlot {
		s.store(step.signal, aliveSignal().Retain())
	}
	switch step.node.Role {
	case graph.Kernel:
		return s.runKernel(step)
	case graph.Const:
		s.store(step.outputs[0], step.node.Value.Retain())
	case graph.Enter, graph.Exit, graph.NextIteration:
		return s.pass(step, 0, step.outputs[0])
	case graph.Merge:
		return s.runMerge(step, source)
	case graph.Switch:
		return s.runSwitch(step)
	default:
		s.discard(step.inputs)
	}
	return nil
}

// pass moves an input of the step to a slot.
func (s *state) pass(step *step, input int, to slot) error {
	t, err := s.load(&step.inputs[input])
	if err != nil {
		return step.explainInput(input, err)
	}
	s.store(to, t)
	return nil
}

func (s *state) runMerge(step *step, source int) error {
	err := s.pass(step, source, step.outputs[0])
	s.discard(step.inputs[source+1:])
	if err != nil || step.outputs[1] == noSlot {
		return err
	}
	chosen := int32(source) //nolint:gosec // At most limits.ListLength.
	return step.node.Explain(status.Try(func() { s.store(step.outputs[1], tensor.Scalar(chosen)) }))
}

func (s *state) runSwitch(step *step) error {
	if err := s.loadInputs(step); err != nil {
		return err
	}
	branch, err := chosenBranch(s.inputs[1], len(step.outputs))
	if err != nil {
		tensor.ReleaseAll(s.inputs)
		return step.node.Explain(err)
	}
	s.store(step.outputs[branch], s.inputs[0])
	s.inputs[1].Release()
	s.inputs[0], s.inputs[1] = nil, nil
	return nil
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
