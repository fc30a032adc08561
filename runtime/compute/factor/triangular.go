package factor

import "math"

// leafSize is the size up to which the recursive algorithms work row by row. Above it, they halve the matrix so that
// most of the arithmetic is in products.
const leafSize = 8

// solvedRows is the leafSize of a triangular system.
const solvedRows = 16

// Triangle says which half of a matrix is read.
type Triangle int

// The triangles.
const (
	Upper Triangle = iota
	Lower
	// UnitLower has ones in place of its diagonal.
	UnitLower
)

// SolveTriangular replaces b with the solution of a*x = b.
func (w *Work[T]) SolveTriangular(a Matrix[T], half Triangle, b Matrix[T]) {
	const colsPerThread, sharedProducts = 32, 1 << 18
	threads := w.team.Size()
	if threads == 1 || b.Cols < threads*colsPerThread || a.Rows*a.Rows*b.Cols < threads*sharedProducts {
		w.solveTriangular(a, half, b)
		return
	}
	Each(w.team, threads, sharedProducts, func(own *Work[T], part int) {
		edge := func(part int) int { return min((b.Cols*part/threads+shortVector-1)&-shortVector, b.Cols) }
		place := b.Block(0, edge(part), b.Rows, edge(part+1)-edge(part))
		apart := own.Clone(place) // Cores that write to the same rows slow each other down.
		own.solveTriangular(a, half, apart)
		place.Set(apart)
	})
}

func (w *Work[T]) solveTriangular(a Matrix[T], half Triangle, b Matrix[T]) {
	n := a.Rows
	if b.Cols == 0 {
		return
	}
	if n > solvedRows {
		first, second, firstSize := 0, n/2, n/2
		if half == Upper {
			first, second, firstSize = n/2, 0, n-n/2
		}
		solved, rest := b.Block(first, 0, firstSize, b.Cols), b.Block(second, 0, n-firstSize, b.Cols)
		w.solveTriangular(a.Block(first, first, firstSize, firstSize), half, solved)
		w.subtractProduct(rest, a.Block(second, first, rest.Rows, firstSize), solved)
		w.solveTriangular(a.Block(second, second, rest.Rows, rest.Rows), half, rest)
		return
	}
	for step := range n {
		i, start, end := step, 0, step
		if half == Upper {
			i, start, end = n-1-step, n-step, n
		}
		row, weights := b.Row(i), a.Row(i)
		if len(row) < shortVector {
			for j := start; j < end; j++ {
				for k, solved := range b.Data[j*b.Stride:][:len(row)] {
					row[k] -= weights[j] * solved
				}
			}
		} else if start < end {
			w.addRows(row, setScaled(w.factors[:], -1, weights[start:end]), b.Block(start, 0, end-start, b.Cols))
		}
		if half != UnitLower {
			w.divide(row, weights[i])
		}
	}
}

// Cholesky replaces a Hermitian matrix with its factor L below the diagonal and L's adjoint above. It reports
// whether the matrix is positive definite.
func (w *Work[T]) Cholesky(a Matrix[T]) bool {
	if n := a.Rows; n > leafSize {
		head, beside := a.Block(0, 0, n/2, n/2), a.Block(0, n/2, n/2, n-n/2)
		if !w.Cholesky(head) {
			return false
		}
		w.SolveTriangular(head, Lower, beside)
		w.subtractFromUpper(a.From(n/2, n/2), a.Block(n/2, 0, n-n/2, n/2).SetAdjoint(beside), beside)
		return w.Cholesky(a.From(n/2, n/2))
	}
	for k := range a.Rows {
		row := a.Row(k)
		if RealPart(row[k]) <= 0 {
			return false
		}
		row[k] = FromReal[T](math.Sqrt(RealPart(row[k])))
		Divide(row[k+1:], row[k])
		for i := k + 1; i < a.Rows; i++ {
			*a.At(i, k) = Conj(row[i])
			AddScaled(a.Row(i)[i:], -*a.At(i, k), row[i:])
		}
	}
	return true
}

// subtractFromUpper is subtractProduct for a square of which only the upper triangle matters.
func (w *Work[T]) subtractFromUpper(dst, a, b Matrix[T]) {
	const bandRows = 72
	for row := 0; row < dst.Rows; row += bandRows {
		rows := min(bandRows, dst.Rows-row)
		w.subtractProduct(dst.Block(row, row, rows, dst.Cols-row), a.Block(row, 0, rows, a.Cols), b.From(0, row))
	}
}
