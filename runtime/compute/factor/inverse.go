package factor

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// Invert sets x to the inverse of the matrix A that lu was made from. As in TensorFlow it solves for the columns, so
// A*x is near the identity even where A is ill-conditioned. Solving for the rows would promise that only of x*A.
func (w *Work[T]) Invert(lu Pivoted[T], x Matrix[T]) {
	n, width := x.Rows, w.evenWidth(x, solvedCols)
	count := prim.DivideUp(n, width)
	w.eachAlone(count, func(own *Work[T], task int) {
		// The first strips take the longest, so each is followed by one of the last.
		first := []int{task / 2, count - 1 - task/2}[task%2] * width
		// A strip of the identity has zeros above its ones, and so does what L makes of it.
		strip := own.NewMatrix(n, min(width, n-first)).setIdentityColumns(first)
		own.solveTriangular(lu.From(first, first), UnitLower, strip.From(first, 0))
		own.solveTriangular(lu.Matrix, Upper, strip)
		x.Block(0, first, n, strip.Cols).Set(strip)
	})
	if !slices.IsSorted(lu.Order) {
		w.moveColumns(x, lu.Order)
	}
}

// moveColumns sends each column of m to its place.
func (w *Work[T]) moveColumns(m Matrix[T], places []int) {
	w.team.For(m.Rows, parallel.Grain(4*m.Cols), func(start, end int) {
		before := buffer.NewScratch[T](m.Cols)
		defer before.Free()
		for i := start; i < end; i++ {
			row := m.Row(i)
			copy(before.Data, row)
			for j, place := range places {
				row[place] = before.Data[j]
			}
		}
	})
}
