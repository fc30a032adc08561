package prim

import (
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Concat fills dst with parts side by side. All are seen as matrices with the given number of rows, and have one
// dtype, which may be any.
func Concat(team parallel.Team, dst *tensor.Tensor, parts []*tensor.Tensor, rows int) {
	if dst.Count() == 0 {
		return
	}
	total := 0
	for _, part := range parts {
		total += part.Count()
	}
	if total != dst.Count() {
		panic("the parts do not fill " + dst.String())
	}
	size := dst.DType().Stride()
	if total*size < 2*copyGrainBytes {
		concatRange(dst, parts, rows, 0, total)
		return
	}
	team.For(total, copyGrainBytes/size, func(start, end int) { concatRange(dst, parts, rows, start, end) })
}

// concatRange fills the elements of dst from start to end. It takes whole rows a band at a time, so that a band
// stays in cache while each part adds its columns.
func concatRange(dst *tensor.Tensor, parts []*tensor.Tensor, rows, start, end int) {
	const bandBytes = 16 << 10
	element, width := moverOf(dst.DType()), dst.Count()/rows
	size := element.size
	for start < end {
		row, left := start/width, start%width
		height, right := 1, min(width, left+end-start)
		if left == 0 {
			height = max(min(end-start, bandBytes/size)/width, 1)
		}
		edge := 0
		for _, part := range parts {
			partWidth := part.Count() / rows
			if from, to := max(left, edge), min(right, edge+partWidth); from < to {
				element.runs(unsafe.Add(dst.Pointer(), (row*width+from)*size),
					unsafe.Add(part.Pointer(), (row*partWidth+from-edge)*size),
					copyAxis{height, width * size, partWidth * size}, copyAxis{to - from, size, size})
			}
			edge += partWidth
			if edge >= right {
				break
			}
		}
		start += height * (right - left)
	}
}
