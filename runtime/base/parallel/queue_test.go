package parallel

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// heldRun is a run of a queue that goes on until it is told to end.
type heldRun struct{ started, ending, returned chan struct{} }

func hold(q *Queue, manager *cancel.Manager) heldRun {
	r := heldRun{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	go func() {
		defer close(r.returned)
		q.Run(manager, func() {
			close(r.started)
			time.Sleep(longRun)
			<-r.ending
		})
	}()
	return r
}

func (r heldRun) end() {
	close(r.ending)
	<-r.returned
}

// fullQueue returns a queue with a long run under way on each core. The runs in the list end with the test.
func fullQueue(t *testing.T, wait time.Duration) (*Queue, []heldRun) {
	before := patience
	patience = wait
	q, runs := new(Queue), make([]heldRun, cpus)
	for i := range runs {
		runs[i] = hold(q, nil)
		<-runs[i].started
	}
	t.Cleanup(func() {
		for _, run := range runs {
			run.end()
		}
		patience = before
		if admitted.Load() != 0 || q.running != 0 {
			t.Errorf("%d runs are left, and %d in the queue", admitted.Load(), q.running)
		}
	})
	return q, runs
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
	q, runs := fullQueue(t, time.Hour)
	var waiting [count]heldRun
	for i := range waiting {
		waiting[i] = hold(q, nil)
		q.awaitLength(i + 1)
	}
	for i, next := range waiting {
		runs[0].end()
		if q.length() != count-1-i {
			t.Errorf("%d runs wait after %d have ended", q.length(), i+1)
		}
		<-next.started
		runs[0] = next
	}
}

func TestAQueueThatStandsStillStartsMoreRuns(t *testing.T) {
	q, _ := fullQueue(t, time.Millisecond)
	var callers sync.WaitGroup
	together := meet(3)
	for range 3 {
		callers.Go(func() { q.Run(nil, func() { together(0, 0) }) })
	}
	callers.Wait()
}

func TestACancelledRunStopsWaiting(t *testing.T) {
	q, _ := fullQueue(t, time.Hour)
	manager := new(cancel.Manager)
	run := hold(q, manager)
	q.awaitLength(1)
	manager.Cancel(cancel.ErrCancelled)
	run.end()
	hold(q, manager).end()
}

func TestARunThatHasWaitedThrowsToItsCaller(t *testing.T) {
	q, _ := fullQueue(t, time.Millisecond)
	err := status.Try(func() { q.Run(nil, func() { status.Refusef("no") }) })
	if status.CodeOf(err) != status.InvalidArgument {
		t.Errorf("got %v", err)
	}
}

func TestShortRunsAreNotQueued(t *testing.T) {
	q, _ := fullQueue(t, time.Hour)
	var waiting [3]heldRun
	for i := range waiting {
		waiting[i] = hold(q, nil)
		q.awaitLength(i + 1)
	}
	Ticket{queue: q, start: time.Since(epoch) + time.Hour}.End()
	if _, isShort := q.Skip(); !isShort {
		t.Error("a run is queued after a short one")
	}
	q.startEarly(q.waiting[0])
	waiting[0].end()
	if q.length() != 0 {
		t.Errorf("%d runs still wait", q.length())
	}
	waiting[1].end()
	waiting[2].end()
	for range longRunsToQueue {
		Ticket{queue: q, start: -longRun}.End()
	}
	if _, isShort := q.Skip(); isShort {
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
