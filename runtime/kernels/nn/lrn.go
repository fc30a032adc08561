package nn

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "LRN", New: localNorming(localNorm.forward)},
		op.Def{Name: "LRNGrad", New: localNorming(localNorm.backward)},
	)
}

// localNorm divides each channel of a pixel by (bias + alpha * the sum of the squares of its neighbours) to the beta.
type localNorm struct {
	*simd.FloatRoutines[float32]
	pixel  pixelFunc
	radius int
	// These are slices of one element, which is how the vector routines take a scalar. Power is -beta, and slope is
	// -2*alpha*beta.
	bias, alpha, power, slope []float32
}

// pixelFunc computes one output pixel from the same pixel of each input. A and b are scratch space of a pixel each.
type pixelFunc func(k localNorm, dst []float32, in [3][]float32, a, b []float32)

func localNorming(pixel pixelFunc) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		alpha, beta := a.Float("alpha"), a.Float("beta")
		k := localNorm{
			FloatRoutines: simd.Floats[float32](), pixel: pixel, radius: a.Int("depth_radius"),
			bias: []float32{a.Float("bias")}, alpha: []float32{alpha},
			power: []float32{-beta}, slope: []float32{-2 * alpha * beta},
		}
		if k.radius < 0 || k.radius > math.MaxInt32 {
			status.Refusef("depth_radius must be from 0 to %d, got %d", math.MaxInt32, k.radius)
		}
		return op.Kernel{Shape: shapeLocalNorm, Run: a.Typed("T", op.Runs{tensor.Float32: k.run})}
	}
}

func shapeLocalNorm(s *op.Shapes) {
	s.Set(0, s.Ranked(0, 4)...)
	if shape := mapping.Common(s, 0, s.NumInputs()); shape.Ranked {
		s.SetPartial(0, shape)
	}
}

func (k localNorm) run(c *op.Call) {
	out, depth := op.Out[float32](c, 0), c.In(0).Dim(-1)
	cost := (depth + prim.CostFunction) * (2*min(k.radius, depth) + 2*prim.CostScalar)
	c.Team().For(len(out)/max(depth, 1), parallel.Grain(cost), func(start, end int) {
		spare := buffer.NewScratch[float32](2 * depth)
		defer spare.Free()
		var in [3][]float32
		for at := start * depth; at < end*depth; at += depth {
			for i := range c.Inputs() {
				in[i] = op.In[float32](c, i)[at:][:depth]
			}
			k.pixel(k, out[at:][:depth], in, spare.Data[:depth], spare.Data[depth:])
		}
	})
}

// sumNeighbours sets each element of dst to the sum of those of x within the radius.
func (k localNorm) sumNeighbours(dst, x []float32) {
	copy(dst, x)
	for distance := 1; distance <= min(k.radius, len(x)-1); distance++ {
		overlap := len(x) - distance
		k.Add(dst[distance:], dst[distance:], x[:overlap])
		k.Add(dst[:overlap], dst[:overlap], x[distance:])
	}
}

// norms sets dst to bias + alpha * the sum of the squares of each channel's neighbours.
func (k localNorm) norms(dst, x, spare []float32) {
	k.Square(spare, x)
	k.sumNeighbours(dst, spare)
	k.MulAdd(dst, dst, k.alpha, k.bias)
}

// raise sets dst to norms to the power of -beta. The two must not overlap.
func (k localNorm) raise(dst, norms []float32) {
	switch k.power[0] {
	case -0.5:
		k.Rsqrt(dst, norms)
	case -0.75:
		k.Sqrt(dst, norms)
		k.Mul(dst, dst, norms)
		k.Rsqrt(dst, dst)
	default:
		prim.Apply(prim.OpPow.For(tensor.Float32), dst, norms, k.power)
	}
}

func (k localNorm) forward(y []float32, in [3][]float32, norms, spare []float32) {
	x := in[0]
	k.norms(norms, x, spare)
	k.raise(y, norms)
	k.Mul(y, y, x)
}

func (k localNorm) backward(dx []float32, in [3][]float32, norms, spare []float32) {
	dy, x, y := in[0], in[1], in[2]
	k.norms(norms, x, spare)
	k.Mul(spare, dy, y)
	k.Div(spare, spare, norms)
	k.sumNeighbours(dx, spare)
	k.Mul(dx, dx, x)
	k.Mul(dx, dx, k.slope)
	k.raise(spare, norms)
	k.MulAdd(dx, spare, dy, dx)
}
