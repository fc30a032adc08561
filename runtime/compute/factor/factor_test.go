package factor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

func inWork[T Scalar](body func(*Work[T])) {
	Each(parallel.Team{}, 1, 1, func(w *Work[T], _ int) { body(w) })
}

func matrixBy(rows, cols int, element func(i, j float64) float64) Matrix[float64] {
	m := MatrixOf(make([]float64, rows*cols), rows, cols)
	for i := range m.Data {
		m.Data[i] = element(float64(i/cols), float64(i%cols))
	}
	return m
}

func noise(rows, cols int) Matrix[float64] {
	random := rand.New(rand.NewPCG(1, 1))
	return matrixBy(rows, cols, func(_, _ float64) float64 { return random.NormFloat64() })
}

// hardMatrices have values that are repeated, clustered, graded or zero.
func hardMatrices(n int) map[string]Matrix[float64] {
	size, random := float64(n), rand.New(rand.NewPCG(2, 2))
	banded := func(diagonal, above func(i float64) float64) Matrix[float64] {
		return matrixBy(n, n, func(i, j float64) float64 {
			switch j - i {
			case 0:
				return diagonal(i)
			case 1:
				return above(i)
			}
			return 0
		})
	}
	always := func(value float64) func(float64) float64 { return func(float64) float64 { return value } }
	falling := func(i float64) float64 { return math.Pow(0.1, i) }
	rising := func(i float64) float64 { return falling(size - i) }
	wild := func(float64) float64 { return math.Ldexp(random.NormFloat64(), -random.IntN(600)) }
	return map[string]Matrix[float64]{
		"noise":     noise(n, n),
		"zero":      banded(always(0), always(0)),
		"ones":      matrixBy(n, n, func(_, _ float64) float64 { return 1 }),
		"huge":      matrixBy(n, n, func(_, _ float64) float64 { return 1e200 * random.NormFloat64() }),
		"tiny":      matrixBy(n, n, func(_, _ float64) float64 { return 1e-200 * random.NormFloat64() }),
		"Hilbert":   matrixBy(n, n, func(i, j float64) float64 { return 1 / (i + j + 1) }),
		"Wilkinson": banded(func(i float64) float64 { return math.Abs(i - size/2) }, always(1)),
		"cluster":   banded(always(1), always(3e-15)),
		"hollow":    banded(always(0), always(1)),
		"faint":     banded(always(1e-9), always(1)),
		"holes":     banded(func(i float64) float64 { return math.Mod(i, 5) }, always(1)),
		"falling":   banded(falling, falling),
		"rising":    banded(rising, rising),
		"wild":      banded(wild, wild),
	}
}

// checkFactors fails unless u and v are orthogonal, and a is u*diag(values)*adjoint(v).
func checkFactors(t *testing.T, w *Work[float64], a, u Matrix[float64], values []float64, v Matrix[float64]) {
	t.Helper()
	scaled := w.Adjoint(v)
	for i, value := range values {
		floats.Scale(value, scaled.Row(i))
	}
	checkNear(t, "the product", w.Product(u, scaled), a, 5e-14)
	for _, vectors := range []Matrix[float64]{u, v} {
		checkNear(t, "a basis", w.Product(w.Adjoint(vectors), vectors), w.realIdentity(vectors.Cols), 5e-14)
	}
}

func TestHardMatricesDecompose(t *testing.T) {
	simd.ForEachLevel(func(level simd.Level) {
		for _, n := range []int{3, smallBand + 1, 75} {
			for name, a := range hardMatrices(n) {
				t.Run(fmt.Sprint(level, "/", name, "/", n), func(t *testing.T) {
					inWork(func(w *Work[float64]) { checkDecompositions(t, w, a) })
				})
			}
		}
	})
}

func checkDecompositions(t *testing.T, w *Work[float64], a Matrix[float64]) {
	n := a.Rows
	u, v := w.NewMatrix(n, n), w.NewMatrix(n, n)
	values, converged := w.SVD(a, u, v)
	checkFactors(t, w, a, u, values, v)
	slices.Reverse(values)
	if !converged || !slices.IsSorted(values) || values[0] < 0 {
		t.Errorf("the singular values are %v (converged: %v)", values, converged)
	}
	symmetric := w.NewMatrix(n, n).SetHermitian(w.Adjoint(a))
	values, converged = w.HermitianEigen(w.Clone(symmetric), v)
	checkFactors(t, w, symmetric, v, values, v)
	if !converged || !slices.IsSorted(values) {
		t.Errorf("the eigenvalues are %v (converged: %v)", values, converged)
	}
}

// Without vectors, gonum finds each value of a bidiagonal matrix to its last digits.
func TestSmallSingularValuesKeepTheirDigits(t *testing.T) {
	const n = 60
	inWork(func(w *Work[float64]) {
		for _, name := range []string{"falling", "rising"} {
			a := hardMatrices(n)[name]
			got, _ := w.SVD(a, w.NewMatrix(n, n), w.NewMatrix(n, n))
			want, _ := w.SVD(a, Matrix[float64]{}, Matrix[float64]{})
			if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= 1e-11*y }) {
				t.Errorf("%s has the values %v, want %v", name, got, want)
			}
		}
	})
}

func noiseOf[T Scalar](rows, cols int) Matrix[T] {
	return MatrixOf(slicex.As[T](noise(rows, 2*cols).Data), rows, cols)
}

func checkNear[T Scalar](t *testing.T, what string, got, want Matrix[T], tolerance float64) {
	t.Helper()
	AddScaled(got.Data, -1, want.Data)
	if distance := Norm(got.Data); !(distance <= tolerance*Norm(want.Data)) {
		t.Errorf("%s of %T, %dx%d, is off by %v", what, T(0), want.Rows, want.Cols, distance)
	}
}

// The sizes are about those at which a matrix is cut into strips, of which the last may have one column.
func TestLargeSystemsAreSolved(t *testing.T) {
	for _, n := range []int{7, minStripped - 1, minStripped, minStripped + 1, 170} {
		inWork(func(w *Work[float64]) { checkSolutions(t, w, n) })
		inWork(func(w *Work[complex128]) { checkSolutions(t, w, n) })
	}
}

func TestAnIllConditionedMatrixTimesItsInverseIsTheIdentity(t *testing.T) {
	const n = 150
	inWork(func(w *Work[float64]) {
		kernel, inverse := w.NewMatrix(n, n), w.NewMatrix(n, n)
		for i := range n {
			for j := range n {
				*kernel.At(i, j) = math.Exp(-20 * float64((i-j)*(i-j)) / n / n)
			}
			*kernel.At(i, i) += 1e-9
		}
		w.Invert(w.FactorLU(w.NewMatrix(n, n), kernel), inverse)
		checkNear(t, "the product", w.Product(kernel, inverse), w.NewMatrix(n, n).SetIdentity(), 1e-4)
	})
}

func checkSolutions[T Scalar](t *testing.T, w *Work[T], n int) {
	const sides = 150
	a, wide, b := noiseOf[T](n, n), noiseOf[T](n, 2*n), noiseOf[T](n, sides)
	x, inverse, lu := w.NewMatrix(n, sides), w.NewMatrix(n, n), w.FactorLU(w.NewMatrix(n, n), a)
	w.SolveLU(lu, x, b)
	checkNear(t, "a solution by LU", w.Product(a, x), b, 1e-10)
	w.Invert(lu, inverse)
	checkNear(t, "an inverse", w.Product(a, inverse), w.NewMatrix(n, n).SetIdentity(), 1e-10)

	gram := w.Product(wide, w.Adjoint(wide))
	root := w.Clone(gram)
	isPositive := w.Cholesky(root, root)
	w.SolveTriangular(root, Lower, x.Set(b))
	w.SolveTriangular(root, Upper, x)
	checkNear(t, "a solution by Cholesky", w.Product(gram, x), b, 1e-12)
	w.ClearAbove(root)
	checkNear(t, "a Cholesky factor times its adjoint", w.Product(root, w.Adjoint(root)), gram, 1e-11)

	*gram.At(n/2, n/2) = -1
	for i := range n {
		*a.At(i, n/2) = 0
	}
	if !isPositive || lu.Singular || w.Cholesky(root, gram) || !w.FactorLU(a, a).Singular {
		t.Errorf("a matrix of %d rows is taken for another kind", n)
	}
}

func TestQRGivesBackTheMatrix(t *testing.T) {
	for _, size := range [][2]int{{5, 9}, {13, 13}, {13, 100}, {100, 33}, {45, 70}, {64, 65}, {150, 130}} {
		inWork(func(w *Work[float64]) { checkQR(t, w, size[0], size[1]) })
		inWork(func(w *Work[complex128]) { checkQR(t, w, size[0], size[1]) })
	}
}

func checkQR[T Scalar](t *testing.T, w *Work[T], rows, cols int) {
	a, q := noiseOf[T](rows, cols), w.NewMatrix(rows, rows)
	for i := range rows {
		*a.At(i, 3) = 0
	}
	r := w.Clone(a)
	w.WriteOut(w.FactorQR(r), q)
	for i := range rows {
		if Norm(r.Row(i)[:min(i, cols)]) != 0 {
			t.Fatalf("row %d of R has elements below the diagonal", i)
		}
	}
	checkNear(t, "Q*R", w.Product(q, r), a, 1e-14)
	checkNear(t, "a basis", w.Product(w.Adjoint(q), q), w.NewMatrix(rows, rows).SetIdentity(), 1e-14)
}

func TestSmallMatricesDecomposeOrAreDeclined(t *testing.T) {
	inWork(func(w *Work[float64]) {
		for n := 1; n <= SmallSide; n++ {
			matrices := hardMatrices(n)
			matrices["tall"], matrices["wide"] = noise(SmallSide, n), noise(n, SmallSide)
			for name, a := range matrices {
				values, u, v := make([]float64, n), w.NewMatrix(a.Rows, n), w.NewMatrix(a.Cols, n)
				if !SmallSVD(values, a, u, v) {
					if slices.Contains([]string{"noise", "tall", "wide", "Hilbert"}, name) {
						t.Errorf("%s of %d is declined", name, n)
					}
					continue
				}
				checkFactors(t, w, a, u, values, v)
				if want, _ := w.SVD(a, Matrix[float64]{}, Matrix[float64]{}); !floats.EqualApprox(values, want, 1e-14) {
					t.Errorf("%s has the values %v, want %v", name, values, want)
				}
			}
		}
	})
}

func BenchmarkEigenvectorsOfBand(b *testing.B) {
	const n = 200
	start := func() band { return band{noise(1, n).Data, noise(1, n-1).Data} }
	serial := func(body func(w *Work[float64], _ int)) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				Each(parallel.Team{}.Serial(), 1, 1, body)
			}
		}
	}
	b.Run("own", serial(func(w *Work[float64], _ int) { start().eigen(w.newBasis(n)) }))
	b.Run("gonum", serial(func(w *Work[float64], _ int) { w.smallEigen(start()) }))
}

func TestLargeComplexMatricesDecompose(t *testing.T) {
	const rows, n = 90, 2*delayedSize + 7
	Each(parallel.Team{}, 1, 1, func(w *Work[complex128], _ int) {
		check := func(what string, a, u Matrix[complex128], values []float64, v Matrix[complex128]) {
			scaled := w.Adjoint(v)
			for i, value := range values {
				setScaled(scaled.Row(i), complex(value, 0), scaled.Row(i))
			}
			checkNear(t, what, w.Product(u, scaled), a, 5e-14)
		}
		a := noiseOf[complex128](rows, n)
		u, v := w.NewMatrix(rows, n), w.NewMatrix(n, n)
		values, _ := w.SVD(a, u, v)
		check("the SVD", a, u, values, v)
		hermitian := w.NewMatrix(n, n).SetHermitian(a.Block(0, 0, n, n))
		values, _ = w.HermitianEigen(w.Clone(hermitian), v)
		check("the eigendecomposition", hermitian, v, values, v)
	})
}

func TestSchurOfARealMatrixIsTriangular(t *testing.T) {
	for _, n := range []int{minRealSchur - 1, minRealSchur, 90} {
		inWork(func(w *Work[complex128]) {
			a := w.NewMatrix(n, n)
			for i := range a.Data {
				a.Data[i] = complex(float64(i*i%17-8), 0)
			}
			triangle, basis, converged := Schur(w, a, true)
			for i := range n {
				clear(triangle.Row(i)[:i])
			}
			for i, got := range w.Product(w.Product(w.Adjoint(basis), triangle), basis).Data {
				if !converged || !(Abs(got-a.Data[i]) < 1e-10) {
					t.Fatalf("element %d of %d rows comes back as %v, want %v", i, n, got, a.Data[i])
				}
			}
		})
	}
}
