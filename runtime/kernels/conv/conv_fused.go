package conv

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/fused"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "_FusedConv2D", Types: fused.Types, New: newFused(false)},
		op.Def{Name: "_FusedDepthwiseConv2dNative", Types: fused.Types, New: newFused(true)},
	)
}

func newFused(depthwise bool) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		v, steps := readConvolution(a, 2, depthwise), fused.Read(a)
		shape := func(s *op.Shapes) {
			image := s.Ranked(0, 4)
			geometry := v.geometry(image, s.Ranked(1, 4))
			steps.Check(s, v.OutShape(s, image, &geometry.Window, geometry.OutChannels), geometry.OutChannels)
			v.forwardShape(s)
		}
		return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{tensor.Float32: bind(steps, v.convolveFused)})}
	}
}

func (v *convolution) convolveFused(steps *fused.Steps, c *op.Call) {
	v.Produce(c, func(out *tensor.Tensor) {
		prim.Conv[float32]{
			ConvShape: v.geometry(c.Shape(0), c.Shape(1)),
			Out:       tensor.Data[float32](out),
			In:        tensor.Data[float32](v.Image(c, 0)),
			Filter:    op.In[float32](c, 1),
			Epilogue:  steps.Epilogue(c, func(i int) *tensor.Tensor { return v.Image(c, i) }),
		}.Run(c.Team())
	})
}
