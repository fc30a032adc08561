package windows

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Pooling is the attributes that a pooling op and its gradients share.
type Pooling struct {
	Sliding
	taps [MaxSpatial]int
	// acrossChannels allows a window over the channels in place of one over the pixels, and ChannelTaps is its size.
	acrossChannels bool
	ChannelTaps    int
	// stepsAt, unless it is zero, is the input that holds ksize. The next holds the strides.
	stepsAt int
}

// ReadPooling reads the attributes of an op with that many spatial dimensions.
func ReadPooling(a *op.Attrs, spatial int, acrossChannels bool) Pooling {
	p := Pooling{Sliding: ReadSliding(a, spatial), acrossChannels: acrossChannels}
	if a.Has("ksize") {
		p.setSteps(a.Ints("ksize"), a.Ints("strides"))
	} else {
		p.stepsAt, _ = a.Inputs("ksize")
	}
	return p
}

func (p *Pooling) setSteps(ksize, strides []int) {
	var channelStride int
	p.taps, p.ChannelTaps = p.steps("ksize", ksize)
	p.Strides, channelStride = p.steps("strides", strides)
	for i, taps := range p.taps[:p.Spatial] {
		if max(p.before[i], p.after[i]) >= taps {
			status.Refusef("the paddings %d and %d must be smaller than the window's size %d", p.before[i], p.after[i], taps)
		}
	}
	if p.ChannelTaps > 1 && (!p.acrossChannels || slices.Max(p.taps[:]) > 1 || channelStride != p.ChannelTaps) {
		status.Throw(status.Unimplementedf(
			"ksize %v with strides %v pools the channels, which only MaxPool does, in separate windows of one pixel",
			slices.Clone(ksize), slices.Clone(strides)))
	}
}

// Geometry returns the window over an image of the given shape, with Unknown sizes if ksize or strides are not known.
func (p Pooling) Geometry(s *op.Shapes, image tensor.Shape) (window prim.Window, out tensor.Shape) {
	if p.stepsAt != 0 {
		s.Ranked(p.stepsAt, 1)
		s.Ranked(p.stepsAt+1, 1)
		if !s.Known(p.stepsAt) || !s.Known(p.stepsAt+1) {
			return window, tensor.UnknownShape(len(image))
		}
		p.setSteps(s.Ints(p.stepsAt), s.Ints(p.stepsAt+1))
	}
	if p.ChannelTaps > 1 {
		return p.channelGeometry(s, image)
	}
	window = p.Window(image, p.taps[:])
	return window, p.OutShape(s, image, &window, window.Channels)
}

// channelGeometry is Geometry for a window over the channels. It treats the channels of each pixel as a row of pixels.
func (p *Pooling) channelGeometry(s *op.Shapes, image tensor.Shape) (window prim.Window, out tensor.Shape) {
	p.Strides = [...]int{1, 1, 1}
	pixels := p.Window(image, p.taps[:])
	line := prim.Axis{In: pixels.Channels, Out: tensor.Unknown, Taps: p.ChannelTaps, Stride: p.ChannelTaps, Dilation: 1}
	if line.In != tensor.Unknown {
		line.Out = line.In / line.Taps
		if line.In%line.Taps != 0 {
			status.Throw(status.Unimplementedf("a window of %d channels must divide the %d of the input", line.Taps, line.In))
		}
	}
	window = prim.Window{Batch: pixels.InPixels(), Axes: [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, line}, Channels: 1}
	return window, p.OutShape(s, image, &pixels, line.Out)
}

// Shape gives each output the pooled shape of the first input.
func (p *Pooling) Shape(s *op.Shapes) {
	_, out := p.Geometry(s, s.Ranked(0, p.Rank()))
	for o := range s.NumOutputs() {
		s.Set(o, out...)
	}
}
