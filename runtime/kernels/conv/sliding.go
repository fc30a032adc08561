// Package conv holds the ops that slide a window over images: convolutions, pooling, dilation and their gradients.
package conv

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

const maxSpatial = len(prim.Window{}.Axes)

// sliding is how an op lays out its images, and moves a window over them.
type sliding struct {
	batchDims, spatial int
	channelsFirst      bool
	// same is set for SAME padding, which gives an output for each stride. Otherwise before and after hold the padding.
	same bool
	// refusal is the status code for a stride or dilation along the batch or the channels. It differs from op to op.
	refusal status.Code
	// These hold a value for each spatial dimension.
	strides, dilations, before, after [maxSpatial]int
}

// readSliding reads the layout and the padding of an op with that many spatial dimensions. Its steps are all one.
func readSliding(a *op.Attrs, spatial int) sliding {
	ones := [maxSpatial]int{1, 1, 1}
	w := sliding{
		batchDims: 1, spatial: spatial, same: a.String("padding") == "SAME",
		refusal: status.Unimplemented, strides: ones, dilations: ones,
	}
	if a.Has("data_format") {
		format := a.String("data_format")
		if format == "NCHW_VECT_C" {
			status.Refusef("the data format %s is only for GPUs", format)
		}
		w.channelsFirst = slices.Contains([]string{"NCHW", "NCDHW", "CHANNELS_FIRST"}, format)
	}
	if a.Has("explicit_paddings") {
		w.readPaddings(a.String("padding") == "EXPLICIT", a.Ints("explicit_paddings"))
	}
	return w
}

func (w *sliding) readPaddings(explicit bool, paddings []int) {
	if !explicit {
		if len(paddings) > 0 {
			status.Refusef("explicit_paddings must be empty unless padding is EXPLICIT, got %v", paddings)
		}
		return
	}
	want := 2 * (w.spatial + 2)
	if len(paddings) != want || slices.Min(paddings) < 0 || slices.Max(paddings) > math.MaxInt32 {
		status.Refusef("explicit_paddings must hold %d numbers from 0 to %d, got %v", want, math.MaxInt32, paddings)
	}
	var sides [2][]int
	for i, padding := range paddings {
		sides[i%2] = append(sides[i%2], padding)
	}
	for side, into := range []*[maxSpatial]int{&w.before, &w.after} {
		batch, spatial, channels := w.split(sides[side])
		copy(into[:], spatial)
		if batch[0] != 0 || channels != 0 {
			status.Refusef("explicit_paddings must be zero for the batch and the channels, got %v", paddings)
		}
	}
}

// split takes apart a shape, or a list with a value for each dimension.
func (w *sliding) split(values []int) (batch, spatial []int, channels int) {
	lead := len(values) - w.spatial - 1
	if w.channelsFirst {
		return values[:lead], values[lead+1:], values[lead]
	}
	return values[:lead], values[lead:][:w.spatial], values[lead+w.spatial]
}

// steps checks a list of sizes, strides or dilations, and returns its values for the spatial dimensions and the
// channels. That for the batch must be one.
func (w *sliding) steps(name string, values []int) (spatial [maxSpatial]int, channels int) {
	if len(values) != w.spatial+2 || slices.Min(values) < 1 || slices.Max(values) > math.MaxInt32 {
		status.Refusef("%s must hold %d numbers from 1 to %d, got %v", name, w.spatial+2, math.MaxInt32, slices.Clone(values))
	}
	batch, inner, channels := w.split(values)
	copy(spatial[:], inner)
	if batch[0] != 1 {
		status.Throw(status.Errorf(w.refusal, "%s must be 1 for the batch, got %v", name, slices.Clone(values)))
	}
	return spatial, channels
}

// spatialSteps is steps for an attribute that must be one for the channels too.
func (w *sliding) spatialSteps(a *op.Attrs, name string) [maxSpatial]int {
	spatial, channels := w.steps(name, a.Ints(name))
	if channels != 1 {
		status.Throw(status.Errorf(w.refusal, "%s must be 1 for the channels, got %v", name, a.Ints(name)))
	}
	return spatial
}

func (w *sliding) rank() int { return w.batchDims + w.spatial + 1 }

// window returns the geometry for an image of the given shape. Sizes that follow from Unknown ones are Unknown.
func (w *sliding) window(image tensor.Shape, taps []int) prim.Window {
	batch, spatial, channels := w.split(image)
	window := prim.Window{
		Batch:    tensor.Shape(batch).Count(),
		Axes:     [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, prim.UnitAxis},
		Channels: channels,
	}
	for i, in := range spatial {
		window.Axes[maxSpatial-w.spatial+i] = w.axis(i, in, taps[i])
	}
	return window
}

func (w *sliding) axis(i, in, taps int) prim.Axis {
	a := prim.Axis{In: in, Out: tensor.Unknown, Taps: taps, Stride: w.strides[i], Dilation: w.dilations[i]}
	if taps > math.MaxInt32 {
		status.Refusef("a window of size %d is too large", taps)
	}
	if in != tensor.Unknown && (w.same || taps != tensor.Unknown) {
		if a = a.Padded(w.before[i], w.after[i], w.same); a.Out < 0 {
			status.Refusef("the output size would be negative: %d taps with dilation %d do not fit an input of size %d",
				taps, a.Dilation, in)
		}
	}
	return a
}

// outShape returns the shape of what the window makes of an image.
func (w *sliding) outShape(s *op.Shapes, image tensor.Shape, window *prim.Window, channels int) tensor.Shape {
	shape := s.Dims(len(image))
	copy(shape, image)
	batch, spatial, _ := w.split(shape)
	for i := range spatial {
		spatial[i] = window.Axes[maxSpatial-w.spatial+i].Out
	}
	if w.channelsFirst {
		shape[len(batch)] = channels
	} else {
		shape[len(shape)-1] = channels
	}
	return shape
}

// expect throws unless input i can have the shape that the forward op gives to the named tensor.
func expect(s *op.Shapes, i int, want tensor.Shape, of string) {
	if got := s.Ranked(i, len(want)); !got.Compatible(want) {
		status.Refusef("%s must have the shape %v of the forward op's %s, got %v", s.Name(i), want, of, got)
	}
}

// sizes returns the shape that the vector at input i holds, which must have the given rank.
func sizes(s *op.Shapes, i, rank int) tensor.Shape {
	if s.Ranked(i, 1)[0] == tensor.Unknown {
		return tensor.UnknownShape(rank)
	}
	shape := s.AsShape(i)
	if len(shape) != rank {
		status.Refusef("%s must hold %d sizes, got %v", s.Name(i), rank, shape)
	}
	return shape
}

// image returns input i with its channels last. Only its memory is in that order, not its shape.
func (w *sliding) image(c *op.Call, i int) *tensor.Tensor {
	in := c.In(i)
	if !w.channelsFirst || in.Count() == 0 {
		return in
	}
	batch, spatial, channels := w.split(in.Shape())
	moved := c.Temp(in.DType(), in.Count())
	swapInner(c, moved, in, tensor.Shape(batch).Count(), channels, tensor.Shape(spatial).Count())
	return moved
}

// produce calls compute to fill output 0 with the channels last, and then moves them first if the data format asks for
// that. It does nothing for an empty output.
func (w *sliding) produce(c *op.Call, compute func(out *tensor.Tensor)) {
	switch out := c.Out(0); {
	case out.Count() == 0:
	case w.channelsFirst:
		batch, spatial, channels := w.split(out.Shape())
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
