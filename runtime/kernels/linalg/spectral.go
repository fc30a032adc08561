package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Eig", New: newEigen},
		op.Def{Name: "SelfAdjointEigV2", New: newHermitianEigen},
		op.Def{Name: "Svd", New: newSVD},
	)
}

func shapeOfEigen(vectors bool) func(*op.Shapes) {
	return func(s *op.Shapes) {
		batch, n := squares(s)
		s.Set(0, append(batch, n)...)
		s.Set(1)
		if vectors {
			s.Set(1, append(batch, n, n)...)
		}
	}
}

// eachDecomposition is eachMatrix for an op that gives values and perhaps vectors. Vectors that were not asked for are
// scalars, as in TensorFlow, and hold zero.
func eachDecomposition[T scalar](c *op.Call, body func(*work[T])) {
	if c.Out(1).Rank() == 0 {
		for o := 1; o < c.NumOutputs(); o++ {
			clear(c.Out(o).Bytes())
		}
		if c.Out(0).Count() == 0 {
			return
		}
	}
	eachMatrix(c, batchOf(c, 0), body)
}

func (w *work[T]) mustConverge(converged bool) {
	if !converged {
		status.Refusef("the decomposition of matrix %d did not converge; it may hold NaN or infinity", w.index)
	}
}

func setReals[T scalar](dst []T, values []float64) {
	for i, value := range values {
		dst[i] = fromReal[T](value)
	}
}

// realIdentity returns an identity matrix with an odd stride. Gonum walks down its columns, and a stride that is a
// power of two would keep evicting the same cache lines.
func (w *work[T]) realIdentity(n int) matrix[float64] {
	return matrix[float64]{room[float64](w, n*(n|1)), n, n, n | 1}.setIdentity()
}

func newHermitianEigen(a *op.Attrs) op.Kernel {
	return kernel(a, shapeOfEigen(a.Bool("compute_v")), runHermitianEigen[float64], runHermitianEigen[complex128])
}

func runHermitianEigen[T scalar](c *op.Call) {
	eachDecomposition(c, func(w *work[T]) {
		n := w.in(0).rows
		a := w.matrix(n, n).setHermitian(w.in(0))
		w.mustConverge(n == 1 || a.finite())
		q := w.toHessenberg(a, true)
		values, beside := room[float64](w, n), room[float64](w, n-1)
		for i := range n {
			values[i] = realPart(*a.at(i, i))
			if i > 0 {
				beside[i-1] = realPart(*a.at(i, i-1))
			}
		}
		if c.Out(1).Rank() == 0 {
			w.mustConverge(gonum.Implementation{}.Dsterf(n, values, beside))
		} else {
			rotated, vectors := w.realIdentity(n), w.out(1)
			w.mustConverge(gonum.Implementation{}.Dsteqr(lapack.EVOrig, n, values, beside,
				rotated.data, rotated.stride, room[float64](w, 2*n)))
			for i := range n {
				setReals(vectors.row(i), rotated.row(i))
			}
			w.applyAll(q, vectors)
		}
		setReals(outVector[T](w, 0), values)
	})
}

// svd returns the singular values of a, which is finite and not empty, from the largest down. If u has columns, it
// fills u and v with singular vectors, such that a = u*diag(values)*adjoint(v).
func (w *work[T]) svd(a, u, v matrix[T]) []float64 {
	wide := a.cols > a.rows
	if wide {
		u, v = v, u
	}
	left, right, values, above := w.toBidiagonal(w.copyOf(a, wide))
	n := len(values)
	// Both sets of vectors are rotated as rows, which lie together in memory.
	leftRows, rightRows := matrix[float64]{stride: 1}, matrix[float64]{stride: 1}
	if u.cols > 0 {
		leftRows, rightRows = w.realIdentity(n), w.realIdentity(n)
	}
	w.mustConverge(gonum.Implementation{}.Dbdsqr(blas.Upper, n, rightRows.cols, 0, leftRows.cols, values, above,
		rightRows.data, rightRows.stride, nil, 1, leftRows.data, leftRows.stride, room[float64](w, 4*n)))
	if u.cols > 0 {
		w.applyAll(left, u.setIdentity().setColumns(leftRows))
		w.applyAll(right, v.setColumns(rightRows))
	}
	return values
}

// setColumns puts the transpose of src in the top left corner of m.
func (m matrix[T]) setColumns(src matrix[float64]) matrix[T] {
	for j := range src.rows {
		for i, value := range src.row(j) {
			*m.at(i, j) = fromReal[T](value)
		}
	}
	return m
}

func newSVD(a *op.Attrs) op.Kernel {
	vectors, full := a.Bool("compute_uv"), a.Bool("full_matrices")
	shape := func(s *op.Shapes) {
		batch, rows, cols := matricesAt(s, 0)
		s.Set(0, append(batch, min(rows, cols))...)
		for i, length := range [...]int{rows, cols} {
			switch {
			case !vectors:
				s.Set(1 + i)
			case full:
				s.Set(1+i, append(batch, length, length)...)
			default:
				s.Set(1+i, append(batch, length, min(rows, cols))...)
			}
		}
	}
	return kernel(a, shape, runSVD[float64], runSVD[complex128])
}

func runSVD[T scalar](c *op.Call) {
	eachDecomposition(c, func(w *work[T]) {
		var u, v matrix[T]
		if c.Out(1).Rank() > 1 {
			u, v = w.out(1), w.out(2)
		}
		switch a, values := w.in(0), outVector[T](w, 0); {
		case len(values) == 0:
			u.setIdentity()
			v.setIdentity()
		case a.finite():
			setReals(values, w.svd(a, u, v))
		default:
			fillNaN(values)
			fillNaN(u.data)
			fillNaN(v.data)
		}
	})
}
