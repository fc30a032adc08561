package quantize

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "QuantizedInstanceNorm", Types: op.Types{"T": onlyBytes}, New: newInstanceNorm},
		op.Def{
			Name: "QuantizedBatchNormWithGlobalNormalization", New: newBatchNorm,
			Types: op.Types{"Tinput": onlyBytes, "out_type": onlyWords},
		},
	)
}

// instanceNorm gives each channel of each image the mean 0 and the variance 1.
type instanceNorm struct {
	// given says that the output has the range from low to high. Otherwise it has that of its values.
	given               bool
	low, high           float32
	epsilon, leastWidth float32
}

func newInstanceNorm(a *op.Attrs) op.Kernel {
	k := instanceNorm{
		given: a.Bool("output_range_given"), low: a.Float("given_y_min"), high: a.Float("given_y_max"),
		epsilon: a.Float("variance_epsilon"), leastWidth: a.Float("min_separation"),
	}
	if k.given && !(k.low < k.high) {
		status.Refusef("given_y_min must be less than given_y_max, got %v and %v", k.low, k.high)
	}
	return op.Kernel{Shape: withRanges(1, func(s *op.Shapes) { s.Set(0, s.Ranked(0, 4)...) }), Run: k.run}
}

func (k instanceNorm) run(c *op.Call) {
	from := wideScaleOf(c, 0, 1)
	normal := k.normalized(c, (from.high-from.low)/float32(from.steps()))
	to := scale{from.levels, k.low, k.high}
	if !k.given {
		extreme := func(operation prim.Operation) float32 {
			result := c.Temp(tensor.Float32)
			prim.Reduce(c.Team(), operation, result, normal, []int{0, 1, 2, 3})
			return tensor.Data[float32](result)[0]
		}
		to.low, to.high = extreme(prim.OpMin), extreme(prim.OpMax)
	}
	if to.high-to.low < k.leastWidth {
		to.high = to.low + k.leastWidth
	}
	to.publish(c)
	to.encode(over[float32](c, normal, wholeTensor), tensor.QUint8).into(c.Out(0))
}

// normalized returns the result as floats, given the step between the levels of the input.
func (k instanceNorm) normalized(c *op.Call, step float32) *tensor.Tensor {
	x, shape := c.Converted(c.In(0), tensor.Float32), c.Shape(0)
	if x.Count() == 0 {
		return x
	}
	start := func(t *tensor.Tensor) *channelwise[float32] { return over[float32](c, t, wholeTensor) }
	mean := func(t *tensor.Tensor) *channelwise[float32] {
		sums := c.Temp(tensor.Float32, shape[0], 1, 1, shape[3])
		prim.Reduce(c.Team(), prim.OpAdd, sums, t, []int{1, 2})
		return start(sums).with(prim.OpDiv, float32(shape[1]*shape[2]))
	}
	start(x).combine(prim.OpSub, mean(x).stored()).with(prim.OpMul, step).into(x)
	variance := mean(start(x).with(prim.OpSquare).stored())
	start(x).combine(prim.OpMul, variance.with(prim.OpAdd, k.epsilon).with(prim.OpRsqrt).stored()).into(x)
	return x
}

// The inputs of a batch normalisation. The two after each are its range.
const (
	inputMean     = 3
	inputVariance = 6
	inputBeta     = 9
	inputGamma    = 12
)

// batchNormReach is the end of the range of a batch normalisation's result.
const batchNormReach = 1 << 20

type batchNorm struct {
	epsilon  float32
	useGamma bool
}

func newBatchNorm(a *op.Attrs) op.Kernel {
	k := batchNorm{a.Float("variance_epsilon"), a.Bool("scale_after_normalization")}
	return op.Kernel{Shape: shapeBatchNorm, Run: k.run}
}

func shapeBatchNorm(s *op.Shapes) {
	setRangeShapes(s)
	shape := s.Ranked(0, 4)
	s.Set(0, shape...)
	for _, i := range []int{inputMean, inputVariance, inputBeta, inputGamma} {
		s.Want(i, shape[3])
		wantElements(s, i)
	}
	for _, i := range []int{0, inputMean, inputVariance, inputBeta, inputGamma} {
		checkRanges(s, i, wholeTensor, i+1)
	}
}

// coefficients returns what each channel is multiplied by, and what is then added, as levels of the given scale.
func (k batchNorm) coefficients(c *op.Call, to scale) (gains, offsets []int32) {
	channels := c.In(inputMean).Count()
	gains, offsets = buffer.Make[int32](channels), buffer.Make[int32](channels)
	for channel := range channels {
		value := func(i int) float32 { return scaleOf(c, i, i+1).value(int32(op.In[uint8](c, i)[channel])) }
		gain := 1 / float32(math.Sqrt(float64(value(inputVariance)+k.epsilon)))
		if k.useGamma {
			gain *= value(inputGamma)
		}
		gains[channel], offsets[channel] = to.level(gain), to.level(value(inputBeta)-float32(value(inputMean)*gain))
	}
	return gains, offsets
}

func (k batchNorm) run(c *op.Call) {
	from, to := scaleOf(c, 0, 1), wordScale(batchNormReach)
	to.publish(c)
	var widened [math.MaxUint8 + 1]int64
	for level := range widened {
		widened[level] = int64(to.level(from.value(int32(level))))
	}
	gains, offsets := k.coefficients(c, to)
	in, out, channels, one := op.In[uint8](c, 0), op.Out[int32](c, 0), len(gains), int64(to.level(1))
	c.Team().For(len(in)/channels, parallel.Grain(4*prim.CostScalar*channels), func(start, end int) {
		for pixel := start; pixel < end; pixel++ {
			for i, level := range in[pixel*channels:][:channels] {
				out[pixel*channels+i] = int32(widened[level]*int64(gains[i])/one) + offsets[i]
			}
		}
	})
}
