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
	pollsPerYield = 2000
)

// pool has one worker less than there are CPUs: the caller is the other.
var pool struct {
	start sync.Once
	board [8]atomic.Pointer[job] // Jobs that may have a free seat.
	// A worker without a seat either spins to find one (a seeker) or sleeps. Whoever wakes a sleeper moves it from one
	// count to the other.
	seekers, sleepers atomic.Int32
	alarm             chan struct{}
}

// post puts j on the board and returns its place. With the board full the CPUs are busy, and the caller works alone.
func post(j *job) *atomic.Pointer[job] {
	pool.start.Do(startWorkers)
	for i := range pool.board {
		if place := &pool.board[i]; place.CompareAndSwap(nil, j) {
			wakeWorkers()
			return place
		}
	}
	return nil
}

func startWorkers() {
	pool.alarm = make(chan struct{}, cpus)
	pool.sleepers.Store(int32(cpus - 1))
	for range cpus - 1 {
		spawn.Go(serve)
	}
}

// wakeWorkers wakes a sleeper for each free seat that the seekers cannot fill. It wakes no more, as each would spin:
// a team with a limit must leave the other CPUs alone. Call it after adding a seat or taking away a seeker.
func wakeWorkers() {
	for {
		sleepers := pool.sleepers.Load()
		if sleepers == 0 || freeSeats() <= pool.seekers.Load() {
			return
		}
		if pool.sleepers.CompareAndSwap(sleepers, sleepers-1) {
			pool.seekers.Add(1)
			pool.alarm <- struct{}{}
		}
	}
}

func freeSeats() (count int32) {
	for i := range pool.board {
		if j := pool.board[i].Load(); j != nil {
			count += j.freeSeats.Load()
		}
	}
	return count
}

// takeSeat returns a job and the seat that the caller now has in it, or nil.
func takeSeat() (*job, int) {
	for i := range pool.board {
		place := &pool.board[i]
		j := place.Load()
		if j == nil {
			continue
		}
		free := j.freeSeats.Load()
		if free == 0 || !j.freeSeats.CompareAndSwap(free, free-1) {
			continue
		}
		if free == 1 { // A full job makes room for another.
			place.CompareAndSwap(j, nil)
		}
		return j, len(j.shares) - int(free)
	}
	return nil, 0
}

func serve() {
	var turn Turn
	var j *job
	var seat int
	seated := func() bool {
		j, seat = takeSeat()
		return j != nil
	}
	for range pool.alarm {
		for spinUntil(seated) {
			pool.seekers.Add(-1)
			wakeWorkers()
			j.work(seat)
			j.left.Add(1)
			pool.seekers.Add(1)
			turn.GiveWay()
		}
		pool.seekers.Add(-1)
		pool.sleepers.Add(1)
		wakeWorkers()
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
