package prim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// shuffledTensor returns matrices whose rows, columns and batch are the axes of a tensor in any order. The batch may
// be broadcast.
func shuffledTensor(random *rand.Rand, items, rows, cols int) (m Matrix[float32], itemStride int) {
	sizes, strides, count := [3]int{oneOf(random, 1, items, items), rows, cols}, [3]int{}, 1
	for _, axis := range random.Perm(3) {
		strides[axis] = count * OneIf(sizes[axis] > 1)
		count *= sizes[axis]
	}
	return Matrix[float32]{smallIntegers[float32](random, count), rows, cols, strides[1], strides[2]}, strides[0]
}

func inBFloats(m Matrix[float32]) Matrix[uint16] {
	halves := slicex.Map(m.Data, func(x float32) uint16 { return uint16(math.Float32bits(x) >> 16) })
	return Matrix[uint16]{halves, m.Rows, m.Cols, m.RowStride, m.ColStride}
}

func TestProductsOfPairsAreThoseOfFloats(t *testing.T) {
	simd.ForEachLevel(func(level simd.Level) {
		tiles, rounds := simd.BFloatVectors(), 300
		if level == simd.Go {
			tiles, rounds = simd.NarrowFor(simd.BFloat16), 25
		}
		random := rand.New(rand.NewPCG(1, 2))
		for round := 0; round < rounds && tiles != nil; round++ {
			items, rows, cols := oneOf(random, 1, 3), oneOf(random, 16, 17, 50), oneOf(random, 16, 21, 64, 150)
			depth := oneOf(random, 16, 18, 33, 100)
			if level != simd.Go && round%10 == 0 {
				rows, depth = oneOf(random, rows, 300), oneOf(random, 300, 2200)
			}
			a, stepA := shuffledTensor(random, items, rows, depth)
			b, stepB := shuffledTensor(random, items, depth, cols)
			batch := Batch{[]int{items}, []int{stepA}, []int{stepB}, []int{rows * cols}}
			want := MatrixOf(make([]float32, items*rows*cols), rows, cols)
			if random.IntN(3) == 0 {
				want.RowStride, want.ColStride = 1, rows
			}
			got := want
			got.Data = make([]float32, len(want.Data))
			BatchMatMul(parallel.Team{}, batch, want, a, b)
			before := buffer.InUse()
			done := BatchMatMulPairs(parallel.Team{}, tiles, batch, got, inBFloats(a), inBFloats(b))
			if done != (depth%2 == 0) || done && !slices.Equal(got.Data, want.Data) || buffer.InUse() != before {
				t.Fatalf("%v, round %d: %d of %dx%dx%d are wrong, declined or leak", level, round, items, rows, depth, cols)
			}
		}
	})
}
