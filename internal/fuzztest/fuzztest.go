// Package fuzztest holds what the fuzz tests share: the rules that every input must keep, and edits that leave a
// message well-formed enough to get past its parser.
package fuzztest

import (
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

const (
	// MaxTensorBytes makes a huge tensor an error, as it would be on a small machine.
	MaxTensorBytes = 4 << 20
	// maxHeapBytes bounds what one input may take from the Go heap, whose exhaustion would end the process.
	maxHeapBytes = 128 << 20
	// Patience is how long an input may run before it is cancelled. Go's fuzzer reports one that goes on for ten seconds.
	Patience = 100 * time.Millisecond
)

// Watch fails the test if, by the time that it ends, the library has recovered from a panic, leaked tensor memory or
// taken much of the Go heap.
func Watch(t *testing.T) {
	t.Helper()
	bug, inUse, heap := status.LastBug(), buffer.InUse(), heapAllocated()
	buffer.LowerLimit(MaxTensorBytes)
	debug.SetPanicOnFault(true)
	t.Cleanup(func() {
		buffer.LowerLimit(0)
		switch {
		case status.LastBug() != bug: //nolint:errorlint // Each bug is a value of its own.
			t.Error(status.LastBug())
		case t.Failed():
		case buffer.InUse() != inUse:
			t.Errorf("%d bytes leaked", buffer.InUse()-inUse)
		case heapAllocated()-heap > maxHeapBytes:
			t.Errorf("the Go heap gave %d bytes", heapAllocated()-heap)
		}
	})
}

func heapAllocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// poorWording matches a message that is next to nothing, or in which formatting went wrong.
var poorWording = regexp.MustCompile(`^\S*$|%!\w?\((MISSING|EXTRA|BADINDEX|PANIC|[\w.*\[\]]+=)|: <nil>$`)

// Refused reports whether there is an error, and fails the test unless that has a code and a real message.
func Refused(t *testing.T, err error) bool {
	t.Helper()
	if code := status.CodeOf(err); code == status.Unknown || err != nil && poorWording.MatchString(err.Error()) {
		t.Errorf("a poor error, with the code %v: %.1000v", code, err)
	}
	return err != nil
}

// Team returns a team that is cancelled once its patience has run out.
func Team(t *testing.T) parallel.Team {
	stop := new(cancel.Manager)
	timer := time.AfterFunc(Patience, func() { stop.Cancel(cancel.ErrCancelled) })
	t.Cleanup(func() { timer.Stop() })
	return parallel.Team{Limit: 1, Cancel: stop}
}
