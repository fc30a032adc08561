package parallel

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// share is the range of tasks that one thread starts on. A thread that finishes early takes tasks from the shares of
// the others.
type share struct {
	next atomic.Int64
	end  int64
	_    [48]byte
}

// loop is the work of a job. Either tasks is set, or ranges is: then the items from 0 to count, in groups of grain,
// make so many grains, and are cut into so many parts.
type loop struct {
	tasks                       func(seat, task int)
	ranges                      func(start, end int)
	count, grain, grains, parts int
	cancel                      *cancel.Manager
}

// start returns the first item of a part. Parts differ by a grain at most, and the longer ones are spread evenly.
func (l *loop) start(part int) int {
	high, low := bits.Mul64(uint64(part), uint64(l.grains))
	grains, _ := bits.Div64(high, low, uint64(l.parts))
	return min(int(grains)*l.grain, l.count)
}

func (l *loop) do(seat, task int) {
	status.Check(l.cancel.Err())
	if l.tasks != nil {
		l.tasks(seat, task)
	} else {
		l.ranges(l.start(task), l.start(task+1))
	}
}

// job is one run of a loop, with a numbered seat for each thread that may work on it. The caller waits for the tasks
// and never for the workers, so a worker that wakes late delays nobody.
type job struct {
	loop
	shares []share
	// A worker may touch the other fields only from taking one of freeSeats until it counts itself in left.
	freeSeats, left atomic.Int32
	unfinished      atomic.Int64
	failure         atomic.Pointer[error]
	parked          atomic.Pointer[chan struct{}] // Set by the caller when it stops spinning and sleeps.
}

var jobs = sync.Pool{New: func() any { return &job{shares: make([]share, cpus)} }}

// runShared runs the tasks of the loop on that many threads, of which the caller is the first.
func (l loop) runShared(tasks, seats int) error {
	j := jobs.Get().(*job)
	j.loop, j.shares = l, j.shares[:seats]
	for seat := range j.shares {
		j.shares[seat].next.Store(int64(tasks * seat / seats))
		j.shares[seat].end = int64(tasks * (seat + 1) / seats)
	}
	j.unfinished.Store(int64(tasks))
	j.freeSeats.Store(int32(seats - 1))
	place := post(j)
	j.work(0)
	joined := int32(seats-1) - j.freeSeats.Swap(0)
	if place != nil {
		place.CompareAndSwap(j, nil)
	}
	j.wait()
	if failure := j.failure.Load(); failure != nil {
		return *failure
	}
	if j.left.CompareAndSwap(joined, 0) && j.parked.Load() == nil { // Otherwise a worker may still use it.
		j.loop = loop{}
		jobs.Put(j)
	}
	return nil
}

func (j *job) wait() {
	finished := func() bool { return j.unfinished.Load() == 0 }
	if spinUntil(finished) {
		return
	}
	wake := make(chan struct{}, 1)
	j.parked.Store(&wake)
	if !finished() {
		<-wake
	}
}

func (j *job) work(seat int) {
	done := int64(0)
	for i := range j.shares {
		from := &j.shares[(seat+i)%len(j.shares)]
		if i > 0 && from.next.Load() >= from.end { // Reading first spares a write to each share.
			continue
		}
		for task := from.next.Add(1) - 1; task < from.end; task = from.next.Add(1) - 1 {
			if j.failure.Load() == nil {
				if err := j.try(seat, int(task)); err != nil {
					j.fail(err)
				}
			}
			done++
		}
	}
	if done > 0 && j.unfinished.Add(-done) == 0 {
		if wake := j.parked.Load(); wake != nil {
			*wake <- struct{}{}
		}
	}
}

func (j *job) fail(err error) { j.failure.CompareAndSwap(nil, &err) }

func (j *job) try(seat, task int) (err error) {
	defer status.Catch(&err)
	j.do(seat, task)
	return nil
}
