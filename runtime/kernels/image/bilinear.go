package image

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

// interpolate writes a row of dst every pitch elements, from the rows of an image. Neighbouring rows of dst mostly lie
// between the same rows of the image, so the last two are kept.
func interpolate(dst []float32, pitch int, rowAt func(int) []float32, channels int, rows, columns []simd.Between) {
	width := len(columns) * channels
	kept := buffer.NewScratch[float32](2 * width)
	defer kept.Free()
	held := [2]int32{-1, -1}
	slotOf := func(row, spared int32) int32 {
		slot := int32(0)
		if held[0] != row && (held[1] == row || held[0] == spared) {
			slot = 1
		}
		if held[slot] != row {
			held[slot] = row
			simd.LerpRows(kept.Data[int(slot)*width:], rowAt(int(row)), channels, columns)
		}
		return slot
	}
	slots := make([]simd.Between, 1)
	for y, row := range rows {
		slots[0] = simd.Between{Low: slotOf(row.Low, row.High), High: slotOf(row.High, row.Low), Fraction: row.Fraction}
		simd.LerpRows(dst[y*pitch:], kept.Data, width, slots)
	}
}

func resizeBilinear(c *op.Call, g resizing.Grid) {
	in := c.Shape(0)
	if in.Equal(c.OutShape(0)) {
		c.SetOut(0, c.Converted(c.In(0), tensor.Float32))
		return
	}
	computeInFloat32(c, func(out *tensor.Tensor) {
		down, across := g.Axes(in, out.Shape())
		rows, columns := down.Places(), across.Places()
		dst, src, widen := tensor.Data[float32](out), c.In(0), prim.Conversion(tensor.Float32, c.In(0).DType())
		stride, width := in[2]*in[3], len(columns)*in[3]
		forRows(c.Team(), in[0], len(rows), width, func(image, start, end int) {
			top := image * in[1]
			rowAt := func(row int) []float32 { return tensor.Data[float32](src)[(top+row)*stride:][:stride] }
			if src.DType() != tensor.Float32 { // A smaller result needs only some rows widened.
				widened := buffer.NewScratch[float32](stride)
				defer widened.Free()
				rowAt = func(row int) []float32 {
					widen.Run(prim.SliceSpan(widened.Data), prim.Operands{prim.SpanOf(src, (top+row)*stride, stride)})
					return widened.Data
				}
			}
			interpolate(dst[(image*len(rows)+start)*width:], width, rowAt, in[3], rows[start:end], columns)
		})
	})
}

// forRows shares out the rows of count images. Each call of body gets neighbouring rows of one image.
func forRows(team parallel.Team, count, height, costPerRow int, body func(image, start, end int)) {
	team.For(count*height, parallel.Grain(costPerRow), func(start, end int) {
		for start < end {
			image, row := start/height, start%height
			rows := min(end-start, height-row)
			body(image, row, row+rows)
			start += rows
		}
	})
}
