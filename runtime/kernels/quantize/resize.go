package quantize

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	_ "libtfgo/runtime/kernels/image" // Registers ResizeBilinear.
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "QuantizedResizeBilinear", New: newResize})
}

// The bits after the point in the weights of a resize.
const (
	byteWeightBits = 7
	wordWeightBits = 30
)

func newResize(a *op.Attrs) op.Kernel {
	plain, grid := plainKernel("ResizeBilinear", a), resizing.ReadGrid(a)
	return op.Kernel{Shape: withRanges(2, plain.Shape), Run: func(c *op.Call) {
		scaleOf(c, 0, 2).publish(c)
		switch c.OutType(0) {
		case tensor.QUint8:
			resize[uint8](c, grid, byteWeightBits)
		case tensor.QInt32:
			resize[int32](c, grid, wordWeightBits)
		default:
			plain.Run(c)
		}
	}}
}

// resize interpolates in fixed point.
func resize[T uint8 | int32](c *op.Call, grid resizing.Grid, bits uint8) {
	shape, in, out := c.Shape(0), op.In[T](c, 0), op.Out[T](c, 0)
	if len(out) == 0 {
		return
	}
	if shape.Equal(c.OutShape(0)) {
		copy(out, in)
		return
	}
	down, across := grid.Axes(shape, c.OutShape(0))
	rows, columns, channels := down.Places(), across.Places(), shape[3]
	stride, width := shape[2]*channels, len(columns)*channels
	c.Team().For(shape[0]*len(rows), parallel.Grain(4*prim.CostScalar*width), func(start, end int) {
		for line := start; line < end; line++ {
			image, row := in[line/len(rows)*shape[1]*stride:], rows[line%len(rows)]
			above, below := image[int(row.Low)*stride:], image[int(row.High)*stride:]
			blendRows(out[line*width:][:width], above, below, row.Fraction, columns, bits)
		}
	})
}

// blendRows fills a row of the result that lies a fraction of the way from the row above to the one below.
func blendRows[T uint8 | int32](dst, above, below []T, fraction float32, columns []simd.Between, bits uint8) {
	channels, one := len(dst)/len(columns), int64(1)<<bits
	down := int64(fraction * float32(one))
	// The shift rounds towards zero, as a division by one would.
	whole := func(x int64) int64 { return (x + (x>>63)&(one-1)) >> bits }
	for x, column := range columns {
		left, right, across := int(column.Low)*channels, int(column.High)*channels, int64(column.Fraction*float32(one))
		for i := range channels {
			top := widen(above[left+i])*(one-across) + widen(above[right+i])*across
			bottom := widen(below[left+i])*(one-across) + widen(below[right+i])*across
			dst[x*channels+i] = T(whole(top + whole(bottom-top)*down + one/2))
		}
	}
}
