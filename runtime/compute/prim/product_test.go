package prim

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// smallIntegers keep every sum exact, whatever its order.
func smallIntegers[T simd.Factor](random *rand.Rand, count int) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = T(random.IntN(9) - 4)
	}
	return values
}

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// randomMatrix leaves gaps between rows, and room for a second matrix after the first.
func randomMatrix[T simd.Factor](random *rand.Rand, rows, cols int, anyLayout bool) Matrix[T] {
	m := Matrix[T]{Rows: rows, Cols: cols, RowStride: cols + oneOf(random, 0, 0, 3), ColStride: 1}
	if anyLayout {
		switch random.IntN(5) {
		case 0, 1:
			m.RowStride, m.ColStride = 1, rows+oneOf(random, 0, 2)
		case 2:
			m.RowStride, m.ColStride = 2*cols+1, 2
		}
	}
	m.Data = smallIntegers[T](random, 2*m.span()+20)
	return m
}

func randomEpilogue[T simd.Factor](random *rand.Rand, result []T, cols int) Epilogue[T] {
	e := Epilogue[T]{Scale: oneOf(random, 0., 0, 1, -2), Clamp: random.IntN(3) == 0, Min: -5, Max: 60}
	e.Shifts = oneOf(random, nil, smallIntegers[T](random, cols))
	e.Scales = oneOf(random, nil, smallIntegers[T](random, cols))
	e.Bias = oneOf(random, nil, smallIntegers[T](random, cols))
	e.Residual = oneOf(random, nil, nil, result, smallIntegers[T](random, len(result)))
	if random.IntN(3) == 0 {
		e.Then = func(offset int, part []T) {
			for i := range part {
				part[i] += T((offset + i) % 7)
			}
		}
	}
	return e
}

// finished is what an epilogue must make of the sum for one element.
func finished[T simd.Factor](e Epilogue[T], sum T, at, col int) T {
	if e.Scale != 0 {
		sum *= T(e.Scale)
	}
	if e.Shifts != nil {
		sum += e.Shifts[col]
	}
	if e.Scales != nil {
		sum *= e.Scales[col]
	}
	if e.Bias != nil {
		sum += e.Bias[col]
	}
	if e.Residual != nil {
		sum += e.Residual[at]
	}
	if e.Clamp {
		sum = min(max(sum, T(e.Min)), T(e.Max))
	}
	if e.Then != nil {
		sum += T(at % 7)
	}
	return sum
}

func checkProduct[T simd.Factor](t *testing.T, random *rand.Rand, rows, depth, cols int) {
	p := Product[T]{
		A: randomMatrix[T](random, rows, depth, true), B: randomMatrix[T](random, depth, cols, true),
		C: randomMatrix[T](random, rows, cols, false),
	}
	packed := random.IntN(3) == 0
	p.Batch = Batch{
		[]int{oneOf(random, 1, 1, 2)}, []int{oneOf(random, 0, p.A.span())},
		[]int{oneOf(random, 0, p.B.span())}, []int{p.C.span()},
	}
	if packed {
		p.Batch.B[0] = 0
	}
	p.Epilogue = randomEpilogue(random, p.C.Data, cols)
	before, want := slices.Clone(p.C.Data), slices.Clone(p.C.Data)
	for item := range p.Batch.Shape[0] {
		a, b := p.A.Data[item*p.Batch.A[0]:], p.B.Data[item*p.Batch.B[0]:]
		for i := range rows {
			for j := range cols {
				var sum T
				for k := range depth {
					sum += a[i*p.A.RowStride+k*p.A.ColStride] * b[k*p.B.RowStride+j*p.B.ColStride]
				}
				at := item*p.Batch.C[0] + i*p.C.RowStride + j
				want[at] = finished(p.Epilogue, sum, at, j)
			}
		}
	}
	if p.Batch.Shape[0] == 1 && random.IntN(2) == 0 {
		p.Batch = Batch{}
	}
	simd.ForEachLevel(func(level simd.Level) {
		copy(p.C.Data, before)
		if packed {
			p.Packed = PackMatrix(parallel.Team{}, p.B)
			defer p.Packed.Free()
		}
		p.Run(parallel.Team{})
		if !slices.Equal(p.C.Data, want) {
			t.Fatalf("%v, %T: %dx%dx%d is wrong with strides %d,%d and %d,%d, packed %v",
				level, want, rows, depth, cols, p.A.RowStride, p.A.ColStride, p.B.RowStride, p.B.ColStride, packed)
		}
	})
}

func TestProductMatchesNaiveLoop(t *testing.T) {
	random, before := rand.New(rand.NewPCG(1, 1)), buffer.InUse()
	for rows := range 14 {
		for cols := range 70 {
			checkProduct[float32](t, random, rows, random.IntN(40), cols)
			checkProduct[float64](t, random, rows, random.IntN(40), cols)
		}
		checkProduct[int32](t, random, rows, random.IntN(40), random.IntN(40))
		checkProduct[int64](t, random, rows, random.IntN(40), random.IntN(40))
	}
	for _, size := range [][3]int{
		{1, 300, 1100}, {1, 7, 9001}, {2, 1031, 203}, {3, 4200, 21}, {310, 70, 2},
		{1, 9000, 1}, {301, 20, 130}, {20, 1100, 70}, {13, 30, 1200},
	} {
		for range 5 {
			checkProduct[float32](t, random, size[0], size[1], size[2])
		}
		checkProduct[float64](t, random, size[0], size[1], size[2])
	}
	if leaked := buffer.InUse() - before; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}

func TestDeepProductsAddUpTheirParts(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, size := range [][3]int{{16, 4096, 16}, {5, 9003, 37}, {3, 70001, 7}} {
		rows, depth, cols := size[0], size[1], size[2]
		p := Product[float32]{
			A: randomMatrix[float32](random, rows, depth, true), B: randomMatrix[float32](random, depth, cols, false),
			C: MatrixOf(smallIntegers[float32](random, rows*cols), rows, cols),
		}
		want := make([]float32, rows*cols)
		for at := range want {
			for k := range depth {
				want[at] += p.A.Data[at/cols*p.A.RowStride+k*p.A.ColStride] * p.B.Data[k*p.B.RowStride+at%cols]
			}
		}
		p.Run(parallel.Team{})
		if !p.suitsDepthParts() || !slices.Equal(p.C.Data, want) {
			t.Errorf("%v: cut into parts %v, got %v, want %v", size, p.suitsDepthParts(), p.C.Data, want)
		}
	}
}

func TestItemsThatShareTheRightFactor(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 11))
	for range 200 {
		rows, depth, cols, gap := 1+random.IntN(9), 1+random.IntN(40), 1+random.IntN(70), random.IntN(2)
		outer, inner := 1+random.IntN(3), 1+random.IntN(3)
		all := outer * (inner + gap) * rows
		a := MatrixOf(smallIntegers[float32](random, all*depth), all, depth)
		b := randomMatrix[float32](random, depth, cols, true)
		got, want := MatrixOf(make([]float32, all*cols), all, cols), MatrixOf(make([]float32, all*cols), all, cols)
		for item := range outer * inner {
			row := (item/inner*(inner+gap) + item%inner) * rows
			MatMul(parallel.Team{}, want.Block(row, 0, rows, cols), a.Block(row, 0, rows, depth), b)
		}
		strides := func(width int) []int { return []int{(inner + gap) * rows * width, rows * width} }
		batch := Batch{[]int{outer, inner}, strides(depth), []int{0, 0}, strides(cols)}
		BatchMatMul(parallel.Team{}, batch, got.Block(0, 0, rows, cols), a.Block(0, 0, rows, depth), b)
		if !slices.Equal(got.Data, want.Data) {
			t.Fatalf("%dx%dx%d is wrong in the batch %v", rows, depth, cols, batch)
		}
	}
}

func TestBatchesOfTinyProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 12))
	for range 300 {
		rows, depth, cols, inner := 1+random.IntN(6), 1+random.IntN(6), 1+random.IntN(9), 2+random.IntN(300)
		items := func(rows, cols int) Matrix[float32] {
			data := smallIntegers[float32](random, 2*inner*rows*cols)
			if random.IntN(2) == 0 {
				return MatrixOf(data, cols, rows).T()
			}
			return MatrixOf(data, rows, cols)
		}
		item := func(m Matrix[float32], index int) Matrix[float32] {
			m.Data = m.Data[index*m.Rows*m.Cols:]
			return m
		}
		a, b, got := items(rows, depth), items(depth, cols), items(rows, cols)
		want := got
		want.Data = make([]float32, len(got.Data))
		for index := range 2 * inner {
			MatMul(parallel.Team{}, item(want, index), item(a, index%inner), item(b, index))
		}
		strides := func(size int) []int { return []int{inner * size, size} }
		batch := Batch{[]int{2, inner}, []int{0, rows * depth}, strides(depth * cols), strides(rows * cols)}
		BatchMatMul(parallel.Team{}, batch, got, a, b)
		if !slices.Equal(got.Data, want.Data) {
			t.Fatalf("%dx%dx%d is wrong in the batch %v", rows, depth, cols, batch)
		}
	}
}

func TestUnpackGivesBackEachBit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	simd.ForEachLevel(func(level simd.Level) {
		for range 100 {
			rows, groups := 1+random.IntN(100), 1+random.IntN(3)
			cols, transposed := groups*(1+random.IntN(70)), random.IntN(2) == 0
			want, got := make([]uint32, rows*cols), make([]uint32, rows*cols)
			for i := range want {
				want[i] = random.Uint32()
			}
			view := func(bits []uint32) Matrix[float32] {
				if transposed {
					return MatrixOf(slicex.As[float32](bits), cols, rows).T()
				}
				return MatrixOf(slicex.As[float32](bits), rows, cols)
			}
			packed := packGroups(parallel.Team{}, view(want), groups)
			packed.Unpack(parallel.Team{}, view(got))
			packed.Free()
			if !slices.Equal(got, want) {
				t.Fatalf("%v: %dx%d in %d groups, transposed %v, came back changed", level, rows, cols, groups, transposed)
			}
		}
	})
}

func TestComplexProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	matrix := func(rows, cols int) Matrix[complex128] {
		data := slicex.As[complex128](smallIntegers[float64](random, 2*rows*cols))
		return oneOf(random, MatrixOf(data, rows, cols), MatrixOf(data, cols, rows).T())
	}
	for range 200 {
		rows, depth, cols := random.IntN(9), random.IntN(20), random.IntN(20)
		a, b, c := matrix(rows, depth), matrix(depth, cols), matrix(rows, cols)
		want := slices.Clone(c.Data)
		for i := range rows * cols {
			for k := range depth {
				row, col := i/cols, i%cols
				product := a.Data[row*a.RowStride+k*a.ColStride] * b.Data[k*b.RowStride+col*b.ColStride]
				want[row*c.RowStride+col*c.ColStride] -= product
			}
		}
		MatMulAdd(parallel.Team{}, c, a, b, -1)
		if !slices.Equal(c.Data, want) {
			t.Fatalf("%dx%dx%d: got %v, want %v", rows, depth, cols, c.Data, want)
		}
	}
}

func TestClampKeepsNaN(t *testing.T) {
	simd.ForEachLevel(func(level simd.Level) {
		got := make([]float32, 2)
		Product[float32]{
			C: MatrixOf(got, 1, 2), A: MatrixOf([]float32{1}, 1, 1), B: MatrixOf([]float32{float32(math.NaN()), -1}, 1, 2),
			Epilogue: Epilogue[float32]{Clamp: true, Max: math.Inf(1)},
		}.Run(parallel.Team{})
		if !math.IsNaN(float64(got[0])) || got[1] != 0 {
			t.Errorf("%v: got %v", level, got)
		}
	})
}

func TestProductStopsWhenCancelled(t *testing.T) {
	const rows = 4000
	var manager cancel.Manager
	stop, done := errors.New("stop"), 0
	p := Product[float32]{
		C: MatrixOf(make([]float32, rows), rows, 1),
		A: MatrixOf(make([]float32, rows), rows, 1), B: MatrixOf([]float32{1}, 1, 1),
	}
	p.Then = func(_ int, part []float32) {
		done += len(part)
		manager.Cancel(stop)
	}
	err := status.Try(func() { p.Run(parallel.Team{Limit: 1, Cancel: &manager}) })
	if !errors.Is(err, stop) || done > maxBlockRows {
		t.Errorf("got %v after %d rows", err, done)
	}
}
