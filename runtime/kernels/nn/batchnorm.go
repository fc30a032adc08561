package nn

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	for _, version := range []string{"", "V2", "V3"} {
		types := op.Types{"U": 1 << tensor.Float32}
		op.Register(
			op.Def{Name: "FusedBatchNorm" + version, Types: types, New: newBatchNorm},
			op.Def{Name: "FusedBatchNormGrad" + version, Types: types, New: newBatchNormGrad},
		)
	}
}

type batchNorm struct {
	layout
	epsilon float32
	// In training, the mean and the variance come from the batch, and enter the running averages with the weight pace.
	training bool
	pace     float32
}

func readBatchNorm(a *op.Attrs) batchNorm {
	return batchNorm{layout: layoutOf(a), epsilon: a.Float("epsilon"), training: a.Bool("is_training")}
}

// imageChannels returns the channels of input i, a batch of images or volumes.
func (k batchNorm) imageChannels(s *op.Shapes, i int) int {
	shape := s.Partial(i)
	if !shape.Ranked {
		return tensor.Unknown
	}
	if rank := len(shape.Dims); rank != 4 && rank != 5 {
		status.Refusef("%s must have rank 4 or 5, got shape %v", s.Name(i), shape)
	}
	return k.channels(shape.Dims)
}

// inverseDeviations returns one over the square root of each variance, with epsilon added.
func (k batchNorm) inverseDeviations(c *op.Call, variance *tensor.Tensor) *tensor.Tensor {
	inverse := c.Temp(tensor.Float32, variance.Count())
	values := tensor.Data[float32](inverse)
	for i, v := range tensor.Data[float32](variance) {
		values[i] = v + k.epsilon
	}
	simd.Slices().Float32.Rsqrt(values, values)
	return inverse
}

func newBatchNorm(a *op.Attrs) op.Kernel {
	k := readBatchNorm(a)
	k.pace = a.Float("exponential_avg_factor")
	return op.Kernel{Shape: k.shape, Run: a.Typed("T", op.Runs{tensor.Float32: k.run})}
}

// The outputs of the forward pass. The saved ones are for the gradient, and the last is only for GPUs.
const (
	outRunningMean = 1 + iota
	outRunningVariance
	outSavedMean
	outSavedVariance
	outReserve
)

func (k batchNorm) shape(s *op.Shapes) {
	s.Same(0, 0)
	channels := k.imageChannels(s, 0)
	for i := 1; i <= 4; i++ {
		s.Ranked(i, 1)
		if i <= 2 || !k.training || k.pace != 1 {
			channels = perChannel(s, i, channels)
		}
	}
	for o := outRunningMean; o <= outSavedVariance; o++ {
		s.Set(o, channels)
	}
}

func (k batchNorm) run(c *op.Call) {
	if c.NumOutputs() > outReserve {
		prim.Fill(c.Team(), c.Allocate(outReserve), nil)
	}
	x, scale, offset, mean, variance := c.In(0), c.In(1), c.In(2), c.In(3), c.In(4)
	var y *tensor.Tensor
	switch {
	case x.Count() == 0:
		c.Out(0)
		nan := c.Own(tensor.Scalar(float32(math.NaN())))
		for o := outRunningMean; o <= outSavedVariance; o++ {
			prim.Fill(c.Team(), c.Out(o), nan)
		}
		return
	case k.training:
		y, mean, variance = c.Out(0), c.Out(outSavedMean), c.Out(outSavedVariance)
		k.measure(c, mean, variance, y)
	default:
		y = c.OutReusing(0, 0)
		c.SetOut(outRunningMean, c.SetOut(outSavedMean, mean))
		c.SetOut(outRunningVariance, c.SetOut(outSavedVariance, variance))
	}
	factor := k.inverseDeviations(c, variance)
	prim.Map(c.Team(), prim.OpMul.For(tensor.Float32), factor, factor, scale)
	prim.Map(c.Team(), prim.OpNormalize.For(tensor.Float32), y,
		x, k.along(c, mean, x), k.along(c, factor, x), k.along(c, offset, x))
}

// measure finds the batch's mean and variance, and from them the running ones. Spare is as large as the batch.
func (k batchNorm) measure(c *op.Call, mean, variance, spare *tensor.Tensor) {
	x := c.In(0)
	axes := k.otherAxes(c, x.Rank())
	prim.Mean(c.Team(), mean, x, axes)
	prim.Map(c.Team(), prim.OpSquaredDifference.For(tensor.Float32), spare, x, k.along(c, mean, x))
	prim.Mean(c.Team(), variance, spare, axes)

	samples := x.Count() / mean.Count()
	unbiased := float32(samples) / float32(max(samples-1, 1))
	k.blend(op.Out[float32](c, outRunningMean), op.In[float32](c, 3), tensor.Data[float32](mean), 1)
	k.blend(op.Out[float32](c, outRunningVariance), op.In[float32](c, 4), tensor.Data[float32](variance), unbiased)
}

func (k batchNorm) blend(dst, old, measured []float32, correction float32) {
	for i, value := range measured {
		dst[i] = k.pace * correction * value
		if k.pace != 1 {
			dst[i] += (1 - k.pace) * old[i]
		}
	}
}

func newBatchNormGrad(a *op.Attrs) op.Kernel {
	k := readBatchNorm(a)
	return op.Kernel{Shape: k.shapeGrad, Run: a.Typed("T", op.Runs{tensor.Float32: k.runGrad})}
}

func (k batchNorm) shapeGrad(s *op.Shapes) {
	s.SetPartial(0, mapping.Common(s, 0, 2))
	channels := max(k.imageChannels(s, 0), k.imageChannels(s, 1))
	for i := 2; i <= 4; i++ {
		channels = perChannel(s, i, channels)
	}
	s.Set(1, channels)
	s.Set(2, channels)
	s.Set(3, 0)
	s.Set(4, 0)
}

// centredProduct is (x - mean) * dy.
var centredProduct = prim.Loop3(2*prim.CostVector, func(dst, x, mean, dy []float32) {
	r := &simd.Slices().Float32
	r.Sub(dst, x, mean)
	r.Mul(dst, dst, dy)
})

func (k batchNorm) runGrad(c *op.Call) {
	dy, x, scale, team := c.In(0), c.In(1), c.In(2), c.Team()
	dx, dScale, dOffset := c.Out(0), c.Out(1), c.Out(2)
	c.Out(3)
	c.Out(4)
	if x.Count() == 0 {
		prim.Fill(team, dScale, nil)
		prim.Fill(team, dOffset, nil)
		return
	}
	mul, axes := prim.OpMul.For(tensor.Float32), k.otherAxes(c, x.Rank())
	mean, inverse := k.along(c, c.In(3), x), k.inverseDeviations(c, c.In(4))
	prim.Reduce(team, prim.OpAdd, dOffset, dy, axes)
	prim.Map(team, centredProduct, dx, x, mean, dy)
	prim.Reduce(team, prim.OpAdd, dScale, dx, axes)
	prim.Map(team, mul, dScale, dScale, inverse)

	gain := c.Temp(tensor.Float32, scale.Count())
	prim.Map(team, mul, gain, scale, inverse)
	if !k.training {
		prim.Map(team, mul, dx, dy, k.along(c, gain, x))
		return
	}
	// Each x also moves the batch's variance and mean, which adds a term that is linear in x - mean.
	slope, shift := c.Temp(tensor.Float32, scale.Count()), c.Temp(tensor.Float32, scale.Count())
	samples, data := float32(x.Count()/scale.Count()), tensor.Data[float32]
	for i, g := range data(gain) {
		data(slope)[i] = -g * data(inverse)[i] * data(dScale)[i] / samples
		data(shift)[i] = -g * data(dOffset)[i] / samples
	}
	prim.Map(team, prim.OpNormalize.For(tensor.Float32), dx, x, mean, k.along(c, slope, x), k.along(c, shift, x))
	prim.Map(team, prim.OpMulAdd.For(tensor.Float32), dx, dy, k.along(c, gain, x), dx)
}
