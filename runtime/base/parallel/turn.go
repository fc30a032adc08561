package parallel

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Go runs only as many threads as it has processors, and lets each keep its processor for 10 ms or more, even from one
// call of the host to the next. In a crowd that adds up to seconds of waiting, so threads take shorter turns.

const (
	// SpareProcessors is how many processors Go gets beyond the number of CPUs, so that the host's threads can enter the
	// library while the workers spin.
	SpareProcessors = 2
	// turnTime is long beside the 10 to 20 µs that it takes to hand a processor to another thread.
	turnTime = 500 * time.Microsecond
)

// Callers counts the host's threads that have called the library and have not ended.
var Callers atomic.Int32

// Turn is the time at which a thread last checked whether others wait for its processor. The zero value is ready.
type Turn time.Duration

var epoch = time.Now()

// GiveWay lets waiting threads go first, if the caller has had its turn. The caller should hold no lock and no task.
func (t *Turn) GiveWay() {
	if Callers.Load() > SpareProcessors+1 {
		t.endIfOver()
	}
}

func (t *Turn) endIfOver() {
	if time.Since(epoch)-time.Duration(*t) < turnTime {
		return
	}
	if othersWait() {
		runtime.Gosched()
	}
	*t = Turn(time.Since(epoch))
}

var (
	counting sync.Mutex
	waiting  = []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
)

// othersWait reports whether any goroutine is ready and has no processor. While another thread asks, it guesses not.
func othersWait() bool {
	if !counting.TryLock() {
		return false
	}
	defer counting.Unlock()
	metrics.Read(waiting)
	return waiting[0].Value.Uint64() > 0
}
