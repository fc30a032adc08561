package lapack

import (
	"cmp"
	"math/cmplx"
	"slices"

	"libtfgo/runtime/compute/factor"
)

// These routines fail for a matrix with NaN or infinity. What they have not computed is zeros.

// finite clears the results, and reports whether the routine can work on a.
func (m *member[T]) finite(a factor.Matrix[T]) bool {
	m.clearResults()
	isFinite := a.Finite()
	m.report(isFinite)
	return isFinite
}

// wanted returns room for a square matrix if the flag asks for vectors, and else an empty matrix.
func (m *member[T]) wanted(flag, size int) factor.Matrix[T] {
	if m.flags[flag] == 'N' {
		return factor.Matrix[T]{}
	}
	return m.NewMatrix(size, size)
}

func hermitianEigen[T factor.Scalar](m *member[T]) {
	given := m.inAsLower(m.flags[1])
	a := m.NewMatrix(given.Rows, given.Cols).SetHermitian(given)
	if !m.finite(a) {
		return
	}
	vectors := m.wanted(0, a.Rows)
	values, converged := m.HermitianEigen(a, vectors)
	m.report(converged)
	if !converged {
		return
	}
	if vectors.Cols > 0 {
		m.out(0, vectors)
	}
	write(m, 1, values)
}

func singularValues[T factor.Scalar](m *member[T]) {
	a := m.in(0)
	if !m.finite(a) {
		return
	}
	var u, v factor.Matrix[T]
	if m.flags[0] != 'N' {
		u, v = m.NewMatrix(a.Rows, m.ports[2].cols), m.NewMatrix(a.Cols, m.ports[3].rows)
	}
	values, converged := m.SVD(a, u, v)
	m.report(converged)
	if !converged {
		return
	}
	write(m, 1, values)
	if u.Cols > 0 {
		m.out(2, u)
		m.out(3, m.Adjoint(v))
	}
}

func realEigen(m *member[float64]) {
	a := m.in(0)
	if !m.finite(a) {
		return
	}
	sides := [2]factor.Matrix[float64]{m.wanted(0, a.Rows), m.wanted(1, a.Rows)}
	reals, imaginaries, converged := factor.RealEigen(m.Work, a, sides[0], sides[1])
	m.report(converged)
	write(m, 0, reals)
	write(m, 1, imaginaries)
	for side, parts := range sides {
		if !converged || parts.Cols == 0 {
			continue
		}
		vectors := factor.Room[complex128](m.Work, len(parts.Data))
		for i, part := range parts.Data {
			switch imaginary := imaginaries[i%a.Cols]; {
			case imaginary > 0:
				vectors[i] = complex(part, parts.Data[i+1])
			case imaginary < 0:
				vectors[i] = cmplx.Conj(vectors[i-1])
			default:
				vectors[i] = complex(part, 0)
			}
		}
		write(m, 2+side, vectors)
	}
}

// complexEigen finds the left vectors as the rows of the inverse of the right ones.
func complexEigen(m *member[complex128]) {
	a := m.in(0)
	if !m.finite(a) {
		return
	}
	values, left, right := factor.Room[complex128](m.Work, a.Rows), m.wanted(0, a.Rows), m.wanted(1, a.Rows)
	if left.Cols > right.Cols {
		right = m.NewMatrix(a.Rows, a.Rows)
	}
	if !factor.Eigen(m.Work, a, values, right) {
		m.report(false)
		return
	}
	write(m, 0, values)
	if left.Cols > 0 {
		m.SolveLU(m.FactorLU(m.NewMatrix(a.Rows, a.Rows), right), left, m.NewMatrix(a.Rows, a.Rows).SetIdentity())
		m.out(1, m.Adjoint(normalised(left)))
	}
	if right.Cols > 0 {
		m.out(2, m.Adjoint(normalised(m.Adjoint(right))))
	}
}

// normalised gives each row the length one, and makes its largest element real.
func normalised(a factor.Matrix[complex128]) factor.Matrix[complex128] {
	for i := range a.Rows {
		largest := slices.MaxFunc(a.Row(i), func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
		factor.Divide(a.Row(i), largest)
		factor.Divide(a.Row(i), complex(factor.Norm(a.Row(i)), 0))
	}
	return a
}

func realSchur(m *member[float64]) {
	a := m.in(0)
	if !m.finite(a) {
		return
	}
	basis, reals, imaginaries, converged := factor.RealSchur(m.Work, a, true)
	m.report(converged)
	m.out(0, a)
	m.out(1, basis)
	write(m, 2, reals)
	write(m, 3, imaginaries)
}

func complexSchur(m *member[complex128]) {
	a := m.in(0)
	if !m.finite(a) {
		return
	}
	triangle, basis, converged := factor.Schur(m.Work, a, true)
	m.report(converged)
	if converged {
		m.out(0, triangle)
		m.out(1, m.Adjoint(basis))
		write(m, 2, diagonalOf(m.Work, triangle))
	}
}
