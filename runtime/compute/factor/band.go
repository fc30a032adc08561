package factor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"libtfgo/runtime/compute/simd"
)

// band is a real symmetric tridiagonal matrix, or an upper bidiagonal one. QR iterations make it diagonal (Golub and
// Van Loan, Matrix Computations, sections 8.3 and 8.6).
type band struct{ diagonal, beside []float64 }

// diagonalise calls chase on the parts of b that do not fall apart, until each element beside the diagonal is within a
// tolerance of its neighbours. A part is reversed for the call if that makes it start with its larger end.
func (b band) diagonalise(tolerance float64, chase func(part band, s sweep)) (converged bool) {
	const negligibleSquare = 1e-300
	n, d, e := len(b.diagonal), b.diagonal, b.beside
	_, exponent := math.Frexp(max(floats.Norm(d, math.Inf(1)), floats.Norm(e, math.Inf(1))))
	b.scale(-exponent)
	defer b.scale(exponent)
	settled, reversed, budget := n, false, sweepsPerValue*n*n
	for last := n - 1; last > 0; {
		first := last
		for first > 0 && !(e[first-1]*e[first-1] <= tolerance*tolerance*math.Abs(d[first-1]*d[first])+negligibleSquare) {
			first--
		}
		if first > 0 {
			e[first-1] = 0
		}
		if first == last {
			last--
			continue
		}
		budget -= last - first
		if budget < 0 {
			return false
		}
		if last < settled { // The direction stays the same until all of a part is done.
			settled, reversed = first, math.Abs(d[first]) < math.Abs(d[last])
		}
		part := band{d[first : last+1], e[first:last]}
		if reversed {
			part.reverse()
			chase(part, sweep{last, -1, last - first})
			part.reverse()
		} else {
			chase(part, sweep{first, 1, last - first})
		}
	}
	return true
}

func (b band) scale(exponent int) {
	first, second := math.Ldexp(1, exponent/2), math.Ldexp(1, exponent-exponent/2) // Their product may be out of range.
	for _, values := range [...][]float64{b.diagonal, b.beside} {
		for i, value := range values {
			values[i] = value * first * second
		}
	}
}

func (b band) reverse() {
	slices.Reverse(b.diagonal)
	slices.Reverse(b.beside)
}

// toAxis returns the rotation that sends (x, y) to (size, 0).
func toAxis(x, y float64) (r simd.Rotation, size float64) {
	size = length(x, y)
	if size == 0 {
		return simd.Rotation{Cos: 1}, 0
	}
	if size < nearlySubnormal {
		r, _ = toAxis(x*boost, y*boost)
		return r, size
	}
	return simd.Rotation{Cos: x / size, Sin: y / size}, size
}

// eigen leaves the eigenvalues of a tridiagonal band on its diagonal, in any order, and the eigenvectors in the rows of
// the basis.
func (b band) eigen(vectors *basis) (converged bool) {
	converged = b.diagonalise(Epsilon, func(part band, s sweep) { part.chaseSymmetric(vectors.add(s)) })
	vectors.finish()
	return converged
}

// chaseSymmetric is one iteration with Wilkinson's shift.
func (b band) chaseSymmetric(rotations []simd.Rotation) {
	d, e, last := b.diagonal, b.beside, len(b.beside)
	half, corner := (d[last-1]-d[last])/2, e[last-1]
	shift := d[last] - corner*(corner/(half+math.Copysign(length(half, corner), half)))
	x, bulge := d[0]-shift, e[0]
	for k := range e {
		r, size := toAxis(x, bulge)
		if k > 0 {
			e[k-1] = size
		}
		moved := r.Sin*(d[k+1]-d[k]) + 2*r.Cos*e[k]
		d[k], d[k+1] = d[k]+r.Sin*moved, d[k+1]-r.Sin*moved
		x, rotations[k] = r.Cos*moved-e[k], r
		if k+1 < last {
			bulge, e[k+1] = r.Sin*e[k+1], r.Cos*e[k+1]
		}
	}
	e[last-1] = x
}

// svd leaves the singular values of a bidiagonal band on its diagonal, in any order, and the singular vectors in the
// rows of the bases.
func (b band) svd(left, right *basis) (converged bool) {
	converged = b.diagonalise(svdTolerance, func(part band, s sweep) {
		lefts, rights := left.add(s), right.add(s)
		if s.direction < 0 { // The reversed part is also transposed.
			lefts, rights = rights, lefts
		}
		part.chaseSingular(lefts, rights)
	})
	left.finish()
	right.finish()
	for i, value := range b.diagonal {
		if math.Signbit(value) {
			b.diagonal[i] = -value
			floats.Scale(-1, right.Row(i))
		}
	}
	return converged
}

const svdTolerance = 8 * Epsilon

// fewSingularValues is svd without the vectors, for a band no longer than leafSize. It sorts the values.
func (b band) fewSingularValues() (converged bool) {
	var unused [leafSize]simd.Rotation
	converged = b.diagonalise(svdTolerance, func(part band, _ sweep) { part.chaseSingular(unused[:], unused[:]) })
	for i, value := range b.diagonal {
		b.diagonal[i] = math.Abs(value)
	}
	b.sort(floats.MaxIdx)
	return converged
}

func (b band) chaseSingular(lefts, rights []simd.Rotation) {
	if b.isGraded() {
		b.chaseWithoutShift(lefts, rights)
	} else {
		b.chaseBidiagonal(lefts, rights)
	}
}

// isGraded reports whether some of the diagonal is so small that a shift would take its digits.
func (b band) isGraded() bool {
	const ratio = 1e-5
	least, greatest := math.Inf(1), 0.0
	for _, value := range b.diagonal {
		least, greatest = min(least, math.Abs(value)), max(greatest, math.Abs(value))
	}
	return least <= ratio*greatest
}

// chaseBidiagonal is one iteration, shifted by the lesser singular value of the last 2 by 2 block.
func (b band) chaseBidiagonal(lefts, rights []simd.Rotation) {
	d, e, last := b.diagonal, b.beside, len(b.beside)
	upper, lower := math.Abs(d[last-1]), math.Abs(d[last])
	shift := 2 * upper * (lower / (length(upper+lower, e[last-1]) + length(upper-lower, e[last-1])))
	x, bulge := (math.Abs(d[0])-shift)*(math.Copysign(1, d[0])+shift/d[0]), e[0]
	for k := range e {
		right, size := toAxis(x, bulge)
		if k > 0 {
			e[k-1] = size
		}
		above, below := right.Cos*e[k]-right.Sin*d[k], right.Cos*d[k+1]
		lefts[k], d[k] = toAxis(right.Cos*d[k]+right.Sin*e[k], right.Sin*d[k+1])
		left := lefts[k]
		x, d[k+1], rights[k] = left.Cos*above+left.Sin*below, left.Cos*below-left.Sin*above, right
		if k+1 < last {
			bulge, e[k+1] = left.Sin*e[k+1], left.Cos*e[k+1]
		}
	}
	e[last-1] = x
}

// chaseWithoutShift is an iteration that subtracts nothing, and so keeps the digits of small values (Demmel and Kahan,
// 1990).
func (b band) chaseWithoutShift(lefts, rights []simd.Rotation) {
	d, e, last := b.diagonal, b.beside, len(b.beside)
	left, right := simd.Rotation{Cos: 1}, simd.Rotation{Cos: 1}
	for k := range e {
		var size float64
		right, size = toAxis(d[k]*right.Cos, e[k])
		if k > 0 {
			e[k-1] = left.Sin * size
		}
		left, d[k] = toAxis(left.Cos*size, d[k+1]*right.Sin)
		lefts[k], rights[k] = left, right
	}
	corner := d[last] * right.Cos
	d[last], e[last-1] = corner*left.Cos, corner*left.Sin
}

// sort orders the diagonal, and the rows of the bases with it. First finds the index of the value that comes first.
func (b band) sort(first func([]float64) int, bases ...*basis) {
	for i := range b.diagonal {
		next := i + first(b.diagonal[i:])
		b.diagonal[i], b.diagonal[next] = b.diagonal[next], b.diagonal[i]
		for _, vectors := range bases {
			Swap(vectors.Row(i), vectors.Row(next))
		}
	}
}
