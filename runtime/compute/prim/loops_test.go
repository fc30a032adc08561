package prim

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// drawLargeShape reaches past each block size of the map and reduction loops.
func drawLargeShape(t *rapid.T) tensor.Shape {
	sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 7, 70, 300, 1100, 9000}), 1, 4)
	return sizes.Filter(func(s []int) bool { return tensor.Shape(s).Count() <= 200000 }).Draw(t, "shape")
}

// drawCollapsed returns shape with some axes of size 1, and those axes.
func drawCollapsed(t *rapid.T, shape tensor.Shape) (collapsed tensor.Shape, axes []int) {
	collapsed = slices.Clone(shape)
	for axis := range shape {
		if rapid.Bool().Draw(t, "collapse") {
			collapsed[axis], axes = 1, append(axes, axis)
		}
	}
	return collapsed, axes
}

// wholeFloats add up exactly in any order, and have many ties.
func wholeFloats(seed uint64, shape tensor.Shape) *tensor.Tensor {
	random, t := rand.New(rand.NewPCG(seed, 0)), status.Must(tensor.New(tensor.Float32, shape))
	for i := range t.Count() {
		tensor.Data[float32](t)[i] = float32(random.IntN(101) - 50)
	}
	return t
}

// collapsedIndex returns where element i of shape falls in collapsed.
func collapsedIndex(i int, shape, collapsed tensor.Shape) (at int) {
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		at += i % shape[axis] % collapsed[axis] * stride
		i, stride = i/shape[axis], stride*collapsed[axis]
	}
	return at
}

func TestMapBroadcastsAnyAxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawLargeShape(t)
		xShape, _ := drawCollapsed(t, shape)
		yShape, _ := drawCollapsed(t, shape)
		x, y, dst := wholeFloats(1, xShape), wholeFloats(2, yShape), wholeFloats(3, shape)
		defer tensor.ReleaseAll([]*tensor.Tensor{x, y, dst})
		Map(parallel.Team{}, OpSub.For(tensor.Float32), dst, x, y)
		for i, got := range tensor.Data[float32](dst) {
			inX, inY := collapsedIndex(i, shape, xShape), collapsedIndex(i, shape, yShape)
			if want := tensor.Data[float32](x)[inX] - tensor.Data[float32](y)[inY]; got != want {
				t.Fatalf("element %d is %v, want %v", i, got, want)
			}
		}
	})
}

func TestMapSharesRowsThatHaveOneValueEach(t *testing.T) {
	const rows, width = 3001, 100
	x, y := wholeFloats(1, tensor.Shape{rows, 1}), wholeFloats(2, tensor.Shape{rows, width})
	dst := wholeFloats(3, y.Shape())
	defer tensor.ReleaseAll([]*tensor.Tensor{x, y, dst})
	Map(parallel.Team{}, OpSub.For(tensor.Float32), dst, x, y)
	for i, got := range tensor.Data[float32](dst) {
		if want := tensor.Data[float32](x)[i/width] - tensor.Data[float32](y)[i]; got != want {
			t.Fatalf("element %d is %v, want %v", i, got, want)
		}
	}
}

func TestReduceFoldsAnyAxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawLargeShape(t)
		left, axes := drawCollapsed(t, shape)
		src, dst, want := wholeFloats(1, shape), wholeFloats(2, left), make([]float32, left.Count())
		defer tensor.ReleaseAll([]*tensor.Tensor{src, dst})
		for i, x := range tensor.Data[float32](src) {
			want[collapsedIndex(i, shape, left)] += x
		}
		Reduce(parallel.Team{}, OpAdd, dst, src, axes)
		if !slices.Equal(tensor.Data[float32](dst), want) {
			t.Fatalf("the sums over %v differ", axes)
		}
	})
}

func TestReduceFoldsManyShortAxes(t *testing.T) {
	folds := map[Operation]func(x, y float32) float32{
		OpAdd: func(x, y float32) float32 { return x + y },
		OpMax: func(x, y float32) float32 { return max(x, y) },
	}
	for _, shape := range []tensor.Shape{{9001, 2, 1}, {70, 5, 1}, {9001, 3, 3}, {3001, 9, 20}, {17, 40, 128}} {
		left := tensor.Shape{shape[0], 1, shape[2]}
		src, dst := wholeFloats(1, shape), wholeFloats(2, left)
		for operation, fold := range folds {
			want := make([]float32, left.Count())
			for i, x := range tensor.Data[float32](src) {
				at := collapsedIndex(i, shape, left)
				if i/shape[2]%shape[1] > 0 {
					x = fold(want[at], x)
				}
				want[at] = x
			}
			Reduce(parallel.Team{}, operation, dst, src, []int{1})
			if !slices.Equal(tensor.Data[float32](dst), want) {
				t.Errorf("operation %v over the middle of %v is wrong", operation, shape)
			}
		}
		tensor.ReleaseAll([]*tensor.Tensor{src, dst})
	}
}

func TestScanAndLocateFollowAnyAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawLargeShape(t)
		axis, left := rapid.IntRange(0, len(shape)-1).Draw(t, "axis"), slices.Clone(shape)
		left[axis] = 1
		src, scanned, places := wholeFloats(1, shape), wholeFloats(2, shape), status.Must(tensor.New(tensor.Int64, left))
		dtype := rapid.SampledFrom([]tensor.DType{tensor.Float32, tensor.Float16, tensor.Int8}).Draw(t, "dtype")
		typed := status.Must(tensor.New(dtype, shape))
		defer tensor.ReleaseAll([]*tensor.Tensor{src, scanned, places, typed})
		Convert(parallel.Team{}, typed, src)
		Scan(parallel.Team{}, OpAdd, scanned, src, ScanOrder{Axis: axis, Exclusive: true})
		LocateExtreme(parallel.Team{}, OpMax, places, typed, axis)

		sums := make([]float32, left.Count())
		best := slices.Repeat([]float32{-99}, left.Count())
		want := make([]int64, left.Count())
		inner := shape[axis+1:].Count()
		for i, x := range tensor.Data[float32](src) {
			line := collapsedIndex(i, shape, left)
			if got := tensor.Data[float32](scanned)[i]; got != sums[line] {
				t.Fatalf("element %d of the scan is %v, want %v", i, got, sums[line])
			}
			sums[line] += x
			if x > best[line] {
				best[line], want[line] = x, int64(i/inner%shape[axis])
			}
		}
		if got := tensor.Data[int64](places); !slices.Equal(got, want) {
			t.Fatalf("the greatest are at %v, want %v", got, want)
		}
	})
}

func TestRankPicksAsAStableSortDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 2000).Draw(t, "length")
		skip := rapid.IntRange(0, length-1).Draw(t, "skip")
		ranking := Ranking{Skip: skip, Take: rapid.IntRange(1, length-skip).Draw(t, "take"), Descending: true}
		picked := tensor.Shape{ranking.Take}
		src := wholeFloats(1, tensor.Shape{length})
		values := wholeFloats(2, picked)
		indexes := status.Must(tensor.New(tensor.Int64, picked))
		defer tensor.ReleaseAll([]*tensor.Tensor{src, values, indexes})
		Rank(parallel.Team{}, values, indexes, src, ranking)
		x, order := tensor.Data[float32](src), make([]int64, length)
		for i := range order {
			order[i] = int64(i)
		}
		slices.SortStableFunc(order, func(a, b int64) int { return int(x[b] - x[a]) })
		for i, want := range order[skip:][:ranking.Take] {
			if got := tensor.Data[int64](indexes)[i]; got != want || tensor.Data[float32](values)[i] != x[want] {
				t.Fatalf("pick %d is element %d, want %d", i, got, want)
			}
		}
	})
}

func TestSoftmaxOfShortAndLongRows(t *testing.T) {
	for _, length := range []int{1, 3, shortSoftmax, shortSoftmax + 1, softmaxPiece + 5} {
		shape := tensor.Shape{6000/length + 1, length}
		src, shares, logarithms := wholeFloats(1, shape), wholeFloats(1, shape), wholeFloats(2, shape)
		Softmax(parallel.Team{}, shares, shares)
		LogSoftmax(parallel.Team{}, logarithms, src)
		for at := 0; at < src.Count(); at += length {
			row, sum := tensor.Data[float32](src)[at:][:length], 0.0
			for _, x := range row {
				sum += math.Exp(float64(x))
			}
			for i, x := range row {
				want := float64(x) - math.Log(sum)
				share := tensor.Data[float32](shares)[at+i]
				logarithm := tensor.Data[float32](logarithms)[at+i]
				if !(math.Abs(float64(share)-math.Exp(want)) < 1e-6 && math.Abs(float64(logarithm)-want) < 2e-5) {
					t.Fatalf("rows of %d: element %d has the share %v and the logarithm %v, want e^%v",
						length, at+i, share, logarithm, want)
				}
			}
		}
		tensor.ReleaseAll([]*tensor.Tensor{src, shares, logarithms})
	}
}

func TestBitsOfAnyLengthAndAlignment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 3*wordwiseFrom).Draw(t, "count")
		x := rapid.SliceOfN(rapid.Uint16(), count+1, count+1).Draw(t, "x")[1:]
		y := slices.Repeat([]uint16{rapid.Uint16().Draw(t, "y")}, rapid.SampledFrom([]int{1, count}).Draw(t, "repeats"))
		got := make([]uint16, count)
		Apply(OpAnd.For(tensor.Int16), got, x, y)
		Apply(OpNot.For(tensor.Int16), got, got)
		for i := range got {
			if want := ^(x[i] & y[0]); got[i] != want {
				t.Fatalf("element %d is %#x, want %#x", i, got[i], want)
			}
		}
	})
}

// A run of bytes goes to a vector routine, and a single one to a plain loop.
func TestBytesGiveTheSameTogetherAsAlone(t *testing.T) {
	operations := []Operation{
		OpAdd, OpSub, OpMin, OpMax, OpEqual, OpNotEqual, OpLess, OpLessEqual, OpGreater, OpGreaterEqual, OpRelu, OpRelu6,
		OpClamp, OpMul, OpSquare,
	}
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]tensor.DType{tensor.Uint8, tensor.Int8}).Draw(t, "dtype")
		loop, count := rapid.SampledFrom(operations).Draw(t, "operation").For(dtype), 2*wordwiseFrom+3
		operands := make([][]uint8, loop.Arity)
		for i := range operands {
			length := rapid.SampledFrom([]int{count, 1}[:min(loop.Arity, 2)]).Draw(t, "length")
			operands[i] = rapid.SliceOfN(rapid.Uint8(), length, length).Draw(t, "operand")
		}
		got, want := make([]uint8, count), make([]uint8, count)
		Apply(loop, got, operands...)
		for i := range want {
			Apply(loop, want[i:i+1], slicex.Map(operands, func(x []uint8) []uint8 { return simd.Part(x, i, i+1) })...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLongDivisionIsExactOnBothSidesOfItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loop := rapid.SampledFrom([]Operation{OpDiv, OpMod, OpFloorDiv, OpFloorMod}).Draw(t, "operation").For(tensor.Int64)
		size := int64(1) << rapid.IntRange(49, 54).Draw(t, "bits")
		x := rapid.SliceOfN(rapid.Int64Range(-size, size), 70, 70).Draw(t, "x")
		y := []int64{rapid.Int64Range(1, size).Draw(t, "y")}
		got, want := make([]int64, len(x)), make([]int64, len(x))
		Apply(loop, got, x, y)
		for i := range x {
			Apply(loop, want[i:i+1], x[i:i+1], y)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestComplexQuotientsAreNearTheWideOnes(t *testing.T) {
	part := rapid.Custom(func(t *rapid.T) float32 {
		return float32(math.Ldexp(rapid.Float64Range(1, 2).Draw(t, "fraction"), rapid.IntRange(-50, 50).Draw(t, "exponent")))
	})
	rapid.Check(t, func(t *rapid.T) {
		const count = 37
		x := slicex.As[complex64](rapid.SliceOfN(part, 2*count, 2*count).Draw(t, "x"))
		y := slicex.As[complex64](rapid.SliceOfN(part, 2*count, 2*count).Draw(t, "y"))
		quotients, reciprocals := make([]complex64, count), make([]complex64, count)
		Apply(OpDiv.For(tensor.Complex64), quotients, x, y)
		Apply(OpReciprocal.For(tensor.Complex64), reciprocals, y)
		isNear := func(got complex64, want complex128) bool { return cmplx.Abs(complex128(got)/want-1) < 3e-7 }
		for i, divisor := range y {
			if !isNear(quotients[i], complex128(x[i])/complex128(divisor)) || !isNear(reciprocals[i], 1/complex128(divisor)) {
				t.Fatalf("%v and 1 over %v gave %v and %v", x[i], divisor, quotients[i], reciprocals[i])
			}
		}
	})
}

func TestRunningLogSumsOfLongRowsAndColumns(t *testing.T) {
	const length = 1200
	inf := math.Inf(1)
	for _, start := range [][]float64{{-inf, -inf, 3}, {0, -50}, {1, inf, inf}, {1, math.NaN()}} {
		for _, width := range []int{1, scanRow} {
			x := make([]float64, length*width)
			for i := range x {
				x[i] = float64(i / width * 37 % 101 * (i / width))
				if i/width < len(start) {
					x[i] = start[i/width]
				}
			}
			src, dst := tensor.Of(tensor.Shape{length, width}, x...), tensor.Of(tensor.Shape{length, width}, x...)
			Scan(parallel.Team{}, OpLogAddExp, dst, src, ScanOrder{})
			want := -inf
			for i := range length {
				if term := x[i*width]; term != want || !math.IsInf(term, 0) {
					want = max(term, want) + math.Log1p(math.Exp(-math.Abs(term-want)))
				}
				got := tensor.Data[float64](dst)[i*width]
				if got != want && math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-14*math.Abs(want) {
					t.Fatalf("after %v, in %d columns, element %d is %v, want %v", start, width, i, got, want)
				}
			}
			tensor.ReleaseAll([]*tensor.Tensor{src, dst})
		}
	}
}
