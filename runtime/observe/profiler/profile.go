package profiler

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Profile is a finished recording.
type Profile struct {
	Began   time.Time
	Length  time.Duration
	Lines   []Line
	Dropped int64 // the spans that ended after the recording was full
}

// Line is a row in a trace viewer: events of one thread in order of their start, which counts from Profile.Began.
// They may nest but never cross.
type Line struct {
	Name   string
	Events []Event
}

// arrange sorts events into one line for each thread. A goroutine may leave its thread in the middle of a span, so two
// spans of a thread can cross; the later one then goes to an extra line.
func arrange(events []Event) []Line {
	slices.SortFunc(events, func(a, b Event) int {
		return cmp.Or(cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	var lines []Line
	for len(events) > 0 {
		thread, count := events[0].Thread, 1
		for count < len(events) && events[count].Thread == thread {
			count++
		}
		name := fmt.Sprintf("thread %d", thread)
		for rest, nth := events[:count], 1; len(rest) > 0; nth++ {
			var nested []Event
			nested, rest = splitCrossing(rest)
			lines = append(lines, Line{name, nested})
			name = fmt.Sprintf("thread %d (%d)", thread, nth+1)
		}
		events = events[count:]
	}
	return lines
}

// splitCrossing keeps in place the events that nest, and returns apart those that cross one of them.
func splitCrossing(events []Event) (nested, crossing []Event) {
	var ends []time.Duration // of the events that are open, outermost first
	nested = events[:0]
	for _, event := range events {
		for len(ends) > 0 && ends[len(ends)-1] <= event.Start {
			ends = ends[:len(ends)-1]
		}
		if end := event.Start + event.Duration; len(ends) == 0 || end <= ends[len(ends)-1] {
			nested, ends = append(nested, event), append(ends, end)
		} else {
			crossing = append(crossing, event)
		}
	}
	return nested, crossing
}
