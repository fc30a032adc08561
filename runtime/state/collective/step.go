package collective

import (
	"cmp"
	"sync"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// opStep is the step of collective ops. It lasts as long as the task.
const opStep = 0

// step is a table in which producers and consumers meet, by key.
type step struct {
	id      int64
	holders int // Under the task's mutex, as is accesses.
	// accesses counts the holders that are an Access.
	accesses int
	// outgoing ends the pulls from other tasks.
	outgoing cancel.Manager

	mutex   sync.Mutex
	waiting map[string]*party
	aborted error
}

// Take is called with the bytes of a post. To keep them it must retain their owner or, if there is none, copy them.
type Take func(data []byte, owner *tensor.Tensor) error

// party is a producer, which has data, or a consumer, which has take.
type party struct {
	data []byte
	// owner, if set, holds data and will not change while a reference to it is kept.
	owner        *tensor.Tensor
	take         Take
	done         func(error)
	stopWatching func()
}

func (p *party) role() string {
	if p.take == nil {
		return "post"
	}
	return "receive"
}

func (p *party) end(err error) {
	p.stopWatching()
	p.done(err)
}

func (t *Task) holdStep(id int64) *step {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.holdStepLocked(id)
}

func (t *Task) holdStepLocked(id int64) *step {
	if t.steps == nil {
		t.steps = map[int64]*step{}
	}
	if t.steps[id] == nil {
		t.steps[id] = &step{id: id, waiting: map[string]*party{}}
	}
	t.steps[id].holders++
	return t.steps[id]
}

func (t *Task) releaseStep(s *step) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s.holders--
	// An aborted step is dropped even if calls of peers still hold it, so that a new step with its id starts clean.
	unused := s.holders == 0 || s.accesses == 0 && s.outgoing.Err() != nil
	if unused && s.id != opStep && t.steps[s.id] == s {
		delete(t.steps, s.id)
	}
}

// meet ends p once its counterpart has come, the step is aborted or interrupt is cancelled.
func (s *step) meet(key string, p *party, interrupt *cancel.Manager) {
	p.stopWatching = interrupt.Notify(func() { s.withdraw(key, p, interrupt.Err()) })
	other, err := s.match(key, p, interrupt)
	switch {
	case err != nil:
		p.end(err)
	case other != nil && p.take == nil:
		hand(p, other)
	case other != nil:
		hand(other, p)
	}
}

// match takes p's counterpart out of the table or, if there is none, puts p in.
func (s *step) match(key string, p *party, interrupt *cancel.Manager) (*party, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := cmp.Or(s.aborted, interrupt.Err()); err != nil {
		return nil, err
	}
	other := s.waiting[key]
	switch {
	case other == nil:
		s.waiting[key] = p
	case other.role() == p.role():
		return nil, status.Errorf(status.Internal, "another %s already waits under the key %q in step %d",
			p.role(), key, s.id)
	default:
		delete(s.waiting, key)
	}
	return other, nil
}

func hand(producer, consumer *party) {
	err := status.Try(func() { status.Check(consumer.take(producer.data, producer.owner)) })
	producer.end(nil)
	consumer.end(err)
}

func (s *step) withdraw(key string, p *party, cause error) {
	s.mutex.Lock()
	waits := s.waiting[key] == p
	if waits {
		delete(s.waiting, key)
	}
	s.mutex.Unlock()
	if waits {
		p.end(cause)
	}
}

func (s *step) abort(reason error) {
	s.mutex.Lock()
	s.aborted = cmp.Or(s.aborted, reason)
	reason, waiting := s.aborted, s.waiting
	s.waiting = nil
	s.mutex.Unlock()
	s.outgoing.Cancel(status.Errorf(status.Cancelled, "%v", reason))
	for _, p := range waiting {
		p.end(reason)
	}
}

// copyInto returns the take of a consumer in the producer's own task.
func copyInto(into []byte, key string) Take {
	return func(data []byte, _ *tensor.Tensor) error {
		err := CheckSize(key, len(data), len(into))
		if err == nil {
			copy(into, data)
		}
		return err
	}
}

// CheckSize returns INTERNAL unless a transfer has as many bytes as its destination.
func CheckSize(key string, posted, wanted int) error {
	if posted != wanted {
		return status.Errorf(status.Internal, "%d bytes were posted under the key %q, and the receiver expects %d",
			posted, key, wanted)
	}
	return nil
}
