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
		op.Def{Name: "LRN", New: localNorming((*pixelBlock).forward)},
		op.Def{Name: "LRNGrad", New: localNorming((*pixelBlock).backward)},
	)
}

// localNorm divides each channel of a pixel by (bias + alpha * the sum of the squares of its neighbours) to the beta.
type localNorm struct {
	*simd.FloatRoutines[float32]
	compute func(b *pixelBlock, dst []float32, in [3][]float32)
	radius  int
	// These are slices of one element, which is how the vector routines take a scalar. Power is -beta, and slope is
	// -2*alpha*beta.
	bias, alpha, power, slope []float32
}

func localNorming(compute func(*pixelBlock, []float32, [3][]float32)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		alpha, beta := a.Float("alpha"), a.Float("beta")
		k := &localNorm{
			FloatRoutines: simd.Floats[float32](), compute: compute, radius: a.Int("depth_radius"),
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

// pixelBlock is one thread's room for some pixels, which it computes together.
type pixelBlock struct {
	*localNorm
	// reach is the radius, or less if that takes in all the channels.
	depth, reach int
	norms, spare []float32
	// padded has reach zeros before and after each pixel, so that one long sum serves them all. Sums, pairs and
	// morePairs have its length.
	padded, sums, pairs, morePairs []float32
}

func (k *localNorm) run(c *op.Call) {
	const blockChannels, buffers = 1024, 6
	out, depth := op.Out[float32](c, 0), c.In(0).Dim(-1)
	if len(out) == 0 {
		return
	}
	reach := min(k.radius, depth-1)
	c.Team().For(len(out)/depth, parallel.Grain(4*prim.CostScalar*depth), func(start, end int) {
		pixels := min(max(blockChannels/(depth+reach), 1), end-start)
		size := pixels*(depth+reach) + reach
		scratch := buffer.NewScratch[float32](buffers * size)
		defer scratch.Free()
		room := func(i int) []float32 { return scratch.Data[i*size:][:size] }
		b := pixelBlock{k, depth, reach, room(0), room(1), room(2), room(3), room(4), room(5)}
		clear(b.padded)
		for ; start < end; start += pixels {
			from, to := start*depth, min(start+pixels, end)*depth
			var in [3][]float32
			for i := range c.Inputs() {
				in[i] = op.In[float32](c, i)[from:to]
			}
			b.norms, b.spare = b.norms[:to-from], b.spare[:to-from]
			k.compute(&b, out[from:to], in)
		}
	})
}

// sumNeighbours sets each element of dst to the sum of those of x within the radius. It puts a window together from
// sums of 1, 2, 4 and more neighbours.
func (b *pixelBlock) sumNeighbours(dst, x []float32) {
	pixels, stride := len(x)/b.depth, b.depth+b.reach
	for pixel := range pixels {
		copy(b.padded[pixel*stride+b.reach:], x[pixel*b.depth:][:b.depth])
	}
	count := pixels*stride - b.reach
	runs, sums, covered := b.padded[:count+2*b.reach], b.padded[:count], 1
	free, other := b.pairs, b.morePairs
	for half := 1; half <= b.reach; half *= 2 {
		doubled := free[:len(runs)-half]
		b.Add(doubled, runs[:len(doubled)], runs[half:])
		runs, free, other = doubled, other, free
		if b.reach&half != 0 {
			b.Add(b.sums[:count], sums, runs[covered:][:count])
			sums, covered = b.sums[:count], covered+2*half
		}
	}
	for pixel := range pixels {
		copy(dst[pixel*b.depth:][:b.depth], sums[pixel*stride:])
	}
}

// setNorms sets the norms to bias + alpha * the sum of the squares of each channel's neighbours.
func (b *pixelBlock) setNorms(x []float32) {
	b.Square(b.norms, x)
	b.sumNeighbours(b.norms, b.norms)
	b.MulAdd(b.norms, b.norms, b.alpha, b.bias)
}

// raise sets dst to norms to the power of -beta. The two must not overlap.
func (k *localNorm) raise(dst, norms []float32) {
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

func (b *pixelBlock) forward(y []float32, in [3][]float32) {
	x := in[0]
	b.setNorms(x)
	b.raise(y, b.norms)
	b.Mul(y, y, x)
}

func (b *pixelBlock) backward(dx []float32, in [3][]float32) {
	dy, x, y := in[0], in[1], in[2]
	b.setNorms(x)
	b.Mul(b.spare, dy, y)
	b.Div(b.spare, b.spare, b.norms)
	b.sumNeighbours(dx, b.spare)
	b.Mul(dx, dx, x)
	b.Mul(dx, dx, b.slope)
	b.raise(b.spare, b.norms)
	b.MulAdd(dx, b.spare, dy, dx)
}
