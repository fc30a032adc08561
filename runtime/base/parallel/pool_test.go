package parallel

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"testing"
)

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

func awaitRest() {
	pool.start.Do(startWorkers)
	for int(pool.sleepers.Load()) < cpus-1 {
		runtime.Gosched()
	}
}

func TestEverySeatIsTaken(t *testing.T) {
	for round := range 20 {
		if round%2 == 0 {
			awaitRest()
		}
		Team{}.Tasks(cpus, meet(cpus))
	}
	awaitRest()
	if seekers := pool.seekers.Load(); seekers != 0 {
		t.Errorf("%d workers count as awake", seekers)
	}
}

func TestFullJobsLeaveTheBoardToOthers(t *testing.T) {
	var callers, seated sync.WaitGroup
	release := make(chan struct{})
	for range cpus - 1 {
		seated.Add(2)
		callers.Go(func() {
			Team{Limit: 2}.Tasks(2, func(_, _ int) {
				seated.Done()
				<-release
			})
		})
		seated.Wait()
	}
	if sleepers := pool.sleepers.Load(); sleepers != 0 {
		t.Errorf("%d workers sleep", sleepers)
	}
	close(release)
	callers.Wait()
}

func TestALimitedTeamLeavesTheOtherWorkersAsleep(t *testing.T) {
	awaitRest()
	// A worker that is on its way from one job to the next may be stood in for.
	mostAwake := max(cpus/2, 4)
	for range 200 {
		Team{Limit: 2}.Tasks(2, meet(min(2, cpus)))
		if awake := cpus - 1 - int(pool.sleepers.Load()); awake > mostAwake {
			t.Fatalf("%d workers are awake for one seat", awake)
		}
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
