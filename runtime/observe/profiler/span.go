// Package profiler records when ops and session runs begin and end.
//
// Code that runs an op brackets it with a span. While nobody watches, that costs one atomic load:
//
//	span := profiler.Begin(profiler.Op, nodeName, opType)
//	...
//	span.End()
//
// Where the names cost something to find, test On first.
package profiler

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/system"
)

// Kind says what a span covers.
type Kind uint8

// The kinds of span.
const (
	Op  Kind = iota // one kernel, run eagerly or as a graph node
	Run             // a session run, or other work that holds ops
)

// Event is a finished span.
type Event struct {
	Name     string // the node's name; for an eager op, its type
	Type     string // the op's type, or the kind of run, such as "SessionRun"
	Start    time.Duration
	Duration time.Duration
	Thread   int32 // the thread on which it began
	Kind     Kind
}

// A watcher is told of each span that began while it was attached. Event.Start counts from epoch.
type watcher interface{ observe(Event) }

var (
	watchers atomic.Pointer[[]watcher] // nil when there is none; replaced whole
	changing sync.Mutex
	epoch    = time.Now()
)

func attach(w watcher) {
	changing.Lock()
	defer changing.Unlock()
	next := []watcher{w}
	if old := watchers.Load(); old != nil {
		next = append(next, *old...)
	}
	watchers.Store(&next)
}

func detach(w watcher) {
	changing.Lock()
	defer changing.Unlock()
	next := slices.DeleteFunc(slices.Clone(*watchers.Load()), func(other watcher) bool { return other == w })
	if len(next) == 0 {
		watchers.Store(nil)
	} else {
		watchers.Store(&next)
	}
}

// On reports whether spans are being watched.
func On() bool { return watchers.Load() != nil }

// Span is work in progress. The zero Span records nothing.
type Span struct{ open *openSpan }

type openSpan struct {
	event    Event
	watchers []watcher
}

var openSpans = sync.Pool{New: func() any { return new(openSpan) }}

// Begin starts a span. The strings are kept, so they must not be views of C memory.
func Begin(kind Kind, name, opType string) Span {
	if watchers.Load() == nil {
		return Span{}
	}
	return begin(kind, name, opType)
}

func begin(kind Kind, name, opType string) Span {
	current := watchers.Load()
	if current == nil {
		return Span{}
	}
	open := openSpans.Get().(*openSpan)
	*open = openSpan{Event{Name: name, Type: opType, Kind: kind, Thread: system.ThreadID()}, *current}
	open.event.Start = time.Since(epoch)
	return Span{open}
}

// End finishes the span. Call it at most once, on any goroutine.
func (s Span) End() {
	if s.open != nil {
		s.open.end()
	}
}

func (s *openSpan) end() {
	// Viewers hide an event without a duration, which a coarse clock can give.
	s.event.Duration = max(time.Since(epoch)-s.event.Start, 1)
	for _, w := range s.watchers {
		w.observe(s.event)
	}
	*s = openSpan{}
	openSpans.Put(s)
}
