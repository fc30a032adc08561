// Package stats collects the RunMetadata that a caller has asked for: the time of each op, and the graphs of functions.
package stats

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/internal/limits"
	"libtfgo/internal/warn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/system"
)

// Collector gathers metadata from any number of threads. A nil Collector wants none.
type Collector struct {
	times, graphs atomic.Bool

	mutex     sync.Mutex
	devices   []*tfpb.DeviceStepStats
	ops       int
	functions []*tfpb.RunMetadata_FunctionGraphs
	seen      map[any]bool
}

// Collect says what is wanted from now on.
func (c *Collector) Collect(times, graphs bool) {
	c.times.Store(times)
	c.graphs.Store(graphs)
}

// WantsTimes reports whether ops should be passed to AddOp.
func (c *Collector) WantsTimes() bool { return c != nil && c.times.Load() }

// WantsGraphs reports whether functions should be passed to AddFunction.
func (c *Collector) WantsGraphs() bool { return c != nil && c.graphs.Load() }

// AddOp records an op that began at start and has just ended.
func (c *Collector) AddOp(device, node, opType string, start time.Time) {
	took := time.Since(start)
	record := &tfpb.NodeExecStats{
		NodeName: node, TimelineLabel: node + " = " + opType + "()", ThreadId: uint32(system.ThreadID()),
		ScheduledMicros: start.UnixMicro(), AllStartMicros: start.UnixMicro(),
		OpEndRelMicros: took.Microseconds(), AllEndRelMicros: took.Microseconds(),
		ScheduledNanos: start.UnixNano(), AllStartNanos: start.UnixNano(),
		OpEndRelNanos: took.Nanoseconds(), AllEndRelNanos: took.Nanoseconds(),
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.ops++
	if c.ops > limits.RecordedOps {
		return
	}
	at := slices.IndexFunc(c.devices, func(d *tfpb.DeviceStepStats) bool { return d.Device == device })
	if at < 0 {
		at, c.devices = len(c.devices), append(c.devices, &tfpb.DeviceStepStats{Device: device})
	}
	c.devices[at].NodeStats = append(c.devices[at].NodeStats, record)
}

// AddFunction records the graphs of a function, once for each key between two exports.
func (c *Collector) AddFunction(key any, graphs func() *tfpb.RunMetadata_FunctionGraphs) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.seen == nil {
		c.seen = map[any]bool{}
	}
	if !c.seen[key] {
		c.seen[key], c.functions = true, append(c.functions, graphs())
	}
}

// Export returns what has been collected, and forgets it.
func (c *Collector) Export() *tfpb.RunMetadata {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	metadata := &tfpb.RunMetadata{FunctionGraphs: c.functions}
	if c.devices != nil {
		metadata.StepStats = &tfpb.StepStats{DevStats: c.devices}
	}
	if c.ops > limits.RecordedOps {
		warn.Printf("the run metadata holds the first %d ops, and leaves out %d",
			limits.RecordedOps, c.ops-limits.RecordedOps)
	}
	c.devices, c.ops, c.functions, c.seen = nil, 0, nil, nil
	return metadata
}
