package prim

import (
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// Matrix picks elements of a slice: row i and column j is Data[i*RowStride+j*ColStride]. No stride is negative.
type Matrix[T any] struct {
	Data                 []T
	Rows, Cols           int
	RowStride, ColStride int
}

// MatrixOf returns data as a row-major matrix.
func MatrixOf[T any](data []T, rows, cols int) Matrix[T] { return Matrix[T]{data, rows, cols, cols, 1} }

// T returns the transpose, without a copy.
func (m Matrix[T]) T() Matrix[T] { return Matrix[T]{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// Block returns the part of the given size that starts at a row and a column, without a copy.
func (m Matrix[T]) Block(row, col, rows, cols int) Matrix[T] {
	var data []T
	if rows > 0 && cols > 0 {
		data = m.Data[row*m.RowStride+col*m.ColStride:]
	}
	return Matrix[T]{data, rows, cols, m.RowStride, m.ColStride}
}

// span returns how many elements of Data the matrix reaches over.
func (m Matrix[T]) span() int {
	if m.Rows == 0 || m.Cols == 0 {
		return 0
	}
	return (m.Rows-1)*m.RowStride + (m.Cols-1)*m.ColStride + 1
}

// byRows reports whether the elements of each row lie together.
func (m Matrix[T]) byRows() bool { return m.ColStride == 1 || m.Cols == 1 }

// Batch repeats a product for each index of Shape. A, B and C hold each matrix's strides along it, in elements; a
// stride of zero broadcasts. The zero Batch is one product.
type Batch struct {
	Shape   []int
	A, B, C []int
}

func (b *Batch) count() int {
	count := 1
	for _, size := range b.Shape {
		count *= size
	}
	return count
}

// offsets returns where the matrices of one product start.
func (b *Batch) offsets(item int) (inA, inB, inC int) {
	for axis := len(b.Shape) - 1; axis >= 0; axis-- {
		index := item % b.Shape[axis]
		item /= b.Shape[axis]
		inA, inB, inC = inA+index*b.A[axis], inB+index*b.B[axis], inC+index*b.C[axis]
	}
	return inA, inB, inC
}

// Factor is an element type that can be multiplied. Narrower types are widened by the caller, and unsigned ones read
// as signed, which wraps the same way.
type Factor interface {
	simd.Factor | complex64 | complex128
}

// MatMul sets c to a*b. The elements of c's rows, or of its columns, must lie together, and apart from a and b.
func MatMul[T Factor](team parallel.Team, c, a, b Matrix[T]) {
	multiplyAny(team, Batch{}, c, a, b, 1, false)
}

// MatMulAdd adds scale*a*b to c. See MatMul.
func MatMulAdd[T Factor](team parallel.Team, c, a, b Matrix[T], scale float64) {
	if scale != 0 {
		multiplyAny(team, Batch{}, c, a, b, scale, true)
	}
}

// BatchMatMul is MatMul for each index of a batch.
func BatchMatMul[T Factor](team parallel.Team, batch Batch, c, a, b Matrix[T]) {
	multiplyAny(team, batch, c, a, b, 1, false)
}

func multiplyAny[T Factor](team parallel.Team, batch Batch, c, a, b Matrix[T], scale float64, add bool) {
	if !c.byRows() {
		c, a, b, batch.A, batch.B = c.T(), b.T(), a.T(), batch.B, batch.A
	}
	switch any(T(0)).(type) {
	case float32:
		multiplyAs[float32](team, batch, c, a, b, scale, add)
	case float64:
		multiplyAs[float64](team, batch, c, a, b, scale, add)
	case int32:
		if add || !multiplyInFloats(team, batch, matrixAs[int32](c), matrixAs[int32](a), matrixAs[int32](b)) {
			multiplyAs[int32](team, batch, c, a, b, scale, add)
		}
	case int64:
		if add || !multiplyInFloats(team, batch, matrixAs[int64](c), matrixAs[int64](a), matrixAs[int64](b)) {
			multiplyAs[int64](team, batch, c, a, b, scale, add)
		}
	case complex64:
		multiplyComplex[float32](team, batch, c, a, b, scale, add)
	case complex128:
		multiplyComplex[float64](team, batch, c, a, b, scale, add)
	}
}

// matrixAs reads the memory of m as elements of type To. The sizes and strides stay as they are.
func matrixAs[To, From any](m Matrix[From]) Matrix[To] {
	return Matrix[To]{slicex.As[To](m.Data), m.Rows, m.Cols, m.RowStride, m.ColStride}
}

func isInteger[T simd.Factor]() bool { return T(1)/2 == 0 }

func bytesOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func multiplyAs[R simd.Factor, T any](team parallel.Team, batch Batch, c, a, b Matrix[T], scale float64, add bool) {
	product := Product[R]{C: matrixAs[R](c), A: matrixAs[R](a), B: matrixAs[R](b), Batch: batch}
	product.Scale = scale
	if add {
		product.Residual = product.C.Data
	}
	product.Run(team)
}

// gatherRows copies m to rows of dst that lie stride apart.
func gatherRows[T any](dst []T, stride int, m Matrix[T]) {
	if m.ColStride == 1 {
		for i := range m.Rows {
			copy(dst[i*stride:][:m.Cols], m.Data[i*m.RowStride:])
		}
		return
	}
	if m.RowStride == 1 && bytesOf[T]() == 4 {
		simd.Transpose32(slicex.As[uint32](dst), stride, slicex.As[uint32](m.Data), m.ColStride, m.Rows, m.Cols)
		return
	}
	for ; m.RowStride == 1 && m.Cols >= 4 && m.Rows > 0; m, dst = m.Block(0, 4, m.Rows, m.Cols-4), dst[4:] {
		a, b := m.Data[:m.Rows], m.Data[m.ColStride:][:m.Rows]
		c, d := m.Data[2*m.ColStride:][:m.Rows], m.Data[3*m.ColStride:][:m.Rows]
		for i := range a {
			line := (*[4]T)(dst[i*stride : i*stride+4])
			line[0], line[1], line[2], line[3] = a[i], b[i], c[i], d[i]
		}
	}
	const strip = 8 // Columns that are copied together, so that both sides use whole cache lines.
	for first := 0; first < m.Cols; first += strip {
		for i := range m.Rows {
			line, from := dst[i*stride:][first:min(first+strip, m.Cols)], i*m.RowStride+first*m.ColStride
			for j := range line {
				line[j] = m.Data[from+j*m.ColStride]
			}
		}
	}
}
