package rendezvous

import (
	"sync"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// rememberedSteps is how many steps that have ended are known as such, so that a late receiver does not wait for them.
const rememberedSteps = 4096

// Steps holds the tables of a task by step. The zero value is ready.
type Steps struct {
	mutex  sync.Mutex
	live   map[int64]*liveStep
	ended  map[int64]bool
	order  []int64 // Of ended, oldest first.
	closed error
}

// liveStep is a step that has begun, or for which receivers have come early.
type liveStep struct {
	Table
	begun     bool
	receivers int
}

func errEnded(id int64) error { return status.Errorf(status.Aborted, "the step %d has ended", id) }

// find returns a step, and adds it if it is new. The caller must hold the mutex.
func (s *Steps) find(id int64) *liveStep {
	if s.live == nil {
		s.live, s.ended = map[int64]*liveStep{}, map[int64]bool{}
	}
	if s.live[id] == nil {
		s.live[id] = &liveStep{Table: Table{ID: id}}
	}
	return s.live[id]
}

// Begin returns the table of a step, which lasts until End.
func (s *Steps) Begin(id int64) *Table {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed != nil {
		table := &Table{ID: id}
		table.Abort(s.closed)
		return table
	}
	step := s.find(id)
	step.begun = true
	delete(s.ended, id)
	return &step.Table
}

// End drops what is left of a step.
func (s *Steps) End(id int64) {
	s.mutex.Lock()
	step := s.find(id)
	delete(s.live, id)
	s.ended[id], s.order = true, append(s.order, id)
	if len(s.order) > rememberedSteps {
		delete(s.ended, s.order[0])
		s.order = s.order[1:]
	}
	s.mutex.Unlock()
	step.Abort(errEnded(id))
}

// Recv is Table.Recv for another task, which may ask before the step begins here.
func (s *Steps) Recv(cancelled *cancel.Manager, id int64, key Key) (*tensor.Tensor, error) {
	s.mutex.Lock()
	if closed := s.closed; closed != nil || s.ended[id] {
		s.mutex.Unlock()
		if closed != nil {
			return nil, closed
		}
		return nil, errEnded(id)
	}
	step := s.find(id)
	step.receivers++
	s.mutex.Unlock()
	defer func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		step.receivers--
		if step.receivers == 0 && !step.begun && s.live[id] == step {
			delete(s.live, id)
		}
	}()
	return step.Recv(cancelled, key)
}

// Count returns how many steps have a table.
func (s *Steps) Count() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.live)
}

// Close aborts every step, and those to come.
func (s *Steps) Close(cause error) {
	s.mutex.Lock()
	live := s.live
	s.live, s.closed = nil, cause
	s.mutex.Unlock()
	for _, step := range live {
		step.Abort(cause)
	}
}
