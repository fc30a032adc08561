package lapack

import (
	"libtfgo/runtime/compute/factor"
)

// cholesky leaves the other triangle as it is, and gives NaN for a matrix that is not positive definite.
func cholesky[T factor.Scalar](m *member[T]) {
	given := m.inAsLower(m.flags[0])
	a := m.NewMatrix(given.Rows, given.Cols)
	isPositive := m.Cholesky(a, given)
	for i := range a.Rows {
		isPositive = isPositive && factor.RealPart(*a.At(i, i)) > 0
		copy(a.Row(i)[i+1:], given.Row(i)[i+1:])
	}
	if !isPositive {
		factor.FillNaN(a.Data)
	}
	if m.flags[0] == 'U' {
		a = m.Adjoint(a)
	}
	m.out(0, a)
	m.report(isPositive)
}

// solveTriangular solves op(a)*x = b, or x*op(a) = b by way of its transpose.
func solveTriangular[T factor.Scalar](m *member[T]) {
	a, b := m.in(0), m.in(1)
	onRight, isLower, operation := m.flags[0] == 'R', m.flags[1] == 'L', m.flags[2]
	if operation == 'C' {
		conjugate(a)
	}
	if onRight == (operation == 'N') {
		a, isLower = m.transposed(a), !isLower
	}
	for i := 0; i < a.Rows && m.flags[3] == 'U'; i++ {
		*a.At(i, i) = 1
	}
	half := factor.Upper
	if isLower {
		half = factor.Lower
	}
	if onRight {
		b = m.transposed(b)
	}
	m.SolveTriangular(a, half, b)
	if onRight {
		b = m.transposed(b)
	}
	m.out(0, b)
}

// factorLU gives the pivots as the row, counted from one, with which each row was exchanged in turn.
func factorLU[T factor.Scalar](m *member[T]) {
	lu := m.FactorAnyLU(m.in(0))
	rowAt, placeOf := factor.Room[int](m.Work, lu.Rows), factor.Room[int](m.Work, lu.Rows)
	for i := range rowAt {
		rowAt[i], placeOf[i] = i, i
	}
	pivots := factor.Room[int32](m.Work, min(lu.Rows, lu.Cols))
	for i := range pivots {
		from, displaced := placeOf[lu.Order[i]], rowAt[i]
		pivots[i], rowAt[from], placeOf[displaced] = int32(from+1), displaced, from
	}
	m.out(0, lu.Matrix)
	write(m, 1, pivots)
	m.report(!lu.Singular)
}

// solveTridiagonal takes the diagonals below, on and above the main one, and gives them back unchanged.
func solveTridiagonal[T factor.Scalar](m *member[T]) {
	x := m.in(3)
	bands := m.NewMatrix(3, x.Rows)
	for i := range bands.Rows {
		diagonal := m.in(i)
		copy(bands.Row(2-i), diagonal.Data)
		m.out(i, diagonal)
	}
	m.report(m.SolveTridiagonal(factor.Tridiagonal{Pivots: true}, bands, x))
	m.out(3, x)
}
