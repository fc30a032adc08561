package factor

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// divide is Divide, on vectors where that pays.
func (w *Work[T]) divide(values []T, divisor T) {
	if len(values) < shortVector || imag(toComplex(divisor)) != 0 {
		Divide(values, divisor)
		return
	}
	parts := slicex.As[float64](values)
	w.divisor[0] = RealPart(divisor)
	simd.Slices().Float64.Div(parts, parts, w.divisor[:])
}

// onVectors reports whether the routines for rows of real numbers suit m.
func (m Matrix[T]) onVectors() bool { return isReal[T]() && m.Rows > 0 && m.Cols >= shortVector }

func firstReal[T Scalar](values []T) *float64 { return &slicex.As[float64](values)[0] }

// addRows adds each row of m, times its factor, to the sums.
func (w *Work[T]) addRows(sums, factors []T, m Matrix[T]) {
	sums, factors = sums[:m.Cols], factors[:m.Rows]
	if m.onVectors() {
		w.dense.AddRows(firstReal(sums), firstReal(factors), firstReal(m.Data), m.Stride, m.Rows, m.Cols)
		return
	}
	for i, factor := range factors {
		AddScaled(sums, factor, m.Row(i))
	}
}

// dotRows sets dots to m times a vector.
func (w *Work[T]) dotRows(dots []T, m Matrix[T], vector []T) {
	dots, vector = dots[:m.Rows], vector[:m.Cols]
	if m.onVectors() {
		w.dense.Dots(firstReal(dots), firstReal(vector), firstReal(m.Data), m.Stride, m.Rows, m.Cols)
		return
	}
	for i := range dots {
		dots[i] = dot(m.Row(i), vector)
	}
}

// subtractOuter subtracts from m the product of a column and a row.
func (w *Work[T]) subtractOuter(m Matrix[T], column, row []T) {
	const manyRows = 24 // Fewer do not repay the preparations of a product.
	if m.onVectors() && m.Rows >= manyRows {
		prim.MatMulAdd(w.team, m.factor(), prim.MatrixOf(column, m.Rows, 1), prim.MatrixOf(row, 1, m.Cols), -1)
		return
	}
	for i, factor := range column[:m.Rows] {
		AddScaled(m.Row(i), -factor, row[:m.Cols])
	}
}

// setScaled sets dst to factor*x.
func setScaled[T Scalar](dst []T, factor T, x []T) []T {
	dst = dst[:len(x)]
	for i, value := range x {
		dst[i] = factor * value
	}
	return dst
}
