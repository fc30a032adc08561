package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func ints(values ...int) *tensor.Tensor {
	return optest.Ints(slicex.Map(values, func(v int) int32 { return int32(v) })...)
}

func TestModelsWithChannelsFirstAreTransposedOnce(t *testing.T) {
	const channels = 16
	weights := func(b *builder, dims ...int) output { return b.Read(b.Variable(optest.Random(1, dims...))) }
	for name, convolve := range map[string]func(b *builder, x output) output{
		"by transposes": func(b *builder, x output) output {
			padded := b.Op("Pad", x, optest.Shaped(ints(0, 0, 0, 0, 1, 1, 1, 1), 4, 2))
			y := b.Op("Conv2D", b.Op("Transpose", padded, ints(0, 2, 3, 1)), weights(b, 3, 3, channels, channels),
				window("VALID", 1))
			return b.Op("AddV2", b.Op("Transpose", y, ints(0, 3, 1, 2)), weights(b, channels, 1, 1))
		},
		"by attributes": func(b *builder, x output) output {
			first := attrs{"data_format": "NCHW"}
			y := b.Op("Conv2D", x, weights(b, 3, 3, channels, channels), attrs{
				"data_format": "NCHW", "strides": []int{1, 1, 1, 1}, "padding": "EXPLICIT",
				"explicit_paddings": []int{0, 0, 0, 0, 2, 0, 1, 1},
			})
			return b.Op("BiasAdd", y, weights(b, channels), first)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			y := b.Op("Relu", convolve(b, x))
			y = b.Op("Relu6", b.Op("AddV2", convolve(b, y), y))
			y = b.Op("Mean", b.Op("ConcatV2", []output{y, b.Op("Neg", y)}, optest.Int(1)), ints(2, -1))
			for size := range 10 {
				run := sessiontest.Request(feeds{x: optest.Random(2, size%3, channels, 2+size, 5)}, y)
				agrees(t, b, run)
				const want = "Transpose _Convolution _Convolution Neg ConcatV2 Mean"
				if steps := b.Steps(run); size%3 > 0 && steps != want {
					t.Errorf("the steps are %q, want %q", steps, want)
				}
			}
		})
	}
}

func TestATransposeStaysWhereMovingItCostsMore(t *testing.T) {
	for want, follow := range map[string]func(b *builder, x, other output) output{
		"Transpose AddV2": func(b *builder, x, other output) output { return b.Op("AddV2", x, other) },
		"Transpose Pad": func(b *builder, x, _ output) output {
			return b.Op("Pad", x, optest.Shaped(ints(1, 1, 0, 0), 2, 2))
		},
		"Transpose Sum": func(b *builder, x, _ output) output { return b.Op("Sum", x, ints(1)) },
		"Cos Transpose": func(b *builder, x, _ output) output { return b.Op("Cos", x) },
	} {
		b := sessiontest.New(t)
		x, other := b.Input(tensor.Float32), b.Input(tensor.Float32)
		y := follow(b, b.Op("Transpose", x, ints(1, 0)), other)
		run := sessiontest.Request(feeds{x: optest.Random(1, 3, 4), other: optest.Random(2, 4, 3)}, y)
		agrees(t, b, run)
		if steps := b.Steps(run); steps != want {
			t.Errorf("the steps are %q, want %q", steps, want)
		}
	}
}

// randomMove applies an op that has to do with the axes of x, which has four of the size 4. So has the result.
func randomMove(b *builder, r *rand.Rand, x, other output) output {
	axis, first := r.IntN(4), attrs{"data_format": "NCHW"}
	along := func(value, elsewhere int) *tensor.Tensor {
		values := slices.Repeat([]int{elsewhere}, 4)
		values[axis] = value
		return ints(values...)
	}
	named := optest.Int(int32(axis - 4*r.IntN(2)))
	vector := func() *tensor.Tensor { return optest.Random(r.Uint64(), 4) }
	return []func() output{
		func() output { return b.Op("Transpose", x, ints(r.Perm(4)...)) },
		func() output { return b.Op("Transpose", x, ints(0, 3, 1, 2)) },
		func() output { return b.Op("Transpose", x, ints(0, 2, 3, 1)) },
		func() output { return b.Op("Sub", x, other) },
		func() output { return b.Op("Mul", x, optest.Random(r.Uint64(), []int{4, 1, 4}[r.IntN(3):]...)) },
		func() output { return b.Op("SelectV2", b.Op("Less", x, scalar(0)), other, x) },
		func() output { return b.Op("Softmax", x) },
		func() output { return b.Op("BiasAdd", x, vector()) },
		func() output { return b.Op("BiasAdd", x, vector(), first) },
		func() output { return b.Op("Sub", x, b.Op("Mean", x, named, attrs{"keep_dims": r.IntN(2) == 0})) },
		func() output { return b.Op("AddV2", other, b.Op("Max", x, ints(r.Perm(4)[:2]...))) },
		func() output {
			halves := b.Op("Split", named, x, attrs{"num_split": 2}).Node
			return b.Op("ConcatV2", []output{b.Op("Neg", halves.Out(1)), halves.Out(0)}, named)
		},
		func() output { return b.Op("Tile", b.Op("Slice", x, along(1, 0), along(2, -1)), along(2, 1)) },
		func() output {
			cut := b.Op("StridedSlice", x, ints(0, 0, 0), ints(0, 0, 3), ints(-1, 1, 1),
				attrs{"ellipsis_mask": 0b010, "begin_mask": 0b101, "end_mask": 0b001})
			return b.Op("MirrorPad", cut, optest.Shaped(ints(0, 0, 0, 0, 0, 0, 1, 0), 4, 2), attrs{"mode": "REFLECT"})
		},
		func() output {
			return b.Op("FusedBatchNormV3", x, vector(), vector(), vector(), b.Op("Square", vector()),
				attrs{"data_format": "NCHW", "is_training": r.IntN(2) == 0, "epsilon": float32(0.5)})
		},
		func() output {
			pooled := b.Op("MaxPool", x,
				attrs{"data_format": "NCHW", "ksize": []int{1, 1, 3, 2}, "strides": []int{1, 1, 2, 1}, "padding": "SAME"})
			return b.Op("Conv2DBackpropInput", ints(4, 4, 4, 4), optest.Random(r.Uint64(), 2, 1, 4, 4), pooled,
				attrs{"data_format": "NCHW", "strides": []int{1, 1, 2, 1}, "padding": "SAME"})
		},
		func() output {
			part := b.Op("Slice", x, ints(0, 0, 0, 0), ints(4, 3, 4, 2))
			padded := b.Op("Pad", part, optest.Shaped(ints(0, 0, 1, 0, 0, 0, 0, 2), 4, 2))
			return b.Op("Transpose", padded, ints(r.Perm(4)...))
		},
		func() output {
			blocks := attrs{"data_format": "NCHW", "block_size": 2}
			return b.Op("SpaceToDepth", b.Op("Sin", b.Op("DepthToSpace", x, blocks)), blocks)
		},
	}[r.IntN(18)]()
}

func TestRandomOpsAroundTransposesAgreeWithPlainRuns(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, r := sessiontest.New(t), rand.New(rand.NewPCG(seed, 0))
			values := []output{b.Input(tensor.Float32)}
			recent := func() output { return values[max(0, len(values)-1-r.IntN(2)*r.IntN(3))] }
			for range 10 {
				values = append(values, randomMove(b, r, recent(), recent()))
			}
			inputs := feeds{values[0]: optest.Random(seed, 4, 4, 4, 4)}
			agrees(t, b, sessiontest.Request(inputs, values[len(values)-1]))
			agrees(t, b, sessiontest.Request(inputs, values[len(values)-1], values[1+r.IntN(len(values)-2)]))
		})
	}
}
