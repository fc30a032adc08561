package buffer

import (
	"math/bits"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"libtfgo/internal/environ"
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

const (
	limitVariable = "TFGO_MEMORY_LIMIT"
	// auditBytes is how much may be allocated between two checks of the whole process's memory, which take system calls.
	auditBytes = 8 << 20
)

// bound is a limit on memory, with the name of what sets it for messages.
type bound struct {
	bytes  int64
	source string
}

var (
	// setting is the value of limitVariable, or zero.
	setting      atomic.Int64
	firstReading sync.Once
	// charged is the tensor memory that is held, in use or kept for reuse.
	charged   atomic.Int64
	unaudited atomic.Int64
)

// ReadLimit takes the limit from the environment anew. A bad value is an error, and leaves the limit as it was.
func ReadLimit() error {
	text, bytes := environ.Get(limitVariable), int64(0)
	if text != "" {
		var err error
		if bytes, err = limits.ParseBytes(text); err != nil {
			return status.Invalidf("%s is %q: %v", limitVariable, text, err)
		}
	}
	setting.Store(bytes)
	return nil
}

// limit returns the cap on tensor memory.
func limit() bound {
	firstReading.Do(func() { _ = ReadLimit() }) // The first context or session reports a bad value.
	if bytes := setting.Load(); bytes > 0 {
		return bound{bytes, limitVariable}
	}
	return systemMemory()
}

// CheckSize returns RESOURCE_EXHAUSTED if count elements of the given size would not fit even in an empty process.
func CheckSize(count, size int) error {
	overflow, bytes := bits.Mul64(uint64(count), uint64(size))
	if overflow == 0 && bytes <= maxSmall {
		return nil
	}
	most := processMemory()
	if bytes := lowered.Load(); bytes > 0 {
		most = bound{bytes, "a test"}
	}
	if overflow != 0 || bytes > uint64(most.bytes) {
		return status.Errorf(status.ResourceExhausted,
			"out of memory: %d elements of %d bytes are more than the %d bytes that %s allows",
			count, size, most.bytes, most.source)
	}
	return nil
}

// processMemory is what the whole process may occupy. A limit that the user sets above the system's overrides that.
func processMemory() bound {
	if set := limit(); set.bytes > systemMemory().bytes {
		return set
	}
	return systemMemory()
}

// Check returns RESOURCE_EXHAUSTED unless there is room now for count elements of the given size. Call it before taking
// them from the Go heap, whose own failure ends the process.
func Check(count, size int) error {
	if err := CheckSize(count, size); err != nil || count*size <= maxSmall {
		return err
	}
	err := Charge(count * size)
	if err == nil {
		Refund(count * size)
	}
	return err
}

// CheckProcess is Check for what is no part of a tensor, such as a graph: it must fit in the process, whatever the
// limit on tensors.
func CheckProcess(count, size int) error {
	if err := CheckSize(count, size); err != nil || count*size <= maxSmall {
		return err
	}
	return retryFreed(func() error { return audit(int64(count * size)) })
}

// Charge counts memory towards the limit until its Refund, or returns RESOURCE_EXHAUSTED. Before it refuses, it gives
// back what is free. The caller must hold no lock of this package.
func Charge(size int) error {
	if int64(size) > limit().bytes { // Nothing that is given back would help.
		return tryCharge(int64(size))
	}
	return retryFreed(func() error { return tryCharge(int64(size)) })
}

// retryFreed calls try until it succeeds. After each failure it returns more free memory to the system, starting with
// what is cheapest to return.
func retryFreed(try func() error) error {
	for _, free := range [...]func(){Trim, debug.FreeOSMemory} {
		if try() == nil {
			return nil
		}
		free()
	}
	return try()
}

// Refund takes back a Charge.
func Refund(size int) { charged.Add(-int64(size)) }

func tryCharge(size int64) error {
	most, held := limit(), charged.Load()
	for ; size <= most.bytes-held; held = charged.Load() {
		if err := audit(size); err != nil || charged.CompareAndSwap(held, held+size) {
			return err
		}
	}
	return noRoom(size, "tensors hold", held, most)
}

// audit asks whether the process as a whole, with the host's memory and the Go heap, has room for size more bytes.
func audit(size int64) error {
	if unaudited.Add(size) < auditBytes {
		return nil
	}
	unaudited.Store(auditBytes) // If this check fails, the next request is checked too.
	used := system.ProcessUsage()
	if most := processMemory(); size > most.bytes-used.Resident {
		return noRoom(size, "the process holds", used.Resident, most)
	}
	if err := checkAddressSpace(used, size); err != nil {
		return err
	}
	unaudited.Store(0)
	return nil
}

func noRoom(size int64, holder string, held int64, most bound) error {
	return status.Errorf(status.ResourceExhausted,
		"out of memory: no room for %d bytes, as %s %d of the %d that %s allows", size, holder, held, most.bytes, most.source)
}
