package parallel

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

const (
	// longRun is the least time of a run that is worth queueing. Waking its caller takes about 50 µs.
	longRun = time.Millisecond
	// longRunsToQueue is how many long runs in a row it takes, after a short one, before runs are queued again. In a
	// crowd a few short runs seem long, because their threads lose the CPU.
	longRunsToQueue = 32
)

// patience is how long a queue may stand still before it lets one more run start.
var patience = 100 * time.Millisecond

// admitted counts the runs of all queues that are under way. Each keeps a core busy.
var admitted atomic.Int32

// fairSeats returns a loop's share of the cores. It limits who works on a loop and not how the loop is cut, so the
// results do not depend on the load.
func fairSeats() int {
	if runs := int(admitted.Load()); runs > 1 {
		return (cpus + runs - 1) / runs
	}
	return cpus
}

// usableWorkers returns how many workers have a core that no run needs for itself.
func usableWorkers() int { return max(cpus-max(int(admitted.Load()), 1), 0) }

// Queue starts the runs of one program in the order of their arrival, and no more at once than there are cores. Left to
// the schedulers of Go and Linux, a crowd of runs evict each other's data, and some take several times as long as
// others. Short runs are not queued. The zero value is ready.
//
// A run that has waited is done by a thread of the queue, which goes on to the next without sleeping. If its caller
// were woken to do it, Linux would often put that on a busy core, and leave the free one idle for milliseconds.
type Queue struct {
	// credit is how many more long runs may start without queueing.
	credit atomic.Int32

	mutex   sync.Mutex
	running int
	waiting []*waiter
	// watchdog keeps runs that take very long from holding up the others.
	watchdog *time.Timer
}

// waiter is a run in a queue.
type waiter struct {
	run func()
	// outcome gets what the run has thrown, or nil.
	outcome chan error
}

// Ticket stands for a run that has started.
type Ticket struct {
	queue *Queue
	start time.Duration
}

func (q *Queue) isOpen() bool { return q.credit.Load() > 0 }

func (q *Queue) ticket() Ticket { return Ticket{q, time.Since(epoch)} }

// Skip reports whether runs are short. The caller then does its own at once, and must End the ticket.
func (q *Queue) Skip() (Ticket, bool) { return q.ticket(), q.isOpen() }

// End notes how long the run took.
func (t Ticket) End() {
	q := t.queue
	isShort, credit := time.Since(epoch)-t.start < longRun, q.credit.Load()
	if isShort && credit < longRunsToQueue {
		q.credit.Store(longRunsToQueue)
	} else if !isShort && credit > 0 {
		q.credit.Add(-1)
	}
}

// Run calls run, on any thread, once that may start or has been cancelled. It returns when run has, and throws what
// that throws. Runs that wait for each other must not use a queue.
func (q *Queue) Run(manager *cancel.Manager, run func()) {
	w := q.join(run)
	if w == nil {
		defer q.leave()
		defer q.ticket().End()
		run()
		return
	}
	stop := manager.Notify(func() { q.startEarly(w) })
	defer stop()
	status.Check(<-w.outcome)
}

// join returns nil if the run may start now.
func (q *Queue) join(run func()) *waiter {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.running < cpus {
		q.count(1)
		return nil
	}
	w := &waiter{run, make(chan error, 1)}
	q.waiting = append(q.waiting, w)
	if len(q.waiting) == 1 {
		q.watch()
	}
	return w
}

// count adds to the runs that are under way. The caller holds the mutex.
func (q *Queue) count(runs int) {
	q.running += runs
	admitted.Add(int32(runs))
}

// admit takes a run out of the line, and counts it. The caller holds the mutex.
func (q *Queue) admit(index int) *waiter {
	w := q.waiting[index]
	q.count(1)
	q.waiting = slices.Delete(q.waiting, index, index+1)
	if index == 0 {
		q.watch()
	}
	return w
}

// start has a new thread do a run that has been admitted, and then others for as long as any wait.
func (q *Queue) start(w *waiter) {
	spawn.Go(func() {
		for w != nil {
			ticket, ended := q.ticket(), w
			err := status.Try(w.run)
			ticket.End()
			w = q.next()
			ended.outcome <- err
		}
	})
}

// next counts a run as ended, and returns the one that takes its place, or nil.
func (q *Queue) next() *waiter {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.count(-1)
	for len(q.waiting) > 0 && q.isOpen() {
		q.start(q.admit(0))
	}
	if len(q.waiting) == 0 || q.running >= cpus {
		return nil
	}
	return q.admit(0)
}

// leave ends a run that its caller has done.
func (q *Queue) leave() {
	if w := q.next(); w != nil {
		q.start(w)
	}
}

func (q *Queue) startEarly(w *waiter) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if index := slices.Index(q.waiting, w); index >= 0 {
		q.start(q.admit(index))
	}
}

// watch sets the watchdog for the run that is now first in line. The caller holds the mutex.
func (q *Queue) watch() {
	if q.watchdog != nil {
		q.watchdog.Stop()
	}
	if len(q.waiting) > 0 {
		first := q.waiting[0]
		q.watchdog = spawn.After(patience, func() { q.startEarly(first) })
	}
}
