package conv

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Dilation2D", New: newDilation(dilated)},
		op.Def{Name: "Dilation2DBackpropInput", New: newDilation(gradientOfInput)},
		op.Def{Name: "Dilation2DBackpropFilter", New: newDilation(gradientOfFilter)},
	)
}

// dilationResult says which of the three ops runs. For a gradient, it is also the index of the input whose shape the
// result has.
type dilationResult int

const (
	gradientOfInput dilationResult = iota
	gradientOfFilter
	dilated
)

// dilation finds in each window the greatest sum of an input and a weight.
type dilation struct {
	windows.Sliding
	result dilationResult
	dtype  tensor.DType
}

func newDilation(result dilationResult) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		d := &dilation{windows.ReadSliding(a, 2), result, a.Type("T")}
		d.Strides, d.Dilations = d.SpatialSteps(a, "strides"), d.SpatialSteps(a, "rates")
		return op.Kernel{Shape: d.shape, Run: realRuns(a, d, dilate[float32], dilate[float64], dilate[int64], dilate[uint64])}
	}
}

func (d *dilation) shape(s *op.Shapes) {
	image, filter := s.Ranked(0, 4), s.Ranked(1, 3)
	if !tensor.SizesMatch(image[3], filter[2]) {
		status.Refusef("the input %v and the filter %v must have the same depth", image, filter)
	}
	window := d.Window(image, filter)
	shape := d.OutShape(s, image, &window, max(image[3], filter[2]))
	if d.result != dilated {
		expect(s, 2, shape, "output")
		shape = [...]tensor.Shape{image, filter}[d.result]
	}
	s.Set(0, shape...)
}

// arithmeticOf describes a dtype whose values have been widened to T. It returns the dtype's lowest finite value, and a
// function that rounds or wraps a sum as the dtype would, or nil if the dtype is T. The rounding matters because it
// decides which sum is the greatest.
func arithmeticOf[T tensor.Real](dtype tensor.DType) (lowest T, narrow func(T) T) {
	spare := 64 - 8*dtype.Size()
	switch {
	case dtype.Is(tensor.Signed):
		return T(int64(math.MinInt64) >> spare), func(x T) T { return T(int64(x) << spare >> spare) }
	case dtype.Is(tensor.Unsigned):
		return 0, func(x T) T { return T(uint64(x) << spare >> spare) }
	case dtype == tensor.Float16:
		narrow = func(x T) T { return T(tensor.ToF16(float32(x)).Float32()) }
	case dtype == tensor.BFloat16:
		narrow = func(x T) T { return T(tensor.ToBF16(float32(x)).Float32()) }
	}
	return -T(greatestFloats[dtype]), narrow
}

var greatestFloats = tensor.Table[float64]{
	tensor.Float16: 65504, tensor.BFloat16: 0x1.fep127, tensor.Float32: math.MaxFloat32, tensor.Float64: math.MaxFloat64,
}

// winner is the greatest sum of one channel so far, and the tap and the pixel that gave it.
type winner[T any] struct {
	sum        T
	tap, pixel int
}

func dilate[T tensor.Real](d *dilation, c *op.Call) {
	in, filter, out, window := op.In[T](c, 0), op.In[T](c, 1), op.Out[T](c, 0), d.Window(c.Shape(0), c.Shape(1))
	prim.Fill(c.Team(), c.Out(0), nil)
	if len(out) == 0 || len(in) == 0 && d.result != dilated {
		return
	}
	var gradient []T
	if d.result != dilated {
		gradient = op.In[T](c, 2)
	}
	images, pixels := window.Batch, regionOf(window).outPixels
	if d.result == gradientOfFilter { // All the images add to the same elements.
		images, pixels = 1, images*pixels
	}
	lowest, narrow := arithmeticOf[T](d.dtype)
	eachStrip(c, images, window.Channels, pixels*window.Taps(), func(s strip) {
		winners := make([]winner[T], s.count)
		compare := func(tap, pixel int) {
			weights := filter[s.at(tap):][:s.count]
			for i, value := range in[s.at(pixel):][:s.count] {
				value += weights[i]
				if narrow != nil {
					value = narrow(value)
				}
				if value > winners[i].sum {
					winners[i] = winner[T]{value, tap, pixel}
				}
			}
		}
		s.eachPixel(pixels, func(pixel int) {
			corner := cornerOf(&window, pixel)
			for i := range winners {
				winners[i] = winner[T]{lowest, 0, corner}
			}
			window.EachTap(pixel, compare)
			for i, w := range winners {
				at := s.at(pixel) + i
				switch d.result {
				case dilated:
					out[at] = w.sum
				case gradientOfInput:
					out[s.at(w.pixel)+i] += gradient[at]
				case gradientOfFilter:
					out[s.at(w.tap)+i] += gradient[at]
				}
			}
		})
	})
}

// cornerOf returns the input pixel that is nearest to the first tap of a window. It takes the gradient if no sum is
// above the lowest value.
func cornerOf(w *prim.Window, outPixel int) int {
	rows, cols := &w.Axes[1], &w.Axes[2]
	nearest := func(a *prim.Axis, out int) int { return min(max(a.Start(out), 0), a.In-1) }
	image, row, col := outPixel/cols.Out/rows.Out, outPixel/cols.Out%rows.Out, outPixel%cols.Out
	return (image*rows.In+nearest(rows, row))*cols.In + nearest(cols, col)
}
