package parallel

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

func TestForCoversEachItemOnce(t *testing.T) {
	for _, team := range []Team{{}, {Limit: 1}, {Limit: 1000}} {
		for _, count := range []int{0, 1, 7, 64, 1001, 70000} {
			for _, grain := range []int{0, 1, 16, 5000} {
				visits := make([]byte, count)
				team.For(count, grain, func(start, end int) {
					if start%max(grain, 1) != 0 {
						t.Errorf("a range starts at %d, with a grain of %d", start, grain)
					}
					for i := start; i < end; i++ {
						visits[i]++
					}
				})
				if !slices.Equal(visits, slices.Repeat([]byte{1}, count)) {
					t.Errorf("%+v missed or repeated some of %d items with grain %d", team, count, grain)
				}
			}
		}
	}
}

func TestLoopsOverlapAndNestWithoutSharingASeat(t *testing.T) {
	const callers, outer, inner = 12, 50, 20
	var total atomic.Int64
	var threads sync.WaitGroup
	for range callers {
		threads.Go(func() {
			taken := make([]atomic.Bool, Team{}.Size())
			Team{}.Tasks(outer, func(seat, _ int) {
				if taken[seat].Swap(true) {
					t.Errorf("two tasks have seat %d", seat)
				}
				Team{}.Tasks(inner, func(_, _ int) { total.Add(1) })
				taken[seat].Store(false)
			})
		})
	}
	threads.Wait()
	if total.Load() != callers*outer*inner {
		t.Errorf("%d tasks ran", total.Load())
	}
}

func TestAFailureEndsTheLoop(t *testing.T) {
	for _, limit := range []int{0, 1} {
		for want, fail := range map[status.Code]func(Team){
			status.Cancelled:       func(team Team) { team.Cancel.Cancel(cancel.ErrCancelled) },
			status.InvalidArgument: func(Team) { status.Refusef("bad") },
			status.Internal:        func(Team) { panic(errors.New("bug")) },
		} {
			team := Team{Limit: limit, Cancel: new(cancel.Manager)}
			var ran atomic.Int32
			err := status.Try(func() {
				team.Tasks(100000, func(_, _ int) {
					ran.Add(1)
					fail(team)
				})
			})
			if status.CodeOf(err) != want || int(ran.Load()) > team.Size() {
				t.Errorf("got %v after %d tasks, want %v after one for each seat", err, ran.Load(), want)
			}
		}
	}
}

func TestForGivesEachSeatAsMuch(t *testing.T) {
	for _, count := range []int{18, 23, 100, 5000, 70001} {
		var mutex sync.Mutex
		var sizes []int
		Team{}.For(count*CPUs(), 1, func(start, end int) {
			mutex.Lock()
			defer mutex.Unlock()
			sizes = append(sizes, end-start)
		})
		if len(sizes)%CPUs() != 0 || slices.Max(sizes) > min(slices.Min(sizes)+1, maxGrainsPerRange) {
			t.Errorf("%d items for each CPU make %d ranges of %d to %d", count, len(sizes), slices.Min(sizes), slices.Max(sizes))
		}
	}
}

func TestTheEnvironmentLimitsATeamThatHasNoLimit(t *testing.T) {
	for setting, want := range map[string]int{"": 0, "3": 3, "0": 0, "-2": 0, "many": 0} {
		t.Setenv("TF_NUM_INTRAOP_THREADS", setting)
		if got := []int{NewTeam(0).Limit, NewTeam(-1).Limit, NewTeam(5).Limit}; !slices.Equal(got, []int{want, want, 5}) {
			t.Errorf("%q gives the limits %v", setting, got)
		}
	}
}
