package parallel

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// The tests use as many threads as GOMAXPROCS asks for, whatever the hardware has.
func TestMain(m *testing.M) {
	cpus = runtime.GOMAXPROCS(0)
	m.Run()
}

// The pool's size is fixed at the start, so each size takes a process.
func TestEverythingWithManySeats(t *testing.T) {
	for _, seats := range []int{16, 64} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.skip="+t.Name(), "-test.timeout=2m")
		child.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(seats))
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("with %d seats: %v\n%s", seats, err, output)
		}
	}
}

// meet returns a task that ends only once count tasks have begun.
func meet(count int) func(seat, task int) {
	var arrived sync.WaitGroup
	arrived.Add(count)
	return func(_, _ int) {
		arrived.Done()
		arrived.Wait()
	}
}

func countWorkers(state *seat) (count int) {
	for i := range workers() {
		if workers()[i].mailbox.Load() == state {
			count++
		}
	}
	return count
}

func awaitRest() {
	for countWorkers(asleep) < cpus-1 {
		runtime.Gosched()
	}
}

func TestEverySeatIsTaken(_ *testing.T) {
	for round := range 20 {
		if round%2 == 0 {
			awaitRest()
		}
		Team{}.Tasks(cpus, meet(cpus))
	}
}

// occupy keeps each worker busy with a loop of its own, until release is called.
func occupy() (release func()) {
	awaitRest()
	var callers, seated sync.WaitGroup
	released := make(chan struct{})
	seated.Add(2 * (cpus - 1))
	for range cpus - 1 {
		callers.Go(func() {
			Team{Limit: 2}.Tasks(2, func(_, _ int) {
				seated.Done()
				<-released
			})
		})
	}
	seated.Wait()
	return func() {
		close(released)
		callers.Wait()
	}
}

func TestEachWorkerCanServeAnotherLoop(t *testing.T) {
	defer occupy()()
	if count := countWorkers(busy); count != cpus-1 {
		t.Errorf("%d of %d workers are busy", count, cpus-1)
	}
}

func TestWorkersThatComeFreeJoinALoopUnderWay(_ *testing.T) {
	release, together := occupy(), meet(cpus)
	Team{}.Tasks(cpus+1, func(seat, task int) {
		if task == 0 {
			release()
		} else {
			together(seat, task)
		}
	})
}

func TestALimitedTeamLeavesTheOtherWorkersAsleep(t *testing.T) {
	awaitRest()
	// A new job does not know which worker helped before.
	mostAwake := max(cpus/2, 4)
	for range 200 {
		Team{Limit: 2}.Tasks(2, meet(min(2, cpus)))
		if awake := cpus - 1 - countWorkers(asleep); awake > mostAwake {
			t.Fatalf("%d workers are awake for one seat", awake)
		}
	}
}

func TestLoopsTooShortForTheWorkersLoseNoTask(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 3 {
		callers.Go(func() {
			for round := range 2000 {
				visits := make([]byte, 2+(caller+round*7)%(2*cpus))
				Team{}.Tasks(len(visits), func(_, task int) { visits[task]++ })
				if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
					t.Errorf("the tasks ran %v times", visits)
				}
			}
		})
	}
	callers.Wait()
	awaitRest()
}

func BenchmarkEmptyLoop(b *testing.B) {
	for b.Loop() {
		Team{}.Tasks(cpus, func(_, _ int) {})
	}
}

func TestGivingWayLetsAWaitingThreadRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	Callers.Add(SpareProcessors + 2)
	defer Callers.Store(0)
	ran := make(chan struct{})
	go close(ran)
	for range 10 { // Now and then Go picks the goroutine that has just yielded.
		longAgo := Turn(-turnTime)
		longAgo.GiveWay()
	}
	select {
	case <-ran:
	default:
		t.Error("the other goroutine has not run")
	}
}
