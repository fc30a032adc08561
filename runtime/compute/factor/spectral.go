package factor

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// SetReals copies real values to dst.
func SetReals[T Scalar](dst []T, values []float64) {
	for i, value := range values {
		dst[i] = FromReal[T](value)
	}
}

// realIdentity returns an identity matrix with an odd stride. Gonum walks down its columns, and a stride that is a
// power of two would keep evicting the same cache lines.
func (w *Work[T]) realIdentity(n int) Matrix[float64] {
	return Matrix[float64]{Room[float64](w, n*(n|1)), n, n, n | 1}.SetIdentity()
}

// HermitianEigen returns the eigenvalues of a, from the least up. A is Hermitian, finite and not empty, and is
// overwritten. If vectors has columns, they become the eigenvectors.
func (w *Work[T]) HermitianEigen(a, vectors Matrix[T]) (values []float64, converged bool) {
	n, q := a.Rows, w.ToHessenberg(a, true)
	values, beside := Room[float64](w, n), Room[float64](w, n-1)
	for i := range n {
		values[i] = RealPart(*a.At(i, i))
		if i > 0 {
			beside[i-1] = RealPart(*a.At(i, i-1))
		}
	}
	if vectors.Cols == 0 {
		return values, gonum.Implementation{}.Dsterf(n, values, beside)
	}
	rotated := w.realIdentity(n)
	converged = gonum.Implementation{}.Dsteqr(lapack.EVOrig, n, values, beside,
		rotated.Data, rotated.Stride, Room[float64](w, 2*n))
	for i := range n {
		SetReals(vectors.Row(i), rotated.Row(i))
	}
	w.ApplyAll(q, vectors)
	return values, converged
}

// SVD returns the singular values of a, which is finite and not empty, from the largest down. If u has columns, it
// fills u and v with singular vectors, such that a = u*diag(values)*adjoint(v).
func (w *Work[T]) SVD(a, u, v Matrix[T]) (values []float64, converged bool) {
	wide := a.Cols > a.Rows
	if wide {
		u, v = v, u
	}
	left, right, values, above := w.toBidiagonal(w.CopyOf(a, wide))
	n := len(values)
	// Both sets of vectors are rotated as rows, which lie together in memory.
	leftRows, rightRows := Matrix[float64]{Stride: 1}, Matrix[float64]{Stride: 1}
	if u.Cols > 0 {
		leftRows, rightRows = w.realIdentity(n), w.realIdentity(n)
	}
	converged = gonum.Implementation{}.Dbdsqr(blas.Upper, n, rightRows.Cols, 0, leftRows.Cols, values, above,
		rightRows.Data, rightRows.Stride, nil, 1, leftRows.Data, leftRows.Stride, Room[float64](w, 4*n))
	if u.Cols > 0 {
		w.ApplyAll(left, u.SetIdentity().setColumns(leftRows))
		w.ApplyAll(right, v.setColumns(rightRows))
	}
	return values, converged
}

// setColumns puts the transpose of src in the top left corner of m.
func (m Matrix[T]) setColumns(src Matrix[float64]) Matrix[T] {
	for j := range src.Rows {
		for i, value := range src.Row(j) {
			*m.At(i, j) = FromReal[T](value)
		}
	}
	return m
}
