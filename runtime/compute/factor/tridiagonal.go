package factor

import (
	"cmp"
	"math"
)

// Tridiagonal says how systems are solved. A singular one has no solution, unless small pivots are perturbed.
type Tridiagonal struct {
	Pivots bool
	// Perturbation is the least size of a pivot, as a share of the largest element.
	Perturbation float64
}

// SolveTridiagonal replaces x with the solution, and reports whether there is one. The rows of bands are
// the diagonals above, on and below the main one.
func (w *Work[T]) SolveTridiagonal(t Tridiagonal, bands, x Matrix[T]) bool {
	n := x.Rows
	// Row i starts as the three elements of equation i, and ends as the row of U from the diagonal on.
	rows, largest := Room[[3]T](w, n), 0.0
	for i := range rows {
		rows[i] = [3]T{*bands.At(2, i), *bands.At(1, i), *bands.At(0, i)}
	}
	rows[n-1][2] = 0
	rows[0] = [3]T{rows[0][1], rows[0][2]}
	for i := 0; i < n && t.Perturbation > 0; i++ {
		largest = max(largest, Abs(rows[i][0]), Abs(rows[i][1]), Abs(rows[i][2]))
	}
	least := t.Perturbation * cmp.Or(largest, 1)
	for i := range rows {
		if t.Pivots && i+1 < n && Abs(rows[i+1][0]) > Abs(rows[i][0]) {
			rows[i], rows[i+1] = rows[i+1], rows[i]
			Swap(x.Row(i), x.Row(i+1))
		}
		row := &rows[i]
		if Abs(row[0]) < least {
			row[0] += FromReal[T](math.Copysign(least, RealPart(row[0])))
		}
		if row[0] == 0 {
			return false
		}
		if i+1 < n {
			next := &rows[i+1]
			ratio := next[0] / row[0]
			*next = [3]T{next[1] - ratio*row[1], next[2] - ratio*row[2]}
			AddScaled(x.Row(i+1), -ratio, x.Row(i))
		}
	}
	for i := n - 1; i >= 0; i-- {
		for j := i + 1; j < min(i+3, n); j++ {
			AddScaled(x.Row(i), -rows[i][j-i], x.Row(j))
		}
		Divide(x.Row(i), rows[i][0])
	}
	return true
}
