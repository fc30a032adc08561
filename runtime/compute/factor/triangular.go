package factor

// leafSize is the size up to which the recursive algorithms work row by row. Above it, they halve the matrix so that
// most of the arithmetic is in products.
const leafSize = 8

// solvedRows is the leafSize of a triangular system.
const solvedRows = 16

// solvedCols is the most right sides that one thread solves for together.
const solvedCols = 96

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
	const sharedProducts = 1 << 17
	if w.team.Size() == 1 || b.Cols < 2*shortVector || a.Rows*a.Rows*b.Cols < 2*sharedProducts {
		w.solveTriangular(a, half, b)
		return
	}
	w.eachStrip(b, solvedCols, func(own *Work[T], strip Matrix[T], _ int) { own.solveTriangular(a, half, strip) })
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
	w.solveByRows(&a, half, &b)
}

// solveByRows is for at most solvedRows rows.
func (w *Work[T]) solveByRows(a *Matrix[T], half Triangle, b *Matrix[T]) {
	n, onVectors := a.Rows, b.onVectors()
	for step := range n {
		i, start, end := step, 0, step
		if half == Upper {
			i, start, end = n-1-step, n-step, n
		}
		row, weights := b.Data[i*b.Stride:][:b.Cols], a.Data[i*a.Stride:][:n]
		if onVectors && start < end {
			factors := setScaled(w.factors[:], -1, weights[start:end])
			w.dense.AddRows(firstReal(row), firstReal(factors), firstReal(b.Data[start*b.Stride:]), b.Stride, step, b.Cols)
		}
		for j := start; j < end && !onVectors; j++ {
			AddScaled(row, -weights[j], b.Data[j*b.Stride:][:b.Cols])
		}
		if half != UnitLower {
			w.divide(row, weights[i])
		}
	}
}
