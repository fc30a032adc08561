package parallel

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// seat is one thread's place in a job, with the range of tasks that it starts on. A thread that finishes early takes
// tasks from the other seats.
type seat struct {
	next   atomic.Int64
	end    int64
	job    *job
	number int
	// Whoever takes the seat finds workers for the seats after it, up to crewEnd.
	crewEnd int
	_       [88]byte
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
// and not for the workers, so a worker that wakes late delays nobody.
type job struct {
	loop
	seats   []seat
	failure atomic.Pointer[error]
	wake    chan struct{}
	// home is the first worker that helped last time. Each processor reuses its jobs, so callers keep their workers.
	home int
	_    padding
	// drained is set once every task has been taken, and ends the search for more.
	drained atomic.Bool
	_       padding
	// pending counts the unfinished tasks, and the seats that a worker holds or may yet take. They share a word so that
	// a worker writes only once to memory that all the others write to.
	pending atomic.Int64
	_       padding
}

// The parts of job.pending. The lowest bits count tasks.
const (
	taskMask = 1<<46 - 1
	parked   = 1 << 46 // The caller has stopped spinning, and sleeps.
	oneSeat  = 1 << 47
)

var jobs = sync.Pool{New: func() any {
	j := &job{seats: make([]seat, cpus), wake: make(chan struct{}, 1)}
	for i := range j.seats {
		j.seats[i].job, j.seats[i].number = j, i
	}
	return j
}}

// runShared runs the tasks of the loop on up to that many threads, of which the caller is the first.
func (l loop) runShared(tasks, seats int) error {
	j := jobs.Get().(*job)
	j.loop, j.seats = l, j.seats[:seats]
	for i := range j.seats {
		j.seats[i].next.Store(int64(tasks * i / seats))
		j.seats[i].end = int64(tasks * (i + 1) / seats)
	}
	j.drained.Store(false)
	j.pending.Store(int64(tasks) + int64(seats-1)*oneSeat)
	helpers := crew{job: j, next: 1, end: seats, place: j.home}
	j.pending.Add(-j.work(0, &helpers))
	j.wait()
	if failure := j.failure.Load(); failure != nil {
		return *failure
	}
	if j.isVacated() {
		if helpers.made > 0 {
			j.home = int(helpers.offers[0].worker)
		}
		j.loop = loop{}
		jobs.Put(j)
	}
	return nil
}

// wait returns when all tasks are finished.
func (j *job) wait() {
	if spinUntil(func() bool { return j.pending.Load()&taskMask == 0 }) {
		return
	}
	if j.pending.Add(parked)&taskMask != 0 {
		<-j.wake
	}
}

// isVacated reports whether all workers have left. It gives a moment to any that came too late to get a task, so that
// the next loop finds them free.
func (j *job) isVacated() bool {
	const polls = 1000
	for range polls {
		if j.pending.Load() < oneSeat {
			return true
		}
	}
	return false
}

// report takes a worker's tasks and seats off pending. After it the job may be reused.
func (j *job) report(finished int64) {
	if left := j.pending.Add(-finished); finished&taskMask != 0 && left&(parked|taskMask) == parked {
		j.wake <- struct{}{}
	}
}

// work runs tasks until none is left, and returns what to take off pending: those tasks, and the crew's empty seats.
func (j *job) work(number int, helpers *crew) (finished int64) {
	for i := 0; i < len(j.seats) && !j.drained.Load(); i++ {
		from := &j.seats[(number+i)%len(j.seats)]
		if i > 0 && from.next.Load() >= from.end { // Reading first spares a write to each seat.
			continue
		}
		for task := from.next.Add(1) - 1; task < from.end; task = from.next.Add(1) - 1 {
			if j.failure.Load() == nil {
				if helpers.next < helpers.end { // Workers that were busy may have come free.
					helpers.recruit()
				}
				if err := j.try(number, int(task)); err != nil {
					j.fail(err)
				}
			}
			finished++
		}
	}
	if len(j.seats) > 2 && !j.drained.Load() { // With two seats the search costs less than the flag.
		j.drained.Store(true)
	}
	return finished + int64(helpers.dismiss())*oneSeat
}

func (j *job) fail(err error) { j.failure.CompareAndSwap(nil, &err) }

func (j *job) try(seat, task int) (err error) {
	defer status.Catch(&err)
	j.do(seat, task)
	return nil
}
