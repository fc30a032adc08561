package quantize

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// The dtypes for which the ops that compute on levels have kernels.
var (
	onlyBytes    = tensor.SetOf(tensor.QUint8)
	onlyWords    = tensor.SetOf(tensor.QInt32)
	anyBytes     = tensor.SetOf(tensor.QUint8, tensor.QInt8)
	bytesOrWords = onlyBytes | onlyWords
)

// scale says which floats the integers of a tensor stand for, in the mode MIN_FIRST.
//
// Its methods round where TensorFlow does, so that the same integers result. The conversions around products keep them
// from being fused with sums.
type scale struct {
	levels
	low, high float32
}

// scaleAt returns the scale of a dtype whose range is given by the inputs low and low+1.
func scaleAt(c *op.Call, dtype tensor.DType, low int) scale {
	return scale{levelsOf[dtype], op.In[float32](c, low)[0], op.In[float32](c, low+1)[0]}
}

// scaleOf returns the scale of input x, whose range is given by the inputs low and low+1.
func scaleOf(c *op.Call, x, low int) scale { return scaleAt(c, c.In(x).DType(), low) }

// wideScaleOf is scaleOf for a range that must be more than a point.
func wideScaleOf(c *op.Call, x, low int) scale {
	s := scaleOf(c, x, low)
	if !(s.low < s.high) {
		status.Refusef("%s must be less than %s, got %v and %v", c.Name(low), c.Name(low+1), s.low, s.high)
	}
	return s
}

// wordScale returns the scale of qint32 from -reach to reach.
func wordScale(reach float32) scale { return scale{levelsOf[tensor.QInt32], -reach, reach} }

// reach returns the magnitude of the end that is further from zero.
func (s scale) reach() float32 { return max(abs(s.low), abs(s.high)) }

// publish makes the range the last two outputs.
func (s scale) publish(c *op.Call) {
	op.Out[float32](c, c.NumOutputs()-2)[0] = s.low
	op.Out[float32](c, c.NumOutputs()-1)[0] = s.high
}

// setRangeShapes gives the shapes of the last two outputs, which hold a range.
func setRangeShapes(s *op.Shapes) {
	s.Set(s.NumOutputs() - 2)
	s.Set(s.NumOutputs() - 1)
}

// withRanges extends a shape rule to an op whose inputs from first on, and last two outputs, are the ends of ranges.
func withRanges(first int, rule func(*op.Shapes)) func(*op.Shapes) {
	return func(s *op.Shapes) {
		setRangeShapes(s)
		s.ScalarsFrom(first)
		rule(s)
	}
}

// wantElements throws if one of the inputs is empty when the op runs.
func wantElements(s *op.Shapes, inputs ...int) {
	for _, i := range inputs {
		if s.Running() && s.In(i).Count() == 0 {
			status.Refusef("%s must not be empty, got shape %v", s.Name(i), s.Shape(i))
		}
	}
}

// width returns the length of the range, with a whole step for each level.
func (s scale) width() float64 { return float64(s.high-s.low) * ((s.steps() + 1) / s.steps()) }

// unclamped returns the integer that stands for x, even if the dtype cannot hold it.
func (s scale) unclamped(x float32) int64 {
	if s.low == s.high {
		return int64(s.least)
	}
	perUnit := (s.steps() + 1) / s.width()
	steps := math.Round(float64(x)*perUnit) - math.Round(float64(s.low)*perUnit)
	return truncate(steps) + int64(s.least)
}

// truncate converts x as x86 does, on any CPU: what does not fit becomes the least integer.
func truncate(x float64) int64 {
	if math.Abs(x) < 1<<63 {
		return int64(x)
	}
	return math.MinInt64
}

// level returns the integer of the dtype that is nearest to x.
func (s scale) level(x float32) int32 {
	return int32(min(max(s.unclamped(x), int64(s.least)), int64(s.greatest)))
}

// widen returns a level with the precision of a float32, through which TensorFlow converts a qint32.
func widen[T uint8 | int32](level T) int64 { return int64(float32(level)) }

// value returns the float that a level stands for.
func (s scale) value(level int32) float32 {
	if s.low == s.high {
		return s.low
	}
	step := s.width() / (s.steps() + 1)
	first := float32(round(s.low/float32(step)) * float32(step))
	return float32(float64(first) + float64((float64(widen(level))-s.least)*step))
}

// decode starts a pipeline that gives the floats for which the levels in x stand.
func (s scale) decode(c *op.Call, x *tensor.Tensor) *channelwise[float32] {
	step, first := float32(float64(s.high-s.low)/s.steps()), s.low
	if s.low != s.high {
		first = float32(round(s.low/step) * step)
	}
	// Float64 holds the product exactly, so that only the sum is rounded, as it is by TensorFlow's fused instruction.
	floats := over[float32](c, x, wholeTensor).as(tensor.Float32).as(tensor.Float64)
	return floats.with(prim.OpMulAdd, step, first-float32(float32(s.least)*step)).as(tensor.Float32)
}

// encode extends a pipeline of floats to give their levels, in a dtype that holds them.
func (s scale) encode(floats *channelwise[float32], dtype tensor.DType) *channelwise[float32] {
	var perUnit float32
	if s.low != s.high {
		perUnit = float32(s.steps() / float64(s.high-s.low))
	}
	least := float32(s.least)
	floats.with(prim.OpMul, perUnit).round(halfAway).with(prim.OpSub, round(s.low*perUnit)-least)
	return floats.with(prim.OpClamp, least, float32(min(s.greatest, greatestInt32))).as(dtype)
}

// integers starts a pipeline that gives the levels in x as int32. Its constants are float64, which holds any of those.
func integers(c *op.Call, x *tensor.Tensor) *channelwise[float64] {
	return over[float64](c, x, wholeTensor).as(tensor.Int32)
}

// stored runs a pipeline, and returns its results until the kernel ends.
func (p *channelwise[T]) stored() *tensor.Tensor {
	results := p.call.Temp(p.builder.DType(p.result), p.x.Shape()...)
	p.into(results)
	return results
}
