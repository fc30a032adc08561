// Package telemetry declares the metrics that the runtime keeps of its own work.
package telemetry

import (
	"time"

	"libtfgo/monitoring"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

var (
	eagerOps = counter("/tfgo/eager/ops", "Ops executed eagerly, by type.", "op")
	failures = counter("/tfgo/errors", "Eager ops and session runs that failed, by status code.", "source", "code")

	// GraphOps counts the kernels that graphs have run.
	GraphOps = counter("/tfgo/graph/ops", "Kernels run by sessions and functions, after optimisation.").Cell()
	// KernelCacheHits counts the eager ops whose kernel was built already.
	KernelCacheHits = counter("/tfgo/eager/kernel_cache_hits", "Eager ops whose kernel was in the cache.").Cell()
	// KernelCacheMisses counts the eager ops whose kernel had to be built.
	KernelCacheMisses = counter("/tfgo/eager/kernel_cache_misses", "Eager ops whose kernel had to be built.").Cell()

	// The buckets run from 10 µs to 84 s.
	sessionSeconds = monitoring.Must(monitoring.Default.NewSampler("/tfgo/session/run_seconds",
		"Duration of session runs.", monitoring.Must(monitoring.ExponentialBuckets(1e-5, 2, 24)))).Cell()
)

func init() {
	monitoring.Must(monitoring.Default.NewComputedGauge("/tfgo/memory/in_use_bytes",
		"Tensor memory that the library has allocated and not freed.", buffer.InUse))
	monitoring.Must(monitoring.Default.NewComputedGauge("/tfgo/memory/peak_bytes",
		"High-water mark of tensor memory, with the small blocks kept for reuse.", buffer.Peak))
}

func counter(name, help string, labels ...string) *monitoring.Counter {
	return monitoring.Must(monitoring.Default.NewCounter(name, help, labels...))
}

// EagerOps returns the count of eager ops of one type. Keep it beside the cached kernel.
func EagerOps(opType string) *monitoring.CounterCell { return eagerOps.Cell(opType) }

// EagerOpFailed counts an eager op that ended with err.
func EagerOpFailed(err error) { countFailure("eager", err) }

// SessionRan counts a session run that began at start and has just ended with err, which may be nil.
func SessionRan(start time.Time, err error) {
	sessionSeconds.Add(time.Since(start).Seconds())
	if err != nil {
		countFailure("session", err)
	}
}

func countFailure(source string, err error) {
	failures.Cell(source, status.CodeOf(err).String()).Add(1)
}
