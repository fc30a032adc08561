package quantize

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	pair := op.Types{"T1": onlyBytes, "T2": onlyBytes, "Toutput": onlyWords}
	same := op.Types{"Tinput": bytesOrWords, "out_type": bytesOrWords}
	op.Register(
		op.Def{Name: "QuantizedAdd", Types: pair, New: op.Fixed(withRanges(2, shapePair), runAdd)},
		op.Def{Name: "QuantizedMul", Types: pair, New: op.Fixed(withRanges(2, shapePair), runMul)},
		op.Def{
			Name: "QuantizedBiasAdd", New: op.Fixed(withRanges(2, shapeBiasAdd), runBiasAdd),
			Types: op.Types{"T1": anyBytes, "T2": anyBytes, "out_type": onlyWords},
		},
		op.Def{Name: "QuantizedRelu", Types: same, New: newRelu(false)},
		op.Def{Name: "QuantizedRelu6", Types: same, New: newRelu(true)},
	)
}

// The range of a sum is this many times that of its larger term.
const (
	addHeadroom  = 1 << 14
	biasHeadroom = 1 << 17
)

func shapePair(s *op.Shapes) { s.Set(0, s.Broadcast(s.Shape(0), s.Shape(1))...) }

func runMul(c *op.Call) {
	x, y := factors(c, wideScaleOf)
	x.centred(c).combine(prim.OpMul, y.centred(c).stored()).into(c.Out(0))
}

func runAdd(c *op.Call) {
	x, y := wideScaleOf(c, 0, 2), wideScaleOf(c, 1, 4)
	sum := wordScale(max(x.reach(), y.reach()) * addHeadroom)
	sum.publish(c)
	singleX := c.In(0).Count() == 1
	singleY := c.In(1).Count() == 1 && !singleX
	term(c, 0, x, sum, singleX).combine(prim.OpAdd, term(c, 1, y, sum, singleY).stored()).into(c.Out(0))
}

// term starts a pipeline that gives input i in the scale of a sum. As in TensorFlow, a single number goes to the
// nearest level, and the others to a line through those of the first two levels.
func term(c *op.Call, i int, from, sum scale, single bool) *channelwise[float64] {
	first := sum.level(from.value(0))
	slope := sum.level(from.value(1)) - first
	if single {
		first, slope = sum.level(from.value(int32(op.In[uint8](c, i)[0]))), 0
	}
	return integers(c, c.In(i)).with(prim.OpMul, float64(slope)).with(prim.OpAdd, float64(first))
}

func shapeBiasAdd(s *op.Shapes) {
	biases, input := s.Ranked(1, 1)[0], s.AtLeast(0, 2)
	if channels := input[len(input)-1]; !tensor.SizesMatch(biases, channels) {
		status.Refusef("bias must have an element for each of the %d channels, got %d", channels, biases)
	}
	wantElements(s, 1)
	s.Same(0, 0)
}

func runBiasAdd(c *op.Call) {
	input, bias := scaleOf(c, 0, 2), scaleOf(c, 1, 4)
	sum := wordScale(max(input.high, -input.low, bias.high, -bias.low) * biasHeadroom)
	sum.publish(c)
	// Zero lies halfway between the levels -1 and 0. TensorFlow adds the one that it rounds to.
	biases := sum.encode(bias.decode(c, c.In(1)), tensor.Int32).with(prim.OpAdd, float32(sum.level(0))).stored()
	sum.encode(input.decode(c, c.In(0)), tensor.Int32).combine(prim.OpAdd, biases).into(c.Out(0))
}

func newRelu(upToSix bool) func(*op.Attrs) op.Kernel {
	return op.Fixed(withRanges(1, op.ShapeUnchanged), func(c *op.Call) {
		dtype, s := c.In(0).DType(), scaleOf(c, 0, 1)
		if c.OutType(0) != dtype {
			status.Throw(status.Unimplementedf("out_type must be the input's dtype %v, got %v", dtype, c.OutType(0)))
		}
		s.publish(c)
		x := integers(c, c.In(0)).with(prim.OpMax, float64(s.level(0)))
		if upToSix {
			x.with(prim.OpMin, float64(s.level(6)))
		}
		x.as(dtype).into(c.OutReusing(0, 0))
	})
}
