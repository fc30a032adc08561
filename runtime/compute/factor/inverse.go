package factor

import "libtfgo/runtime/compute/prim"

// Invert sets x to the inverse of the matrix that lu was made from. It may overwrite lu.
func (w *Work[T]) Invert(lu Pivoted[T], x Matrix[T]) {
	n := lu.Rows
	if n <= leafSize {
		invertInPlace(lu.Matrix)
		placeColumns(x, lu.Matrix, lu.Order)
		return
	}
	// A strip of the identity has zeros above its ones, and so does what L makes of it.
	const stripCols = 64
	strips := w.NewMatrix(n, n).SetIdentity()
	Each(w.team, prim.DivideUp(n, stripCols), n*n, func(own *Work[T], index int) {
		first := index * stripCols
		strip := strips.Block(0, first, n, min(stripCols, n-first))
		own.SolveTriangular(lu.From(first, first), UnitLower, strip.From(first, 0))
		own.SolveTriangular(lu.Matrix, Upper, strip)
	})
	placeColumns(x, strips, lu.Order)
}

// placeColumns copies each column of src to its place in dst.
func placeColumns[T Scalar](dst, src Matrix[T], places []int) {
	for i := range dst.Rows {
		row := dst.Row(i)
		for j, value := range src.Row(i) {
			row[places[j]] = value
		}
	}
}

// invertInPlace replaces both triangles with the inverse of their product. The matrix is no larger than leafSize.
func invertInPlace[T Scalar](a Matrix[T]) {
	var x [leafSize][leafSize]T
	n := a.Rows
	for i := range n {
		row := x[i][:i+1]
		row[i] = 1
		for j, weight := range a.Row(i)[:i] {
			for k, solved := range x[j][:j+1] {
				row[k] -= weight * solved
			}
		}
	}
	for i := n - 1; i >= 0; i-- {
		row, weights := x[i][:n], a.Row(i)
		for j := i + 1; j < n; j++ {
			for k, solved := range x[j][:n] {
				row[k] -= weights[j] * solved
			}
		}
		diagonal := weights[i]
		for k := range row {
			row[k] /= diagonal
			weights[k] = row[k]
		}
	}
}
