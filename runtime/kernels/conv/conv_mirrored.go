package conv

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "FusedPadConv2D", New: newMirrored},
		op.Def{Name: "FusedResizeAndPadConv2D", New: newMirrored},
	)
}

// mirrored is a convolution of an image that is first resized, if the op has a size, and then padded with its mirror
// images.
type mirrored struct {
	*convolution
	resizes, alignCorners bool
	// skipped is 1 if the mirror images leave out the border, and 0 if they repeat it.
	skipped int
}

func newMirrored(a *op.Attrs) op.Kernel {
	m := &mirrored{convolution: readConvolution(a, 2, false), resizes: a.Has("resize_align_corners")}
	m.alignCorners = m.resizes && a.Bool("resize_align_corners")
	if a.String("mode") == "REFLECT" {
		m.skipped = 1
	}
	return op.Kernel{Shape: m.shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: bind(m, convolveMirrored[float32]), tensor.Float64: bind(m, convolveMirrored[float64]),
	})}
}

// sizes returns the height and width after resizing, the paddings of those two, and the padded shape.
func (m *mirrored) sizes(s *op.Shapes) (resized, paddings []int, padded tensor.Shape) {
	image, at := s.Ranked(0, 4), s.NumInputs()-2
	resized = image[1:3]
	if m.resizes {
		resized = sizes(s, 1, 2)
	}
	if image.Count() == 0 || slices.Contains(resized, 0) {
		status.Refusef("the input %v and its size %v must not be empty", image, resized)
	}
	if shape := s.Ranked(at, 2); !shape.Compatible(tensor.Shape{4, 2}) {
		status.Refusef("paddings must have shape [4,2], got %v", shape)
	}
	padded = tensor.Shape{image[0], tensor.Unknown, tensor.Unknown, image[3]}
	if !s.Known(at) {
		return resized, nil, padded
	}
	paddings = s.Ints(at)
	if slices.Min(paddings) < 0 || max(paddings[0], paddings[1], paddings[6], paddings[7]) > 0 {
		status.Refusef("paddings must be zero for the batch and the channels, and not negative, got %v", paddings)
	}
	for i, size := range resized {
		before, after := paddings[2+2*i], paddings[3+2*i]
		if size != tensor.Unknown {
			padded[1+i] = before + size + after
			if max(before, after) > size-m.skipped {
				status.Refusef("the paddings %d and %d of a size of %d must be at most %d", before, after, size, size-m.skipped)
			}
		}
	}
	return resized, paddings[2:6], padded
}

func (m *mirrored) shape(s *op.Shapes) {
	_, _, padded := m.sizes(s)
	filter := s.Ranked(s.NumInputs()-1, 4)
	if !tensor.SizesMatch(padded[3], filter[2]) {
		status.Refusef("the input %v and the filter %v must have the same depth", padded, filter)
	}
	shape := m.geometry(padded, filter)
	out := m.OutShape(s, padded, &shape.Window, shape.OutChannels)
	s.Set(0, out...)
	if slices.Contains(out, 0) {
		status.Refusef("the output must not be empty, and would have shape %v", out)
	}
}

// source returns the two inputs between which an index of the padded image lies, and the weight of the second.
func (m *mirrored) source(index, in, resized, before int) (low, high int, weight float32) {
	index -= before
	if index < 0 {
		index = m.skipped - 1 - index
	} else if index >= resized {
		index = 2*resized - 1 - m.skipped - index
	}
	if in == resized {
		return index, index, 0
	}
	scale := float32(in) / float32(resized)
	if m.alignCorners && resized > 1 {
		scale = float32(in-1) / float32(resized-1)
	}
	at := float32(float32(index) * scale)
	low = min(int(at), in-1)
	return low, min(low+1, in-1), at - float32(low)
}

func convolveMirrored[T tensor.Float](m *mirrored, c *op.Call) {
	resized, paddings, shape := m.sizes(&c.Shapes)
	in, padded := op.In[T](c, 0), tensor.Data[T](c.Temp(c.OutType(0), shape...))
	height, width, channels := c.In(0).Dim(1), c.In(0).Dim(2), shape[3]
	c.Team().For(len(padded)/channels, parallel.Grain(16+4*channels), func(start, end int) {
		for at := start; at < end; at++ {
			line := at / shape[2]
			pixel := func(y, x int) []T { return in[((line/shape[1]*height+y)*width+x)*channels:][:channels] }
			top, bottom, down := m.source(line%shape[1], height, resized[0], paddings[0])
			left, right, across := m.source(at%shape[2], width, resized[1], paddings[2])
			out := padded[at*channels:][:channels]
			topLeft, topRight := pixel(top, left), pixel(top, right)
			bottomLeft, bottomRight := pixel(bottom, left), pixel(bottom, right)
			if down == 0 && across == 0 {
				copy(out, topLeft)
				continue
			}
			for i := range out {
				upper := topLeft[i] + (topRight[i]-topLeft[i])*T(across)
				lower := bottomLeft[i] + (bottomRight[i]-bottomLeft[i])*T(across)
				out[i] = upper + (lower-upper)*T(down)
			}
		}
	})
	filter := c.In(c.NumInputs() - 1)
	prim.Conv[T]{
		ConvShape: m.centred(m.geometry(shape, filter.Shape())),
		Out:       op.Out[T](c, 0),
		In:        padded,
		Filter:    tensor.Data[T](filter),
	}.Run(c.Team())
}

// centred shifts the windows so that they are centred on the image. Other convolutions leave any spare pixels at the
// end.
func (m *mirrored) centred(shape prim.ConvShape) prim.ConvShape {
	for i := range shape.Axes {
		a := &shape.Axes[i]
		overhang := (a.Out-1)*a.Stride + a.Taps - a.In
		if !m.Same {
			overhang++
		}
		a.Pad = overhang / 2
	}
	return shape
}
