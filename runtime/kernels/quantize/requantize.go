package quantize

import (
	"math"
	"slices"
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{
			Name: "Requantize", Types: op.Types{"Tinput": onlyWords, "out_type": anyBytes},
			New: op.Fixed(withRanges(1, op.ShapeUnchanged), runRequantize),
		},
		op.Def{
			Name: "QuantizeDownAndShrinkRange", Types: op.Types{"Tinput": onlyWords, "out_type": onlyBytes},
			New: op.Fixed(withRanges(1, op.ShapeUnchanged), func(c *op.Call) { narrow(c, usedScale(c)) }),
		},
		op.Def{
			Name: "RequantizationRange", Types: op.Types{"Tinput": onlyWords},
			New: op.Fixed(shapeUsedRange, func(c *op.Call) { usedScale(c).publish(c) }),
		},
	)
}

func shapeUsedRange(s *op.Shapes) {
	setRangeShapes(s)
	checkRanges(s, 0, wholeTensor, 1)
}

func runRequantize(c *op.Call) {
	to := scaleAt(c, c.OutType(0), 3)
	if !(to.low <= 0 && to.low <= to.high) {
		status.Refusef("%s must be at most 0 and at most %s, got %v and %v", c.Name(3), c.Name(4), to.low, to.high)
	}
	if c.OutType(0) == tensor.QUint8 {
		narrow(c, to)
		return
	}
	to.publish(c)
	to.encode(scaleOf(c, 0, 1).decode(c, c.In(0)), tensor.QInt8).into(c.Out(0))
}

// usedScale returns the scale of quint8 that just covers the values of the first input, and starts at 0 or below.
func usedScale(c *op.Call) scale {
	from := scaleOf(c, 0, 1)
	least, greatest := extremes(c.Team(), op.In[int32](c, 0))
	used := scale{levelsOf[tensor.QUint8], 0, from.value(greatest)}
	if low := from.value(least); low < 0 {
		used.low = low
	}
	return used
}

// extremes returns the least and the greatest of x in one pass. Of no elements, each is the opposite end of int32.
func extremes(team parallel.Team, x []int32) (least, greatest int32) {
	if len(x) == 0 {
		return math.MaxInt32, math.MinInt32
	}
	const lanes = 256
	var merging sync.Mutex
	least, greatest = x[0], x[0]
	routines := simd.Slices()
	team.For(len(x), parallel.Grain(2*prim.CostVector), func(start, end int) {
		first := x[start:min(start+lanes, end)]
		lows, highs := slices.Clone(first), slices.Clone(first)
		for block := range slices.Chunk(x[start:end], lanes) {
			routines.MinInt32(lows[:len(block)], lows[:len(block)], block)
			routines.MaxInt32(highs[:len(block)], highs[:len(block)], block)
		}
		merging.Lock()
		defer merging.Unlock()
		least, greatest = min(least, slices.Min(lows)), max(greatest, slices.Max(highs))
	})
	return least, greatest
}

// fractionBits is the number of bits after the point in the fixed-point levels of narrow.
const fractionBits = 16

// narrow turns the qint32 of the first input into quint8 of the given scale.
func narrow(c *op.Call, to scale) {
	const one = 1 << fractionBits
	from := scaleOf(c, 0, 1)
	// A word times slope, over 2 to the 32, plus offset, is its level in fixed point, and a half for rounding.
	slope, offset := int64(0), int64(one/2)
	if width := float64(to.high - to.low); width != 0 {
		middle := (from.low + from.high) / 2
		slope = truncate(to.steps() * one * float64(from.high-from.low) / width)
		offset += truncate(float64(middle * float32(to.steps()/width) * one))
		offset -= truncate(math.Round(one * (float64(to.low) * to.steps()) / width))
	}
	to.publish(c)
	prim.Map(c.Team(), prim.Loop1(prim.CostScalar, func(dst []uint8, words []int32) {
		narrowWords(dst, words, slope, offset)
	}), c.Out(0), c.In(0))
}

func narrowWords(dst []uint8, words []int32, slope, offset int64) {
	for i, word := range words[:len(dst)] {
		level := ((widen(word)*slope)>>32 + offset) >> fractionBits
		dst[i] = uint8(min(max(level, 0), math.MaxUint8))
	}
}
