package linalg

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

func init() {
	determinant := typed(shapeOfDeterminant, runDeterminant[float64], runDeterminant[complex128])
	op.Register(
		op.Def{Name: "Cholesky", New: typed(shapeOfSquares, runCholesky[float64], runCholesky[complex128])},
		op.Def{Name: "Lu", New: typed(shapeOfLU, runLU[float64], runLU[complex128])},
		op.Def{Name: "MatrixDeterminant", New: determinant},
		op.Def{Name: "LogMatrixDeterminant", New: determinant},
		op.Def{Name: "Qr", New: newQR},
	)
}

// runCholesky answers NaN for a matrix that is not positive definite, so that the rest of a batch survives.
func runCholesky[T factor.Scalar](c *op.Call) {
	eachMatrix(c, batchOf(c, 0), func(w work[T]) {
		out := w.out(0)
		if !w.Cholesky(out, w.in(0)) {
			factor.FillNaN(out.Data)
		}
		w.ClearAbove(out)
	})
}

func shapeOfLU(s *op.Shapes) {
	batch, n := squares(s)
	s.Set(0, append(batch, n, n)...)
	s.Set(1, append(batch, n)...)
}

// invertibleLU is FactorLU, and throws if a is singular.
func (w work[T]) invertibleLU(factors, a factor.Matrix[T]) factor.Pivoted[T] {
	lu := w.FactorLU(factors, a)
	if lu.Singular {
		refuseSingular(w.index)
	}
	return lu
}

func refuseSingular(index int) { status.Refusef("matrix %d of the input is not invertible", index) }

func runLU[T factor.Scalar](c *op.Call) {
	orders := c.Temp(tensor.Int64, c.OutShape(1)...)
	eachMatrix(c, batchOf(c, 0), func(w work[T]) {
		lu := w.invertibleLU(w.out(0), w.in(0))
		copy(tensor.Data[int](orders)[w.index*lu.Rows:], lu.Order)
	})
	c.SetOut(1, c.Converted(orders, c.OutType(1)))
}

func shapeOfDeterminant(s *op.Shapes) {
	batch, _ := squares(s)
	for o := range s.NumOutputs() {
		s.Set(o, batch...)
	}
}

// runDeterminant gives the determinant or, with two outputs, its sign and the logarithm of its size.
func runDeterminant[T factor.Scalar](c *op.Call) {
	eachMatrix(c, batchOf(c, 0), func(w work[T]) {
		a := w.in(0)
		lu := w.FactorLU(w.NewMatrix(a.Rows, a.Cols), a)
		// The size is kept as a fraction and a power of two, so that no partial product overflows.
		sign, fraction, exponent := T(1), 1.0, 0
		if lu.Odd {
			sign = -1
		}
		for i := range lu.Rows {
			pivot := *lu.At(i, i)
			size, scale := math.Frexp(factor.Abs(pivot))
			product, carry := math.Frexp(fraction * size)
			fraction, exponent = product, exponent+scale+carry
			if size != 0 && !math.IsInf(size, 0) {
				sign *= pivot / factor.FromReal[T](factor.Abs(pivot))
			} else if factor.RealPart(pivot) < 0 {
				sign = -sign
			}
		}
		if lu.Singular {
			sign = 0
		}
		if c.NumOutputs() == 1 {
			op.Out[T](c, 0)[w.index] = sign * factor.FromReal[T](math.Ldexp(fraction, exponent))
			return
		}
		op.Out[T](c, 0)[w.index] = sign
		op.Out[T](c, 1)[w.index] = factor.FromReal[T](math.Log(fraction) + float64(exponent)*math.Ln2)
	})
}

func newQR(a *op.Attrs) op.Kernel {
	full, skipsQ := a.Bool("full_matrices"), a.IsOff("_compute_q")
	shape := func(s *op.Shapes) {
		batch, rows, cols := matricesAt(s, 0)
		inner := min(rows, cols)
		if full {
			inner = rows
		}
		s.Set(0, append(batch, rows, inner)...)
		s.Set(1, append(batch, inner, cols)...)
		if skipsQ {
			s.Set(0, 0)
		}
	}
	return kernel(a, shape, runQR[float64], runQR[complex128])
}

func runQR[T factor.Scalar](c *op.Call) {
	eachMatrix(c, batchOf(c, 0), func(w work[T]) {
		a := w.Clone(w.in(0))
		q := w.FactorQR(a)
		w.out(1).Set(a)
		if c.Out(0).Rank() > 1 {
			w.WriteOut(q, w.out(0))
		}
	})
}
