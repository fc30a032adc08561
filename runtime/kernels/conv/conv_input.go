package conv

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func (v *convolution) inputGradient(a *op.Attrs) op.Kernel {
	bySizes := a.Op() != "Conv2DBackpropInputV2" && a.Op() != "Conv3DBackpropInput"
	shape := func(s *op.Shapes) {
		var image tensor.Shape
		switch {
		case !bySizes:
			image = s.Ranked(0, v.Rank())
		case v.Spatial == 2 && !v.depthwise && s.Ranked(0, 1)[0] == 2:
			image = v.imageOfSize(s, sizes(s, 0, 2))
		default:
			image = sizes(s, 0, v.Rank())
		}
		v.checkGradient(s, image, s.Ranked(1, v.Spatial+2))
		s.Set(0, image...)
	}
	kernel := op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: spreading(v, prim.Conv[float32].Run),
		tensor.Float64: spreading(v, prim.Conv[float64].Run),
		tensor.Int32:   spreading(v, prim.Conv[int32].Run),
	})}
	if a.Type("T") == tensor.Float32 && !v.depthwise {
		kernel.Binding = &op.Binding{Identity: a.Identity(), Bind: v.bindTransposed}
		kernel.RunHidden = spreading(v, prim.ConvolveHidden)
	}
	return kernel
}

// imageOfSize completes a height and a width with the batch of the gradient and the depth of the filter.
func (v *convolution) imageOfSize(s *op.Shapes, size tensor.Shape) tensor.Shape {
	batch, channels := s.Ranked(2, 4)[0], s.Ranked(1, 4)[2]
	if v.ChannelsFirst {
		return tensor.Shape{batch, channels, size[0], size[1]}
	}
	return tensor.Shape{batch, size[0], size[1], channels}
}

// checkGradient throws unless input 2 has the shape of the convolution's output.
func (v *convolution) checkGradient(s *op.Shapes, image, filter tensor.Shape) {
	shape := v.geometry(image, filter)
	expect(s, 2, v.OutShape(s, image, &shape.Window, shape.OutChannels), "output")
}

// phase is a set of inputs along a strided axis: first, first+Stride and so on. The same taps reach all of them, namely
// lastTap and every tapStep-th tap before it. Their gradient is therefore a plain convolution of the output's gradient,
// whose geometry is Axis.
type phase struct {
	prim.Axis
	first, lastTap, tapStep int
	// joined, unless it is 1, counts the neighbouring phases that are computed as one with more channels. They cover a
	// whole line, and may start before it.
	joined int
}

// joinedPhase returns all the phases of an axis as one. Each must have as many taps, without gaps between them.
func joinedPhase(a prim.Axis) phase {
	p := phase{first: -(a.Pad % a.Stride), lastTap: a.Taps - a.Stride, tapStep: a.Stride, joined: a.Stride}
	p.Axis = prim.Axis{In: a.Out, Taps: a.Taps / a.Stride, Stride: 1, Dilation: 1}
	p.Out, p.Pad = prim.DivideUp(a.In-p.first, a.Stride), p.Taps-1-a.Pad/a.Stride
	return p
}

// phasesOf returns the phases that any tap reaches.
func phasesOf(a prim.Axis) (phases []phase) {
	common := a.Stride
	for rest := a.Dilation; rest != 0; {
		common, rest = rest, common%rest
	}
	step := a.Stride / common
	for tap := range min(a.Taps, step) {
		p := phase{first: ((tap*a.Dilation-a.Pad)%a.Stride + a.Stride) % a.Stride, tapStep: step, joined: 1}
		if p.first >= a.In {
			continue
		}
		p.Axis = prim.Axis{
			In: a.Out, Out: (a.In-1-p.first)/a.Stride + 1,
			Taps: (a.Taps-1-tap)/step + 1, Stride: 1, Dilation: a.Dilation / common,
		}
		p.lastTap = tap + (p.Taps-1)*step
		p.Pad = (p.lastTap*a.Dilation - a.Pad - p.first) / a.Stride
		phases = append(phases, p)
	}
	return phases
}

// spreading returns the kernel for a filter that it reverses on each call.
func spreading[T simd.Factor](v *convolution, run algorithm[T]) func(*op.Call) {
	return func(c *op.Call) {
		filter := c.Temp(c.OutType(0), c.In(1).Count())
		spreadToInput(v, c, func(s *spreader, phases phaseSet, conv prim.Conv[T]) {
			s.reverse(filter, phases)
			conv.Filter = tensor.Data[T](filter)
			run(conv, c.Team())
		})
	}
}

// phaseSet has a phase for each axis.
type phaseSet = [windows.MaxSpatial]phase

// spreadToInput computes the gradient of the input, a phase at a time, and so multiplies none of the zeros that a
// stride would put between the gradients. Convolve gives the convolution for some phases its filter, and runs it.
func spreadToInput[T simd.Factor](v *convolution, c *op.Call, convolve func(*spreader, phaseSet, prim.Conv[T])) {
	v.Produce(c, func(out *tensor.Tensor) {
		if c.In(1).Count() == 0 || c.In(2).Count() == 0 {
			prim.Fill(c.Team(), out, nil)
			return
		}
		s := spreader{Call: c, forward: v.geometry(c.OutShape(0), c.Shape(1)), out: out}
		var phases [windows.MaxSpatial][]phase
		reached, strided := true, false
		for i, a := range s.forward.Axes {
			phases[i] = phasesOf(a)
			reached, strided = reached && len(phases[i]) == min(a.Stride, a.In), strided || min(a.Stride, a.In) > 1
		}
		if !reached {
			prim.Fill(c.Team(), out, nil)
		}
		width := s.forward.Axes[2]
		if strided && s.forward.Groups == 1 && width.Dilation == 1 && width.Taps%width.Stride == 0 {
			phases[2] = []phase{joinedPhase(width)}
		}
		gradient, part := tensor.Data[T](v.Image(c, 2)), out
		if strided {
			part = c.Temp(out.DType(), s.largestPart(phases[2]))
		}
		for _, z := range phases[0] {
			for _, y := range phases[1] {
				for _, x := range phases[2] {
					set := phaseSet{z, y, x}
					convolve(&s, set, prim.Conv[T]{ConvShape: s.reversedShape(set), Out: tensor.Data[T](part), In: gradient})
					if strided {
						s.interleave(part, set)
					}
				}
			}
		}
	})
}

// spreader prepares the filter and places the result for one combination of phases, one from each axis.
type spreader struct {
	*op.Call
	forward prim.ConvShape
	out     *tensor.Tensor
}

func (s *spreader) largestPart(across []phase) int {
	count := 0
	for _, p := range across {
		count = max(count, s.forward.Batch*s.forward.Channels*p.Out*p.joined)
	}
	for _, a := range s.forward.Axes[:2] {
		count *= prim.DivideUp(a.In, a.Stride)
	}
	return count
}

// reversedShape returns the convolution that gives the gradients of some phases.
func (s *spreader) reversedShape(phases phaseSet) prim.ConvShape {
	f := &s.forward
	window := prim.Window{Batch: f.Batch, Channels: f.OutChannels}
	for i, p := range phases {
		window.Axes[i] = p.Axis
	}
	return prim.ConvShape{Window: window, OutChannels: f.Channels * phases[2].joined, Groups: f.Groups}
}

// reverse fills filter with the taps of the phases, last first and with inputs and outputs swapped.
func (s *spreader) reverse(filter *tensor.Tensor, phases phaseSet) {
	f := &s.forward
	ins, outs := f.Channels/f.Groups, f.OutChannels/f.Groups
	shape, stride := tensor.Shape{0, 0, 0, outs, phases[2].joined, f.Groups, ins}, ins*f.OutChannels
	from := prim.Strided{Tensor: s.In(1), Strides: []int{0, 0, 0, 1, stride, outs, f.OutChannels}}
	for i := windows.MaxSpatial - 1; i >= 0; i-- {
		p := &phases[i]
		shape[i], from.Strides[i] = p.Taps, -p.tapStep*stride
		from.Offset += p.lastTap * stride
		stride *= f.Axes[i].Taps
	}
	prim.Copy(s.Team(), shape, prim.Strided{Tensor: filter, Strides: shape.Strides()}, from)
}

// interleave moves the gradients of the phases to their places.
func (s *spreader) interleave(part *tensor.Tensor, phases phaseSet) {
	f := &s.forward
	shape := tensor.Shape{f.Batch, 0, 0, 0, f.Channels}
	image := tensor.Shape{f.Batch, f.Axes[0].In, f.Axes[1].In, f.Axes[2].In, f.Channels}
	to := prim.Strided{Tensor: s.out, Strides: image.Strides()}
	for i, p := range phases {
		shape[1+i] = p.Out * p.joined
		if p.joined == 1 {
			to.Offset += p.first * to.Strides[1+i]
			to.Strides[1+i] *= f.Axes[i].Stride
		}
	}
	from := prim.Strided{Tensor: part, Strides: shape.Strides()}
	if across := &phases[2]; across.joined > 1 {
		shape[3], from.Offset = f.Axes[2].In, -across.first*f.Channels
	}
	prim.Copy(s.Team(), shape, to, from)
}
