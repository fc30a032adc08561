package linalg

import (
	"cmp"
	"math"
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

// tridiagonal says how systems are solved. A singular one gives NaN, unless small pivots are perturbed.
type tridiagonal struct {
	pivots bool
	// perturbation is the least size of a pivot, as a share of the largest element.
	perturbation float64
}

func newTridiagonalSolve(a *op.Attrs) op.Kernel {
	t := tridiagonal{pivots: a.Bool("partial_pivoting")}
	if a.Bool("perturb_singular") {
		t.perturbation = precisionOf(a.Type("T"))
		if !t.pivots {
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

func tridiagonalSolve[T factor.Scalar](t tridiagonal) func(*op.Call) {
	return func(c *op.Call) {
		eachMatrix(c, batchOf(c, 0), func(w work[T]) {
			if x := w.out(0).Set(w.in(1)); !w.solveTridiagonal(t, w.in(0), x) {
				factor.FillNaN(x.Data)
			}
		})
	}
}

// solveTridiagonal replaces x with the solution, and reports whether there is one.
func (w work[T]) solveTridiagonal(t tridiagonal, bands, x factor.Matrix[T]) bool {
	n := x.Rows
	// Row i starts as the three elements of equation i, and ends as the row of U from the diagonal on.
	rows, largest := factor.Room[[3]T](w.Work, n), 0.0
	for i := range rows {
		rows[i] = [3]T{*bands.At(2, i), *bands.At(1, i), *bands.At(0, i)}
	}
	rows[n-1][2] = 0
	rows[0] = [3]T{rows[0][1], rows[0][2]}
	for i := 0; i < n && t.perturbation > 0; i++ {
		largest = max(largest, factor.Abs(rows[i][0]), factor.Abs(rows[i][1]), factor.Abs(rows[i][2]))
	}
	least := t.perturbation * cmp.Or(largest, 1)
	for i := range rows {
		if t.pivots && i+1 < n && factor.Abs(rows[i+1][0]) > factor.Abs(rows[i][0]) {
			rows[i], rows[i+1] = rows[i+1], rows[i]
			factor.Swap(x.Row(i), x.Row(i+1))
		}
		row := &rows[i]
		if factor.Abs(row[0]) < least {
			row[0] += factor.FromReal[T](math.Copysign(least, factor.RealPart(row[0])))
		}
		if row[0] == 0 {
			return false
		}
		if i+1 < n {
			next := &rows[i+1]
			ratio := next[0] / row[0]
			*next = [3]T{next[1] - ratio*row[1], next[2] - ratio*row[2]}
			factor.AddScaled(x.Row(i+1), -ratio, x.Row(i))
		}
	}
	for i := n - 1; i >= 0; i-- {
		for j := i + 1; j < min(i+3, n); j++ {
			factor.AddScaled(x.Row(i), -rows[i][j-i], x.Row(j))
		}
		factor.Divide(x.Row(i), rows[i][0])
	}
	return true
}
