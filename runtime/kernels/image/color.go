package image

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "RGBToHSV", New: newColorMap(1, toHSV[float32], toHSV[float64])},
		op.Def{Name: "HSVToRGB", New: newColorMap(1, toRGB[float32], toRGB[float64])},
		op.Def{Name: "AdjustHue", New: newColorMap(3, turnHue, nil)},
		op.Def{Name: "AdjustSaturation", New: newColorMap(3, scaleSaturation, nil)},
		op.Def{Name: "AdjustContrastv2", New: newAdjustContrast},
	)
}

// colorMap recolours pixels of three channels. Dst may be src. Amounts holds the op's second input, if it has one.
type colorMap[T tensor.Float] func(dst, src, amounts []T)

func newColorMap(leastRank int, single colorMap[float32], double colorMap[float64]) func(*op.Attrs) op.Kernel {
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
	return func(a *op.Attrs) op.Kernel {
		return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{tensor.Float32: single.run, tensor.Float64: double.run})}
	}
}

func (m colorMap[T]) run(c *op.Call) {
	var amounts []T
	if c.NumInputs() > 1 {
		amounts = op.In[T](c, 1)
	}
	src, dst := op.In[T](c, 0), tensor.Data[T](c.OutReusing(0, 0))
	c.Team().For(len(src)/3, parallel.Grain(40), func(start, end int) {
		m(dst[3*start:3*end], src[3*start:3*end], amounts)
	})
}

// hueOf returns a colour's hue in sixths of a turn, from 0 to 6, and its lowest and highest level.
func hueOf[T tensor.Float](r, g, b T) (hue, low, high T) {
	low, high = min(r, g, b), max(r, g, b)
	switch spread := high - low; {
	case spread == 0:
	case r == high:
		if hue = (g - b) / spread; hue < 0 {
			hue += 6
		}
	case g == high:
		hue = (b-r)/spread + 2
	default:
		hue = (r-g)/spread + 4
	}
	return hue, low, high
}

// setHue undoes hueOf.
func setHue[T tensor.Float](pixel []T, hue, low, high T) {
	level := func(share T) T { return low + (high-low)*min(max(share, 0), 1) }
	pixel[0], pixel[1], pixel[2] = level(abs(hue-3)-1), level(2-abs(hue-2)), level(2-abs(hue-4))
}

func saturation[T tensor.Float](low, high T) T {
	if high > 0 {
		return (high - low) / high
	}
	return 0
}

func toHSV[T tensor.Float](dst, src, _ []T) {
	for i := 0; i < len(src); i += 3 {
		hue, low, high := hueOf(src[i], src[i+1], src[i+2])
		dst[i], dst[i+1], dst[i+2] = hue/6, saturation(low, high), high
	}
}

func toRGB[T tensor.Float](dst, src, _ []T) {
	for i := 0; i < len(src); i += 3 {
		setHue(dst[i:], 6*src[i], (1-src[i+1])*src[i+2], src[i+2])
	}
}

func turnHue(dst, src, amounts []float32) {
	turn := 6 * (amounts[0] - floor(amounts[0]))
	for i := 0; i < len(src); i += 3 {
		hue, low, high := hueOf(src[i], src[i+1], src[i+2])
		hue += turn
		if hue >= 6 {
			hue -= 6
		}
		setHue(dst[i:], hue, low, high)
	}
}

func scaleSaturation(dst, src, amounts []float32) {
	for i := 0; i < len(src); i += 3 {
		hue, low, high := hueOf(src[i], src[i+1], src[i+2])
		setHue(dst[i:], hue, high*(1-min(max(saturation(low, high)*amounts[0], 0), 1)), high)
	}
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
