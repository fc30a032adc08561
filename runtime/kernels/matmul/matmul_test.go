package matmul

import (
	"fmt"
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestProducts(t *testing.T) {
	product := Shaped(Floats(10, 13, 28, 40), 2, 2)
	imaginary := tensor.Of[complex64](tensor.Shape{1, 1}, 2i)
	cases := []Case{
		{Name: "transposed", Op: "MatMul", Attrs: Attrs{"transpose_a": true, "transpose_b": true},
			In:   []any{Iota(3, 2), Iota(2, 3)},
			Want: List{Shaped(Floats(10, 28, 13, 40), 2, 2)}},
		{Name: "no depth", Op: "MatMul", In: []any{Iota(1, 0), Iota(0, 2)}, Want: List{Shaped(Floats(0, 0), 1, 2)}},
		{Name: "a transpose does not conjugate", Op: "MatMul", Attrs: Attrs{"transpose_a": true},
			In:   []any{imaginary, imaginary},
			Want: List{tensor.Of[complex64](tensor.Shape{1, 1}, -4)}},
		{Name: "an adjoint does", Op: "BatchMatMul", Attrs: Attrs{"adj_x": true}, In: []any{imaginary, imaginary},
			Want: List{tensor.Of[complex64](tensor.Shape{1, 1}, 4)}},
		{
			Name: "one right factor", Op: "BatchMatMulV2",
			In: []any{Iota(2, 1, 3), Iota(3, 2)}, Want: List{Shaped(product, 2, 1, 2)},
		},
		{
			Name: "both broadcast", Op: "BatchMatMulV2", In: []any{Iota(2, 1, 1, 2), Iota(2, 2, 1)},
			Want: List{Shaped(Floats(1, 3, 3, 13), 2, 2, 1, 1)},
		},
		{Name: "mixed dtypes", Op: "BatchMatMulV3", Attrs: Attrs{"Tout": tensor.Int32},
			In:   []any{As(tensor.Int8, Iota(2, 3)), As(tensor.Uint8, Iota(3, 2))},
			Want: List{As(tensor.Int32, product)}},
		{
			Name: "sparse", Op: "SparseMatMul", Attrs: Attrs{"a_is_sparse": true},
			In: []any{As(tensor.BFloat16, Iota(2, 3)), Iota(3, 2)}, Want: List{product},
		},
		{Name: "fused", Op: "_FusedMatMul", Attrs: Attrs{"fused_ops": []string{"BiasAdd", "Add", "Relu"}},
			In:   []any{Iota(2, 3), Iota(3, 2), List{Floats(-20, 1), Iota(2, 2)}},
			Want: List{Shaped(Floats(0, 15, 10, 44), 2, 2)}},
		{
			Name: "depths differ", Op: "MatMul", In: []any{Iota(2, 3), Iota(2, 3)},
			Code: status.InvalidArgument, Says: "3 columns",
		},
		{
			Name: "batches differ", Op: "BatchMatMul", In: []any{Iota(2, 1, 1), Iota(1, 1, 1)},
			Code: status.InvalidArgument, Says: "must be equal",
		},
	}
	for dtype := range (tensor.Numbers &^ tensor.SetOf(tensor.Int8, tensor.Int16)).Members() {
		cases = append(cases, Case{
			Name: dtype.String(), Op: "MatMul",
			In: []any{As(dtype, Iota(2, 3)), As(dtype, Iota(3, 2))}, Want: List{As(dtype, product)},
		})
	}
	Check(t, cases)
}

func TestEinsum(t *testing.T) {
	gives := func(equation string, want *tensor.Tensor, in ...*tensor.Tensor) Case {
		return Case{Name: equation, Op: "Einsum", Attrs: Attrs{"equation": equation}, In: []any{in}, Want: List{want}}
	}
	fails := func(equation, says string, in ...*tensor.Tensor) Case {
		return Case{
			Name: equation, Op: "Einsum", Attrs: Attrs{"equation": equation},
			In: []any{in}, Code: status.InvalidArgument, Says: says,
		}
	}
	Check(t, []Case{
		gives("ij,jk->ki", Shaped(Floats(10, 28, 13, 40), 2, 2), Iota(2, 3), Iota(3, 2)),
		gives("ii->", Shaped(Floats(12)), Iota(3, 3)),
		gives("i->ii", Shaped(Floats(4, 0, 0, 5), 2, 2), Floats(4, 5)),
		gives("abc->ca", Shaped(Floats(2, 10, 4, 12), 2, 2), Iota(2, 2, 2)),
		gives("ab,c->c", Floats(6, 12), Iota(2, 2), Floats(1, 2)),
		gives("ab,ab->ba", Shaped(Floats(0, 4, 1, 9), 2, 2), Iota(2, 2), Iota(2, 2)),
		gives("abc,cab->", Shaped(Floats(126)), Iota(2, 2, 2), Iota(2, 2, 2)),
		gives("i...,...i->...", Shaped(Floats(2, 6, 3, 11), 2, 2), Iota(2, 2, 1), Iota(2, 2)),
		gives("ij,j->i", Floats(0, 0), Iota(2, 0), Iota(0)),
		fails("ij", "->", Iota(2, 2)),
		fails("i->j", "no input has", Iota(2)),
		fails("i,i->", "2 operands for 1", Iota(2)),
		fails("ii->i", "has the size 2", Iota(2, 3)),
		fails("...i->i", "no ellipsis", Iota(2, 3)),
		fails("..i->i", "dots", Iota(2, 3)),
	})
}

// signs keep the sums so small that bfloat16 holds them exactly.
func signs(seed uint64, dims ...int) *tensor.Tensor {
	t := Random(seed, dims...)
	values := tensor.Data[float32](t)
	for i, x := range values {
		values[i] = float32(math.Copysign(1, float64(x)))
	}
	return t
}

func TestLargeProductsOfBFloatsAreThoseOfFloats(t *testing.T) {
	var cases []Case
	add := func(op string, attrs Attrs, a, b *tensor.Tensor) {
		floats, halves := []any{a, b}, []any{As(tensor.BFloat16, a), As(tensor.BFloat16, b)}
		if op == "Einsum" {
			floats, halves = []any{List{a, b}}, []any{List{As(tensor.BFloat16, a), As(tensor.BFloat16, b)}}
		}
		want := As(tensor.BFloat16, Run(t, NewEnv(), op, attrs, floats...)[0])
		cases = append(cases, Case{Name: fmt.Sprint(op, attrs), Op: op, Attrs: attrs, In: halves, Want: List{want}})
	}
	add("MatMul", nil, signs(1, 20, 32), signs(2, 32, 70))
	add("MatMul", Attrs{"transpose_a": true, "transpose_b": true}, signs(1, 32, 20), signs(2, 70, 32))
	add("MatMul", Attrs{"transpose_b": true}, signs(1, 20, 33), signs(2, 70, 33))
	add("BatchMatMulV2", nil, signs(1, 3, 7, 32), signs(2, 32, 17))
	add("BatchMatMulV2", Attrs{"adj_x": true}, signs(1, 3, 1, 18, 17), signs(2, 2, 18, 19))
	for equation, shapes := range map[string][2][]int{
		"bqhd,bkhd->bhqk": {{2, 17, 3, 16}, {2, 19, 3, 16}},
		"bhqk,bkhd->bqhd": {{2, 3, 17, 18}, {2, 18, 3, 16}},
		"abx,abc->cx":     {{3, 6, 17}, {3, 6, 19}},
		"iai,ib->ab":      {{16, 17, 16}, {16, 19}},
		"aia,ib->ab":      {{17, 16, 17}, {16, 19}},
		"asi,ib->ab":      {{17, 3, 16}, {16, 19}},
	} {
		add("Einsum", Attrs{"equation": equation}, signs(1, shapes[0]...), signs(2, shapes[1]...))
	}
	Check(t, cases)
}
