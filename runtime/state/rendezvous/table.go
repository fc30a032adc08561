package rendezvous

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Table holds what the senders of one task have sent in one step, until it is received. The zero value is ready.
type Table struct {
	ID int64
	// Over is cancelled when the step fails or ends. Only Abort cancels it.
	Over cancel.Manager

	mutex  sync.Mutex
	err    error
	queues map[Key][]*entry
}

// entry is a tensor that waits or, if it has a channel, a receiver. A queue holds only one of the two kinds.
type entry struct {
	value   *tensor.Tensor
	err     error
	arrived chan struct{}
}

// Send takes over a reference to value. It never waits.
func (t *Table) Send(key Key, value *tensor.Tensor) error {
	_, err := t.meet(key, &entry{value: value})
	if err != nil {
		value.Release()
	}
	return err
}

// meet pairs e with the first entry of the other kind, which it returns, or else queues it.
func (t *Table) meet(key Key, e *entry) (*entry, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.err != nil {
		return nil, t.err
	}
	queue := t.queues[key]
	if len(queue) == 0 || (queue[0].arrived == nil) == (e.arrived == nil) {
		t.set(key, append(queue, e))
		return nil, nil
	}
	other := queue[0]
	t.set(key, queue[1:])
	if other.arrived != nil {
		other.value = e.value
		close(other.arrived)
	}
	return other, nil
}

func (t *Table) set(key Key, queue []*entry) {
	switch {
	case len(queue) == 0:
		delete(t.queues, key)
	case t.queues == nil:
		t.queues = map[Key][]*entry{key: queue}
	default:
		t.queues[key] = queue
	}
}

// Recv waits for the next tensor of key, and returns a reference to it. A cancelled call takes nothing.
func (t *Table) Recv(cancelled *cancel.Manager, key Key) (*tensor.Tensor, error) {
	waiter := &entry{arrived: make(chan struct{})}
	switch sent, err := t.meet(key, waiter); {
	case err != nil:
		return nil, err
	case sent != nil:
		return sent.value, nil
	}
	defer cancelled.Notify(func() { t.withdraw(key, waiter, cancelled.Err()) })()
	<-waiter.arrived
	return waiter.value, waiter.err
}

func (t *Table) withdraw(key Key, waiter *entry, cause error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if i := slices.Index(t.queues[key], waiter); i >= 0 {
		t.set(key, slices.Delete(t.queues[key], i, i+1))
		waiter.err = cause
		close(waiter.arrived)
	}
}

// Abort drops what has been sent, and fails all receivers and later senders. The first cause stays.
func (t *Table) Abort(cause error) {
	t.mutex.Lock()
	if t.err == nil {
		t.err = cause
	}
	queues, cause := t.queues, t.err
	t.queues = nil
	t.mutex.Unlock()
	for _, queue := range queues {
		for _, e := range queue {
			e.err = cause
			if e.arrived != nil {
				close(e.arrived)
			} else {
				e.value.Release()
			}
		}
	}
	t.Over.Cancel(cause)
}

// Peers brings tensors from the other tasks of a cluster.
type Peers interface {
	// IsLocal reports whether the device of that full name is in this task.
	IsLocal(device string) bool
	// Pull is Table.Recv on the table of the same step in the source's task.
	Pull(cancelled *cancel.Manager, step *Table, key Key, dtype tensor.DType) (*tensor.Tensor, error)
}

// Step is where the ops of one run send and receive. Without Peers, every device counts as local.
type Step struct {
	*Table
	Peers Peers
}

// Recv returns a reference to the next tensor of key, from whichever task sends it.
func (s *Step) Recv(cancelled *cancel.Manager, key Key, dtype tensor.DType) (value *tensor.Tensor, err error) {
	if s.Peers == nil || s.Peers.IsLocal(key.Source) {
		value, err = s.Table.Recv(cancelled, key)
	} else {
		var either cancel.Manager
		defer either.Follow(cancelled)()
		defer either.Follow(&s.Over)()
		value, err = s.Peers.Pull(&either, s.Table, key, dtype)
	}
	if value != nil && value.DType() != dtype {
		defer value.Release()
		return nil, status.Errorf(status.Internal, "%q from %s must be %v, got %v", key.Name, key.Source, dtype, value)
	}
	return value, err
}
