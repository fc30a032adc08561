package host

import (
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// The library starts after this runtime, and so installs its signal handlers over this runtime's.
func TestMain(m *testing.M) {
	EndProcessAfter(300)
	if _, err := Square(4, false); err != nil {
		panic(err)
	}
	m.Run()
}

func TestGoroutinesComputeUnderTheProfilerAndTheCollector(t *testing.T) {
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	const goroutines, rounds, side = 8, 25, 128
	before := Deallocations.Load()
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for round := range rounds {
				if got, err := Square(side, round%2 == 0); got != side || err != nil {
					t.Errorf("got %v and %v, want %d", got, err, side)
				}
			}
		})
	}
	all.Wait()
	if got := Deallocations.Load() - before; got != goroutines*rounds {
		t.Errorf("the deallocator ran %d times, want %d", got, goroutines*rounds)
	}
}

// If it does not, the collection never ends, and the timer of TestMain fails the run.
func TestTheHostStillPreemptsItsLoops(*testing.T) {
	var spinning, over atomic.Bool
	go func() {
		for spinning.Store(true); !over.Load(); { // Only a signal can stop this loop for the collector.
			spinning.Store(true)
		}
	}()
	for !spinning.Load() {
		runtime.Gosched()
	}
	runtime.GC()
	over.Store(true)
}

var nowhere *int

func TestTheHostStillRecoversFromItsFaults(t *testing.T) {
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			t.Error("reading through nil did not panic")
		}
	}()
	t.Log(*nowhere)
}

func TestTheHostStillGetsItsSignals(t *testing.T) {
	for _, number := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE} {
		got := make(chan os.Signal, 1)
		signal.Notify(got, number)
		if err := syscall.Kill(os.Getpid(), number); err != nil {
			t.Fatal(err)
		}
		<-got
		signal.Stop(got)
	}
}
