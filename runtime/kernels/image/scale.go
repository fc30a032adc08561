package image

import (
	"math"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ScaleAndTranslate", New: newScaleAndTranslate(shapeResized, false)},
		op.Def{Name: "ScaleAndTranslateGrad", New: newScaleAndTranslate(shapeResizeGrad, true)},
	)
}

// sampling is a kernel that weighs pixels by their distance, up to a radius.
type sampling struct {
	radius float32
	weight func(distance float64) float64
}

// samplings holds the kernels by the lower-case values of the attribute kernel_type.
var samplings = map[string]sampling{
	"lanczos1":      lanczos(1),
	"lanczos3":      lanczos(3),
	"lanczos5":      lanczos(5),
	"gaussian":      {1.5, gaussian},
	"box":           {1, box},
	"triangle":      {1, func(x float64) float64 { return max(1-x, 0) }},
	"keyscubic":     {2, func(x float64) float64 { return cubic(x, -0.5) }},
	"mitchellcubic": {2, mitchell},
}

func samplingNamed(name string) sampling {
	found, ok := samplings[strings.ToLower(name)]
	if !ok {
		status.Refusef("kernel_type is %q, and must be one of lanczos1, lanczos3, lanczos5, gaussian, "+
			"box, triangle, keyscubic, mitchellcubic", name)
	}
	return found
}

func lanczos(radius float64) sampling {
	return sampling{float32(radius), func(x float64) float64 {
		switch {
		case x > radius:
			return 0
		case x <= 1e-3:
			return 1
		}
		x *= math.Pi
		return radius * math.Sin(x) * math.Sin(x/radius) / (x * x)
	}}
}

func gaussian(x float64) float64 {
	if x >= 1.5 {
		return 0
	}
	return math.Exp(-2 * x * x)
}

func box(x float64) float64 {
	switch {
	case x < 0.5:
		return 1
	case x == 0.5:
		return 0.5
	}
	return 0
}

func mitchell(x float64) float64 {
	switch {
	case x < 1:
		return (7.0/6*x-2)*x*x + 8.0/9
	case x < 2:
		return ((-7.0/18*x+2)*x-10.0/3)*x + 16.0/9
	}
	return 0
}

// filter maps original pixel x to x*scale + shift. Pixels whose centre falls outside the original are zero.
func (k sampling) filter(original, resized int, scale, shift float32, antialias bool) filter {
	step, stretch := 1/scale, float32(1)
	if antialias {
		stretch = max(step, 1)
	}
	reach, origin := float32(k.radius*stretch), float32(-step*shift)
	total := int(2*k.radius+1) * resized
	if stretch > 1 {
		total += int(2*k.radius) * original
	}
	return newFilter(original, resized, total, func(taps []simd.Tap, i int) []simd.Tap {
		centre := float32((float32(i)+0.5)*step) + origin
		if inside := centre >= 0 && centre <= float32(original); !inside {
			return taps
		}
		start := len(taps)
		last := resizing.IndexWithin(floor(centre+reach-0.5), original)
		for source := resizing.IndexWithin(ceil(centre-reach-0.5), original); source <= last; source++ {
			distance := abs((float32(source) + 0.5 - centre) * (1 / stretch))
			taps = append(taps, simd.Tap{Row: source, Weight: float32(k.weight(float64(distance)))})
		}
		if !normalize(taps[start:]) {
			return taps[:start]
		}
		return taps
	})
}

func newScaleAndTranslate(rule func(*op.Shapes), gradient bool) func(*op.Attrs) op.Kernel {
	shape := func(s *op.Shapes) {
		shapedAs(s, 2, 2)
		shapedAs(s, 3, 2)
		rule(s)
	}
	return func(a *op.Attrs) op.Kernel {
		kernel := samplingNamed(a.String("kernel_type"))
		antialias := a.Bool("antialias")
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			scale, shift := op.In[float32](c, 2), op.In[float32](c, 3)
			if positive := scale[0] > 0 && scale[1] > 0; !positive {
				status.Refusef("scale must be positive, got %v", scale)
			}
			computeInFloat32(c, func(dst *tensor.Tensor) {
				along := func(i int) filter {
					from, to := c.Shape(0)[i+1], dst.Dim(i+1)
					if gradient {
						return kernel.filter(to, from, scale[i], shift[i], antialias).transposed()
					}
					return kernel.filter(from, to, scale[i], shift[i], antialias)
				}
				applyFilters(c, dst, along(0), along(1))
			})
		}}
	}
}
