package lapack

import (
	"slices"

	"libtfgo/runtime/compute/factor"
)

// LAPACK keeps reflections in the columns that they clear. The first element of a vector is one, and is left out.

// pack puts the vectors into a, below the diagonal that is shift rows under the main one.
func pack[T factor.Scalar](a factor.Matrix[T], q factor.Reflections[T], shift int) factor.Matrix[T] {
	for k := range q.Scales {
		for i := k + shift + 1; i < a.Rows; i++ {
			*a.At(i, k) = *q.Vectors.At(k, i)
		}
	}
	return a
}

// reflections returns those of operand 0, with the scales of operand 1.
func (m *member[T]) reflections() factor.Reflections[T] {
	a, scales := m.in(0), read[T](m, 1)
	q := m.NewReflections(len(scales), a.Rows, 0)
	for k, scale := range scales {
		q.Scales[k] = scale
		if scale == 0 {
			continue
		}
		*q.Vectors.At(k, k) = 1
		for i := k + 1; i < a.Rows; i++ {
			*q.Vectors.At(k, i) = *a.At(i, k)
		}
	}
	return q
}

func factorQR[T factor.Scalar](m *member[T]) {
	a := m.in(0)
	q := m.FactorQR(a)
	m.out(0, pack(a, q, 0))
	write(m, 1, q.Scales)
}

// factorPivotedQR takes marks for the columns that must come first, and gives the order of the columns, from one.
func factorPivotedQR[T factor.Scalar](m *member[T]) {
	given, marks := m.in(0), read[int32](m, 1)
	a, order := m.NewMatrix(given.Rows, given.Cols), m.PivotColumns(given, func(col int) bool { return marks[col] != 0 })
	for col, from := range order {
		marks[col] = int32(from + 1)
		for i := range a.Rows {
			*a.At(i, col) = *given.At(i, from)
		}
	}
	q := m.FactorQR(a)
	m.out(0, pack(a, q, 0))
	write(m, 1, marks)
	write(m, 2, q.Scales)
}

func formQ[T factor.Scalar](m *member[T]) {
	m.out(0, m.ApplyAll(m.reflections(), m.NewMatrix(m.ports[0].rows, m.ports[0].cols).SetIdentity()))
}

// multiplyByQ multiplies operand 2 by Q or by its adjoint, from the left or from the right.
func multiplyByQ[T factor.Scalar](m *member[T]) {
	q, c := m.reflections(), m.in(2)
	onLeft, isAdjoint := m.flags[0] != 0, m.flags[1] != 0
	if !onLeft {
		c, isAdjoint = m.Adjoint(c), !isAdjoint
	}
	if isAdjoint {
		m.ApplyAdjoint(q, c)
	} else {
		m.ApplyAll(q, c)
	}
	if !onLeft {
		c = m.Adjoint(c)
	}
	m.out(0, c)
}

func hessenberg[T factor.Scalar](m *member[T]) {
	a := m.in(0)
	q := m.ToHessenberg(a, false)
	m.out(0, pack(a, q, 1))
	write(m, 1, q.Scales)
	m.report(true)
}

// tridiagonal reduces an upper triangle from its last column on, which is the same as a lower one with all reversed.
// The other triangle stays as it is.
func tridiagonal[T factor.Scalar](m *member[T]) {
	reverse := func(lists ...[]T) {
		for i := 0; i < len(lists) && m.flags[0] == 'U'; i++ {
			slices.Reverse(lists[i])
		}
	}
	given := m.in(0)
	reverse(given.Data)
	a := m.NewMatrix(given.Rows, given.Cols).SetHermitian(given)
	q := m.ToHessenberg(a, true)
	pack(a, q, 1)
	for i := range a.Rows {
		*a.At(i, i) = factor.FromReal[T](factor.RealPart(*a.At(i, i)))
		copy(given.Row(i), a.Row(i)[:i+1])
	}
	diagonal, beside := diagonalOf(m.Work, a), diagonalOf(m.Work, a.From(1, 0))
	reverse(given.Data, diagonal, beside, q.Scales)
	m.out(0, given)
	write(m, 1, diagonal)
	write(m, 2, beside)
	write(m, 3, q.Scales)
	m.report(true)
}
