package factor

import "math"

// SmallSVD is SVD for a real matrix with at most SmallSide rows and columns, and as many of each kind of vector as
// there are values. It rotates pairs of columns until all are at right angles (Hestenes, 1958). It reports false if the
// matrix is not finite, or has values that are zero or extreme, and so are for SVD.
func SmallSVD(values []float64, a, u, v Matrix[float64]) bool {
	// A line is a column of the tall matrix and then, if vectors are wanted, the same column of the rotations.
	var lines [SmallSide][2 * SmallSide]float64
	n, long, lineStep, step := a.Cols, a.Rows, 1, a.Stride
	if a.Cols > a.Rows {
		n, long, lineStep, step, u, v = a.Rows, a.Cols, a.Stride, 1, v, u
	}
	width := long + v.Rows
	for j := range n {
		for i := range long {
			lines[j][i] = a.Data[j*lineStep+i*step]
		}
		lines[j][long+j] = 1
	}
	if !orthogonalise(lines[:n], long, width) {
		return false
	}
	var sizes [SmallSide]float64
	for j := range n {
		squares := dot(lines[j][:long], lines[j][:long])
		if !(squares > 1e-140 && squares < 1e140) {
			return false
		}
		sizes[j] = math.Sqrt(squares)
	}
	for k := range n {
		j := largestAt(sizes[:n])
		values[k], sizes[j] = sizes[j], 0
		for i := range u.Rows {
			*u.At(i, k) = lines[j][i] / values[k]
		}
		for i := range v.Rows {
			*v.At(i, k) = lines[j][long+i]
		}
	}
	return true
}

// orthogonalise rotates width elements of the lines, until their first long elements are at right angles.
func orthogonalise(lines [][2 * SmallSide]float64, long, width int) (converged bool) {
	const maxSweeps, tolerance = 12, 4 * Epsilon
	for sweep := 0; sweep < maxSweeps && !converged; sweep++ {
		converged = true
		for j := 1; j < len(lines); j++ {
			for k := range j {
				x, y := lines[k][:width], lines[j][:width]
				var xx, yy, xy float64
				for i := range x[:long] {
					xx, yy, xy = xx+x[i]*x[i], yy+y[i]*y[i], xy+x[i]*y[i]
				}
				if !(xy*xy > tolerance*tolerance*xx*yy) {
					continue
				}
				converged = false
				half := (yy - xx) / 2
				along := half + math.Copysign(math.Sqrt(half*half+xy*xy), half)
				scale := math.Copysign(1, along) / math.Sqrt(along*along+xy*xy)
				cos, sin := along*scale, xy*scale
				for i := range x {
					x[i], y[i] = cos*x[i]-sin*y[i], sin*x[i]+cos*y[i]
				}
			}
		}
	}
	return converged
}
