package buffer

import (
	"math"
	"sync/atomic"
	"unsafe"
)

var lowered atomic.Int64

// LowerLimit makes any one allocation above so many bytes an error, for a test. Zero lifts the cap.
func LowerLimit(bytes int64) { lowered.Store(bytes) }

// Allocator is a test's source of blocks, which InUse does not count.
type Allocator interface {
	Alloc(size int) unsafe.Pointer
	Free(unsafe.Pointer)
}

const substituteClass = math.MaxUint16

var substitute Allocator

// Substitute makes all later blocks come from an allocator, or with nil from this package again. Nothing may allocate
// meanwhile, and the blocks of an earlier allocator must have been freed.
func Substitute(allocator Allocator) { substitute = allocator }
