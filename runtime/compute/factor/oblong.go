package factor

import "math"

// FactorAnyLU is FactorLU for a matrix that need not be square. It chooses LAPACK's pivots, which measures a complex
// number by the sum of the sizes of its parts.
func (w *Work[T]) FactorAnyLU(a Matrix[T]) Pivoted[T] {
	if _, isComplex := any(a.Data).([]complex128); isComplex || a.Rows > a.Cols {
		return w.factorLUByRows(a)
	}
	square := a.Block(0, 0, a.Rows, a.Rows)
	lu := w.FactorLU(square, square)
	if rest := a.From(0, a.Rows); rest.Cols > 0 {
		given := w.Clone(rest)
		for i, from := range lu.Order {
			copy(rest.Row(i), given.Row(from))
		}
		w.SolveTriangular(lu.Matrix, UnitLower, rest)
		lu.Matrix = a
	}
	return lu
}

func (w *Work[T]) factorLUByRows(a Matrix[T]) Pivoted[T] {
	lu := Pivoted[T]{Matrix: a, Order: w.counting(a.Rows)}
	for k := range min(a.Rows, a.Cols) {
		w.Poll()
		best := k + greatestOf(a.Rows-k, func(i int) float64 {
			z := toComplex(*a.At(k+i, k))
			return math.Abs(real(z)) + math.Abs(imag(z))
		})
		if *a.At(best, k) == 0 {
			lu.Singular = true
			continue
		}
		Swap(a.Row(k), a.Row(best))
		lu.Order[k], lu.Order[best], lu.Odd = lu.Order[best], lu.Order[k], lu.Odd != (best != k)
		for i := k + 1; i < a.Rows; i++ {
			*a.At(i, k) /= *a.At(k, k)
			AddScaled(a.Row(i)[k+1:], -*a.At(i, k), a.Row(k)[k+1:])
		}
	}
	return lu
}

// PivotColumns returns the order of the columns in a QR factorisation with pivots. Those that lead come first. Each
// further one is the farthest from the span of those before it.
func (w *Work[T]) PivotColumns(a Matrix[T], leads func(col int) bool) []int {
	columns, order, leaders := w.Adjoint(a), w.counting(a.Cols), 0
	exchange := func(i, j int) {
		Swap(columns.Row(i), columns.Row(j))
		order[i], order[j] = order[j], order[i]
	}
	for col := range a.Cols {
		if leads(col) {
			exchange(leaders, col)
			leaders++
		}
	}
	direction, shares := w.NewMatrix(a.Rows, 1), w.NewMatrix(a.Cols, 1)
	for k := range min(a.Rows, a.Cols) {
		w.Poll()
		if k >= leaders {
			exchange(k, k+greatestOf(a.Cols-k, func(i int) float64 { return Norm(columns.Row(k + i)) }))
		}
		length, rest := Norm(columns.Row(k)), columns.From(k+1, 0)
		if length == 0 || rest.Rows == 0 {
			continue
		}
		Divide(columns.Row(k), FromReal[T](length))
		w.Multiply(shares.From(k+1, 0), rest, direction.SetAdjoint(columns.Block(k, 0, 1, a.Rows)))
		for i := k + 1; i < a.Cols; i++ {
			AddScaled(columns.Row(i), -shares.Data[i], columns.Row(k))
		}
	}
	return order
}

// ApplyAdjoint multiplies b from the left by the adjoint of r.
func (w *Work[T]) ApplyAdjoint(r Reflections[T], b Matrix[T]) {
	sums := Room[T](w, b.Cols)
	for k, scale := range r.Scales {
		w.Poll()
		clear(sums)
		for i, x := range r.Vectors.Row(k) {
			AddScaled(sums, Conj(x), b.Row(i))
		}
		for i, x := range r.Vectors.Row(k) {
			AddScaled(b.Row(i), -Conj(scale)*x, sums)
		}
	}
}

// counting returns the numbers from zero up to count.
func (w *Work[T]) counting(count int) []int {
	numbers := Room[int](w, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// greatestOf returns the first index below count at which size is greatest.
func greatestOf(count int, size func(int) float64) (best int) {
	greatest := size(0)
	for i := 1; i < count; i++ {
		if other := size(i); other > greatest {
			best, greatest = i, other
		}
	}
	return best
}
