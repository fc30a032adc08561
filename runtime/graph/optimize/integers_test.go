package optimize_test

import (
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

// randomBits returns integers from the whole range of a dtype.
func randomBits(seed uint64, dtype tensor.DType, dims ...int) *tensor.Tensor {
	random, t := rand.New(rand.NewPCG(seed, 0)), optest.As(dtype, optest.Random(seed, dims...))
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(random.Uint32())
	}
	return t
}

func TestProductsOfSmallIntegersAreExact(t *testing.T) {
	const depth, columns = 2051, 21
	simd.ForEachLevel(func(simd.Level) {
		for _, dtypes := range [][2]tensor.DType{
			{tensor.Int8, tensor.Int8}, {tensor.Uint8, tensor.Int8}, {tensor.Int16, tensor.Int16},
		} {
			b := sessiontest.New(t)
			x, weights := b.Input(dtypes[0]), b.Const(randomBits(1, dtypes[1], columns, depth))
			widened := func(o output) output { return b.Op("Cast", o, attrs{"DstT": tensor.Int32}) }
			got := b.Op("BatchMatMulV3", x, weights, attrs{"Tout": tensor.Int32, "adj_y": true})
			want := b.Op("BatchMatMulV2", widened(x), widened(weights), attrs{"adj_y": true})
			for _, rows := range []int{0, 1, 5} {
				run := sessiontest.Request(feeds{x: randomBits(2, dtypes[0], 2, rows, depth)}, got, want)
				for _, run.Once = range []bool{false, true} {
					results, err := b.Run(run)
					b.Check(err)
					optest.Equal(t, results[0], results[1], 0)
				}
			}
		}
	})
}

func TestQuantizedProductsAreTheSameOnPackedWeights(t *testing.T) {
	const depth, channels = 6, 9
	// With these ranges, zero is the level 51 or 204.
	ranges, zeros := []any{scalar(-1), scalar(4), scalar(-4), scalar(1)}, []int32{51, 204}
	b := sessiontest.New(t)
	x, filter := b.Input(tensor.QUint8), b.Const(randomBits(1, tensor.QUint8, 3, 3, depth, channels))
	centred := func(o output, zero int32) output {
		levels := b.Op("Cast", b.Op("Bitcast", o, attrs{"type": tensor.Uint8}), attrs{"DstT": tensor.Int32})
		return b.Op("Sub", levels, optest.Int(zero))
	}
	words := func(o output) output { return b.Op("Bitcast", o, attrs{"type": tensor.Int32}) }
	rows, matrix := b.Op("Reshape", x, optest.Ints(-1, depth)), b.Const(randomBits(2, tensor.QUint8, depth, channels))
	run := sessiontest.Request(feeds{x: randomBits(3, tensor.QUint8, 2, 5, 4, depth)},
		words(b.Op("QuantizedConv2D", append([]any{x, filter, window("SAME", 2)}, ranges...)...)),
		b.Op("Conv2D", centred(x, zeros[0]), centred(filter, zeros[1]), window("SAME", 2)),
		words(b.Op("QuantizedMatMul", append([]any{rows, matrix}, ranges...)...)),
		b.Op("MatMul", centred(rows, zeros[0]), centred(matrix, zeros[1])))
	for _, run.Once = range []bool{false, true} {
		results, err := b.Run(run)
		b.Check(err)
		optest.Equal(t, results[0], results[1], 0)
		optest.Equal(t, results[2], results[3], 0)
	}
}
