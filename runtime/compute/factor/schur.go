package factor

import (
	"math/cmplx"
	"slices"
)

// Epsilon is the distance from 1 to the next float64.
const Epsilon = 0x1p-52

// sweepsPerValue bounds the QR iteration, which usually needs two or three.
const sweepsPerValue = 30

// rotation is the unitary matrix [[Conj(c), Conj(s)], [-s, c]].
type rotation struct{ c, s complex128 }

// zeroing returns the rotation that sends (x, y) to a multiple of (1, 0).
func zeroing(x, y complex128) rotation {
	size := length(Abs(x), Abs(y))
	if size == 0 {
		return rotation{c: 1}
	}
	return rotation{complex(real(x)/size, imag(x)/size), complex(real(y)/size, imag(y)/size)}
}

func (r rotation) rows(top, bottom []complex128) {
	for i, x := range top {
		top[i], bottom[i] = cmplx.Conj(r.c)*x+cmplx.Conj(r.s)*bottom[i], r.c*bottom[i]-r.s*x
	}
}

// columns multiplies columns k and k+1 of the first count rows by the adjoint.
func (r rotation) columns(m Matrix[complex128], k, count int) {
	for i := range count {
		pair := m.Data[i*m.Stride+k:][:2]
		pair[0], pair[1] = r.c*pair[0]+r.s*pair[1], cmplx.Conj(r.c)*pair[1]-cmplx.Conj(r.s)*pair[0]
	}
}

// Schur returns an upper triangle t and, if asked, a unitary basis, such that a = adjoint(basis)*t*basis.
// Without the basis, only the diagonal of t has a meaning.
func Schur(w *Work[complex128], a Matrix[complex128], withBasis bool) (t, basis Matrix[complex128], converged bool) {
	n := a.Rows
	t = w.Clone(a)
	if n >= minRealSchur && isRealAndFinite(a) {
		basis = startInReals(w, t, withBasis)
	} else {
		q := w.ToHessenberg(t, false)
		if withBasis {
			basis = w.Adjoint(w.ApplyAll(q, w.NewMatrix(n, n).SetIdentity()))
		}
	}
	for last, sweeps, total := n-1, 0, 0; last > 0; {
		first := last
		for first > 0 && !deflate(t, first) {
			first--
		}
		if first == last {
			last, sweeps = last-1, 0
			continue
		}
		sweeps, total = sweeps+1, total+1
		w.Poll()
		if total > sweepsPerValue*n {
			return t, basis, false
		}
		r := zeroing(*t.At(first, first)-shift(t, last, sweeps), *t.At(first+1, first))
		for k := first; k < last; k++ { // Each rotation leaves a bulge below the subdiagonal, which the next moves down.
			start := max(k-1, first)
			r.rows(t.Row(k)[start:], t.Row(k + 1)[start:])
			if k > first {
				*t.At(k+1, k-1) = 0
			}
			r.columns(t, k, min(k+2, last)+1)
			if withBasis {
				r.rows(basis.Row(k), basis.Row(k+1))
			}
			if k+1 < last {
				r = zeroing(*t.At(k+1, k), *t.At(k+2, k))
			}
		}
	}
	return t, basis, true
}

// minRealSchur rows repay the way through real numbers.
const minRealSchur = 8

func isRealAndFinite(a Matrix[complex128]) bool {
	for i := range a.Rows {
		if slices.ContainsFunc(a.Row(i), func(z complex128) bool { return imag(z) != 0 }) {
			return false
		}
	}
	return a.Finite()
}

// startInReals does most of Schur's work on a real matrix in real numbers, which take far fewer products. It leaves
// blocks of 2 by 2 on the diagonal, and returns the basis so far.
func startInReals(w *Work[complex128], t Matrix[complex128], withBasis bool) (basis Matrix[complex128]) {
	n := t.Rows
	basis = w.NewMatrix(n, n)
	Each(w.team, 1, 1, func(own *Work[float64], _ int) {
		reals := own.NewMatrix(n, n)
		for i, z := range t.Data {
			reals.Data[i] = real(z)
		}
		columns, _, _, _ := RealSchur(own, reals, withBasis) //nolint:dogsled // The caller finishes the work.
		SetReals(t.Data, reals.Data)
		SetReals(basis.Data, own.Adjoint(columns).Data)
	})
	return basis
}

// deflate clears the element left of diagonal element k if it is negligible, and reports whether it did.
func deflate(t Matrix[complex128], k int) bool {
	negligible := Abs(*t.At(k, k-1)) <= Epsilon*(Abs(*t.At(k-1, k-1))+Abs(*t.At(k, k)))
	if negligible {
		*t.At(k, k-1) = 0
	}
	return negligible
}

// shift returns the eigenvalue of the last 2 by 2 block that is nearer to its corner (Wilkinson's shift). Every tenth
// sweep gets another, to break cycles.
func shift(t Matrix[complex128], last, sweeps int) complex128 {
	a, b, c, d := *t.At(last-1, last-1), *t.At(last-1, last), *t.At(last, last-1), *t.At(last, last)
	if sweeps%10 == 0 {
		return d + complex(0.75*Abs(c), 0)
	}
	scale := complex(Abs(a-d)+Abs(b)+Abs(c), 0)
	half, coupling := (a-d)/scale/2, b/scale*(c/scale)
	root := cmplx.Sqrt(half*half + coupling)
	if Abs(half+root) < Abs(half-root) {
		root = -root
	}
	if half+root == 0 {
		return d
	}
	return d - scale*coupling/(half+root)
}
