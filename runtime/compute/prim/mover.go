package prim

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// planeMover moves rows.size by cols.size elements.
type planeMover func(dst, src unsafe.Pointer, rows, cols copyAxis)

// mover holds the loops that move one kind of element. Plain dtypes of one size are one kind. Strings and objects
// are kinds of their own, because the garbage collector must see their pointers move.
type mover struct {
	size  int
	plain bool

	strided    planeMover
	runs       planeMover // Rows are contiguous on both sides.
	repeats    planeMover // Each row of the destination is contiguous, and repeats one element.
	transposed planeMover // The destination's rows and the source's columns are contiguous.

	gather  func(dst, src *tensor.Tensor, dstAt, srcAt, width int, picks []int)
	scatter func(dst, src *tensor.Tensor, width int, moves rowMoves)
}

func newMover[T any](plain bool, transposed planeMover) *mover {
	runs := moveRuns[T]
	if plain {
		runs = movePlainRuns[T]
	}
	return &mover{
		size: int(unsafe.Sizeof(*new(T))), plain: plain,
		strided: moveStrided[T], runs: runs, repeats: moveRepeats[T], transposed: transposed,
		gather: gatherSlices[T], scatter: scatterSlices[T],
	}
}

var (
	moversBySize = [...]*mover{
		1:  newMover[uint8](true, moveInWords[uint8]),
		2:  newMover[uint16](true, moveInWords[uint16]),
		3:  newMover[[3]uint8](true, moveInBands[[3]uint8]), // With 12, for the pixels of colour images.
		4:  newMover[uint32](true, moveInTiles),
		8:  newMover[uint64](true, moveLongsInTiles),
		12: newMover[[3]uint32](true, moveInBands[[3]uint32]),
		16: newMover[[2]uint64](true, moveInBands[[2]uint64]),
		32: newMover[[4]uint64](true, moveInBands[[4]uint64]),
	}
	stringMover = newMover[string](false, moveInBands[string])
	objectMover = newMover[tensor.Object](false, moveInBands[tensor.Object])
)

func moverOf(dtype tensor.DType) *mover {
	switch size := dtype.Size(); {
	case size > 0:
		return moversBySize[size]
	case dtype == tensor.String:
		return stringMover
	}
	return objectMover
}

// widened returns the mover that takes count neighbouring elements as one, or nil.
func (m *mover) widened(count int) *mover {
	if !m.plain || count*m.size >= len(moversBySize) {
		return nil
	}
	return moversBySize[count*m.size]
}

// shortRun is the length below which a loop beats a call of memmove.
const shortRun = 4

func moveStrided[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	if cols.size < shortRun && cols.size < rows.size {
		rows, cols = cols, rows
	}
	for row := range rows.size {
		moveLine[T](unsafe.Add(dst, row*rows.dst), unsafe.Add(src, row*rows.src), cols)
	}
}

func moveLine[T any](dst, src unsafe.Pointer, line copyAxis) {
	left, to, from, toStep, fromStep := line.size, 0, 0, line.dst, line.src
	for ; left >= 4; left, to, from = left-4, to+4*toStep, from+4*fromStep {
		first, source := unsafe.Add(dst, to), unsafe.Add(src, from)
		*elementAt[T](first, 0) = *elementAt[T](source, 0)
		*elementAt[T](first, toStep) = *elementAt[T](source, fromStep)
		first, source = unsafe.Add(first, 2*toStep), unsafe.Add(source, 2*fromStep)
		*elementAt[T](first, 0) = *elementAt[T](source, 0)
		*elementAt[T](first, toStep) = *elementAt[T](source, fromStep)
	}
	for ; left > 0; left, to, from = left-1, to+toStep, from+fromStep {
		*elementAt[T](dst, to) = *elementAt[T](src, from)
	}
}

func elementAt[T any](base unsafe.Pointer, offset int) *T { return (*T)(unsafe.Add(base, offset)) }

// moveReversed32 moves rows that are contiguous on both sides, and run backwards in the source.
func moveReversed32(dst, src unsafe.Pointer, rows, cols copyAxis) {
	const size = 4
	for row := range rows.size {
		simd.Reverse32(runAt[uint32](dst, row*rows.dst, cols.size),
			runAt[uint32](src, row*rows.src-(cols.size-1)*size, cols.size))
	}
}

func runAt[T any](base unsafe.Pointer, offset, count int) []T {
	return unsafe.Slice((*T)(unsafe.Add(base, offset)), count)
}

func moveRuns[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	if cols.size < shortRun {
		moveStrided[T](dst, src, rows, cols)
		return
	}
	for row := range rows.size {
		copy(runAt[T](dst, row*rows.dst, cols.size), runAt[T](src, row*rows.src, cols.size))
	}
}

// movePlainRuns spares runs as short as the channels of a pixel the call of memmove.
func movePlainRuns[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	switch bytes := cols.size * bytesOf[T](); {
	case bytes >= 8 && bytes < 16:
		moveBothEnds[uint64](dst, src, rows, bytes)
	case bytes >= 16 && bytes <= 32:
		moveBothEnds[[2]uint64](dst, src, rows, bytes)
	default:
		moveRuns[T](dst, src, rows, cols)
	}
}

// moveBothEnds is for runs that hold from one End to two.
func moveBothEnds[End any](dst, src unsafe.Pointer, rows copyAxis, bytes int) {
	last := bytes - bytesOf[End]()
	for row := range rows.size {
		to, from := unsafe.Add(dst, row*rows.dst), unsafe.Add(src, row*rows.src)
		head, tail := *(*End)(from), *(*End)(unsafe.Add(from, last))
		*(*End)(to), *(*End)(unsafe.Add(to, last)) = head, tail
	}
}

const (
	// repeatSeed is how many elements of a row are set one by one, before copying takes over.
	repeatSeed = 16
	// repeatPatternBytes caps the part of a row that is copied over the rest, so that it stays in the first cache.
	repeatPatternBytes = 8 << 10
)

func moveRepeats[T any](dst, src unsafe.Pointer, rows, cols copyAxis) {
	for row := range rows.size {
		run := runAt[T](dst, row*rows.dst, cols.size)
		if src == unsafe.Pointer(&zeroElement) {
			clear(run)
			continue
		}
		value, done := *(*T)(unsafe.Add(src, row*rows.src)), min(repeatSeed, len(run))
		for i := range run[:done] {
			run[i] = value
		}
		for done < len(run) {
			done += copy(run[done:], run[:min(done, repeatPatternBytes/cols.dst)])
		}
	}
}
