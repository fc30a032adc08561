package factor

import (
	"cmp"
	"math/cmplx"
	"slices"
)

// Eigen fills values with the eigenvalues of a, from the smallest size up. A is finite and not empty. If vectors has
// columns, they become the eigenvectors, of length one.
func Eigen(
	w *Work[complex128], a Matrix[complex128], values []complex128, vectors Matrix[complex128],
) (converged bool) {
	t, basis, converged := Schur(w, a, vectors.Cols > 0)
	order := Room[int](w, t.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Compare(cmplx.Abs(*t.At(i, i)), cmplx.Abs(*t.At(j, j)))
	})
	for i, k := range order {
		values[i] = *t.At(k, k)
	}
	if vectors.Cols > 0 {
		w.Multiply(vectors, w.Adjoint(basis), eigenvectors(w, t, order))
	}
	return converged
}

// eigenvectors returns, as columns of length one, the eigenvectors of a triangle for the listed diagonal elements.
func eigenvectors(w *Work[complex128], t Matrix[complex128], order []int) Matrix[complex128] {
	const huge = 1e100
	vectors, least := w.NewMatrix(t.Rows, t.Rows), max(Epsilon*Norm(t.Data), 1/huge/huge/huge)
	clear(vectors.Data)
	for row, k := range order {
		w.Poll()
		v := vectors.Row(row)[:k+1]
		v[k] = 1
		for i := k - 1; i >= 0; i-- {
			gap := *t.At(k, k) - *t.At(i, i)
			if gap == 0 {
				gap = complex(least, 0)
			}
			v[i] = dot(t.Row(i)[i+1:k+1], v[i+1:]) / gap
			if cmplx.Abs(v[i]) > huge {
				Divide(v, complex(cmplx.Abs(v[i]), 0))
			}
		}
		Divide(v, complex(Norm(v), 0))
		conjugate(v)
	}
	return w.Adjoint(vectors)
}
