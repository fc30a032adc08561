package image

import (
	"sync"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "RGBToHSV", New: newColorMap(1, colorLoop.toHSV)},
		op.Def{Name: "HSVToRGB", New: newColorMap(1, colorLoop.toRGB)},
		op.Def{Name: "AdjustHue", New: newColorMap(3, colorLoop.turnHue)},
		op.Def{Name: "AdjustSaturation", New: newColorMap(3, colorLoop.scaleSaturation)},
		op.Def{Name: "AdjustContrastv2", New: newAdjustContrast},
	)
}

// pixel is a value for each of three channels.
type pixel = [3]loop.Value

// colorLoop writes a loop that recolours pixels. Its ports are the channels of the input, the op's second input if it
// has one, and the channels of the result.
type colorLoop struct {
	*loop.Builder
	dtype tensor.DType
}

func newColorMap(leastRank int, recolor func(colorLoop, pixel) pixel) func(*op.Attrs) op.Kernel {
	code := status.InvalidArgument
	if leastRank == 1 { // TensorFlow's conversions have a code of their own.
		code = status.FailedPrecondition
	}
	shape := func(s *op.Shapes) {
		s.ScalarsFrom(1)
		images := s.AtLeast(0, leastRank)
		if !tensor.SizesMatch(images[len(images)-1], 3) {
			status.Throw(status.Errorf(code, "images must have 3 channels, got shape %v", images))
		}
		op.ShapeUnchanged(s)
	}
	runs := op.Runs{}
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		program := sync.OnceValue(func() *loop.Program { return bindColorLoop(dtype, recolor) })
		runs[dtype] = func(c *op.Call) { runColorLoop(c, program()) }
	}
	return func(a *op.Attrs) op.Kernel { return op.Kernel{Shape: shape, Run: a.Typed("T", runs)} }
}

func bindColorLoop(dtype tensor.DType, recolor func(colorLoop, pixel) pixel) *loop.Program {
	b := colorLoop{new(loop.Builder), dtype}
	var in pixel
	for i := range in {
		in[i] = b.Input(dtype, loop.PerElement)
	}
	for _, level := range recolor(b, in) {
		b.Output(level)
	}
	return loop.Bind(b.Code())
}

func runColorLoop(c *op.Call, program *loop.Program) {
	in, out := c.In(0), c.OutReusing(0, 0)
	pixels := in.Count() / 3
	if pixels == 0 {
		return
	}
	var ports []unsafe.Pointer
	var views []loop.View
	addChannels := func(t *tensor.Tensor) {
		for channel := range 3 {
			ports = append(ports, prim.SpanOf(t, channel, 1).Data)
			views = append(views, loop.View{Dims: []int{pixels}, Strides: []int{3}})
		}
	}
	addChannels(in)
	if c.NumInputs() > 1 {
		ports, views = append(ports, c.In(1).Pointer()), append(views, loop.View{})
	}
	addChannels(out)
	program.Over(pixels, 1, views).Run(c.Team(), ports)
}

func (b colorLoop) number(x float64) loop.Value    { return b.Number(b.dtype, x) }
func (b colorLoop) add(x, y loop.Value) loop.Value { return b.Apply(prim.OpAdd, x, y) }
func (b colorLoop) sub(x, y loop.Value) loop.Value { return b.Apply(prim.OpSub, x, y) }
func (b colorLoop) mul(x, y loop.Value) loop.Value { return b.Apply(prim.OpMul, x, y) }

func (b colorLoop) withinOne(x loop.Value) loop.Value {
	return b.Apply(prim.OpClamp, x, b.number(0), b.number(1))
}

// hueOf returns a colour's hue in sixths of a turn, from 0 to 6, and its lowest and highest level.
func (b colorLoop) hueOf(rgb pixel) (hue, low, high loop.Value) {
	red, green, blue := rgb[0], rgb[1], rgb[2]
	low = b.Apply(prim.OpMin, b.Apply(prim.OpMin, red, green), blue)
	high = b.Apply(prim.OpMax, b.Apply(prim.OpMax, red, green), blue)
	isRed, isGreen := b.Apply(prim.OpEqual, red, high), b.Apply(prim.OpEqual, green, high)
	byHighest := func(ifRed, ifGreen, ifBlue loop.Value) loop.Value {
		return b.Apply(prim.OpSelect, isRed, ifRed, b.Apply(prim.OpSelect, isGreen, ifGreen, ifBlue))
	}
	lead := byHighest(b.sub(green, blue), b.sub(blue, red), b.sub(red, green))
	hue = b.add(b.Apply(prim.OpDivNoNaN, lead, b.sub(high, low)), byHighest(b.number(0), b.number(2), b.number(4)))
	return b.Apply(prim.OpSelect, b.Apply(prim.OpLess, hue, b.number(0)), b.add(hue, b.number(6)), hue), low, high
}

// withHue undoes hueOf.
func (b colorLoop) withHue(hue, low, high loop.Value) pixel {
	spread, two := b.sub(high, low), b.number(2)
	level := func(share loop.Value) loop.Value { return b.add(low, b.mul(spread, b.withinOne(share))) }
	distanceFrom := func(x float64) loop.Value { return b.Apply(prim.OpAbs, b.sub(hue, b.number(x))) }
	red := level(b.sub(distanceFrom(3), b.number(1)))
	return pixel{red, level(b.sub(two, distanceFrom(2))), level(b.sub(two, distanceFrom(4)))}
}

func (b colorLoop) saturation(low, high loop.Value) loop.Value {
	zero := b.number(0)
	return b.Apply(prim.OpSelect, b.Apply(prim.OpGreater, high, zero), b.Apply(prim.OpDiv, b.sub(high, low), high), zero)
}

func (b colorLoop) toHSV(rgb pixel) pixel {
	hue, low, high := b.hueOf(rgb)
	return pixel{b.Apply(prim.OpDiv, hue, b.number(6)), b.saturation(low, high), high}
}

func (b colorLoop) toRGB(hsv pixel) pixel {
	return b.withHue(b.mul(b.number(6), hsv[0]), b.mul(b.sub(b.number(1), hsv[1]), hsv[2]), hsv[2])
}

func (b colorLoop) turnHue(rgb pixel) pixel {
	amount, six := b.Input(b.dtype, loop.Uniform), b.number(6)
	hue, low, high := b.hueOf(rgb)
	hue = b.add(hue, b.mul(six, b.sub(amount, b.Apply(prim.OpFloor, amount))))
	return b.withHue(b.Apply(prim.OpSelect, b.Apply(prim.OpLess, hue, six), hue, b.sub(hue, six)), low, high)
}

func (b colorLoop) scaleSaturation(rgb pixel) pixel {
	amount := b.Input(b.dtype, loop.Uniform)
	hue, low, high := b.hueOf(rgb)
	scaled := b.withinOne(b.mul(b.saturation(low, high), amount))
	return b.withHue(hue, b.mul(high, b.sub(b.number(1), scaled)), high)
}

func newAdjustContrast(a *op.Attrs) op.Kernel {
	shape := func(s *op.Shapes) {
		s.ScalarsFrom(1)
		s.AtLeast(0, 3)
		op.ShapeUnchanged(s)
	}
	return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{tensor.Float32: runAdjustContrast})}
}

// runAdjustContrast scales each level's distance from the mean of its image and channel.
func runAdjustContrast(c *op.Call) {
	in, out := c.In(0), c.OutReusing(0, 0)
	if in.Count() == 0 {
		return
	}
	pixels, channels := in.Dim(-3)*in.Dim(-2), in.Dim(-1)
	images := in.Count() / (pixels * channels)
	levels, sums := c.Reshaped(in, images, pixels, channels), c.Temp(tensor.Float64, images, 1, channels)
	prim.Reduce(c.Team(), prim.OpAdd, sums, c.Converted(levels, tensor.Float64), []int{1})
	prim.Map(c.Team(), prim.OpDiv.For(tensor.Float64), sums, sums, c.Own(tensor.Scalar(float64(pixels))))
	means := c.Converted(sums, tensor.Float32)
	normalize := prim.OpNormalize.For(tensor.Float32)
	prim.Map(c.Team(), normalize, c.Reshaped(out, images, pixels, channels), levels, means, c.In(1), means)
}
