package parallel

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"libtfgo/runtime/base/cancel"
)

// fullQueue returns a queue with a long run under way on each core. The runs end with the test.
func fullQueue(t *testing.T, wait time.Duration) (*Queue, []Ticket) {
	before := patience
	patience = wait
	q, tickets := new(Queue), make([]Ticket, cpus)
	for i := range tickets {
		tickets[i] = q.Enter(nil)
		tickets[i].start -= longRun
	}
	t.Cleanup(func() {
		for _, ticket := range tickets {
			ticket.Leave()
		}
		patience = before
		if admitted.Load() != 0 || q.running != 0 {
			t.Errorf("%d runs are left, and %d in the queue", admitted.Load(), q.running)
		}
	})
	return q, tickets
}

func (q *Queue) length() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return len(q.waiting)
}

func (q *Queue) awaitLength(length int) {
	for q.length() != length {
		runtime.Gosched()
	}
}

func TestRunsStartInTheOrderOfTheirArrival(t *testing.T) {
	const count = 10
	q, tickets := fullQueue(t, time.Hour)
	var started [count]chan Ticket
	for i := range started {
		started[i] = make(chan Ticket)
		go func() { started[i] <- q.Enter(nil) }()
		q.awaitLength(i + 1)
	}
	for i := range started {
		tickets[0].Leave()
		if q.length() != count-1-i {
			t.Errorf("%d runs wait after %d have ended", q.length(), i+1)
		}
		tickets[0] = <-started[i]
		tickets[0].start -= longRun
	}
}

func TestAQueueThatStandsStillStartsMoreRuns(t *testing.T) {
	q, _ := fullQueue(t, time.Millisecond)
	var callers sync.WaitGroup
	together := meet(3)
	for range 3 {
		callers.Go(func() {
			defer q.Enter(nil).Leave()
			together(0, 0)
		})
	}
	callers.Wait()
}

func TestACancelledRunStopsWaiting(t *testing.T) {
	q, _ := fullQueue(t, time.Hour)
	var caller sync.WaitGroup
	manager := new(cancel.Manager)
	caller.Go(func() { q.Enter(manager).Leave() })
	q.awaitLength(1)
	manager.Cancel(cancel.ErrCancelled)
	caller.Wait()
	q.Enter(manager).Leave()
}

func TestShortRunsAreNotQueued(t *testing.T) {
	q, tickets := fullQueue(t, time.Hour)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() { q.Enter(nil).Leave() })
	}
	q.awaitLength(3)
	Ticket{queue: q, start: time.Since(epoch) + time.Hour}.Leave()
	if q.Enter(nil).counted {
		t.Error("a run is queued after a short one")
	}
	tickets[0].start += time.Hour
	tickets[0].Leave()
	tickets[0].counted = false
	if q.length() != 0 {
		t.Errorf("%d runs still wait", q.length())
	}
	callers.Wait()
	for range longRunsToQueue {
		Ticket{queue: q, start: -longRun}.Leave()
	}
	if q.isOpen() {
		t.Error("runs are not queued after many long ones")
	}
}

func TestARunOnEachCoreLeavesTheWorkersAsleep(t *testing.T) {
	fullQueue(t, time.Hour)
	awaitRest()
	Team{}.Tasks(100, func(seat, _ int) {
		if seat != 0 || countWorkers(asleep) != cpus-1 {
			t.Error("a worker is awake")
		}
	})
}
