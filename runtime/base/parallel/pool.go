package parallel

import (
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/system"
)

const (
	// spinTime bridges the gaps between the ops of one model, as waking a thread takes about 50 µs.
	spinTime = 300 * time.Microsecond
	// pollsPerYield spaces out the calls that let other threads have a spinning one's CPU.
	pollsPerYield = 12000
)

// padding keeps what one thread writes away from what others read. CPUs fetch cache lines in pairs.
type padding [128]byte

// worker is a thread of the pool. It polls only its own mailbox, so idle workers cause no traffic between cores, and
// any number of loops can look for workers at once.
type worker struct {
	// mailbox is nil while the worker spins. Otherwise it is asleep, busy, or a seat that is offered to the worker.
	mailbox atomic.Pointer[seat]
	alarm   chan struct{}
	_       padding
}

var asleep, busy = new(seat), new(seat)

var pool struct {
	start   sync.Once
	workers []worker
}

// workers returns the pool, which has one thread less than there are cores: the caller is the other.
func workers() []worker {
	pool.start.Do(func() {
		pool.workers = make([]worker, cpus-1)
		for i := range pool.workers {
			w := &pool.workers[i]
			w.alarm = make(chan struct{}, 1)
			w.mailbox.Store(asleep)
			spawn.Go(func() { w.serve(i) })
		}
	})
	return pool.workers
}

// offer gives the worker a seat, unless it has one.
func (w *worker) offer(s *seat) bool {
	for {
		state := w.mailbox.Load()
		if state != nil && state != asleep {
			return false
		}
		if !w.mailbox.CompareAndSwap(state, s) {
			continue // The worker may only have gone to sleep.
		}
		if state == asleep {
			w.alarm <- struct{}{}
		}
		return true
	}
}

// withdraw takes back an offer, unless the worker has accepted it. A worker that is still waking can then be offered
// the next loop.
func (w *worker) withdraw(s *seat) bool {
	return w.mailbox.Load() == s && w.mailbox.CompareAndSwap(s, nil)
}

func (w *worker) serve(index int) {
	var turn Turn
	offered := func() bool { return w.mailbox.Load() != nil }
	for range w.alarm {
		for spinUntil(offered) || !w.mailbox.CompareAndSwap(nil, asleep) {
			s := w.mailbox.Load()
			if s == nil || !w.mailbox.CompareAndSwap(s, busy) {
				continue
			}
			helpers := crew{job: s.job, next: s.number + 1, end: s.crewEnd, place: index + 1}
			finished := s.job.work(s.number, &helpers)
			w.mailbox.Store(nil) // This comes first, so that the caller's next loop finds the worker free.
			s.job.report(finished + oneSeat)
			turn.GiveWay()
		}
	}
}

// spinUntil polls for at most spinTime, and reports whether ready came true.
func spinUntil(ready func() bool) bool {
	var start time.Time
	for {
		for range pollsPerYield {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		system.Yield()
	}
}
