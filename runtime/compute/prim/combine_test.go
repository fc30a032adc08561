package prim

import (
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func TestScatterCombineInEveryDType(t *testing.T) {
	checkScatterCombine(t, 1)
	checkScatterCombine(t, 19)
}

func checkScatterCombine(t *testing.T, width int) {
	picks := Picks{Batches: 1, Outer: 2, Limit: 2, Width: width, Indexes: []int{1, -1, 1}}
	as := func(dtype tensor.DType, values ...float32) *tensor.Tensor {
		var rows []float32
		for _, value := range values {
			rows = append(rows, slices.Repeat([]float32{value}, width)...)
		}
		converted := status.Must(tensor.New(dtype, tensor.Shape{len(rows)}))
		Convert(parallel.Team{}, converted, tensor.Vector(rows...))
		return converted
	}
	for how, want := range map[Combiner][]float32{
		CombineAdd: {1, 11, 2, 16}, CombineSub: {1, 1, 2, 2},
		CombineMul: {1, 36, 2, 54}, CombineMin: {1, 2, 2, 1}, CombineMax: {1, 6, 2, 9},
	} {
		for dtype := range tensor.Numbers.Members() {
			if dtype.Is(tensor.Complexes) && how >= CombineMin {
				continue
			}
			dst := as(dtype, 1, 6, 2, 9)
			ScatterCombine(parallel.Team{}, dst, as(dtype, 2, 7, 3, 6, 7, 1), picks, how)
			if !sameElements(dst, as(dtype, want...)) {
				t.Errorf("combiner %d on %v went wrong", how, dtype)
			}
		}
	}
}

func TestCombineRowsKeepsItsOrderOnManyThreads(t *testing.T) {
	const rows, width, count = 7, 100, 3000
	src, to, from := make([]float32, rows*width), make([]int, count), make([]int, count)
	for i := range src {
		src[i] = 1 / float32(i+1)
	}
	want := make([]float32, rows*width)
	for i := range to {
		to[i], from[i] = i*i%rows, i%rows
		for col := range width {
			want[to[i]*width+col] += src[from[i]*width+col]
		}
	}
	dst := tensor.Vector(make([]float32, rows*width)...)
	CombineRows(parallel.Team{}, dst, tensor.Vector(src...), width, to, from, CombineAdd)
	if !slices.Equal(tensor.Data[float32](dst), want) {
		t.Error("the sums differ from those of a plain loop")
	}
}

func TestThreadsShareSortedRowsAndScatters(t *testing.T) {
	const rows, count = 50, 9000
	team := parallel.Team{}
	for _, width := range []int{1, 20} {
		src, to := make([]float64, count*width), make([]int, count)
		sums, lasts := make([]float64, rows*width), make([]float64, rows*width)
		for i := range src {
			to[i/width] = i / width * i / width * rows / count / count
		}
		for i := range src {
			at := to[i/width]*width + i%width
			src[i] = 1 / float64(i+1)
			sums[at], lasts[at] = sums[at]+src[i], src[i]
		}
		dst := tensor.Vector(make([]float64, rows*width)...)
		CombineSortedRows(team, dst, tensor.Vector(src...), width, to, nil, CombineAdd)
		if !slices.Equal(tensor.Data[float64](dst), sums) {
			t.Errorf("the sums of rows of %d differ from those of a plain loop", width)
		}
		Scatter(team, dst, tensor.Vector(src...), PickRows(dst, width, to))
		if !slices.Equal(tensor.Data[float64](dst), lasts) {
			t.Errorf("of rows of %d, the last has not won", width)
		}
	}
}

func TestAGuardedQuotientMayOverwriteItsDivisor(t *testing.T) {
	loop := OpDivNoNaN.For(tensor.Complex64)
	x, y := slices.Repeat([]complex64{2, 4i, 6}, 400), slices.Repeat([]complex64{2, 2i, 0}, 400)
	Apply(loop, y, x, y)
	Apply(loop, x, x, []complex64{0})
	if !slices.Equal(y, slices.Repeat([]complex64{1, 2, 0}, 400)) || !slices.Equal(x, make([]complex64, len(x))) {
		t.Errorf("the quotients start with %v and %v", y[:3], x[:3])
	}
}

func TestAGuardedProductOfComplex64IsRoundedOnce(t *testing.T) {
	// The squares of the parts differ by less than float32 holds of them.
	z, got := []complex64{4099 + 4097i}, make([]complex64, 1)
	Apply(OpMulNoNaN.For(tensor.Complex64), got, z, z)
	if want := complex64(complex128(z[0]) * complex128(z[0])); got[0] != want {
		t.Errorf("got %v, want %v", got[0], want)
	}
}

func TestConcatMatchesRowByRow(t *testing.T) {
	for _, dtype := range movedDTypes {
		for _, widths := range [][]int{{1, 0, 2}, {700, 3, 900}, {40000, 30001}} {
			rows, parts, total := 150000/slices.Max(widths)/dtype.Stride()+1, []*tensor.Tensor{}, 0
			for i, width := range widths {
				parts, total = append(parts, patterned(dtype, i, rows, width)), total+width
			}
			got, want, at := patterned(dtype, 5, rows, total), patterned(dtype, 6, rows, total), 0
			for row := range rows {
				for i, width := range widths {
					tensor.Copy(want, at, parts[i], row*width, width)
					at += width
				}
			}
			Concat(parallel.Team{}, got, parts, rows)
			if !sameElements(got, want) {
				t.Errorf("joining %v of widths %v went wrong", dtype, widths)
			}
		}
	}
}
