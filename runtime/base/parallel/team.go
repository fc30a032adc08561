// Package parallel splits loops between the calling thread and a standing pool of workers.
package parallel

import (
	"runtime"
	"strconv"
	"strings"

	"libtfgo/internal/environ"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// cpus is read at start, when GOMAXPROCS still reflects the affinity mask and the container's quota. Threads beyond
// what the hardware has would only take turns, and make each other wait.
var cpus = min(runtime.GOMAXPROCS(0), runtime.NumCPU())

// CPUs returns how many threads can compute at once.
func CPUs() int { return cpus }

// Team is the threads that one op may use. The zero value uses every CPU and is never cancelled.
type Team struct {
	// Limit caps the threads, the caller's included. Zero means no cap.
	Limit int
	// Cancel is polled between tasks.
	Cancel *cancel.Manager
}

// NewTeam returns a team of at most so many threads. If that is not positive, TF_NUM_INTRAOP_THREADS gives the limit.
// As in TensorFlow, a value that is no positive number is ignored.
func NewTeam(threads int) Team {
	if threads <= 0 {
		threads, _ = strconv.Atoi(strings.TrimSpace(environ.Get("TF_NUM_INTRAOP_THREADS")))
	}
	return Team{Limit: max(threads, 0)}
}

// Size returns the most threads that will run one loop.
func (t Team) Size() int {
	if t.Limit > 0 {
		return min(t.Limit, cpus)
	}
	return cpus
}

// Serial returns a team of only the calling thread, for loops inside a task.
func (t Team) Serial() Team { return Team{Limit: 1, Cancel: t.Cancel} }

// Tasks calls body once for each task below count, and returns when all are done. Calls that overlap in time have
// different seats, all below Size, so a seat can index scratch memory. Each seat starts on its own contiguous share
// of the tasks, which keeps the same data with the same core from one op to the next.
//
// If the team is cancelled or a task throws or panics, the remaining tasks are skipped and Tasks throws the error.
func (t Team) Tasks(count int, body func(seat, task int)) {
	t.run(loop{tasks: body, cancel: t.Cancel}, count)
}

func (t Team) run(l loop, tasks int) {
	if seats := min(t.Size(), tasks, fairSeats()); seats > 1 && tasks <= taskMask {
		status.Check(l.runShared(tasks, seats))
		return
	}
	for task := range tasks {
		l.do(0, task)
	}
}

const (
	// rangesPerSeat lets a fast thread take over from a slow one.
	rangesPerSeat = 4
	// maxGrainsPerRange bounds the time between polls for cancellation.
	maxGrainsPerRange = 256
)

// For covers 0 to count with calls of body on ranges whose bounds, but for the last, are multiples of grain. A grain
// should be worth sharing with another thread: a few microseconds of work. Grain computes one.
func (t Team) For(count, grain int, body func(start, end int)) {
	if count <= 0 {
		return
	}
	if grain = max(grain, 1); count/grain < 2 {
		body(0, count)
		return
	}
	// Each seat gets as many ranges, and they differ by a grain at most, so that the threads end together.
	grains, seats := (count-1)/grain+1, t.Size()
	ranges := min(grains, seats*max(rangesPerSeat, (grains-1)/(seats*maxGrainsPerRange)+1))
	t.run(loop{ranges: body, count: count, grain: grain, grains: grains, parts: ranges, cancel: t.Cancel}, ranges)
}

// grainCost is the work that repays handing it to another thread, in simple operations on one element.
const grainCost = 16 << 10

// Grain returns the grain for items that each cost about as much as adding that many pairs of floats.
func Grain(costPerItem int) int { return max(grainCost/max(costPerItem, 1), 1) }
