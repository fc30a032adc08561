package elementwise

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		mapping.Def("Less", reals, prim.OpLess), mapping.Def("LessEqual", reals, prim.OpLessEqual),
		mapping.Def("Greater", reals, prim.OpGreater), mapping.Def("GreaterEqual", reals, prim.OpGreaterEqual),
		equality("Equal", prim.OpEqual), equality("NotEqual", prim.OpNotEqual),
		op.Def{Name: "ApproximateEqual", Types: op.Types{"T": floats}, Traits: op.Elementwise, New: newApproximateEqual},
	)
}

// equality defines an op that can be told to answer with one bool for shapes that do not broadcast.
func equality(name string, operation prim.Operation) op.Def {
	const types = numbers | tensor.Quantized | 1<<tensor.Bool | 1<<tensor.String
	return op.Def{Name: name, Types: op.Types{"T": types}, Traits: op.Elementwise, New: func(a *op.Attrs) op.Kernel {
		run := mapping.Run(operation.For(a.Type("T")))
		if a.Bool("incompatible_shape_error") {
			return op.Kernel{Shape: op.ShapeBroadcast, Run: run, Formula: op.Applying(operation, a.Type("T"))}
		}
		return op.Kernel{Shape: shapeBroadcastOrScalar, Run: func(c *op.Call) {
			if len(c.OutShape(0)) == 0 && c.In(0).Rank() > 0 {
				op.Out[bool](c, 0)[0] = operation == prim.OpNotEqual
				return
			}
			run(c)
		}}
	}}
}

func shapeBroadcastOrScalar(s *op.Shapes) {
	x, y := s.Shape(0), s.Shape(1)
	shape := s.Dims(max(len(x), len(y)))
	switch {
	case !op.BroadcastInto(shape, x, y):
		s.Set(0)
	case x.Known() && y.Known(), x.Count() == 1, y.Count() == 1:
		s.Set(0, shape...)
	}
}

func newApproximateEqual(a *op.Attrs) op.Kernel {
	dtype, tolerance := a.Type("T"), a.Float("tolerance")
	var loop *prim.Loop
	switch {
	case dtype == tensor.Float64:
		loop = within(float64(tolerance))
	case dtype == tensor.Float32:
		loop = within(tolerance)
	case dtype.Is(floats):
		loop = within(tolerance).Staged(tensor.Bool, tensor.Bool, tensor.Float32, dtype)
	}
	return op.Kernel{Shape: mapping.ShapesSame, Run: mapping.Run(loop)}
}

func within[T tensor.Float](tolerance T) *prim.Loop {
	const block = 1024
	r, bound := simd.Floats[T](), []T{tolerance}
	return prim.Loop2(2*prim.CostVector, func(dst []bool, x, y []T) {
		scratch := buffer.NewScratch[T](min(len(dst), block))
		defer scratch.Free()
		for start := 0; start < len(dst); start += block {
			end := min(start+block, len(dst))
			distances := scratch.Data[:end-start]
			r.Sub(distances, x[start:end], y[start:end])
			r.Abs(distances, distances)
			r.LessEqual(dst[start:end], distances, bound)
		}
	})
}
