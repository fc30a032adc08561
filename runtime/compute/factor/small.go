package factor

// SmallSide is the most rows, and the most right sides, that SolveSmall takes.
const SmallSide = 6

// SolveSmall is FactorLU and SolveLU, or Invert if b is nil, with the same pivots and none of the preparations. The
// slices hold whole matrices, and a has n rows. It reports false if that is singular.
func SolveSmall[T Scalar](x, a, b []T, n int) bool {
	var room [SmallSide * 2 * SmallSide]T
	sides := len(x) / n
	width := n + sides
	rows := room[:n*width]
	for i := range n {
		row := rows[i*width:][:width]
		for j, value := range a[i*n:][:n] { //nolint:staticcheck // For so few elements, a loop is faster than copy.
			row[j] = value
		}
		if b == nil {
			row[n+i] = 1
		} else {
			copy(row[n:], b[i*sides:])
		}
	}
	if !clearBelowDiagonal(rows, n, width) {
		return false
	}
	for i := n - 1; i >= 0; i-- {
		row := rows[i*width:][:width]
		for side, rest := range row[n:] {
			for j := i + 1; j < n; j++ {
				rest -= row[j] * x[j*sides+side]
			}
			x[i*sides+side] = rest / row[i]
		}
	}
	return true
}

// clearBelowDiagonal leaves meaningless what would be zeros.
func clearBelowDiagonal[T Scalar](rows []T, n, width int) bool {
	for k := range n {
		corner := k * (width + 1)
		best, size := corner, Abs(rows[corner])
		for at := corner + width; at < len(rows); at += width {
			if other := Abs(rows[at]); other > size {
				best, size = at, other
			}
		}
		if size == 0 {
			return false
		}
		pivots := rows[corner:][:width-k]
		if best != corner {
			Swap(pivots, rows[best:])
		}
		for at := corner + width; at < len(rows); at += width {
			row := rows[at:][:len(pivots)]
			share := row[0] / pivots[0]
			for j := 1; j < len(pivots); j++ {
				row[j] -= share * pivots[j]
			}
		}
	}
	return true
}
