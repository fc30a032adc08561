package conv

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func (v *convolution) filterGradient(a *op.Attrs) op.Kernel {
	bySizes := a.Op() != "Conv2DBackpropFilterV2" && a.Op() != "Conv3DBackpropFilter"
	shape := func(s *op.Shapes) {
		var filter tensor.Shape
		if bySizes {
			filter = sizes(s, 1, v.Spatial+2)
		} else {
			filter = s.Ranked(1, v.Spatial+2)
		}
		v.checkGradient(s, s.Ranked(0, v.Rank()), filter)
		s.Set(0, filter...)
	}
	return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: bind(v, sumToFilter[float32]), tensor.Float64: bind(v, sumToFilter[float64]),
	})}
}

func sumToFilter[T simd.Factor](v *convolution, c *op.Call) {
	if c.Out(0).Count() == 0 || c.In(0).Count() == 0 || c.In(2).Count() == 0 {
		prim.Fill(c.Team(), c.Out(0), nil)
		return
	}
	prim.FilterGradient[T]{
		ConvShape: v.geometry(c.Shape(0), c.OutShape(0)), Out: op.Out[T](c, 0),
		In: tensor.Data[T](v.Image(c, 0)), Gradient: tensor.Data[T](v.Image(c, 2)),
	}.Run(c.Team())
}
