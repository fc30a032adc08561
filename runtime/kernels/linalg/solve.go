package linalg

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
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
func solve[T factor.Scalar](adjoint bool) func(*op.Call) {
	return func(c *op.Call) {
		if out := c.Out(0); !adjoint && out.Count() > 0 && max(out.Dim(-2), out.Dim(-1)) <= factor.SmallSide {
			solveSmall[T](c)
			return
		}
		eachMatrix(c, batchOf(c, 0), func(w work[T]) {
			a := w.in(0)
			factors := w.NewMatrix(a.Rows, a.Cols)
			if adjoint {
				a = factors.SetAdjoint(a)
			}
			lu := w.invertibleLU(factors, a)
			if c.NumInputs() > 1 {
				w.SolveLU(lu, w.out(0), w.in(1))
			} else {
				w.Invert(lu, w.out(0))
			}
		})
	}
}

func solveSmall[T factor.Scalar](c *op.Call) {
	n, size := c.Out(0).Dim(-2), c.Out(0).Dim(-2)*c.Out(0).Dim(-1)
	solutions, matrices := op.Out[T](c, 0), op.In[T](c, 0)
	c.Team().For(len(solutions)/size, parallel.Grain(8*n*(n*n+size)), func(start, end int) {
		for i := start; i < end; i++ {
			var sides []T
			if c.NumInputs() > 1 {
				sides = op.In[T](c, 1)[i*size:][:size]
			}
			if !factor.SolveSmall(solutions[i*size:][:size], matrices[i*n*n:], sides, n) {
				refuseSingular(i)
			}
		}
	})
}

func newTriangularSolve(a *op.Attrs) op.Kernel {
	half, adjoint := factor.Upper, a.Bool("adjoint")
	if a.Bool("lower") != adjoint {
		half = factor.Lower
	}
	shape := func(s *op.Shapes) {
		batch, n := squares(s)
		setSolution(s, batch, n, n, true)
	}
	return kernel(a, shape, triangularSolve[float64](half, adjoint), triangularSolve[complex128](half, adjoint))
}

func triangularSolve[T factor.Scalar](half factor.Triangle, adjoint bool) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, solutionBatch(c), func(w work[T]) {
			a := w.broadcastIn(0)
			if adjoint {
				a = w.Adjoint(a)
			}
			w.SolveTriangular(a, half, w.out(0).Set(w.broadcastIn(1)))
		})
	}
}

// precisionOf returns the distance from 1 to the next number of a dtype.
func precisionOf(dtype tensor.DType) float64 {
	if dtype == tensor.Float64 || dtype == tensor.Complex128 {
		return factor.Epsilon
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

func leastSquares[T factor.Scalar](fast bool, precision float64) func(*op.Call) {
	return func(c *op.Call) {
		penalty := op.In[float64](c, 2)[0]
		if valid := penalty >= 0; !valid {
			status.Refusef("l2_regularizer must not be negative, got %v", penalty)
		}
		eachMatrix(c, batchOf(c, 0), func(w work[T]) {
			switch a, x := w.in(0), w.out(0); {
			case a.Rows == 0:
				clear(x.Data)
			case fast:
				w.solveNormalEquations(a, x, w.in(1), penalty)
			case a.Finite():
				w.solveShortest(a, x, w.in(1), precision)
			default:
				factor.FillNaN(x.Data)
			}
		})
	}
}

// solveNormalEquations factors the smaller of a's two Gram matrices.
func (w work[T]) solveNormalEquations(a, x, b factor.Matrix[T], penalty float64) {
	solve := func(gram, sides factor.Matrix[T]) factor.Matrix[T] {
		for i := range gram.Rows {
			*gram.At(i, i) += factor.FromReal[T](penalty)
		}
		if !w.Cholesky(gram, gram) {
			status.Refusef("matrix %d is rank deficient or ill-conditioned; set fast to false or raise l2_regularizer from %v",
				w.index, penalty)
		}
		w.SolveTriangular(gram, factor.Lower, sides)
		w.SolveTriangular(gram, factor.Upper, sides)
		return sides
	}
	adjoint := w.Adjoint(a)
	if a.Rows >= a.Cols {
		solve(w.Product(adjoint, a), w.Multiply(x, adjoint, b))
	} else {
		w.Multiply(x, adjoint, solve(w.Product(a, adjoint), w.Clone(b)))
	}
}

// solveShortest finds the shortest of the best solutions, taking singular values within rounding error as zero.
func (w work[T]) solveShortest(a, x, b factor.Matrix[T], precision float64) {
	n := min(a.Rows, a.Cols)
	u, v := w.NewMatrix(a.Rows, n), w.NewMatrix(a.Cols, n)
	values := w.singularValues(a, u, v)
	weights := w.Product(w.Adjoint(u), b)
	for i, value := range values {
		if value > values[0]*precision*float64(n) {
			factor.Divide(weights.Row(i), factor.FromReal[T](value))
		} else {
			clear(weights.Row(i))
		}
	}
	w.Multiply(x, v, weights)
}
