package profiler

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Total sums the spans of one type.
type Total struct {
	Type    string
	Kind    Kind
	Count   int64
	Time    time.Duration
	Longest time.Duration
}

// Tally sums spans by type and keeps no events. Any number can run, beside a recording or not.
type Tally struct {
	mu     sync.Mutex
	totals map[string]Total
}

// StartTally begins a tally. It must be stopped exactly once.
func StartTally() *Tally {
	t := &Tally{totals: map[string]Total{}}
	attach(t)
	return t
}

func (t *Tally) observe(event Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := t.totals[event.Type]
	t.totals[event.Type] = Total{
		event.Type, event.Kind, old.Count + 1, old.Time + event.Duration, max(old.Longest, event.Duration),
	}
}

// Stop ends the tally and returns its totals, the most time first.
func (t *Tally) Stop() []Total {
	detach(t)
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.totals), func(a, b Total) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Type, b.Type))
	})
}
