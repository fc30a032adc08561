package factor

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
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

// elimination is a tall matrix on its way to the factors.
type elimination[T Scalar] struct {
	Matrix[T]
	// partners has, for each column, the row that changed places with the one on the diagonal.
	partners []int
}

// FactorLU puts the factors of a in a matrix, which may be a.
func (w *Work[T]) FactorLU(factors, a Matrix[T]) Pivoted[T] {
	whole := elimination[T]{factors, Room[int](w, a.Rows)}
	if a.Rows < minStripped {
		factors.Set(a)
		w.eliminate(&whole, 0, a.Rows)
	} else {
		w.eliminateInStrips(whole, a)
	}
	lu := Pivoted[T]{Matrix: factors, Order: w.counting(a.Rows)}
	for k, partner := range whole.partners {
		lu.Order[k], lu.Order[partner] = lu.Order[partner], lu.Order[k]
		lu.Odd = lu.Odd != (partner != k)
		lu.Singular = lu.Singular || *lu.At(k, k) == 0
	}
	return lu
}

func (w *Work[T]) eliminateInStrips(whole elimination[T], a Matrix[T]) {
	defer w.freeFrom(len(w.blocks))
	s := w.newStrips(a, stripWidth(a.Cols))
	// exchangeFor swaps the rows of a strip as another strip has swapped its own.
	exchangeFor := func(other int, strip Matrix[T]) {
		for k := other * s.width; k < min((other+1)*s.width, whole.Cols); k++ {
			if partner := whole.partners[k]; partner != k {
				Swap(strip.Row(k), strip.Row(partner))
			}
		}
	}
	w.inOrder(s.count(), func(own *Work[T], index int, await func(int)) {
		strip := s.at(index).Set(s.place(index))
		for earlier := range index {
			await(earlier)
			exchangeFor(earlier, strip)
			first := earlier * s.width
			factors, corner := s.at(earlier).From(first, 0), strip.Block(first, 0, s.width, strip.Cols)
			own.solveTriangular(factors.Block(0, 0, s.width, s.width), UnitLower, corner)
			own.subtractProduct(strip.From(first+s.width, 0), factors.From(s.width, 0), corner)
		}
		first := index * s.width
		rest := elimination[T]{strip.From(first, 0), whole.partners[first:][:strip.Cols]}
		own.eliminate(&rest, 0, strip.Cols)
		for k := range rest.partners {
			rest.partners[k] += first
		}
	})
	w.team.Tasks(s.count(), func(_, index int) {
		strip := s.at(index)
		for later := index + 1; later < s.count(); later++ {
			exchangeFor(later, strip)
		}
	})
	s.gatherRows(w.team, whole.Matrix)
}

// eliminate factors the columns from start to end.
func (w *Work[T]) eliminate(lu *elimination[T], start, end int) {
	if end-start > panelCols {
		middle := start + prim.DivideUp(end-start, 2*panelCols)*panelCols
		left, right, below := middle-start, end-middle, lu.Rows-middle
		w.eliminate(lu, start, middle)
		corner := lu.Block(start, middle, left, right)
		w.solveTriangular(lu.Block(start, start, left, left), UnitLower, corner)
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
		lu.exchange(k, best)
		if size == 0 {
			continue
		}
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

func (lu *elimination[T]) exchange(k, partner int) {
	lu.partners[k] = partner
	if partner != k {
		Swap(lu.Row(k), lu.Row(partner))
	}
}

// eliminatePanel is eliminate on a copy in which each column lies together. A column takes the earlier ones at once.
func (w *Work[T]) eliminatePanel(lu *elimination[T], start, end int) {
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
		lu.exchange(start+k, start+best)
		if column[best] == 0 {
			continue
		}
		for i := range columns.Rows {
			*columns.At(i, k), *columns.At(i, best) = *columns.At(i, best), *columns.At(i, k)
		}
		w.divide(column[k+1:], column[k])
	}
	place.setTranspose(columns)
}

// largestAt returns the place of the first of the largest values.
func largestAt[T Scalar](values []T) (best int) {
	const fewValues = 32
	if isReal[T]() && len(values) >= fewValues {
		r, reals := simd.Floats[float64](), slicex.As[float64](values)
		size := max(r.Greatest(reals), -r.Least(reals))
		if at := slices.IndexFunc(reals, func(value float64) bool { return math.Abs(value) == size }); at >= 0 {
			return at
		}
	}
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
