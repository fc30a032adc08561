package factor

import "libtfgo/runtime/compute/prim"

// Invert sets x to the inverse of a, or reports false if that is singular. It solves for the transpose, so that each
// thread writes whole rows of x.
func (w *Work[T]) Invert(x, a Matrix[T]) bool {
	n := a.Rows
	lu := w.factorLU(w.NewMatrix(n, n), a, true)
	if lu.Singular {
		return false
	}
	width := w.evenWidth(x, solvedCols)
	count := prim.DivideUp(n, width)
	w.eachAlone(count, func(own *Work[T], task int) {
		// The first strips take the longest, so each is followed by one of the last.
		first := []int{task / 2, count - 1 - task/2}[task%2] * width
		cols := min(width, n-first)
		// A strip of the identity has zeros above its ones, and so does what a lower triangle makes of it.
		strip, ordered := own.NewMatrix(n, cols).setIdentityColumns(first), own.NewMatrix(n, cols)
		own.solveTriangular(lu.From(first, first), Lower, strip.From(first, 0))
		own.solveTriangular(lu.Matrix, unitUpper, strip)
		for i, place := range lu.Order {
			copy(ordered.Data[place*cols:][:cols], strip.Data[i*cols:])
		}
		x.Block(first, 0, cols, n).setTranspose(ordered)
	})
	return true
}
