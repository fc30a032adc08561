package prim

import (
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// ScanOrder says along which axis a scan runs, and how.
type ScanOrder struct {
	Axis int
	// Exclusive leaves each element out of its own result.
	Exclusive bool
	// Reverse starts from the end.
	Reverse bool
}

// scanRow is the number of neighbouring scans from which they are done together, on vectors.
const scanRow = 8

// Scan fills dst, which does not share src's memory, with the running results of an operation that Reduce takes.
func Scan(team parallel.Team, operation Operation, dst, src *tensor.Tensor, order ScanOrder) {
	if src.DType().Is(tensor.Halves) {
		inWider(team, tensor.Float32, dst, src, func(dst, src *tensor.Tensor) { Scan(team, operation, dst, src, order) })
		return
	}
	if src.Count() == 0 {
		return
	}
	loop, size := operation.For(src.DType()), src.DType().Size()
	length, inner := src.Dim(order.Axis), src.Shape()[order.Axis+1:].Count()
	width, first, step := min(inner, columnTile), 0, inner
	if inner < scanRow && loop.scan != nil {
		width = 1
	}
	if order.Reverse {
		first, step = (length-1)*inner, -inner
	}
	tiles := (inner + width - 1) / width
	team.For(src.Count()/(length*inner)*tiles, parallel.Grain(length*width*loop.Cost), func(start, end int) {
		for task := start; task < end; task++ {
			column, count := task%tiles*width, length
			at, columns := task/tiles*length*inner+first+column, min(width, inner-column)
			to, from := SpanOf(dst, at, columns), SpanOf(src, at, columns)
			if order.Exclusive {
				loop.fold(to, Span{})
				count--
				if count == 0 {
					continue
				}
				to = to.part(step, columns, size)
			}
			scanRows(loop, to, from, count, step, size)
		}
	})
}

// scanRows scans count rows that start step elements apart.
func scanRows(loop *Loop, dst, src Span, count, step, size int) {
	if dst.Count == 1 && loop.scan != nil {
		loop.scan(dst.Data, src.Data, count, step*size)
		return
	}
	copy(dst.bytes(size), src.bytes(size))
	for range count - 1 {
		previous := dst
		dst, src = dst.part(step, dst.Count, size), src.part(step, dst.Count, size)
		loop.Run(dst, Operands{previous, src})
	}
}

func runningSums[T tensor.Number](dst, src unsafe.Pointer, count, stride int) {
	var sum T
	for i := range count {
		sum += *(*T)(unsafe.Add(src, i*stride))
		*(*T)(unsafe.Add(dst, i*stride)) = sum
	}
}

func runningProducts[T tensor.Number](dst, src unsafe.Pointer, count, stride int) {
	product := T(1)
	for i := range count {
		product *= *(*T)(unsafe.Add(src, i*stride))
		*(*T)(unsafe.Add(dst, i*stride)) = product
	}
}
