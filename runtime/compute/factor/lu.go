package factor

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/compute/prim"
)

// A panel of so many columns is factored without products. Fewer than minPanelRows do not repay copying it.
const panelCols, minPanelRows = solvedRows, 16

// Pivoted is the LU factorisation of a square matrix whose rows have been reordered.
type Pivoted[T Scalar] struct {
	// Both triangles are in the one matrix, without the ones on L's diagonal.
	Matrix[T]
	// Order holds the original number of each row.
	Order         []int
	Odd, Singular bool
}

// FactorLU overwrites a.
func (w *Work[T]) FactorLU(a Matrix[T]) Pivoted[T] {
	lu := Pivoted[T]{Matrix: a, Order: Room[int](w, a.Rows)}
	for i := range lu.Order {
		lu.Order[i] = i
	}
	w.eliminate(&lu, 0, a.Rows)
	return lu
}

// eliminate factors the columns from start to end.
func (w *Work[T]) eliminate(lu *Pivoted[T], start, end int) {
	if end-start > panelCols {
		middle := start + prim.DivideUp(end-start, 2*panelCols)*panelCols
		left, right, below := middle-start, end-middle, lu.Rows-middle
		w.eliminate(lu, start, middle)
		corner := lu.Block(start, middle, left, right)
		w.SolveTriangular(lu.Block(start, start, left, left), UnitLower, corner)
		w.subtractProduct(lu.Block(middle, middle, below, right), lu.Block(middle, start, below, left), corner)
		w.eliminate(lu, middle, end)
		return
	}
	if lu.Rows-start >= minPanelRows {
		w.eliminatePanel(lu, start, end)
		return
	}
	for k := start; k < end; k++ {
		best, size := k, Abs(*lu.At(k, k))
		for i := k + 1; i < lu.Rows; i++ {
			if other := Abs(*lu.At(i, k)); other > size {
				best, size = i, other
			}
		}
		if size == 0 {
			lu.Singular = true
			continue
		}
		lu.exchange(k, best)
		pivots := lu.Row(k)[k:end]
		for i := k + 1; i < lu.Rows; i++ {
			row := lu.Data[i*lu.Stride+k:][:len(pivots)]
			row[0] /= pivots[0]
			for j := 1; j < len(pivots); j++ {
				row[j] -= row[0] * pivots[j]
			}
		}
	}
}

func (lu *Pivoted[T]) exchange(i, j int) {
	if i != j {
		Swap(lu.Row(i), lu.Row(j))
		lu.Order[i], lu.Order[j], lu.Odd = lu.Order[j], lu.Order[i], !lu.Odd
	}
}

// eliminatePanel is eliminate on a copy in which each column lies together. A column takes the earlier ones at once.
func (w *Work[T]) eliminatePanel(lu *Pivoted[T], start, end int) {
	place := lu.Block(start, start, lu.Rows-start, end-start)
	room := buffer.NewScratch[T](place.Rows * place.Cols)
	defer room.Free()
	columns := MatrixOf(room.Data, place.Cols, place.Rows).setTranspose(place)
	for k := range columns.Rows {
		column := columns.Row(k)
		for i := range k {
			w.factors[i] = -column[i]
			for j, share := range columns.Row(i)[i+1 : k] {
				column[i+1+j] += share * w.factors[i]
			}
		}
		w.addRows(column[k:], w.factors[:k], columns.Block(0, k, k, columns.Cols-k))
		best := k + largestAt(column[k:])
		if column[best] == 0 {
			lu.Singular = true
			continue
		}
		lu.exchange(start+k, start+best)
		for i := range columns.Rows {
			*columns.At(i, k), *columns.At(i, best) = *columns.At(i, best), *columns.At(i, k)
		}
		w.divide(column[k+1:], column[k])
	}
	place.setTranspose(columns)
}

// largestAt returns the place of the first of the largest values.
func largestAt[T Scalar](values []T) (best int) {
	size := Abs(values[0])
	for i, value := range values {
		if other := Abs(value); other > size {
			best, size = i, other
		}
	}
	return best
}

// SolveLU sets x to the solution for the right side b, which lies apart from it.
func (w *Work[T]) SolveLU(lu Pivoted[T], x, b Matrix[T]) {
	for i, from := range lu.Order {
		copy(x.Row(i), b.Row(from))
	}
	w.SolveTriangular(lu.Matrix, UnitLower, x)
	w.SolveTriangular(lu.Matrix, Upper, x)
}
