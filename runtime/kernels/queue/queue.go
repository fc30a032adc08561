// Package queue holds the queues that pass tuples of tensors between runs: first in first out, with or without
// padding, by priority, and shuffled.
package queue

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// element has a tensor for each component. Whoever holds it holds a reference to each.
type element []*tensor.Tensor

func releaseAll(elements []element) {
	for _, e := range elements {
		tensor.ReleaseAll(e)
	}
}

// line is the ops that wait at one end of a queue. They are served in the order of their arrival.
type line struct {
	tickets []int
	next    int
}

type queue struct {
	*config

	mutex   sync.Mutex
	changed sync.Cond
	// changes counts pushes and pops. An op that must go on waiting wakes the others only if it has changed the count.
	changes              int
	held                 order
	enqueuers, dequeuers line
	closed               bool
}

func newQueue(c *config) *queue {
	q := &queue{config: c, held: c.newOrder()}
	q.changed.L = &q.mutex
	return q
}

// Kind implements resource.Resource.
func (*queue) Kind() string { return "queue" }

// Close implements resource.Resource.
func (q *queue) Close() {
	q.closeNow()
	q.mutex.Lock()
	dropped := q.pop(nil, q.held.Len())
	q.held = discard{}
	q.mutex.Unlock()
	releaseAll(dropped)
}

// closeNow closes the queue ahead of the enqueues that wait, which then fail.
func (q *queue) closeNow() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

// serve waits for its turn in a line, and then calls step after each change to the queue, until step reports that it is
// done or throws. If the wait is cancelled, serve calls abandon and throws. Both run with the lock held.
func (q *queue) serve(l *line, cancelled *cancel.Manager, step func() (done bool), abandon func()) {
	defer cancelled.Notify(func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.changed.Broadcast()
	})()
	q.mutex.Lock()
	defer q.mutex.Unlock()
	ticket := l.next
	l.tickets, l.next = append(l.tickets, ticket), ticket+1
	defer func() {
		l.tickets = slices.DeleteFunc(l.tickets, func(other int) bool { return other == ticket })
		q.changed.Broadcast()
	}()
	for ; cancelled.Err() == nil; q.changed.Wait() {
		if l.tickets[0] != ticket {
			continue
		}
		before := q.changes
		if step() {
			return
		}
		if q.changes != before {
			q.changed.Broadcast()
		}
	}
	abandon()
	status.Throw(cancelled.Err())
}

// closeInTurn closes the queue once the enqueues that came before are done.
func (q *queue) closeInTurn(cancelled *cancel.Manager) {
	q.serve(&q.enqueuers, cancelled, func() bool {
		if q.closed {
			status.Throw(status.Errorf(status.Cancelled, "the queue is already closed"))
		}
		q.closed = true
		return true
	}, func() {})
}

// enqueue takes over the elements, and adds each as soon as there is room.
func (q *queue) enqueue(cancelled *cancel.Manager, elements []element) {
	defer func() { releaseAll(elements) }()
	q.serve(&q.enqueuers, cancelled, func() bool {
		if q.closed {
			status.Throw(status.Errorf(status.Cancelled, "the queue is closed"))
		}
		for ; len(elements) > 0 && q.held.Len() < q.capacity; elements = elements[1:] {
			q.held.push(elements[0])
			q.changes++
		}
		return len(elements) == 0
	}, func() {})
}

func (q *queue) pop(taken []element, count int) []element {
	for range count {
		taken = append(taken, q.held.pop())
		q.changes++
	}
	return taken
}

// dequeue returns count elements or, if fewer will do and the queue is closed, those that are left. It takes them
// as they come, so count may exceed the capacity, and puts them back if it fails.
func (q *queue) dequeue(cancelled *cancel.Manager, count int, fewerWillDo bool) []element {
	var taken []element
	putBack := func() {
		q.held.restore(taken)
		taken = nil
	}
	q.serve(&q.dequeuers, cancelled, func() bool {
		wanted, ready := count-len(taken), q.held.Len()
		switch left := len(taken) + ready; {
		case q.closed && left < count && (!fewerWillDo || left == 0):
			putBack()
			status.Throw(status.Errorf(status.OutOfRange,
				"the queue is closed and has insufficient elements (requested %d, current size %d)", count, left))
		case q.closed:
		case q.kind == priority && ready < wanted: // A batch must be sorted as a whole.
			ready = 0
		default:
			ready -= q.minAfterDequeue
		}
		taken = q.pop(taken, min(wanted, ready))
		return len(taken) == count || q.closed
	}, putBack)
	return taken
}
