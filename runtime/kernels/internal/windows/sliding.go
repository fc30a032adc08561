// Package windows reads how an op slides a window over images, and gives the geometry and the shapes that follow.
package windows

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// MaxSpatial is the most spatial dimensions that an image may have.
const MaxSpatial = len(prim.Window{}.Axes)

// Sliding is how an op lays out its images, and moves a window over them.
type Sliding struct {
	BatchDims, Spatial int
	ChannelsFirst      bool
	// Same is set for SAME padding, which gives an output for each stride. Otherwise before and after hold the padding.
	Same bool
	// Refusal is the status code for a stride or dilation along the batch or the channels. It differs from op to op.
	Refusal status.Code
	// These hold a value for each spatial dimension.
	Strides, Dilations, before, after [MaxSpatial]int
}

// ReadSliding reads the layout and the padding of an op with that many spatial dimensions. Its steps are all one.
func ReadSliding(a *op.Attrs, spatial int) Sliding {
	ones := [MaxSpatial]int{1, 1, 1}
	w := Sliding{
		BatchDims: 1, Spatial: spatial, Same: a.String("padding") == "SAME",
		Refusal: status.Unimplemented, Strides: ones, Dilations: ones,
	}
	if a.Has("data_format") {
		format := a.String("data_format")
		if format == "NCHW_VECT_C" {
			status.Refusef("the data format %s is only for GPUs", format)
		}
		w.ChannelsFirst = slices.Contains([]string{"NCHW", "NCDHW", "CHANNELS_FIRST"}, format)
	}
	if a.Has("explicit_paddings") {
		w.readPaddings(a.String("padding") == "EXPLICIT", a.Ints("explicit_paddings"))
	}
	return w
}

func (w *Sliding) readPaddings(explicit bool, paddings []int) {
	if !explicit {
		if len(paddings) > 0 {
			status.Refusef("explicit_paddings must be empty unless padding is EXPLICIT, got %v", paddings)
		}
		return
	}
	want := 2 * (w.Spatial + 2)
	if len(paddings) != want || slices.Min(paddings) < 0 || slices.Max(paddings) > math.MaxInt32 {
		status.Refusef("explicit_paddings must hold %d numbers from 0 to %d, got %v", want, math.MaxInt32, paddings)
	}
	var sides [2][]int
	for i, padding := range paddings {
		sides[i%2] = append(sides[i%2], padding)
	}
	for side, into := range []*[MaxSpatial]int{&w.before, &w.after} {
		batch, spatial, channels := w.Split(sides[side])
		copy(into[:], spatial)
		if batch[0] != 0 || channels != 0 {
			status.Refusef("explicit_paddings must be zero for the batch and the channels, got %v", paddings)
		}
	}
}

// Split takes apart a shape, or a list with a value for each dimension.
func (w *Sliding) Split(values []int) (batch, spatial []int, channels int) {
	lead := len(values) - w.Spatial - 1
	if w.ChannelsFirst {
		return values[:lead], values[lead+1:], values[lead]
	}
	return values[:lead], values[lead:][:w.Spatial], values[lead+w.Spatial]
}

// steps checks a list of sizes, strides or dilations, and returns its values for the spatial dimensions and the
// channels. That for the batch must be one.
func (w *Sliding) steps(name string, values []int) (spatial [MaxSpatial]int, channels int) {
	if len(values) != w.Spatial+2 || slices.Min(values) < 1 || slices.Max(values) > math.MaxInt32 {
		status.Refusef("%s must hold %d numbers from 1 to %d, got %v", name, w.Spatial+2, math.MaxInt32, slices.Clone(values))
	}
	batch, inner, channels := w.Split(values)
	copy(spatial[:], inner)
	if batch[0] != 1 {
		status.Throw(status.Errorf(w.Refusal, "%s must be 1 for the batch, got %v", name, slices.Clone(values)))
	}
	return spatial, channels
}

// SpatialSteps is steps for an attribute that must be one for the channels too.
func (w *Sliding) SpatialSteps(a *op.Attrs, name string) [MaxSpatial]int {
	spatial, channels := w.steps(name, a.Ints(name))
	if channels != 1 {
		status.Throw(status.Errorf(w.Refusal, "%s must be 1 for the channels, got %v", name, a.Ints(name)))
	}
	return spatial
}

// Rank returns the number of dimensions of an image.
func (w *Sliding) Rank() int { return w.BatchDims + w.Spatial + 1 }

// Window returns the geometry for an image of the given shape. Sizes that follow from Unknown ones are Unknown.
func (w *Sliding) Window(image tensor.Shape, taps []int) prim.Window {
	batch, spatial, channels := w.Split(image)
	window := prim.Window{
		Batch:    tensor.Shape(batch).Count(),
		Axes:     [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, prim.UnitAxis},
		Channels: channels,
	}
	for i, in := range spatial {
		window.Axes[MaxSpatial-w.Spatial+i] = w.axis(i, in, taps[i])
	}
	return window
}

func (w *Sliding) axis(i, in, taps int) prim.Axis {
	a := prim.Axis{In: in, Out: tensor.Unknown, Taps: taps, Stride: w.Strides[i], Dilation: w.Dilations[i]}
	if taps > math.MaxInt32 {
		status.Refusef("a window of size %d is too large", taps)
	}
	if in != tensor.Unknown && (w.Same || taps != tensor.Unknown) {
		if a = a.Padded(w.before[i], w.after[i], w.Same); a.Out < 0 {
			status.Refusef("the output size would be negative: %d taps with dilation %d do not fit an input of size %d",
				taps, a.Dilation, in)
		}
	}
	return a
}

// OutShape returns the shape of what the window makes of an image.
func (w *Sliding) OutShape(s *op.Shapes, image tensor.Shape, window *prim.Window, channels int) tensor.Shape {
	shape := s.Dims(len(image))
	copy(shape, image)
	batch, spatial, _ := w.Split(shape)
	for i := range spatial {
		spatial[i] = window.Axes[MaxSpatial-w.Spatial+i].Out
	}
	if w.ChannelsFirst {
		shape[len(batch)] = channels
	} else {
		shape[len(shape)-1] = channels
	}
	return shape
}

// Image returns input i with its channels last. Only its memory is in that order, not its shape.
func (w *Sliding) Image(c *op.Call, i int) *tensor.Tensor {
	in := c.In(i)
	if !w.ChannelsFirst || in.Count() == 0 {
		return in
	}
	batch, spatial, channels := w.Split(in.Shape())
	moved := c.Temp(in.DType(), in.Count())
	swapInner(c, moved, in, tensor.Shape(batch).Count(), channels, tensor.Shape(spatial).Count())
	return moved
}

// Produce calls compute to fill output 0 with the channels last, and then moves them first if the data format asks for
// that. It does nothing for an empty output.
func (w *Sliding) Produce(c *op.Call, compute func(out *tensor.Tensor)) {
	switch out := c.Out(0); {
	case out.Count() == 0:
	case w.ChannelsFirst:
		batch, spatial, channels := w.Split(out.Shape())
		moved := c.Temp(out.DType(), out.Count())
		compute(moved)
		swapInner(c, out, moved, tensor.Shape(batch).Count(), tensor.Shape(spatial).Count(), channels)
	default:
		compute(out)
	}
}

func swapInner(c *op.Call, dst, src *tensor.Tensor, batch, rows, cols int) {
	prim.Transpose(c.Team(), dst, c.Reshaped(src, batch, rows, cols), []int{0, 2, 1})
}
