package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MatrixSquareRoot", New: ofTriangle(squareRoot)},
		op.Def{Name: "MatrixLogarithm", New: ofTriangle(logarithm)},
	)
}

// inComplex128 runs body on each matrix of input 0, with room for its outputs, all in complex128.
func inComplex128(c *op.Call, body func(w work[complex128], a factor.Matrix[complex128], outputs []*tensor.Tensor)) {
	in, outputs := c.Converted(c.In(0), tensor.Complex128), make([]*tensor.Tensor, c.NumOutputs())
	for o := range outputs {
		outputs[o] = c.Temp(tensor.Complex128, c.OutShape(o)...)
		clear(outputs[o].Bytes()) // The scalar that stands for unwanted eigenvectors is never written.
	}
	if in.Count() > 0 {
		eachMatrix(c, batchOf(c, 0), func(w work[complex128]) { body(w, member[complex128](in, w.index), outputs) })
	}
	for o, out := range outputs {
		c.SetOut(o, c.Converted(out, c.OutType(o)))
	}
}

// ofTriangle is the New of a function of matrices, given how it overwrites an upper triangular one. Where the
// function has no value, or no real one for a real matrix, the answer is NaN.
func ofTriangle(function func(work[complex128], factor.Matrix[complex128])) func(*op.Attrs) op.Kernel {
	return op.Fixed(shapeOfSquares, func(c *op.Call) {
		inComplex128(c, func(w work[complex128], a factor.Matrix[complex128], outputs []*tensor.Tensor) {
			out := member[complex128](outputs[0], w.index)
			if !a.Finite() {
				factor.FillNaN(out.Data)
				return
			}
			t, basis, converged := factor.Schur(w.Work, a, true)
			w.mustConverge(converged)
			function(w, t)
			w.Multiply(out, w.Adjoint(basis), w.Product(t, basis))
			if !c.OutType(0).Is(tensor.Complexes) && !nearlyReal(out.Data) {
				factor.FillNaN(out.Data)
			}
		})
	})
}

// nearlyReal reports whether the imaginary parts are negligible. They may be as large as the square root of a rounding
// error.
func nearlyReal(values []complex128) bool {
	limit := 1e-6 * factor.Norm(values)
	return !slices.ContainsFunc(values, func(z complex128) bool { return math.Abs(imag(z)) > limit })
}

// squareRoot solves root*root = t row by row, from the last up (Björck and Hammarling, 1983).
func squareRoot(w work[complex128], t factor.Matrix[complex128]) {
	for i := t.Rows - 1; i >= 0; i-- {
		w.Poll()
		row := t.Row(i)
		row[i] = cmplx.Sqrt(row[i])
		for j := i + 1; j < t.Cols; j++ {
			if row[j] != 0 {
				row[j] /= row[i] + *t.At(j, j)
				factor.AddScaled(row[j+1:], -row[j], t.Row(j)[j+1:])
			}
		}
	}
}

// logarithm takes square roots until t is near the identity, and there sums the series of 2*atanh((t-I)/(t+I)).
func logarithm(w work[complex128], t factor.Matrix[complex128]) {
	const reach, terms = 0.25, 10 // Within reach, each term is at most 1/49 of the one before.
	n := t.Rows
	logs := factor.Room[complex128](w.Work, n)
	for i := range logs {
		logs[i] = cmplx.Log(*t.At(i, i))
		if *t.At(i, i) == 0 {
			factor.FillNaN(t.Data)
			return
		}
	}
	identity, power, scale := w.NewMatrix(n, n).SetIdentity(), w.NewMatrix(n, n), complex(2, 0)
	for {
		factor.AddScaled(power.Set(t).Data, -1, identity.Data)
		if !power.Finite() || factor.Norm(power.Data) <= reach {
			break
		}
		squareRoot(w, t)
		scale *= 2
	}
	factor.AddScaled(t.Data, 1, identity.Data)
	w.SolveTriangular(t, factor.Upper, power)
	square, next := w.Product(power, power), identity
	clear(t.Data)
	for k := range terms {
		factor.AddScaled(t.Data, scale/complex(float64(2*k+1), 0), power.Data)
		power, next = w.Multiply(next, power, square), power
	}
	for i, log := range logs {
		*t.At(i, i) = log
	}
}
