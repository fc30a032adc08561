package factor

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"libtfgo/runtime/compute/prim"
)

// Scalar is the type of an element.
type Scalar interface{ float64 | complex128 }

func toComplex[T Scalar](x T) complex128 {
	if r, ok := any(x).(float64); ok {
		return complex(r, 0)
	}
	return any(x).(complex128)
}

// fromComplex drops the imaginary part if T has none.
func fromComplex[T Scalar](z complex128) T {
	if r, ok := any(real(z)).(T); ok {
		return r
	}
	return any(z).(T)
}

// FromReal returns x as a T.
func FromReal[T Scalar](x float64) T { return fromComplex[T](complex(x, 0)) }

// RealPart returns x without its imaginary part.
func RealPart[T Scalar](x T) float64 { return real(toComplex(x)) }

// Conj returns the conjugate of x.
func Conj[T Scalar](x T) T { return fromComplex[T](cmplx.Conj(toComplex(x))) }

// Abs returns the size of x.
func Abs[T Scalar](x T) float64 {
	if r, ok := any(x).(float64); ok {
		return math.Abs(r)
	}
	return cmplx.Abs(toComplex(x))
}

func conjugate[T Scalar](values []T) {
	if z, ok := any(values).([]complex128); ok {
		for i, value := range z {
			z[i] = cmplx.Conj(value)
		}
	}
}

// AddScaled adds factor*x to dst.
func AddScaled[T Scalar](dst []T, factor T, x []T) {
	if r, ok := any(dst).([]float64); ok {
		floats.AddScaled(r, any(factor).(float64), any(x).([]float64))
		return
	}
	cmplxs.AddScaled(any(dst).([]complex128), any(factor).(complex128), any(x).([]complex128))
}

// dot conjugates neither vector.
func dot[T Scalar](x, y []T) (sum T) {
	if r, ok := any(x).([]float64); ok {
		return any(floats.Dot(r, any(y).([]float64))).(T)
	}
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// Norm returns the Euclidean length, without overflow on the way.
func Norm[T Scalar](x []T) float64 {
	if r, ok := any(x).([]float64); ok {
		return floats.Norm(r, 2)
	}
	return cmplxs.Norm(any(x).([]complex128), 2)
}

// Divide divides each value by the divisor.
func Divide[T Scalar](values []T, divisor T) {
	for i := range values {
		values[i] /= divisor
	}
}

// Swap exchanges the elements of x and y.
func Swap[T any](x, y []T) {
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// FillNaN makes each value NaN.
func FillNaN[T Scalar](values []T) {
	nan := fromComplex[T](cmplx.NaN())
	for i := range values {
		values[i] = nan
	}
}

// Matrix is row-major, with a row every stride elements.
type Matrix[T Scalar] struct {
	Data               []T
	Rows, Cols, Stride int
}

// MatrixOf returns the start of data as a matrix without gaps.
func MatrixOf[T Scalar](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{data[:rows*cols], rows, cols, cols}
}

// Row returns row i without a copy.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// At returns the address of an element.
func (m Matrix[T]) At(i, j int) *T { return &m.Data[i*m.Stride+j] }

// Block returns a part of m without a copy.
func (m Matrix[T]) Block(row, col, rows, cols int) Matrix[T] {
	if rows == 0 || cols == 0 {
		return Matrix[T]{Rows: rows, Cols: cols}
	}
	return Matrix[T]{m.Data[row*m.Stride+col:], rows, cols, m.Stride}
}

// From returns the part of m below and to the right of an element, which it includes.
func (m Matrix[T]) From(row, col int) Matrix[T] { return m.Block(row, col, m.Rows-row, m.Cols-col) }

func (m Matrix[T]) factor() prim.Matrix[T] {
	return prim.Matrix[T]{Data: m.Data, Rows: m.Rows, Cols: m.Cols, RowStride: m.Stride, ColStride: 1}
}

// Set copies src to m, and returns m.
func (m Matrix[T]) Set(src Matrix[T]) Matrix[T] {
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
	return m
}

// SetAdjoint makes m the conjugate transpose of src.
func (m Matrix[T]) SetAdjoint(src Matrix[T]) Matrix[T] {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = src.Data[j*src.Stride+i]
		}
		conjugate(row)
	}
	return m
}

// SetIdentity puts ones on the diagonal and zeros elsewhere, and returns m.
func (m Matrix[T]) SetIdentity() Matrix[T] {
	for i := range m.Rows {
		clear(m.Row(i))
		if i < m.Cols {
			*m.At(i, i) = 1
		}
	}
	return m
}

// SetHermitian makes m the Hermitian matrix that has the lower triangle of src.
func (m Matrix[T]) SetHermitian(src Matrix[T]) Matrix[T] {
	m.SetAdjoint(src)
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i)[:i])
		*m.At(i, i) = FromReal[T](RealPart(*src.At(i, i)))
	}
	return m
}

// Finite reports whether m holds neither NaN nor infinity.
func (m Matrix[T]) Finite() bool {
	for i := range m.Rows {
		for _, x := range m.Row(i) {
			if x*0 != 0 { // The product is NaN for an infinity or a NaN, real or complex.
				return false
			}
		}
	}
	return true
}
