package image

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

// nearest returns the original pixel that each resized one repeats.
func nearest(a resizing.Axis) []int32 {
	indexes := buffer.Make[int32](a.Resized)
	for i := range indexes {
		position := float32(i)
		if a.HalfPixel {
			position += 0.5
		}
		position *= a.Scale
		if a.AlignCorners {
			position = round(position)
		}
		indexes[i] = resizing.IndexWithin(floor(position), a.Original)
	}
	return indexes
}

// pixelPickers copy pixels of the common sizes in bytes without a call for each.
var pixelPickers = [...]func(dst, src []byte, columns []int32){
	1: pickPixels[[1]byte], 2: pickPixels[[2]byte], 3: pickPixels[[3]byte], 4: pickPixels[[4]byte],
	8: pickPixels[[8]byte], 12: pickPixels[[12]byte], 16: pickPixels[[16]byte],
}

func pickPixels[Pixel any](dst, src []byte, columns []int32) {
	to, from := slicex.As[Pixel](dst)[:len(columns)], slicex.As[Pixel](src)
	for x, column := range columns {
		to[x] = from[column]
	}
}

func pickColumns(dst, src []byte, pixel int, columns []int32) {
	if pixel < len(pixelPickers) && pixelPickers[pixel] != nil {
		pixelPickers[pixel](dst, src, columns)
		return
	}
	for x, column := range columns {
		copy(dst[x*pixel:][:pixel], src[int(column)*pixel:])
	}
}

func resizeNearest(c *op.Call, g resizing.Grid) {
	in, out := c.In(0), c.Out(0)
	if out.Count() == 0 {
		return
	}
	down, across := g.Axes(in.Shape(), out.Shape())
	rows, columns := nearest(down), nearest(across)
	pixel := in.Dim(3) * in.DType().Size()
	stride, width := in.Dim(2)*pixel, len(columns)*pixel
	forRows(c.Team(), in.Dim(0), len(rows), width/8, func(image, start, end int) {
		dst, src := out.Bytes()[image*len(rows)*width:], in.Bytes()[image*in.Dim(1)*stride:]
		for y := start; y < end; y++ {
			row := dst[y*width:][:width]
			if y > start && rows[y] == rows[y-1] {
				copy(row, dst[(y-1)*width:])
			} else {
				pickColumns(row, src[int(rows[y])*stride:][:stride], pixel, columns)
			}
		}
	})
}

func newResizeNearestGrad(a *op.Attrs) op.Kernel {
	g := resizing.ReadGrid(a)
	shape := func(s *op.Shapes) {
		grads, size := s.Ranked(0, 4), sizesAt(s, 1, 2, 1)
		s.Set(0, grads[0], size[0], size[1], grads[3])
	}
	return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: sumNearest[float32](g), tensor.Float64: sumNearest[float64](g), tensor.Int32: sumNearest[int32](g),
	})}
}

// sumNearest adds the gradient of each resized pixel to the original one that it repeats.
func sumNearest[T tensor.Real](g resizing.Grid) func(*op.Call) {
	return func(c *op.Call) {
		dst, grads, in, out := op.Out[T](c, 0), op.In[T](c, 0), c.Shape(0), c.OutShape(0)
		clear(dst)
		if len(grads) == 0 {
			return
		}
		down, across := g.Axes(out, in)
		rows, columns, channels := nearest(down), nearest(across), in[3]
		c.Team().Tasks(in[0], func(_, image int) {
			for y, row := range rows {
				sums, src := dst[(image*out[1]+int(row))*out[2]*channels:], grads[(image*in[1]+y)*in[2]*channels:]
				for x, column := range columns {
					sum := sums[int(column)*channels:][:channels]
					for i, grad := range src[x*channels:][:channels] {
						sum[i] += grad
					}
				}
			}
		})
	}
}
