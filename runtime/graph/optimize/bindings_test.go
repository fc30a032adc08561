package optimize_test

import (
	"runtime"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestOpsThatLookAlikeKeepWhatSetsThemApart(t *testing.T) {
	for name, variant := range map[string]func(b *builder, x output, nth int32) output{
		"a number": func(b *builder, x output, nth int32) output {
			return b.Op("Tanh", b.Op("Mul", x, scalar(float32(nth+2))))
		},
		"an attribute": func(b *builder, x output, nth int32) output {
			return b.Op("Tanh", b.Op("LeakyRelu", x, attrs{"alpha": float32(nth) / 4}))
		},
		"an edge": func(b *builder, x output, nth int32) output {
			operands := []output{x, b.Op("Sin", x)}
			return b.Op("Sub", operands[nth], operands[1-nth])
		},
		"a permutation": func(b *builder, x output, nth int32) output {
			parts := b.Op("Reshape", b.Op("Transpose", x, optest.Ints(1, 0)), optest.Ints(2, 3, -1))
			return b.Op("Transpose", parts, optest.Ints(2, nth, 1-nth))
		},
		"the shape of a result": func(b *builder, x output, nth int32) output {
			product := b.Op("MatMul", x, optest.Random(uint64(nth), 6, 8))
			return b.Op("Relu", b.Op("Reshape", product, optest.Ints(-1, 2+2*nth, 4-2*nth)))
		},
		"the shape of weights": func(b *builder, x output, nth int32) output {
			product := b.Op("MatMul", x, optest.Random(1, 6, 8+8*int(nth)))
			return b.Op("Relu", b.Op("Reshape", product, optest.Ints(-1, 8)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x, y := b.Input(tensor.Float32), b.Input(tensor.Float32)
			first, second := variant(b, x, 0), variant(b, y, 1)
			for rows := 2; rows < 14; rows++ { // So many sizes that the last plan serves them all.
				agrees(t, b, sessiontest.Request(feeds{x: optest.Random(1, rows, 6), y: optest.Random(2, rows, 6)}, first, second))
			}
		})
	}
}

func TestANewSizeIsWorkedOutOnceForAllLayers(t *testing.T) {
	allocationsFor := func(layers int) int {
		b := sessiontest.New(t)
		x := b.Input(tensor.Float32)
		y := x
		for layer := range uint64(layers) {
			y = b.Op("MatMul", y, optest.Random(layer, 16, 16))
			y = b.Op("Mul", b.Op("Sub", y, b.Op("Mean", y, optest.Int(1), attrs{"keep_dims": true})), optest.Random(layer, 16))
		}
		count := func(rows int) int {
			var before, after runtime.MemStats
			in := feeds{x: optest.Random(1, rows, 16)}
			runtime.ReadMemStats(&before)
			b.Fetch(in, y)
			runtime.ReadMemStats(&after)
			return int(after.Mallocs - before.Mallocs)
		}
		for rows := 2; rows < 14; rows++ {
			count(rows)
		}
		first := count(20)
		return first - count(20)
	}
	if one, many := allocationsFor(1), allocationsFor(24); many > 6*one {
		t.Errorf("a new size takes %d allocations with one layer, and %d with 24", one, many)
	}
}
