package factor

import (
	"math"
	"sync/atomic"
)

// Cholesky sets root to the factor L below the diagonal and L's adjoint above, for the Hermitian matrix that has the
// lower triangle of a. The two may be the same. It reports whether the matrix is positive definite.
func (w *Work[T]) Cholesky(root, a Matrix[T]) bool {
	if a.Rows >= minStripped {
		return w.choleskyInStrips(root, a)
	}
	if a.Rows <= choleskyLeaf {
		return choleskyByRows(root, a)
	}
	if &root.Data[0] == &a.Data[0] {
		a = w.Clone(a)
	}
	return w.choleskyByHalves(root.SetHermitian(a))
}

func (w *Work[T]) choleskyInStrips(root, a Matrix[T]) bool {
	s := w.newStrips(a, stripWidth(a.Cols))
	var failed atomic.Bool
	w.inOrder(s.count(), func(own *Work[T], index int, await func(int)) {
		first := index * s.width
		strip := s.at(index).From(first, 0).Set(s.place(index).From(first, 0))
		head, below := strip.Block(0, 0, strip.Cols, strip.Cols), strip.From(strip.Cols, 0)
		for earlier := range index {
			await(earlier)
			if failed.Load() {
				return
			}
			own.subtractProduct(strip, s.at(earlier).From(first, 0), root.Block(earlier*s.width, first, s.width, strip.Cols))
		}
		// These rows of the root are the adjoint of the strip, and the same rows of the strips before it.
		corner := root.Block(first, first, head.Rows, head.Cols)
		beside := root.Block(first, first+head.Cols, head.Rows, below.Rows)
		if !own.choleskyByHalves(corner.SetHermitian(head)) {
			failed.Store(true)
			return
		}
		if below.Rows > 0 {
			own.solveTriangular(corner, Lower, beside.SetAdjoint(below))
			below.SetAdjoint(beside)
		}
		for earlier := range index {
			root.Block(first, earlier*s.width, head.Rows, s.width).Set(s.at(earlier).From(first, 0))
		}
	})
	return !failed.Load()
}

// choleskyByHalves works in place, on a matrix that has both triangles.
func (w *Work[T]) choleskyByHalves(a Matrix[T]) bool {
	if n := a.Rows; n > choleskyLeaf {
		head, beside := a.Block(0, 0, n/2, n/2), a.Block(0, n/2, n/2, n-n/2)
		if !w.choleskyByHalves(head) {
			return false
		}
		w.solveTriangular(head, Lower, beside)
		w.subtractProduct(a.From(n/2, n/2), a.Block(n/2, 0, n-n/2, n/2).SetAdjoint(beside), beside)
		return w.choleskyByHalves(a.From(n/2, n/2))
	}
	return choleskyByRows(a, a)
}

// choleskyLeaf is the most rows for which plain loops are the fastest.
const choleskyLeaf = 12

// choleskyByRows is Cholesky for a small matrix.
func choleskyByRows[T Scalar](root, a Matrix[T]) bool {
	for j := range a.Rows {
		pivots := root.Row(j)[:j]
		square := RealPart(*a.At(j, j))
		for _, value := range pivots {
			square -= RealPart(value * Conj(value))
		}
		if square <= 0 {
			return false
		}
		size := math.Sqrt(square)
		*root.At(j, j) = FromReal[T](size)
		for i := j + 1; i < a.Rows; i++ {
			rest, row := *a.At(i, j), root.Data[i*root.Stride:][:j+1]
			for k, value := range pivots {
				rest -= row[k] * Conj(value)
			}
			row[j] = over(rest, size)
			*root.At(j, i) = Conj(row[j])
		}
	}
	return true
}
