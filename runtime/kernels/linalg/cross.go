package linalg

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "Cross", New: func(a *op.Attrs) op.Kernel {
		return op.Kernel{Shape: shapeOfCross, Run: a.Typed("T", op.Runs{
			tensor.Float32: runCross[float32], tensor.Float64: runCross[float64],
			tensor.Int64: runCross[int64], tensor.Uint64: runCross[int64],
		})}
	}})
}

func shapeOfCross(s *op.Shapes) {
	a, b := s.AtLeast(0, 1), s.Shape(1)
	if !a.Compatible(b) || !tensor.SizesMatch(a.Merge(b)[len(a)-1], 3) {
		status.Refusef("a and b must have the same shape, which ends in 3, got %v and %v", a, b)
	}
	s.Set(0, a.Merge(b)...)
}

func runCross[T tensor.Real](c *op.Call) {
	a, b, dst := op.In[T](c, 0), op.In[T](c, 1), tensor.Data[T](c.OutReusing(0, 0, 1))
	c.Team().For(len(dst)/3, parallel.Grain(16), func(start, end int) {
		for i := 3 * start; i < 3*end; i += 3 {
			x, y := [3]T(a[i:]), [3]T(b[i:])
			dst[i], dst[i+1], dst[i+2] = x[1]*y[2]-x[2]*y[1], x[2]*y[0]-x[0]*y[2], x[0]*y[1]-x[1]*y[0]
		}
	})
}
