package exec

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// This file runs the nodes through which the parts of a function, on different devices, pass tensors. They run even
// on a branch that is not taken, since the other side must learn of that.

func (s *state) runSend(step *step) error {
	var value *tensor.Tensor
	if s.hasDead(step.inputs) || s.hasDead(step.controls) {
		s.discard(step.inputs)
	} else if err := s.loadInputs(step); err != nil {
		return err
	} else {
		value, s.inputs[0] = s.inputs[0], nil
	}
	s.finishTransfer(step, value != nil)
	key := *step.key
	key.Round = s.env.Round
	return step.node.Explain(s.env.Rendezvous.Send(key, value))
}

func (s *state) runRecv(step *step) error {
	key := *step.key
	key.Round = s.env.Round
	cancelled, release := s.env.Waiting()
	defer release()
	value, err := s.env.Rendezvous.Recv(cancelled, key, step.node.Types[0])
	s.finishTransfer(step, value != nil)
	s.store(step.outputs[0], value)
	return step.node.Explain(err)
}

func (s *state) finishTransfer(step *step, alive bool) {
	s.discard(step.controls)
	if alive && step.signal != noSlot {
		s.store(step.signal, aliveSignal().Retain())
	}
}

// runUnorderedRound runs one round of a loop that receives. In a fixed order, it could wait for a tensor that the other
// side sends only after one that this round has yet to send.
func (s *state) runUnorderedRound(l *loop, done []bool) error {
	d := &dataflow{state: s, done: done, finished: make(chan outcome)}
	for i := range l.steps {
		step := &l.steps[i]
		d.rest = append(d.rest, step)
		if step.loop != nil {
			for _, exit := range step.loop.exits {
				done[exit.ID] = false
			}
		} else {
			done[step.node.ID] = step.node.Role == graph.NextIteration // A Merge reads that of the round before.
		}
	}
	if err := d.advance(); err != nil {
		return err
	}
	if len(d.rest) > 0 {
		return status.Errorf(status.Internal, "%d steps of a loop never became ready", len(d.rest))
	}
	for _, used := range l.scratch {
		s.store(used, nil)
	}
	return nil
}
