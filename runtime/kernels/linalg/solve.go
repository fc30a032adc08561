package linalg

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MatrixInverse", New: newSolve(shapeOfSquares)},
		op.Def{Name: "MatrixSolve", New: newSolve(shapeOfSolve)},
		op.Def{Name: "MatrixTriangularSolve", New: newTriangularSolve},
		op.Def{Name: "MatrixSolveLs", New: newLeastSquares},
	)
}

// setSolution checks the right sides at input 1, and gives output 0 the shape of the solutions of systems with so
// many equations and unknowns.
func setSolution(s *op.Shapes, batch tensor.Shape, equations, unknowns int, broadcast bool) {
	own, rows, cols := matricesAt(s, 1)
	switch {
	case !tensor.SizesMatch(rows, equations):
		status.Refusef("%s of shape %v must have %d rows to suit %s of shape %v",
			s.Name(1), s.Shape(1), equations, s.Name(0), s.Shape(0))
	case broadcast:
		batch = s.Broadcast(batch, own)
	case batch.Compatible(own):
		batch = batch.Merge(own)
	default:
		status.Refusef("%s and %s must have the same batch dimensions, got shapes %v and %v",
			s.Name(0), s.Name(1), s.Shape(0), s.Shape(1))
	}
	s.Set(0, append(batch, unknowns, cols)...)
}

func solutionBatch(c *op.Call) tensor.Shape { return c.OutShape(0)[:len(c.OutShape(0))-2] }

func shapeOfSolve(s *op.Shapes) {
	batch, n := squares(s)
	setSolution(s, batch, n, n, false)
}

func newSolve(shape func(*op.Shapes)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		adjoint := a.Bool("adjoint")
		return kernel(a, shape, solve[float64](adjoint), solve[complex128](adjoint))
	}
}

// solve returns the kernel of MatrixSolve, and of MatrixInverse, whose right side is the identity.
func solve[T scalar](adjoint bool) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, batchOf(c, 0), func(w *work[T]) {
			lu := w.invertibleLU(w.copyOf(w.in(0), adjoint))
			if c.NumInputs() > 1 {
				w.solveLU(lu, w.out(0), w.in(1))
			} else {
				w.solveLU(lu, w.out(0), w.matrix(lu.rows, lu.rows).setIdentity())
			}
		})
	}
}

func newTriangularSolve(a *op.Attrs) op.Kernel {
	half, adjoint := upper, a.Bool("adjoint")
	if a.Bool("lower") != adjoint {
		half = lower
	}
	shape := func(s *op.Shapes) {
		batch, n := squares(s)
		setSolution(s, batch, n, n, true)
	}
	return kernel(a, shape, triangularSolve[float64](half, adjoint), triangularSolve[complex128](half, adjoint))
}

func triangularSolve[T scalar](half triangle, adjoint bool) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, solutionBatch(c), func(w *work[T]) {
			a := w.broadcastIn(0)
			if adjoint {
				a = w.adjoint(a)
			}
			w.solveTriangular(a, half, w.out(0).set(w.broadcastIn(1)))
		})
	}
}

// precisionOf returns the distance from 1 to the next number of a dtype.
func precisionOf(dtype tensor.DType) float64 {
	if dtype == tensor.Float64 || dtype == tensor.Complex128 {
		return epsilon
	}
	return 0x1p-23
}

func newLeastSquares(a *op.Attrs) op.Kernel {
	fast, precision := a.Bool("fast"), precisionOf(a.Type("T"))
	shape := func(s *op.Shapes) {
		s.Ranked(2, 0)
		batch, rows, cols := matricesAt(s, 0)
		setSolution(s, batch, rows, cols, false)
	}
	return kernel(a, shape, leastSquares[float64](fast, precision), leastSquares[complex128](fast, precision))
}

func leastSquares[T scalar](fast bool, precision float64) func(*op.Call) {
	return func(c *op.Call) {
		penalty := op.In[float64](c, 2)[0]
		if valid := penalty >= 0; !valid {
			status.Refusef("l2_regularizer must not be negative, got %v", penalty)
		}
		eachMatrix(c, batchOf(c, 0), func(w *work[T]) {
			switch a, x := w.in(0), w.out(0); {
			case a.rows == 0:
				clear(x.data)
			case fast:
				w.solveNormalEquations(a, x, w.in(1), penalty)
			case a.finite():
				w.solveShortest(a, x, w.in(1), precision)
			default:
				fillNaN(x.data)
			}
		})
	}
}

// solveNormalEquations factors the smaller of a's two Gram matrices.
func (w *work[T]) solveNormalEquations(a, x, b matrix[T], penalty float64) {
	solve := func(gram, sides matrix[T]) matrix[T] {
		for i := range gram.rows {
			*gram.at(i, i) += fromReal[T](penalty)
		}
		if !w.cholesky(gram) {
			status.Refusef("matrix %d is rank deficient or ill-conditioned; set fast to false or raise l2_regularizer from %v",
				w.index, penalty)
		}
		w.solveTriangular(gram, lower, sides)
		w.solveTriangular(gram, upper, sides)
		return sides
	}
	adjoint := w.adjoint(a)
	if a.rows >= a.cols {
		solve(w.product(adjoint, a), w.multiply(x, adjoint, b))
	} else {
		w.multiply(x, adjoint, solve(w.product(a, adjoint), w.clone(b)))
	}
}

// solveShortest finds the shortest of the best solutions, taking singular values within rounding error as zero.
func (w *work[T]) solveShortest(a, x, b matrix[T], precision float64) {
	n := min(a.rows, a.cols)
	u, v := w.matrix(a.rows, n), w.matrix(a.cols, n)
	values := w.svd(a, u, v)
	weights := w.product(w.adjoint(u), b)
	for i, value := range values {
		if value > values[0]*precision*float64(n) {
			divide(weights.row(i), fromReal[T](value))
		} else {
			clear(weights.row(i))
		}
	}
	w.multiply(x, v, weights)
}
