package conv

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MaxPool", New: newMaxPool(2)},
		op.Def{Name: "MaxPoolV2", New: newMaxPool(2)},
		op.Def{Name: "MaxPool3D", New: newMaxPool(3)},
		op.Def{Name: "AvgPool", New: newAvgPool(2)},
		op.Def{Name: "AvgPool3D", New: newAvgPool(3)},
	)
}

// pooling is the attributes that a pooling op and its gradients share.
type pooling struct{ windows.Pooling }

func readPooling(a *op.Attrs, spatial int, acrossChannels bool) *pooling {
	return &pooling{windows.ReadPooling(a, spatial, acrossChannels)}
}

func newMaxPool(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, spatial == 2)
		return op.Kernel{Shape: p.Shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(p, maxPool[float32]), tensor.Float64: bind(p, maxPool[float64]),
			tensor.Int32: bind(p, maxPool[int32]), tensor.Int64: bind(p, maxPool[int64]),
			tensor.Int8: bind(p, maxPoolNarrow), tensor.Uint8: bind(p, maxPoolNarrow), tensor.QInt8: bind(p, maxPoolNarrow),
		})}
	}
}

func maxPool[T simd.Factor](p *pooling, c *op.Call) {
	p.Produce(c, func(out *tensor.Tensor) {
		window, _ := p.Geometry(&c.Shapes, c.Shape(0))
		prim.MaxPool(c.Team(), window, tensor.Data[T](out), tensor.Data[T](p.Image(c, 0)))
	})
}

// maxPoolNarrow pools bytes as float32, for which there are vector routines.
func maxPoolNarrow(p *pooling, c *op.Call) {
	plain := func(t *tensor.Tensor) *tensor.Tensor {
		if t.DType() != tensor.QInt8 {
			return t
		}
		return c.Own(status.Must(t.Bitcast(tensor.Int8, t.Shape())))
	}
	p.Produce(c, func(out *tensor.Tensor) {
		window, _ := p.Geometry(&c.Shapes, c.Shape(0))
		in, wide := c.Converted(plain(p.Image(c, 0)), tensor.Float32), c.Temp(tensor.Float32, out.Shape()...)
		prim.MaxPool(c.Team(), window, tensor.Data[float32](wide), tensor.Data[float32](in))
		prim.Convert(c.Team(), plain(out), wide)
	})
}

func newAvgPool(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, false)
		return op.Kernel{Shape: p.Shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(p, avgPool[float32]), tensor.Float64: bind(p, avgPool[float64]),
		})}
	}
}

func avgPool[T simd.Factor](p *pooling, c *op.Call) {
	p.Produce(c, func(out *tensor.Tensor) {
		window, _ := p.Geometry(&c.Shapes, c.Shape(0))
		prim.AvgPool(c.Team(), window, tensor.Data[T](out), tensor.Data[T](p.Image(c, 0)))
	})
}
