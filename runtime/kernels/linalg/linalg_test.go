package linalg

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	. "libtfgo/runtime/op/optest"
)

func mat(rows int, values ...float32) *tensor.Tensor {
	return Shaped(Floats(values...), rows, len(values)/rows)
}

func TestKnownAnswers(t *testing.T) {
	nan, number := float32(math.NaN()), tensor.Scalar[float32]
	singular, column := mat(2, 1, 2, 2, 4), mat(2, 1, 2)
	Check(t, []Case{
		{Op: "Cholesky", In: []any{mat(2, 4, 99, 2, 10)}, Want: List{mat(2, 2, 0, 1, 3)}},
		{Op: "Cholesky", In: []any{singular}, Want: List{mat(2, nan, 0, nan, nan)}},
		{Op: "Cholesky", In: []any{column}, Code: status.InvalidArgument, Says: "square"},
		{Op: "Lu", In: []any{mat(2, 1, 3, 2, 4)}, Want: List{mat(2, 2, 4, 0.5, 1), Ints(1, 0)}},
		{Op: "MatrixDeterminant", In: []any{mat(2, 1, 3, 2, 4)}, Want: List{number(-2)}},
		{Op: "MatrixDeterminant", In: []any{Iota(2, 0, 0)}, Want: List{Floats(1, 1)}},
		{Op: "LogMatrixDeterminant", In: []any{singular}, Want: List{number(0), number(float32(math.Inf(-1)))}},
		{Op: "MatrixInverse", In: []any{singular}, Code: status.InvalidArgument, Says: "not invertible"},
		{Op: "MatrixSolve", In: []any{singular, Iota(3, 1)}, Code: status.InvalidArgument, Says: "[3,1]"},
		{Name: "batches broadcast", Op: "MatrixTriangularSolve",
			In:   []any{Shaped(Floats(1, 2), 2, 1, 1, 1), Shaped(Floats(2, 4, 6), 3, 1, 1)},
			Want: List{Shaped(Floats(2, 4, 6, 1, 2, 3), 2, 3, 1, 1)}},
		{Op: "MatrixSolveLs", Attrs: Attrs{"fast": false}, In: []any{singular, column, tensor.Scalar(0.0)},
			Want: List{mat(2, 0.2, 0.4)}, Tolerance: 1e-6},
		{Op: "MatrixSolveLs", In: []any{mat(1, 1, 1), mat(1, 6), tensor.Scalar(1.0)},
			Want: List{mat(2, 2, 2)}, Tolerance: 1e-6},
		{Op: "BandedTriangularSolve", In: []any{mat(2, 1, 2, 99, 4), column}, Want: List{mat(2, 1, -1)}},
		{Op: "BandedTriangularSolve", Attrs: Attrs{"lower": false, "adjoint": true}, In: []any{mat(2, 4, 99, 1, 2), column},
			Want: List{mat(2, 1, -1)}},
		{Op: "BandedTriangularSolve", In: []any{mat(1, 1, 0), column}, Code: status.InvalidArgument, Says: "not invertible"},
		{Op: "TridiagonalSolve", In: []any{mat(3, 1, 99, 0, 0, 99, 1), column}, Want: List{mat(2, 2, 1)}},
		{Op: "TridiagonalSolve", Attrs: Attrs{"partial_pivoting": false}, In: []any{mat(3, 1, 99, 0, 0, 99, 1), column},
			Want: List{mat(2, nan, nan)}},
		{Op: "TridiagonalMatMul", In: []any{mat(1, 2, 99), mat(1, 1, 4), mat(1, 99, 3), column}, Want: List{mat(2, 5, 11)}},
		{Op: "Svd", In: []any{mat(1, nan, 1)}, Want: List{Floats(nan), mat(1, nan), mat(2, nan, nan)}},
		{Op: "Svd", Attrs: Attrs{"compute_uv": false}, In: []any{mat(1, -3)}, Want: List{Floats(3), number(0), number(0)}},
		{Op: "Svd", Attrs: Attrs{"compute_uv": false}, In: []any{Iota(0, 2, 2)},
			Want: List{Iota(0, 2), number(0), number(0)}},
		{Op: "SelfAdjointEigV2", Attrs: Attrs{"compute_v": false}, In: []any{mat(1, 3)}, Want: List{Floats(3), number(0)}},
		{Op: "SelfAdjointEigV2", Attrs: Attrs{"compute_v": false}, In: []any{Iota(2, 0, 0)},
			Want: List{Iota(2, 0), number(0)}},
		{Op: "Eig", Attrs: Attrs{"compute_v": false, "Tout": tensor.Complex64}, In: []any{mat(1, 3)},
			Want: List{tensor.Vector[complex64](3), tensor.Scalar[complex64](0)}},
		{Op: "Eig", Attrs: Attrs{"compute_v": false, "Tout": tensor.Complex64}, In: []any{Iota(0, 2, 2)},
			Want: List{As(tensor.Complex64, Iota(0, 2)), tensor.Scalar[complex64](0)}},
		{Op: "SelfAdjointEigV2", In: []any{mat(2, 1, 1, nan, 1)}, Code: status.InvalidArgument, Says: "NaN"},
		{Name: "a cycle stalls the usual shift", Op: "Eig", Attrs: Attrs{"Tout": tensor.Complex64},
			In: []any{mat(3, 0, 0, 1, 1, 0, 0, 0, 1, 0)}, Want: List{nil, nil}},
		{Op: "MatrixSquareRoot", In: []any{mat(1, -1)}, Want: List{mat(1, nan)}},
		{Op: "MatrixLogarithm", In: []any{As(tensor.Complex64, mat(2, 1, 5, 0, 1))},
			Want: List{As(tensor.Complex64, mat(2, 0, 5, 0, 0))}, Tolerance: 1e-6},
		{Op: "Cross", In: []any{Ints(1, 2, 3), Ints(4, 5, 6)}, Want: List{Ints(-3, 6, -3)}},
	})
}

type dense = factor.Matrix[complex128]

func blank(rows, cols int) dense { return factor.MatrixOf(make([]complex128, rows*cols), rows, cols) }
func adjoint(m dense) dense      { return blank(m.Cols, m.Rows).SetAdjoint(m) }
func identity(n int) dense       { return blank(n, n).SetIdentity() }

func times(factors ...dense) dense {
	a := factors[0]
	for _, b := range factors[1:] {
		product := blank(a.Rows, b.Cols)
		for i := range a.Rows {
			for k, x := range a.Row(i) {
				factor.AddScaled(product.Row(i), x, b.Row(k))
			}
		}
		a = product
	}
	return a
}

// checker runs ops in one dtype, and compares in complex128.
type checker struct {
	*Script
	dtype tensor.DType
}

// run gives a vector as a diagonal matrix.
func (c checker) run(name string, attrs Attrs, inputs ...dense) (outputs []dense) {
	var in []any
	for _, m := range inputs {
		in = append(in, As(c.dtype, tensor.Of(tensor.Shape{m.Rows, m.Cols}, m.Data...)))
	}
	for _, out := range c.All(name, attrs, in...) {
		m := blank(out.Dim(0), out.Dim(-1))
		for i, value := range tensor.Data[complex128](As(tensor.Complex128, out)) {
			if out.Rank() == 1 {
				i *= m.Cols + 1
			}
			m.Data[i] = value
		}
		outputs = append(outputs, m)
	}
	return outputs
}

func (c checker) random(seed uint64, rows, cols int) dense {
	m, parts := blank(rows, cols), tensor.Data[float32](Random(seed, 2*rows*cols))
	for i := range m.Data {
		m.Data[i] = complex(float64(parts[2*i]), 0)
		if c.dtype == tensor.Complex128 {
			m.Data[i] += complex(0, float64(parts[2*i+1]))
		}
	}
	return m
}

func (c checker) same(what string, got, want dense) {
	c.T.Helper()
	if !slices.EqualFunc(got.Data, want.Data, func(a, b complex128) bool { return cmplx.Abs(a-b) < 1e-8 }) {
		c.T.Errorf("%s does not hold", what)
	}
}

// The sizes lie on both sides of leafSize and groupSize.
func TestFactorsMultiplyBack(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float64, tensor.Complex128} {
		for _, n := range []int{1, 2, 9, 37} {
			t.Run(fmt.Sprint(dtype, "/", n), func(t *testing.T) {
				c := checker{NewScript(t), dtype}
				c.checkSquare(c.random(1, n, n), c.random(2, n, 3))
				c.checkOblong(c.random(3, n, 5))
				c.checkOblong(c.random(4, n, 35))
			})
		}
	}
}

func (c checker) checkSquare(a, b dense) {
	gram := times(a, adjoint(a))
	c.same("A inverse(A) = I", times(a, c.run("MatrixInverse", nil, a)[0]), identity(a.Rows))
	c.same("A' X = B", times(adjoint(a), c.run("MatrixSolve", Attrs{"adjoint": true}, a, b)[0]), b)
	l := c.run("Cholesky", nil, gram)[0]
	c.same("L L' = G", times(l, adjoint(l)), gram)
	c.same("L' X = B", times(adjoint(l), c.run("MatrixTriangularSolve", Attrs{"adjoint": true}, l, b)[0]), b)
	eigen := c.run("SelfAdjointEigV2", nil, gram)
	c.same("V E V' = G", times(eigen[1], eigen[0], adjoint(eigen[1])), gram)
	eigen = c.run("Eig", Attrs{"Tout": tensor.Complex128}, a)
	c.same("A V = V E", times(a, eigen[1]), times(eigen[1], eigen[0]))
	root := c.run("MatrixSquareRoot", nil, gram)[0]
	c.same("R R = G", times(root, root), gram)
	if c.dtype == tensor.Complex128 {
		half := c.run("MatrixLogarithm", nil, c.run("MatrixSquareRoot", nil, a)[0])[0]
		factor.AddScaled(half.Data, 1, slices.Clone(half.Data))
		c.same("2 log(sqrt(A)) = log(A)", half, c.run("MatrixLogarithm", nil, a)[0])
	}
}

func (c checker) checkOblong(a dense) {
	for _, full := range []bool{false, true} {
		qr := c.run("Qr", Attrs{"full_matrices": full}, a)
		c.same("Q R = A", times(qr...), a)
		svd := c.run("Svd", Attrs{"full_matrices": full}, a)
		n := svd[0].Rows
		c.same("U S V' = A", times(svd[1].Block(0, 0, a.Rows, n), svd[0], adjoint(svd[2].Block(0, 0, a.Cols, n))), a)
		for _, basis := range []dense{qr[0], svd[1], svd[2]} {
			c.same("Q' Q = I", times(adjoint(basis), basis), identity(basis.Cols))
		}
	}
}
