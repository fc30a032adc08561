package linalg

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Eig", New: newEigen},
		op.Def{Name: "MatrixSquareRoot", New: ofTriangle(squareRoot)},
		op.Def{Name: "MatrixLogarithm", New: ofTriangle(logarithm)},
	)
}

// inComplex128 runs body on each matrix of input 0, with room for its outputs, all in complex128.
func inComplex128(c *op.Call, body func(w *work[complex128], a matrix[complex128], outputs []*tensor.Tensor)) {
	in, outputs := c.Converted(c.In(0), tensor.Complex128), make([]*tensor.Tensor, c.NumOutputs())
	for o := range outputs {
		outputs[o] = c.Temp(tensor.Complex128, c.OutShape(o)...)
		clear(outputs[o].Bytes()) // The scalar that stands for unwanted eigenvectors is never written.
	}
	if in.Count() > 0 {
		eachMatrix(c, batchOf(c, 0), func(w *work[complex128]) { body(w, member[complex128](in, w.index), outputs) })
	}
	for o, out := range outputs {
		c.SetOut(o, c.Converted(out, c.OutType(o)))
	}
}

func newEigen(a *op.Attrs) op.Kernel {
	withVectors := a.Bool("compute_v")
	return op.Kernel{Shape: shapeOfEigen(withVectors), Run: func(c *op.Call) {
		in, out := c.In(0).DType(), c.OutType(0)
		if single := in == tensor.Float32 || in == tensor.Complex64; single != (out == tensor.Complex64) {
			status.Refusef("Tout must have the precision of T, got %v and %v", out, in)
		}
		inComplex128(c, func(w *work[complex128], a matrix[complex128], outputs []*tensor.Tensor) {
			w.mustConverge(a.rows == 1 || a.finite())
			t, basis := schur(w, a, withVectors)
			order := room[int](w, t.rows)
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(cmplx.Abs(*t.at(i, i)), cmplx.Abs(*t.at(j, j))) })
			for i, k := range order {
				tensor.Data[complex128](outputs[0])[w.index*t.rows+i] = *t.at(k, k)
			}
			if withVectors {
				w.multiply(member[complex128](outputs[1], w.index), w.adjoint(basis), eigenvectors(w, t, order))
			}
		})
	}}
}

// eigenvectors returns, as columns of length one, the eigenvectors of a triangle for the listed diagonal elements.
func eigenvectors(w *work[complex128], t matrix[complex128], order []int) matrix[complex128] {
	const huge = 1e100
	vectors, least := w.matrix(t.rows, t.rows), max(epsilon*norm(t.data), 1/huge/huge/huge)
	clear(vectors.data)
	for row, k := range order {
		w.poll()
		v := vectors.row(row)[:k+1]
		v[k] = 1
		for i := k - 1; i >= 0; i-- {
			gap := *t.at(k, k) - *t.at(i, i)
			if gap == 0 {
				gap = complex(least, 0)
			}
			v[i] = dot(t.row(i)[i+1:k+1], v[i+1:]) / gap
			if cmplx.Abs(v[i]) > huge {
				divide(v, complex(cmplx.Abs(v[i]), 0))
			}
		}
		divide(v, complex(norm(v), 0))
		conjugate(v)
	}
	return w.adjoint(vectors)
}

// ofTriangle is the New of a function of matrices, given how it overwrites an upper triangular one. Where the
// function has no value, or no real one for a real matrix, the answer is NaN.
func ofTriangle(function func(*work[complex128], matrix[complex128])) func(*op.Attrs) op.Kernel {
	return op.Fixed(shapeOfSquares, func(c *op.Call) {
		inComplex128(c, func(w *work[complex128], a matrix[complex128], outputs []*tensor.Tensor) {
			out := member[complex128](outputs[0], w.index)
			if !a.finite() {
				fillNaN(out.data)
				return
			}
			t, basis := schur(w, a, true)
			function(w, t)
			w.multiply(out, w.adjoint(basis), w.product(t, basis))
			if !c.OutType(0).Is(tensor.Complexes) && !nearlyReal(out.data) {
				fillNaN(out.data)
			}
		})
	})
}

// nearlyReal allows for the square root of a rounding error.
func nearlyReal(values []complex128) bool {
	limit := 1e-6 * norm(values)
	return !slices.ContainsFunc(values, func(z complex128) bool { return math.Abs(imag(z)) > limit })
}

// squareRoot solves root*root = t row by row, from the last up (Björck and Hammarling, 1983).
func squareRoot(w *work[complex128], t matrix[complex128]) {
	for i := t.rows - 1; i >= 0; i-- {
		w.poll()
		row := t.row(i)
		row[i] = cmplx.Sqrt(row[i])
		for j := i + 1; j < t.cols; j++ {
			if row[j] != 0 {
				row[j] /= row[i] + *t.at(j, j)
				addScaled(row[j+1:], -row[j], t.row(j)[j+1:])
			}
		}
	}
}

// logarithm takes square roots until t is near the identity, and there sums the series of 2*atanh((t-I)/(t+I)).
func logarithm(w *work[complex128], t matrix[complex128]) {
	const reach, terms = 0.25, 10 // Within reach, each term is at most 1/49 of the one before.
	n := t.rows
	logs := room[complex128](w, n)
	for i := range logs {
		logs[i] = cmplx.Log(*t.at(i, i))
		if *t.at(i, i) == 0 {
			fillNaN(t.data)
			return
		}
	}
	identity, power, scale := w.matrix(n, n).setIdentity(), w.matrix(n, n), complex(2, 0)
	for {
		addScaled(power.set(t).data, -1, identity.data)
		if !power.finite() || norm(power.data) <= reach {
			break
		}
		squareRoot(w, t)
		scale *= 2
	}
	addScaled(t.data, 1, identity.data)
	w.solveTriangular(t, upper, power)
	square, next := w.product(power, power), identity
	clear(t.data)
	for k := range terms {
		addScaled(t.data, scale/complex(float64(2*k+1), 0), power.data)
		power, next = w.multiply(next, power, square), power
	}
	for i, log := range logs {
		*t.at(i, i) = log
	}
}
