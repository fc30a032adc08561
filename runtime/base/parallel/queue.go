package parallel

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
)

const (
	// longRun is the least time of a run that is worth queueing. Handing a core to the next takes about 50 µs.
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
type Queue struct {
	// credit is how many more long runs may start without queueing.
	credit atomic.Int32

	mutex   sync.Mutex
	running int
	waiting []chan struct{}
	// watchdog keeps runs that take very long from holding up the others.
	watchdog *time.Timer
}

// Ticket stands for a run that has started.
type Ticket struct {
	queue   *Queue
	start   time.Duration
	counted bool
}

func (q *Queue) isOpen() bool { return q.credit.Load() > 0 }

// Enter returns when the run may start, or has been cancelled. The caller must Leave in both cases. Runs that wait for
// each other must not use a queue.
func (q *Queue) Enter(manager *cancel.Manager) Ticket {
	counted := !q.isOpen()
	if counted {
		if turn := q.join(); turn != nil {
			stop := manager.Notify(func() { q.startEarly(turn) })
			<-turn
			stop()
		}
	}
	return Ticket{q, time.Since(epoch), counted}
}

// join returns a channel that is closed when the run may start, or nil if it may start now.
func (q *Queue) join() chan struct{} {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.running < cpus {
		q.running++
		admitted.Add(1)
		return nil
	}
	turn := make(chan struct{})
	q.waiting = append(q.waiting, turn)
	if len(q.waiting) == 1 {
		q.watch()
	}
	return turn
}

// start lets the waiting run with that index begin. The caller holds the mutex.
func (q *Queue) start(index int) {
	q.running++
	admitted.Add(1)
	close(q.waiting[index])
	q.waiting = slices.Delete(q.waiting, index, index+1)
	if index == 0 {
		q.watch()
	}
}

func (q *Queue) startEarly(turn chan struct{}) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if index := slices.Index(q.waiting, turn); index >= 0 {
		q.start(index)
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

// Leave ends the run, and lets the next one start.
func (t Ticket) Leave() {
	q := t.queue
	isShort, credit := time.Since(epoch)-t.start < longRun, q.credit.Load()
	if isShort && credit < longRunsToQueue {
		q.credit.Store(longRunsToQueue)
	} else if !isShort && credit > 0 {
		q.credit.Add(-1)
	}
	if !t.counted {
		return
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.running--
	for len(q.waiting) > 0 && (q.running < cpus || q.isOpen()) {
		q.start(0)
	}
	admitted.Add(-1)
}
