package quantize

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "QuantizeV2", New: newQuantize}, op.Def{Name: "Dequantize", New: newDequantize})
}

// Ways to lay a range of floats over the integers, by their names in the attribute mode.
const (
	// minCombined puts the ends of the range on the ends of the integers.
	minCombined = "MIN_COMBINED"
	// minFirst moves that range so that zero is a level.
	minFirst = "MIN_FIRST"
	// scaled maps zero to zero.
	scaled = "SCALED"
)

var levelsOf = tensor.Table[levels]{
	tensor.QInt8:   {math.MinInt8, math.MaxInt8},
	tensor.QInt16:  {math.MinInt16, math.MaxInt16},
	tensor.QInt32:  {math.MinInt32, math.MaxInt32},
	tensor.QUint8:  {0, math.MaxUint8},
	tensor.QUint16: {0, math.MaxUint16},
}

// greatestInt32 is the greatest int32 that a float32 holds exactly.
const greatestInt32 = 1<<31 - 1<<7

// coding says how floats map to the integers of a quantized dtype.
type coding struct {
	levels
	mode string
	axis int
}

func readCoding(a *op.Attrs) coding {
	k := coding{levelsOf[a.Type("T")], a.String("mode"), channelAxis(a)}
	if a.Bool("narrow_range") && k.mode == scaled {
		k.least++
	}
	return k
}

func (l levels) steps() float64 { return l.greatest - l.least }

func (k coding) shape(s *op.Shapes) {
	s.Same(0, 0)
	channels := 1
	if k.axis != wholeTensor {
		channels = s.AtLeast(0, k.axis+1)[k.axis]
	}
	for o := 1; o < s.NumOutputs(); o++ {
		if channels == 1 {
			s.Set(o)
		} else if channels != tensor.Unknown {
			s.Set(o, channels)
		}
	}
	checkRanges(s, 0, k.axis, 1)
	if k.mode == minFirst && channels != 1 && s.Running() {
		status.Throw(status.Unimplementedf("the mode %s takes one range, but axis %d has %d channels",
			minFirst, k.axis, channels))
	}
}

type quantizer struct {
	coding
	rounding string
	// leastWidth is the narrowest range allowed, as a fraction of the magnitude of its larger end, or of 1 if that is
	// more.
	leastWidth float32
}

func newQuantize(a *op.Attrs) op.Kernel {
	k := quantizer{readCoding(a), a.String("round_mode"), a.Float("ensure_minimum_range")}
	if k.rounding == halfToEven && k.mode != scaled {
		status.Refusef("the round_mode %s needs the mode %s, got %s", halfToEven, scaled, k.mode)
	}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

func abs(x float32) float32   { return max(x, -x) }
func round(x float32) float32 { return float32(math.Round(float64(x))) }

func (k quantizer) run(c *op.Call) {
	givenLow, givenHigh := op.In[float32](c, 1), op.In[float32](c, 2)
	checkOrdered(givenLow, givenHigh)
	low, high, scales := op.Out[float32](c, 1), op.Out[float32](c, 2), make([]float32, len(givenLow))
	for i := range low {
		low[i] = min(givenLow[i], 0)
		high[i] = max(givenHigh[i], low[i]+float32(max(abs(givenLow[i]), abs(givenHigh[i]), 1)*k.leastWidth), 0)
		if k.mode == scaled {
			scales[i], _ = scaleWithin(k.levels, low[i], high[i])
			low[i], high[i] = float32(k.least)/scales[i], float32(k.greatest)/scales[i]
		} else if high[i] != low[i] {
			scales[i] = float32(k.steps() / float64(high[i]-low[i]))
		}
	}
	x, least := over[float32](c, c.In(0), k.axis), []float32{float32(k.least)}
	switch k.mode {
	case minCombined:
		x.then(prim.OpClamp, low, high).then(prim.OpSub, low).then(prim.OpMulAdd, scales, least).round(halfAway)
	case minFirst:
		x.then(prim.OpMul, scales).round(halfAway).then(prim.OpSub, []float32{round(low[0]*scales[0]) - least[0]})
	default:
		x.then(prim.OpClamp, low, high).then(prim.OpMul, scales).round(k.rounding)
	}
	whole := c.Temp(tensor.Float32, c.OutShape(0)...)
	x.then(prim.OpClamp, least, []float32{float32(min(k.greatest, greatestInt32))}).into(whole)
	prim.Convert(c.Team(), c.Out(0), whole)
}

func newDequantize(a *op.Attrs) op.Kernel {
	k, signed := readCoding(a), levelsOf[a.Type("T")].least < 0
	if dtype := a.Type("dtype"); dtype != tensor.Float32 && k.mode != minCombined {
		status.Refusef("the dtype %v needs the mode %s, got %s", dtype, minCombined, k.mode)
	}
	return op.Kernel{Shape: k.shape, Run: func(c *op.Call) {
		low, high, values := op.In[float32](c, 1), op.In[float32](c, 2), c.Converted(c.In(0), tensor.Float32)
		steps, x := make([]float32, len(low)), over[float32](c, values, k.axis)
		for i := range steps {
			if k.mode != scaled {
				steps[i] = float32(float64(high[i]-low[i]) / k.steps())
				continue
			}
			steps[i] = high[i] / float32(k.greatest)
			if signed {
				steps[i] = max(steps[i], low[i]/float32(k.least))
			}
		}
		least := float32(k.least)
		switch {
		case k.mode == scaled:
			x.then(prim.OpMul, steps)
		case k.mode == minFirst && steps[0] != 0:
			offset := float32(round(low[0]/steps[0])*steps[0]) - float32(least*steps[0])
			x.then(prim.OpMul, steps).then(prim.OpAdd, []float32{offset})
		default:
			x.then(prim.OpSub, []float32{least}).then(prim.OpMul, steps).then(prim.OpAdd, low)
		}
		x.into(values)
		c.SetOut(0, c.Converted(values, c.OutType(0)))
	}}
}
