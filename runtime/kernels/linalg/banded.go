package linalg

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "BandedTriangularSolve", New: newBandedSolve},
		op.Def{Name: "TridiagonalSolve", New: newTridiagonalSolve},
		op.Def{
			Name: "TridiagonalMatMul",
			New:  typed(shapeOfTridiagonalProduct, runTridiagonalProduct[float64], runTridiagonalProduct[complex128]),
		},
	)
}

func newBandedSolve(a *op.Attrs) op.Kernel {
	isLower, adjoint := a.Bool("lower"), a.Bool("adjoint")
	shape := func(s *op.Shapes) {
		batch, _, n := matricesAt(s, 0)
		if s.Shape(0).Count() == 0 || s.Shape(1).Count() == 0 {
			status.Refusef("matrix and rhs must not be empty, got shapes %v and %v", s.Shape(0), s.Shape(1))
		}
		setSolution(s, batch, n, n, true)
	}
	return kernel(a, shape, bandedSolve[float64](isLower, adjoint), bandedSolve[complex128](isLower, adjoint))
}

// bandedSolve reads bands whose column i holds row i of the matrix, with the highest band first.
func bandedSolve[T factor.Scalar](isLower, adjoint bool) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, solutionBatch(c), func(w work[T]) {
			bands, x := w.broadcastIn(0), w.out(0).Set(w.broadcastIn(1))
			diagonal := 0
			if !isLower {
				diagonal = bands.Rows - 1
			}
			if slices.Contains(bands.Row(diagonal), 0) {
				status.Refusef("matrix %d is not invertible: its diagonal holds a zero", w.index)
			}
			element := func(i, j int) T {
				if adjoint {
					return factor.Conj(*bands.At(diagonal+j-i, j))
				}
				return *bands.At(diagonal+i-j, i)
			}
			i, direction := 0, 1
			if isLower == adjoint {
				i, direction = x.Rows-1, -1
			}
			for done := range x.Rows {
				w.Poll()
				for back := 1; back <= min(done, bands.Rows-1); back++ {
					factor.AddScaled(x.Row(i), -element(i, i-back*direction), x.Row(i-back*direction))
				}
				factor.Divide(x.Row(i), element(i, i))
				i += direction
			}
		})
	}
}

func shapeOfTridiagonalProduct(s *op.Shapes) {
	batch, rows, _ := matricesAt(s, 3)
	want := slices.Concat(batch, tensor.Shape{1, rows})
	for i := range 3 {
		if !s.Shape(i).Compatible(want) {
			status.Refusef("%s must have shape %v to suit rhs of shape %v, got %v", s.Name(i), want, s.Shape(3), s.Shape(i))
		}
	}
	s.Same(0, 3)
}

func runTridiagonalProduct[T factor.Scalar](c *op.Call) {
	eachMatrix(c, batchOf(c, 3), func(w work[T]) {
		x, out := w.in(3), w.out(0)
		clear(out.Data)
		for band := range 3 {
			for i, weight := range w.in(band).Data {
				if j := i + 1 - band; j >= 0 && j < x.Rows {
					factor.AddScaled(out.Row(i), weight, x.Row(j))
				}
			}
		}
	})
}

func newTridiagonalSolve(a *op.Attrs) op.Kernel {
	t := factor.Tridiagonal{Pivots: a.Bool("partial_pivoting")}
	if a.Bool("perturb_singular") {
		t.Perturbation = precisionOf(a.Type("T"))
		if !t.Pivots {
			status.Refusef("perturb_singular needs partial_pivoting")
		}
	}
	shape := func(s *op.Shapes) {
		batch, bands, n := matricesAt(s, 0)
		if !tensor.SizesMatch(bands, 3) {
			status.Refusef("diagonals must hold 3 diagonals, got shape %v", s.Shape(0))
		}
		setSolution(s, batch, n, n, false)
	}
	return kernel(a, shape, tridiagonalSolve[float64](t), tridiagonalSolve[complex128](t))
}

func tridiagonalSolve[T factor.Scalar](t factor.Tridiagonal) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, batchOf(c, 0), func(w work[T]) {
			if x := w.out(0).Set(w.in(1)); !w.SolveTridiagonal(t, w.in(0), x) {
				factor.FillNaN(x.Data)
			}
		})
	}
}
