// Package linalg holds the ops that factor, invert and solve batches of matrices.
//
// They compute in float64 or complex128. Gonum has no complex routines, so factoring is generic code over the
// project's matmul. It reduces Hermitian and singular value problems to real bands, which gonum then diagonalises.
package linalg

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"libtfgo/runtime/compute/prim"
)

type scalar interface{ float64 | complex128 }

func toComplex[T scalar](x T) complex128 {
	if r, ok := any(x).(float64); ok {
		return complex(r, 0)
	}
	return any(x).(complex128)
}

// fromComplex drops the imaginary part if T has none.
func fromComplex[T scalar](z complex128) T {
	if r, ok := any(real(z)).(T); ok {
		return r
	}
	return any(z).(T)
}

func fromReal[T scalar](x float64) T { return fromComplex[T](complex(x, 0)) }
func realPart[T scalar](x T) float64 { return real(toComplex(x)) }
func conj[T scalar](x T) T           { return fromComplex[T](cmplx.Conj(toComplex(x))) }

func abs[T scalar](x T) float64 {
	if r, ok := any(x).(float64); ok {
		return math.Abs(r)
	}
	return cmplx.Abs(toComplex(x))
}

func conjugate[T scalar](values []T) {
	if z, ok := any(values).([]complex128); ok {
		for i, value := range z {
			z[i] = cmplx.Conj(value)
		}
	}
}

// addScaled adds factor*x to dst.
func addScaled[T scalar](dst []T, factor T, x []T) {
	if r, ok := any(dst).([]float64); ok {
		floats.AddScaled(r, any(factor).(float64), any(x).([]float64))
		return
	}
	cmplxs.AddScaled(any(dst).([]complex128), any(factor).(complex128), any(x).([]complex128))
}

// dot conjugates neither vector.
func dot[T scalar](x, y []T) (sum T) {
	if r, ok := any(x).([]float64); ok {
		return any(floats.Dot(r, any(y).([]float64))).(T)
	}
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// norm returns the Euclidean length, without overflow on the way.
func norm[T scalar](x []T) float64 {
	if r, ok := any(x).([]float64); ok {
		return floats.Norm(r, 2)
	}
	return cmplxs.Norm(any(x).([]complex128), 2)
}

func divide[T scalar](values []T, divisor T) {
	for i := range values {
		values[i] /= divisor
	}
}

func swap[T any](x, y []T) {
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

func fillNaN[T scalar](values []T) {
	nan := fromComplex[T](cmplx.NaN())
	for i := range values {
		values[i] = nan
	}
}

// matrix is row-major, with a row every stride elements.
type matrix[T scalar] struct {
	data               []T
	rows, cols, stride int
}

func (m matrix[T]) row(i int) []T  { return m.data[i*m.stride:][:m.cols] }
func (m matrix[T]) at(i, j int) *T { return &m.data[i*m.stride+j] }

// block returns a part of m without a copy.
func (m matrix[T]) block(row, col, rows, cols int) matrix[T] {
	if rows == 0 || cols == 0 {
		return matrix[T]{rows: rows, cols: cols}
	}
	return matrix[T]{m.data[row*m.stride+col:], rows, cols, m.stride}
}

// from returns the part of m below and to the right of an element, which it includes.
func (m matrix[T]) from(row, col int) matrix[T] { return m.block(row, col, m.rows-row, m.cols-col) }

func (m matrix[T]) factor() prim.Matrix[T] {
	return prim.Matrix[T]{Data: m.data, Rows: m.rows, Cols: m.cols, RowStride: m.stride, ColStride: 1}
}

func (m matrix[T]) set(src matrix[T]) matrix[T] {
	for i := range m.rows {
		copy(m.row(i), src.row(i))
	}
	return m
}

// setAdjoint makes m the conjugate transpose of src.
func (m matrix[T]) setAdjoint(src matrix[T]) matrix[T] {
	for i := range m.rows {
		row := m.row(i)
		for j := range row {
			row[j] = src.data[j*src.stride+i]
		}
		conjugate(row)
	}
	return m
}

func (m matrix[T]) setIdentity() matrix[T] {
	for i := range m.rows {
		clear(m.row(i))
		if i < m.cols {
			*m.at(i, i) = 1
		}
	}
	return m
}

// setHermitian makes m the Hermitian matrix that has the lower triangle of src.
func (m matrix[T]) setHermitian(src matrix[T]) matrix[T] {
	m.setAdjoint(src)
	for i := range m.rows {
		copy(m.row(i), src.row(i)[:i])
		*m.at(i, i) = fromReal[T](realPart(*src.at(i, i)))
	}
	return m
}

func (m matrix[T]) finite() bool {
	for i := range m.rows {
		for _, x := range m.row(i) {
			if x*0 != 0 { // The product is NaN for an infinity or a NaN, real or complex.
				return false
			}
		}
	}
	return true
}
