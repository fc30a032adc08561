package nn

import (
	"math"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// BatchNormWithGlobalNormalization is TensorFlow's first batch norm, which graphs from 2015 and 2016 have.

func init() {
	op.Register(op.Def{
		Name: "BatchNormWithGlobalNormalization", Types: op.Types{"T": tensor.Floats}, New: newGlobalBatchNorm,
	})
}

// The inputs after the images.
const (
	globalMean = 1 + iota
	globalVariance
	globalBeta
	globalGamma
)

func newGlobalBatchNorm(a *op.Attrs) op.Kernel {
	epsilon, scales := a.Float("variance_epsilon"), a.Bool("scale_after_normalization")
	return op.Kernel{Shape: shapeOfGlobalBatchNorm, Run: a.Typed("T", op.Runs{
		tensor.Float32: normalizeGlobally(epsilon, scales),
		tensor.Float64: normalizeGlobally(float64(epsilon), scales),
	})}
}

func shapeOfGlobalBatchNorm(s *op.Shapes) {
	shape := s.Ranked(0, 4)
	channels := shape[3]
	for i := globalMean; i <= globalGamma; i++ {
		channels = perChannel(s, i, channels)
	}
	s.Set(0, shape[0], shape[1], shape[2], channels)
}

func normalizeGlobally[T tensor.Float](epsilon T, scales bool) func(*op.Call) {
	return func(c *op.Call) {
		x, gamma := c.In(0), op.In[T](c, globalGamma)
		factor := c.Temp(x.DType(), len(gamma))
		factors := tensor.Data[T](factor)
		for i, variance := range op.In[T](c, globalVariance) {
			factors[i] = T(1 / math.Sqrt(float64(variance+epsilon)))
			if scales {
				factors[i] *= gamma[i]
			}
		}
		prim.Map(c.Team(), prim.OpNormalize.For(x.DType()), c.OutReusing(0, 0), x, c.In(globalMean), factor, c.In(globalBeta))
	}
}
