package array

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestGatherOfManyRows(t *testing.T) {
	const rows, count = 50, 40001
	s, random := NewScript(t), rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 5; width++ {
		var indexes []int32
		var want []float32
		for range count {
			indexes = append(indexes, random.Int32N(rows))
			for i := range width {
				want = append(want, float32(int(indexes[len(indexes)-1])*width+i))
			}
		}
		s.Gives(grid(width, want...), "Gather", nil, Iota(rows, width), Ints(indexes...))
		indexes[count-1] = rows
		s.Fails(invalid, "element 40000 of indices is 50", "Gather", nil, Iota(rows, width), Ints(indexes...))
		indexes[width] = -1
		s.Fails(invalid, "of indices is -1", "Gather", nil, Iota(rows, width), Ints(indexes[:300]...))
	}
}

func TestGatherOfManyElementsInBatches(t *testing.T) {
	const batches, outer, limit, count = 3, 5, 7, 3001
	s, random, batched := NewScript(t), rand.New(rand.NewPCG(3, 3)), Attrs{"batch_dims": 1}
	indexes := make([]int64, batches*count)
	for i := range indexes {
		indexes[i] = random.Int64N(limit)
	}
	want := make([]float32, batches*outer*count)
	for i := range want {
		want[i] = float32(i/count*limit) + float32(indexes[i/count/outer*count+i%count])
	}
	picks := func() *tensor.Tensor { return Shaped(tensor.Vector(indexes...), batches, count) }
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		s.Gives(As(dtype, Shaped(Floats(want...), batches, outer, count)), "GatherV2", batched,
			As(dtype, Iota(batches, outer, limit)), picks(), Int(2))
	}
	indexes[count] = limit
	s.Fails(invalid, "element 3001 of indices is 7", "GatherV2", batched, Iota(batches, outer, limit), picks(), Int(2))
}

func TestWhereOfAnyRankAndDensity(t *testing.T) {
	s, random := NewScript(t), rand.New(rand.NewPCG(2, 2))
	for _, shape := range []tensor.Shape{{70}, {200003}, {3001, 67}, {70001, 1}, {5, 301, 131}} {
		for _, rarity := range []int{1, 2, 1000} {
			flags, point, want := make([]uint8, shape.Count()), make([]int, len(shape)), []int64{}
			for i := range flags {
				if random.IntN(rarity) > 0 {
					continue
				}
				flags[i] = 1 << random.IntN(8)
				shape.Unravel(point, i)
				for _, index := range point {
					want = append(want, int64(index))
				}
			}
			s.Gives(tensor.Of(tensor.Shape{len(want) / len(shape), len(shape)}, want...), "Where", nil,
				tensor.Of(shape, flags...))
		}
	}
}

func TestBoundsOfManyValues(t *testing.T) {
	s, random := NewScript(t), rand.New(rand.NewPCG(3, 3))
	for _, length := range []int{1, 2, 7, 8, 100} {
		sorted, values := make([]int32, length), make([]int32, 75)
		for i := range sorted {
			sorted[i] = random.Int32N(40)
		}
		slices.Sort(sorted)
		lower, upper := make([]int32, len(values)), make([]int32, len(values))
		for i := range values {
			values[i] = random.Int32N(44) - 2
			first, _ := slices.BinarySearch(sorted, values[i])
			end, _ := slices.BinarySearch(sorted, values[i]+1)
			lower[i], upper[i] = int32(first), int32(end)
		}
		s.Gives(table(len(values), lower...), "LowerBound", nil, table(length, sorted...), table(len(values), values...))
		s.Gives(table(len(values), upper...), "UpperBound", nil, table(length, sorted...), table(len(values), values...))
	}
}
