package quantize

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func init() {
	types := op.Types{"T": anyBytes}
	op.Register(
		op.Def{Name: "QuantizedMaxPool", Types: types, New: newPool(tensor.Float32, prim.MaxPool[float32], true)},
		op.Def{Name: "QuantizedAvgPool", Types: types, New: newPool(tensor.Int32, prim.AvgPool[int32], false)},
	)
}

// newPool pools the levels in a working dtype, whose elements are T. The mean of integers rounds towards zero.
func newPool[T any](
	working tensor.DType, pool func(parallel.Team, prim.Window, []T, []T), acrossChannels bool,
) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := windows.ReadPooling(a, 2, acrossChannels)
		rule := func(s *op.Shapes) {
			_, out := p.Geometry(s, s.Ranked(0, p.Rank()))
			s.Set(0, out...)
		}
		return op.Kernel{Shape: withRanges(1, rule), Run: func(c *op.Call) {
			scaleOf(c, 0, 1).publish(c)
			p.Produce(c, func(out *tensor.Tensor) {
				window, _ := p.Geometry(&c.Shapes, c.Shape(0))
				in, pooled := c.Converted(c.In(0), working), c.Temp(working, out.Shape()...)
				pool(c.Team(), window, tensor.Data[T](pooled), tensor.Data[T](in))
				prim.Convert(c.Team(), out, pooled)
			})
		}}
	}
}
