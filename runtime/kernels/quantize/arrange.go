package quantize

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	_ "libtfgo/runtime/kernels/array" // Registers Reshape and Concat.
	"libtfgo/runtime/op"
)

func init() {
	types := op.Types{"T": bytesOrWords}
	op.Register(
		op.Def{Name: "QuantizedReshape", Types: types, New: newReshape},
		op.Def{Name: "QuantizedConcat", Types: types, New: newConcat},
	)
}

// plainKernel returns the kernel of an op that has the attributes, first inputs and first output of a quantized one.
func plainKernel(name string, a *op.Attrs) op.Kernel { return op.Definition(name).New(a) }

func newReshape(a *op.Attrs) op.Kernel {
	plain := plainKernel("Reshape", a)
	rule := func(s *op.Shapes) {
		setRangeShapes(s)
		checkRanges(s, 0, wholeTensor, 2)
		plain.Shape(s)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		scaleOf(c, 0, 2).publish(c)
		plain.Run(c)
	}}
}

// newConcat reads an op whose inputs are the axis, the parts, the minimum of each and the maximum of each.
func newConcat(a *op.Attrs) op.Kernel {
	plain, count := plainKernel("Concat", a), a.Int("N")
	rule := func(s *op.Shapes) {
		setRangeShapes(s)
		plain.Shape(s)
		if s.Int(0) < 0 {
			status.Refusef("concat_dim must not be negative, got %d", s.Int(0))
		}
		for low := 1 + count; low < s.NumInputs(); low += 2 {
			checkRanges(s, 0, wholeTensor, low)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { runConcat(c, count) }}
}

func runConcat(c *op.Call, count int) {
	dtype, scales, parts := c.OutType(0), make([]scale, count), make([]*tensor.Tensor, count)
	for i := range scales {
		scales[i] = scale{levelsOf[dtype], op.In[float32](c, 1+count+i)[0], op.In[float32](c, 1+2*count+i)[0]}
	}
	joint := covering(scales)
	joint.publish(c)
	for i, s := range scales {
		parts[i] = c.In(1 + i)
		if s != joint {
			parts[i] = joint.encode(s.decode(c, parts[i]), dtype).stored()
		}
	}
	if out := c.Out(0); out.Count() > 0 {
		prim.Concat(c.Team(), out, parts, out.Shape()[:c.Int(0)].Count())
	}
}

// covering returns a scale that starts at 0 or below and covers the others, passing over ends that are NaN. That of a
// signed dtype has 0 in the middle.
func covering(scales []scale) scale {
	joint := scale{scales[0].levels, 0, -math.MaxFloat32}
	for _, s := range scales {
		if s.low < joint.low {
			joint.low = s.low
		}
		if s.high > joint.high {
			joint.high = s.high
		}
	}
	if joint.least < 0 {
		return scale{joint.levels, -joint.reach(), joint.reach()}
	}
	return joint
}
