package factor

import (
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// workPerRow is the workspace that lets gonum use its blocked algorithms.
const workPerRow = 80

// RealSchur replaces a finite matrix with t, which is upper triangular but for a 2 by 2 block for each pair of complex
// eigenvalues. The basis is orthogonal, and a = basis*t*adjoint(basis).
// Without the basis, only the blocks on the diagonal of t have a meaning.
func RealSchur(
	w *Work[float64], a Matrix[float64], withBasis bool,
) (basis Matrix[float64], reals, imaginaries []float64, converged bool) {
	const manyRows = 400 // From here on, gonum's iteration with many shifts at once is the faster.
	n, q := a.Rows, w.ToHessenberg(a, false)
	job, basisJob := lapack.EigenvaluesOnly, lapack.SchurNone
	if withBasis {
		job, basisJob = lapack.EigenvaluesAndSchur, lapack.SchurOrig
		basis = w.NewMatrix(n, n)
		w.WriteOut(q, basis)
	}
	reals, imaginaries = Room[float64](w, n), Room[float64](w, n)
	stride := max(basis.Stride, 1)
	if n < manyRows && (gonum.Implementation{}).Dlahqr(withBasis, withBasis, n, 0, n-1, a.Data, a.Stride,
		reals, imaginaries, 0, n-1, basis.Data, stride) == 0 {
		return basis, reals, imaginaries, true
	}
	unconverged := gonum.Implementation{}.Dhseqr(job, basisJob, n, 0, n-1,
		a.Data, a.Stride, reals, imaginaries, basis.Data, stride, Room[float64](w, workPerRow*n), workPerRow*n)
	return basis, reals, imaginaries, unconverged == 0
}

// RealEigen returns the eigenvalues of a finite matrix, which it overwrites. Complex ones come in pairs, the one with
// the positive imaginary part first. If left or right has columns, they become the eigenvectors of that side. The two
// columns of a pair are the real and the imaginary part of its first vector.
func RealEigen(w *Work[float64], a, left, right Matrix[float64]) (reals, imaginaries []float64, converged bool) {
	n, leftJob, rightJob := a.Rows, lapack.LeftEVNone, lapack.RightEVNone
	if left.Cols > 0 {
		leftJob = lapack.LeftEVCompute
	}
	if right.Cols > 0 {
		rightJob = lapack.RightEVCompute
	}
	reals, imaginaries = Room[float64](w, n), Room[float64](w, n)
	unconverged := gonum.Implementation{}.Dgeev(leftJob, rightJob, n, a.Data, a.Stride, reals, imaginaries,
		left.Data, max(left.Stride, 1), right.Data, max(right.Stride, 1), Room[float64](w, workPerRow*n), workPerRow*n)
	return reals, imaginaries, unconverged == 0
}
