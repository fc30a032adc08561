package conv

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MaxPool", New: newMaxPool(2)},
		op.Def{Name: "MaxPoolV2", New: newMaxPool(2)},
		op.Def{Name: "MaxPool3D", New: newMaxPool(3)},
		op.Def{Name: "AvgPool", New: newAvgPool(2)},
		op.Def{Name: "AvgPool3D", New: newAvgPool(3)},
	)
}

// pooling is the attributes that a pooling op and its gradients share.
type pooling struct {
	sliding
	taps [maxSpatial]int
	// acrossChannels allows a window over the channels in place of one over the pixels, and channelTaps is its size.
	acrossChannels bool
	channelTaps    int
	// stepsAt, unless it is zero, is the input that holds ksize. The next holds the strides.
	stepsAt int
}

func readPooling(a *op.Attrs, spatial int, acrossChannels bool) *pooling {
	p := &pooling{sliding: readSliding(a, spatial), acrossChannels: acrossChannels}
	if a.Has("ksize") {
		p.setSteps(a.Ints("ksize"), a.Ints("strides"))
	} else {
		p.stepsAt, _ = a.Inputs("ksize")
	}
	return p
}

func (p *pooling) setSteps(ksize, strides []int) {
	var channelStride int
	p.taps, p.channelTaps = p.steps("ksize", ksize)
	p.strides, channelStride = p.steps("strides", strides)
	for i, taps := range p.taps[:p.spatial] {
		if max(p.before[i], p.after[i]) >= taps {
			status.Refusef("the paddings %d and %d must be smaller than the window's size %d", p.before[i], p.after[i], taps)
		}
	}
	if p.channelTaps > 1 && (!p.acrossChannels || slices.Max(p.taps[:]) > 1 || channelStride != p.channelTaps) {
		status.Throw(status.Unimplementedf(
			"ksize %v with strides %v pools the channels, which only MaxPool does, in separate windows of one pixel",
			slices.Clone(ksize), slices.Clone(strides)))
	}
}

// geometry returns the window over an image of the given shape, with Unknown sizes if ksize or strides are not known.
func (p pooling) geometry(s *op.Shapes, image tensor.Shape) (window prim.Window, out tensor.Shape) {
	if p.stepsAt != 0 {
		s.Ranked(p.stepsAt, 1)
		s.Ranked(p.stepsAt+1, 1)
		if !s.Known(p.stepsAt) || !s.Known(p.stepsAt+1) {
			return window, tensor.UnknownShape(len(image))
		}
		p.setSteps(s.Ints(p.stepsAt), s.Ints(p.stepsAt+1))
	}
	if p.channelTaps > 1 {
		return p.channelGeometry(s, image)
	}
	window = p.window(image, p.taps[:])
	return window, p.outShape(s, image, &window, window.Channels)
}

// channelGeometry is geometry for a window over the channels. It treats the channels of each pixel as a row of pixels.
func (p *pooling) channelGeometry(s *op.Shapes, image tensor.Shape) (window prim.Window, out tensor.Shape) {
	p.strides = [...]int{1, 1, 1}
	pixels := p.window(image, p.taps[:])
	line := prim.Axis{In: pixels.Channels, Out: tensor.Unknown, Taps: p.channelTaps, Stride: p.channelTaps, Dilation: 1}
	if line.In != tensor.Unknown {
		line.Out = line.In / line.Taps
		if line.In%line.Taps != 0 {
			status.Throw(status.Unimplementedf("a window of %d channels must divide the %d of the input", line.Taps, line.In))
		}
	}
	window = prim.Window{Batch: pixels.InPixels(), Axes: [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, line}, Channels: 1}
	return window, p.outShape(s, image, &pixels, line.Out)
}

// shape gives each output the pooled shape of the first input.
func (p *pooling) shape(s *op.Shapes) {
	_, out := p.geometry(s, s.Ranked(0, p.rank()))
	for o := range s.NumOutputs() {
		s.Set(o, out...)
	}
}

func newMaxPool(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, spatial == 2)
		return op.Kernel{Shape: p.shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(p, maxPool[float32]), tensor.Float64: bind(p, maxPool[float64]),
			tensor.Int32: bind(p, maxPool[int32]), tensor.Int64: bind(p, maxPool[int64]),
			tensor.QInt8: bind(p, maxPoolQuantized),
		})}
	}
}

func maxPool[T simd.Factor](p *pooling, c *op.Call) {
	p.produce(c, func(out *tensor.Tensor) {
		window, _ := p.geometry(&c.Shapes, c.Shape(0))
		prim.MaxPool(c.Team(), window, tensor.Data[T](out), tensor.Data[T](p.image(c, 0)))
	})
}

func maxPoolQuantized(p *pooling, c *op.Call) {
	plain := func(t *tensor.Tensor) *tensor.Tensor { return c.Own(status.Must(t.Bitcast(tensor.Int8, t.Shape()))) }
	p.produce(c, func(out *tensor.Tensor) {
		window, _ := p.geometry(&c.Shapes, c.Shape(0))
		in, wide := c.Converted(plain(p.image(c, 0)), tensor.Int32), c.Temp(tensor.Int32, out.Shape()...)
		prim.MaxPool(c.Team(), window, tensor.Data[int32](wide), tensor.Data[int32](in))
		prim.Convert(c.Team(), plain(out), wide)
	})
}

func newAvgPool(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, false)
		return op.Kernel{Shape: p.shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(p, avgPool[float32]), tensor.Float64: bind(p, avgPool[float64]),
		})}
	}
}

func avgPool[T simd.Factor](p *pooling, c *op.Call) {
	p.produce(c, func(out *tensor.Tensor) {
		window, _ := p.geometry(&c.Shapes, c.Shape(0))
		prim.AvgPool(c.Team(), window, tensor.Data[T](out), tensor.Data[T](p.image(c, 0)))
	})
}
