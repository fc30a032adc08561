package quantize

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	for _, version := range []string{"", "V2", "V3", "V4"} {
		op.Register(op.Def{Name: "QuantizeAndDequantize" + version, New: newRoundTrip})
	}
	op.Register(op.Def{Name: "QuantizeAndDequantizeV4Grad", New: newRoundTripGradient})
}

// roundTrip rounds floats to the multiples of a step.
type roundTrip struct {
	signed, narrow bool
	// given says that the range comes from fixed or, if that is nil, from the inputs. Otherwise it is that of the data.
	given bool
	fixed []float32
	// bits is zero if the input inputBits gives the number of bits.
	bits, axis int
	mode       string
}

const inputBits = 3

func newRoundTrip(a *op.Attrs) op.Kernel {
	k := roundTrip{signed: a.Bool("signed_input"), given: a.Bool("range_given"), axis: channelAxis(a), mode: halfToEven}
	k.narrow = a.Has("narrow_range") && a.Bool("narrow_range")
	if a.Has("round_mode") {
		k.mode = a.String("round_mode")
	}
	if a.Has("input_min") {
		k.fixed = []float32{a.Float("input_min"), a.Float("input_max")}
	}
	if a.Has("num_bits") {
		k.bits = a.Int("num_bits")
		k.levels(k.bits)
	}
	return op.Kernel{Shape: k.shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: func(c *op.Call) { runRoundTrip[float32](c, k) },
		tensor.Float64: func(c *op.Call) { runRoundTrip[float64](c, k) },
	})}
}

func (k roundTrip) levels(bits int) levels {
	most := 62
	if k.signed {
		most--
	}
	if bits < 1 || bits > most {
		status.Refusef("num_bits must be from 1 to %d, got %d", most, bits)
	}
	if !k.signed {
		return levels{0, math.Ldexp(1, bits) - 1}
	}
	half := math.Ldexp(1, bits-1)
	if k.narrow {
		return levels{1 - half, half - 1}
	}
	return levels{-half, half - 1}
}

func (k roundTrip) shape(s *op.Shapes) {
	s.Same(0, 0)
	if k.bits == 0 {
		s.Ranked(inputBits, 0)
	}
	s.AtLeast(0, k.axis+1)
	if k.given && k.fixed == nil {
		if k.axis == wholeTensor && k.bits != 0 {
			s.Ranked(1, 0)
			s.Ranked(2, 0)
		}
		checkRanges(s, 0, k.axis, 1)
	}
}

func rangesOf[T tensor.Float](c *op.Call, k roundTrip, x *channelwise[T]) (low, high []T) {
	switch {
	case k.given && k.fixed != nil:
		return []T{T(k.fixed[0])}, []T{T(k.fixed[1])}
	case k.given:
		return slices.Clone(op.In[T](c, 1)), slices.Clone(op.In[T](c, 2))
	}
	channels := 1
	if k.axis != wholeTensor {
		channels = c.In(0).Dim(k.axis)
	}
	least, greatest := c.Temp(c.OutType(0), channels), c.Temp(c.OutType(0), channels)
	x.reduce(prim.OpMin, least, c.In(0))
	x.reduce(prim.OpMax, greatest, c.In(0))
	return tensor.Data[T](least), tensor.Data[T](greatest)
}

func runRoundTrip[T tensor.Float](c *op.Call, k roundTrip) {
	if k.bits == 0 {
		k.bits = c.Int(inputBits)
	}
	l, x := k.levels(k.bits), over[T](c, c.In(0), k.axis)
	if c.In(0).Count() == 0 && !k.given {
		c.Out(0)
		return
	}
	low, high := rangesOf(c, k, x)
	checkOrdered(low, high)
	scales, steps := make([]T, len(low)), make([]T, len(low))
	for i := range low {
		var byLow bool
		scales[i], byLow = scaleWithin(l, low[i], high[i])
		if byLow {
			steps[i] = low[i] / T(l.least)
			high[i] = T(l.greatest) * steps[i]
		} else {
			steps[i] = high[i] / T(l.greatest)
			low[i] = T(l.least) * steps[i]
		}
	}
	if k.given {
		x.then(prim.OpClamp, low, high)
	}
	x.then(prim.OpMul, scales).round(k.mode).then(prim.OpMul, steps).into(c.OutReusing(0, 0))
}

func newRoundTripGradient(a *op.Attrs) op.Kernel {
	axis := channelAxis(a)
	rule := func(s *op.Shapes) {
		s.SetPartial(0, mapping.Common(s, 0, 2))
		if axis == wholeTensor {
			s.Ranked(2, 0)
			s.Ranked(3, 0)
		}
		s.Same(1, 2)
		s.Same(2, 3)
		checkRanges(s, 1, axis, 2)
	}
	return op.Kernel{Shape: rule, Run: a.Typed("T", op.Runs{
		tensor.Float32: roundTripGradient[float32](axis), tensor.Float64: roundTripGradient[float64](axis),
	})}
}

// roundTripGradient passes dy to x within the range, and nothing to the range.
func roundTripGradient[T tensor.Float](axis int) func(*op.Call) {
	return func(c *op.Call) {
		over[T](c, c.In(1), axis).gate(c.OutReusing(0, 0), c.In(0), op.In[T](c, 2), op.In[T](c, 3), inRange)
		prim.Fill(c.Team(), c.Out(1), nil)
		prim.Fill(c.Team(), c.Out(2), nil)
	}
}
