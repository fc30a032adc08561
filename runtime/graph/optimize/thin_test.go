package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

// All axes but the first have one size, so that an op along the wrong one would still run.
func TestThinnedGraphsAgreeWithPlainOnes(t *testing.T) {
	const side = 4
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, random := sessiontest.New(t), rand.New(rand.NewPCG(seed, 0))
			values := []output{b.Input(tensor.Float32)}
			for range 2 + random.IntN(6) {
				x, other := values[len(values)-1], values[random.IntN(len(values))]
				values = append(values, randomImageOp(b, random, x, other, side))
			}
			last := values[len(values)-1]
			fetches := []output{positionOf(b, last, -random.Int32N(2))}
			if seed%2 == 0 {
				fetches[0] = b.Op("Conv2D", last, optest.Random(1, 1, 1, side, 2), window("VALID", 2+random.IntN(2)))
			}
			if random.IntN(4) == 0 {
				fetches = append(fetches, values[1+random.IntN(len(values)-1)])
			}
			for batch := range 10 {
				agrees(t, b, sessiontest.Request(feeds{values[0]: optest.Random(seed, batch, side, side, side)}, fetches...))
			}
		})
	}
}

// randomImageOp keeps the shape of x.
func randomImageOp(b *builder, random *rand.Rand, x, other output, side int) output {
	axis, matrix := 1+random.Int32N(3), b.Op("Tanh", optest.Random(random.Uint64(), side, side))
	switch random.IntN(10) {
	case 0:
		return b.Op("AddV2", other, x)
	case 1:
		dims := []int{1 + random.IntN(2)*(side-1), 1 + random.IntN(2)*(side-1), side}
		return b.Op("Mul", x, optest.Random(2, dims[random.IntN(3):]...))
	case 2:
		return b.Op("Sub", x, b.Op("Mean", other, optest.Ints(axis), attrs{"keep_dims": true}))
	case 3:
		return b.Op("Softmax", x)
	case 4:
		return b.Op("BatchMatMulV2", x, matrix, attrs{"adj_x": random.IntN(4) == 0})
	case 5:
		taps := 1 + random.IntN(3)
		return b.Op("Tanh", b.Op("Conv2D", x, optest.Random(3, taps, taps, side, side), window("SAME", 1)))
	case 6:
		width := []int{side, side * side}[random.IntN(2)]
		product := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, int32(width))), optest.Random(4, width, width))
		return b.Op("Tanh", b.Op("Reshape", product, b.Op("Shape", other)))
	case 7:
		return b.Op("BiasAdd", x, optest.Random(5, side), attrs{"data_format": []string{"NHWC", "NCHW"}[random.IntN(2)]})
	case 8:
		return b.Op("SelectV2", b.Op("Less", x, other), x, b.Op("Neg", other))
	}
	return b.Op("Transpose", x, optest.Ints(0, 2, 1, 3))
}
