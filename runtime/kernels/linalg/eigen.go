package linalg

import (
	"cmp"
	"math/cmplx"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func newEigen(a *op.Attrs) op.Kernel {
	withVectors := a.Bool("compute_v")
	return op.Kernel{Shape: shapeOfEigen(withVectors), Run: func(c *op.Call) {
		in, out := c.In(0).DType(), c.OutType(0)
		if single := in == tensor.Float32 || in == tensor.Complex64; single != (out == tensor.Complex64) {
			status.Refusef("Tout must have the precision of T, got %v and %v", out, in)
		}
		inComplex128(c, func(w *work[complex128], a matrix[complex128], outputs []*tensor.Tensor) {
			w.mustConverge(a.rows == 1 || a.finite())
			t, basis := schur(w, a, withVectors)
			order := room[int](w, t.rows)
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(i, j int) int {
				return cmp.Compare(cmplx.Abs(*t.at(i, i)), cmplx.Abs(*t.at(j, j)))
			})
			for i, k := range order {
				tensor.Data[complex128](outputs[0])[w.index*t.rows+i] = *t.at(k, k)
			}
			if withVectors {
				w.multiply(member[complex128](outputs[1], w.index), w.adjoint(basis), eigenvectors(w, t, order))
			}
		})
	}}
}

// eigenvectors returns, as columns of length one, the eigenvectors of a triangle for the listed diagonal elements.
func eigenvectors(w *work[complex128], t matrix[complex128], order []int) matrix[complex128] {
	const huge = 1e100
	vectors, least := w.matrix(t.rows, t.rows), max(epsilon*norm(t.data), 1/huge/huge/huge)
	clear(vectors.data)
	for row, k := range order {
		w.poll()
		v := vectors.row(row)[:k+1]
		v[k] = 1
		for i := k - 1; i >= 0; i-- {
			gap := *t.at(k, k) - *t.at(i, i)
			if gap == 0 {
				gap = complex(least, 0)
			}
			v[i] = dot(t.row(i)[i+1:k+1], v[i+1:]) / gap
			if cmplx.Abs(v[i]) > huge {
				divide(v, complex(cmplx.Abs(v[i]), 0))
			}
		}
		divide(v, complex(norm(v), 0))
		conjugate(v)
	}
	return w.adjoint(vectors)
}
