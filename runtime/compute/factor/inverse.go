package factor

import "libtfgo/runtime/compute/prim"

// Invert sets x to the inverse of the matrix that lu was made from.
func (w *Work[T]) Invert(lu Pivoted[T], x Matrix[T]) {
	n := lu.Rows
	// A strip of the identity has zeros above its ones, and so does what L makes of it.
	const stripCols = 64
	strips := w.NewMatrix(n, n)
	Each(w.team, prim.DivideUp(n, stripCols), n*n, func(own *Work[T], index int) {
		first := index * stripCols
		strip := own.NewMatrix(n, min(stripCols, n-first)).setIdentityColumns(first)
		own.SolveTriangular(lu.From(first, first), UnitLower, strip.From(first, 0))
		own.SolveTriangular(lu.Matrix, Upper, strip)
		strips.Block(0, first, n, strip.Cols).Set(strip)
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
