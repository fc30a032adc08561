package profiler

import (
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/status"
)

func runOp(opType string) { Begin(Op, "node", opType).End() }

func typesOf(profile *Profile) (types []string) {
	for _, line := range profile.Lines {
		for _, event := range line.Events {
			types = append(types, event.Type)
		}
	}
	slices.Sort(types)
	return types
}

func TestARecordingHoldsOnlyTheSpansInsideIt(t *testing.T) {
	early := Begin(Op, "node", "Early")
	recording := status.Must(Start(0))
	early.End()
	outer := Begin(Run, "run", "Outer")
	runOp("Inner")
	outer.End()
	late := Begin(Op, "node", "Late")
	profile := recording.Stop()
	next := status.Must(Start(0))
	late.End()
	if got := typesOf(profile); !slices.Equal(got, []string{"Inner", "Outer"}) {
		t.Errorf("recorded %v", got)
	}
	for _, line := range profile.Lines {
		for _, event := range line.Events {
			if event.Start < 0 || event.Duration <= 0 || event.Start+event.Duration > profile.Length {
				t.Errorf("%+v is not inside a recording of %v", event, profile.Length)
			}
		}
	}
	if recording.Stop() != profile || !On() {
		t.Error("a second Stop changed something")
	}
	if got := typesOf(next.Stop()); got != nil || On() {
		t.Errorf("the next recording holds %v, and On is %v", got, On())
	}
}

func TestOneRecordingRunsAtATime(t *testing.T) {
	defer status.Must(Start(0)).Stop()
	if _, err := Start(0); status.CodeOf(err) != status.Unavailable {
		t.Errorf("a second Start gave %v", err)
	}
}

func TestAFullRecordingCountsWhatItDrops(t *testing.T) {
	const limit, threads, each = 3*eventsPerChunk + 1, 4, 1000
	recording := status.Must(Start(limit))
	var group sync.WaitGroup
	for range threads {
		group.Go(func() {
			for range each {
				runOp("Add")
			}
		})
	}
	group.Wait()
	if profile := recording.Stop(); len(typesOf(profile)) != limit || profile.Dropped != threads*each-limit {
		t.Errorf("kept %d and dropped %d", len(typesOf(profile)), profile.Dropped)
	}
}

func TestATallyRunsBesideARecording(t *testing.T) {
	tally := StartTally()
	recording := status.Must(Start(0))
	runOp("Add")
	kept := typesOf(recording.Stop())
	runOp("Add")
	totals := tally.Stop()
	if len(kept) != 1 || len(totals) != 1 || totals[0].Count != 2 || totals[0].Longest >= totals[0].Time || On() {
		t.Errorf("recorded %v and tallied %+v", kept, totals)
	}
}

func TestEventsOnALineNeverCross(t *testing.T) {
	event := rapid.Custom(func(t *rapid.T) Event {
		return Event{
			Thread:   rapid.Int32Range(1, 2).Draw(t, "thread"),
			Start:    time.Duration(rapid.IntRange(0, 30).Draw(t, "start")),
			Duration: time.Duration(rapid.IntRange(1, 15).Draw(t, "duration")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		events, unplaced := rapid.SliceOf(event).Draw(t, "events"), map[Event]int{}
		for _, e := range events {
			unplaced[e]++
		}
		for _, line := range arrange(slices.Clone(events)) {
			for i, a := range line.Events {
				unplaced[a]--
				for _, b := range line.Events[i+1:] {
					end := a.Start + a.Duration
					if b.Thread != a.Thread || b.Start < a.Start || b.Start < end && b.Start+b.Duration > end {
						t.Fatalf("%+v and %+v share a line", a, b)
					}
				}
			}
		}
		for e, count := range unplaced {
			if count != 0 {
				t.Fatalf("%+v is missing %d times", e, count)
			}
		}
	})
}

func TestSpansDoNotAllocateWhileOff(t *testing.T) {
	if got := testing.AllocsPerRun(100, func() { runOp("Add") }); got != 0 {
		t.Errorf("%v allocations for each span", got)
	}
}

func BenchmarkSpan(b *testing.B) {
	b.Run("off", func(b *testing.B) {
		for range b.N {
			runOp("Add")
		}
	})
	b.Run("on", func(b *testing.B) {
		recording := status.Must(Start(0))
		for b.Loop() {
			runOp("Add")
		}
		recording.Stop()
	})
}
