package linalg

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Eig", New: newEigen},
		op.Def{Name: "SelfAdjointEigV2", New: newHermitianEigen},
		op.Def{Name: "Svd", New: newSVD},
	)
}

// singularValues is SVD, and throws if it fails.
func (w work[T]) singularValues(a, u, v factor.Matrix[T]) []float64 {
	values, converged := w.SVD(a, u, v)
	w.mustConverge(converged)
	return values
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
func eachDecomposition[T factor.Scalar](c *op.Call, body func(work[T])) {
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

func (w work[T]) mustConverge(converged bool) {
	if !converged {
		status.Refusef("the decomposition of matrix %d did not converge; it may hold NaN or infinity", w.index)
	}
}

func newHermitianEigen(a *op.Attrs) op.Kernel {
	return kernel(a, shapeOfEigen(a.Bool("compute_v")), runHermitianEigen[float64], runHermitianEigen[complex128])
}

func runHermitianEigen[T factor.Scalar](c *op.Call) {
	eachDecomposition(c, func(w work[T]) {
		n := w.in(0).Rows
		a := w.NewMatrix(n, n).SetHermitian(w.in(0))
		w.mustConverge(n == 1 || a.Finite())
		var vectors factor.Matrix[T]
		if c.Out(1).Rank() > 0 {
			vectors = w.out(1)
		}
		values, converged := w.HermitianEigen(a, vectors)
		w.mustConverge(converged)
		factor.SetReals(outVector[T](w, 0), values)
	})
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

func runSVD[T factor.Scalar](c *op.Call) {
	eachDecomposition(c, func(w work[T]) {
		var u, v factor.Matrix[T]
		if c.Out(1).Rank() > 1 {
			u, v = w.out(1), w.out(2)
		}
		switch a, values := w.in(0), outVector[T](w, 0); {
		case len(values) == 0:
			u.SetIdentity()
			v.SetIdentity()
		case solvesSmall(values, a, u, v):
		case a.Finite():
			factor.SetReals(values, w.singularValues(a, u, v))
		default:
			factor.FillNaN(values)
			factor.FillNaN(u.Data)
			factor.FillNaN(v.Data)
		}
	})
}

// solvesSmall is factor.SmallSVD for any matrix, and reports whether it has served.
func solvesSmall[T factor.Scalar](values []T, a, u, v factor.Matrix[T]) bool {
	matrix, isReal := any(a).(factor.Matrix[float64])
	return isReal && max(a.Rows, a.Cols) <= factor.SmallSide && u.Cols == v.Cols &&
		factor.SmallSVD(any(values).([]float64), matrix, any(u).(factor.Matrix[float64]), any(v).(factor.Matrix[float64]))
}
