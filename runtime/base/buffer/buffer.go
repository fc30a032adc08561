// Package buffer allocates aligned memory outside the Go heap, recycles it by size class and counts what is in use.
package buffer

import (
	"math/bits"
	"unsafe"

	"libtfgo/runtime/base/status"
)

// Alignment is the alignment of every block, in bytes. A block's capacity is a multiple of it too.
const Alignment = 64

// Block is a piece of memory that its holder must Free exactly once. The zero Block holds nothing.
type Block struct {
	data  unsafe.Pointer
	class uint16
	shard uint8
}

// Alloc returns at least size bytes with arbitrary contents, or RESOURCE_EXHAUSTED.
func Alloc(size int) (Block, error) {
	if uint(size) <= maxSmall && substitute == nil {
		return allocSmall(classOf(size))
	}
	if err := CheckSize(size, 1); err != nil {
		return Block{}, err
	}
	if substitute != nil {
		return Block{data: substitute.Alloc(size), class: substituteClass}, nil
	}
	return allocLarge(classOf(size))
}

// Pointer returns the start of the block.
func (b Block) Pointer() unsafe.Pointer { return b.data }

// Free hands the block back for reuse.
func (b Block) Free() {
	switch {
	case b.data == nil:
	case b.class < smallClasses:
		freeSmall(b)
	case b.class == substituteClass:
		substitute.Free(b.data)
	default:
		freeLarge(b)
	}
}

// Scratch is a kernel's working memory. T must hold no Go pointers.
type Scratch[T any] struct {
	Data []T
	Block
}

// NewScratch returns count elements with arbitrary contents, or throws RESOURCE_EXHAUSTED. Defer its Free.
func NewScratch[T any](count int) Scratch[T] {
	size := int(unsafe.Sizeof(*new(T)))
	status.Check(CheckSize(count, size))
	block := status.Must(Alloc(count * size))
	return Scratch[T]{unsafe.Slice((*T)(block.data), count), block}
}

// Make is make([]T, count) for a count that comes from a caller or a file. It throws RESOURCE_EXHAUSTED where Go
// would end the process.
func Make[T any](count int) []T {
	status.Check(Check(count, int(unsafe.Sizeof(*new(T)))))
	return make([]T, count)
}

// Size classes are the multiples of 64 up to 512, and then eight to each doubling, so at most an eighth is wasted.
const (
	classesPerDoubling = 8
	linearLimit        = classesPerDoubling * Alignment
)

func classOf(size int) uint16 {
	if size <= linearLimit {
		return uint16(max(size-1, 0) / Alignment)
	}
	doublings := bits.Len(uint(size-1) / linearLimit)
	return uint16(doublings*classesPerDoubling + (size-1)>>(doublings-1)/Alignment - classesPerDoubling)
}

func sizeOf(class uint16) int {
	doublings, step := int(class)/classesPerDoubling, int(class)%classesPerDoubling+1
	if doublings == 0 {
		return step * Alignment
	}
	return (classesPerDoubling + step) * Alignment << (doublings - 1)
}
