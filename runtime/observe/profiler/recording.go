package profiler

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/limits"
	"libtfgo/internal/shard"
	"libtfgo/runtime/base/status"
)

const eventsPerChunk = 512

// recordingRuns is true from Start to Stop.
var recordingRuns atomic.Bool

// Recording collects the spans of the whole process. One runs at a time.
type Recording struct {
	began   time.Time
	limit   int64
	offered atomic.Int64
	logs    [shard.Count]eventLog
	stop    func() *Profile
}

// An eventLog grows by chunks, so that no op waits for a large copy.
type eventLog struct {
	sync.Mutex
	chunks [][]Event
	closed bool
	_      shard.Padding
}

// Start begins a recording that keeps the first maxEvents spans to end, and counts the rest. A limit of 0, or one above
// limits.ProfilerEvents, means limits.ProfilerEvents. The error is UNAVAILABLE if another recording is running.
func Start(maxEvents uint64) (*Recording, error) {
	if !recordingRuns.CompareAndSwap(false, true) {
		return nil, status.Errorf(status.Unavailable, "another profiler is recording")
	}
	if maxEvents == 0 {
		maxEvents = limits.ProfilerEvents
	}
	r := &Recording{began: time.Now(), limit: int64(min(maxEvents, limits.ProfilerEvents))}
	r.stop = sync.OnceValue(r.finish)
	attach(r)
	return r, nil
}

func (r *Recording) observe(event Event) {
	if r.offered.Add(1) > r.limit {
		return
	}
	log := &r.logs[uint32(event.Thread)%shard.Count]
	log.Lock()
	defer log.Unlock()
	if log.closed {
		return
	}
	if len(log.chunks) == 0 || len(log.chunks[len(log.chunks)-1]) == eventsPerChunk {
		log.chunks = append(log.chunks, make([]Event, 0, eventsPerChunk))
	}
	last := &log.chunks[len(log.chunks)-1]
	*last = append(*last, event)
}

// Stop ends the recording and returns it, without the spans that are still open. Later calls return the same Profile.
func (r *Recording) Stop() *Profile { return r.stop() }

func (r *Recording) finish() *Profile {
	detach(r)
	recordingRuns.Store(false)
	var chunks [][]Event
	for i := range r.logs {
		log := &r.logs[i]
		log.Lock()
		chunks = append(chunks, log.chunks...)
		log.chunks, log.closed = nil, true
		log.Unlock()
	}
	profile := &Profile{Began: r.began, Length: time.Since(r.began), Dropped: max(r.offered.Load()-r.limit, 0)}
	events, origin := slices.Concat(chunks...), r.began.Sub(epoch)
	for i := range events {
		events[i].Start -= origin
	}
	profile.Lines = arrange(events)
	return profile
}
