package factor

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// SetReals copies real values to dst.
func SetReals[T Scalar](dst []T, values []float64) {
	for i, value := range values {
		dst[i] = FromReal[T](value)
	}
}

// smallBand is the size up to which gonum finds the vectors of a band. They then have the signs that LAPACK gives.
const smallBand = 32

func (w *Work[T]) realIdentity(n int) Matrix[float64] {
	return MatrixOf(Room[float64](w, n*n), n, n).SetIdentity()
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
	if n > smallBand {
		b, rows := band{values, beside}, w.newBasis(n)
		converged = b.eigen(rows)
		b.sort(floats.MinIdx, rows)
		w.ApplyAll(q, vectors.setColumns(rows.Matrix))
		return values, converged
	}
	rotated, converged := w.smallEigen(band{values, beside})
	for i := range n {
		SetReals(vectors.Row(i), rotated.Row(i))
	}
	w.ApplyAll(q, vectors)
	return values, converged
}

// smallEigen sorts the eigenvalues on the diagonal, and returns the eigenvectors as columns.
func (w *Work[T]) smallEigen(b band) (vectors Matrix[float64], converged bool) {
	n := len(b.diagonal)
	vectors = w.realIdentity(n)
	return vectors, gonum.Implementation{}.Dsteqr(lapack.EVOrig, n, b.diagonal, b.beside,
		vectors.Data, vectors.Stride, Room[float64](w, 2*n))
}

// SVD returns the singular values of a, which is finite and not empty, from the largest down. If u has columns, it
// fills u and v with singular vectors, such that a = u*diag(values)*adjoint(v).
func (w *Work[T]) SVD(a, u, v Matrix[T]) (values []float64, converged bool) {
	wide := a.Cols > a.Rows
	if wide {
		u, v = v, u
	}
	left, right, values, above := w.toBidiagonal(w.CopyOf(a, wide))
	leftRows, rightRows, converged := w.bandSVD(band{values, above}, u.Cols > 0)
	if u.Cols > 0 {
		w.ApplyAll(left, u.SetIdentity().setColumns(leftRows))
		w.ApplyAll(right, v.setColumns(rightRows))
	}
	return values, converged
}

// bandSVD leaves the singular values on the diagonal. Both sets of vectors are rows, which lie together in memory.
func (w *Work[T]) bandSVD(b band, withVectors bool) (left, right Matrix[float64], converged bool) {
	n := len(b.diagonal)
	if withVectors && n > smallBand {
		lefts, rights := w.newBasis(n), w.newBasis(n)
		converged = b.svd(lefts, rights)
		b.sort(floats.MaxIdx, lefts, rights)
		return lefts.Matrix, rights.Matrix, converged
	}
	if !withVectors && n <= leafSize {
		return left, right, b.fewSingularValues()
	}
	left.Stride, right.Stride = 1, 1
	if withVectors {
		left, right = w.realIdentity(n), w.realIdentity(n)
	}
	return left, right, gonum.Implementation{}.Dbdsqr(blas.Upper, n, right.Cols, 0, left.Cols, b.diagonal, b.beside,
		right.Data, right.Stride, nil, 1, left.Data, left.Stride, Room[float64](w, 4*n))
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
