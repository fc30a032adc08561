package factor

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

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
		copy(m.Data[i*m.Stride:][:m.Cols], src.Data[i*src.Stride:][:src.Cols])
	}
	return m
}

// SetAdjoint makes m the conjugate transpose of src.
func (m Matrix[T]) SetAdjoint(src Matrix[T]) Matrix[T] {
	m.setTranspose(src)
	for i := 0; i < m.Rows && !isReal[T](); i++ {
		conjugate(m.Row(i))
	}
	return m
}

func (m Matrix[T]) setTranspose(src Matrix[T]) Matrix[T] {
	if isReal[T]() && m.Cols >= shortVector {
		simd.TransposeFloats(slicex.As[float64](m.Data), m.Stride, slicex.As[float64](src.Data), src.Stride, m.Rows, m.Cols)
		return m
	}
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = src.Data[j*src.Stride+i]
		}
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

// setIdentityColumns makes m, which has no gaps, the columns of a tall identity from the first on, and returns it.
func (m Matrix[T]) setIdentityColumns(first int) Matrix[T] {
	clear(m.Data[:m.Rows*m.Cols])
	for j := range min(m.Cols, m.Rows-first) {
		*m.At(first+j, j) = 1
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
