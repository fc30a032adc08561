package linalg

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

func newEigen(a *op.Attrs) op.Kernel {
	withVectors := a.Bool("compute_v")
	return op.Kernel{Shape: shapeOfEigen(withVectors), Run: func(c *op.Call) {
		in, out := c.In(0).DType(), c.OutType(0)
		if single := in == tensor.Float32 || in == tensor.Complex64; single != (out == tensor.Complex64) {
			status.Refusef("Tout must have the precision of T, got %v and %v", out, in)
		}
		inComplex128(c, func(w work[complex128], a factor.Matrix[complex128], outputs []*tensor.Tensor) {
			w.mustConverge(a.Rows == 1 || a.Finite())
			var vectors factor.Matrix[complex128]
			if withVectors {
				vectors = member[complex128](outputs[1], w.index)
			}
			values := tensor.Data[complex128](outputs[0])[w.index*a.Rows:][:a.Rows]
			w.mustConverge(factor.Eigen(w.Work, a, values, vectors))
		})
	}}
}
