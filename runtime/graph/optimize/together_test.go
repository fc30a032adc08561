package optimize_test

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

// repeatedly adds a loop that applies an op to x so many times.
func repeatedly(b *builder, x output, rounds int32, round func(b *builder, x output) output) output {
	variables := []output{b.Const(optest.Int(0)), b.Const(optest.Int(rounds)), x}
	return countingLoop(b, variables, func(b *builder, in []output) []output { return []output{round(b, in[2])} }).Out(2)
}

func cosine(b *builder, x output) output { return b.Op("Cos", x) }

func TestIndependentLoopsRunTogether(t *testing.T) {
	for name, c := range map[string]struct {
		build           func(b *builder, x output) output
		together, loops int
	}{
		"two layers of two directions": {func(b *builder, x output) output {
			for range 2 {
				forward := b.Op("Exp", repeatedly(b, x, 3, cosine))
				x = b.Op("Sub", forward, repeatedly(b, b.Op("Sin", x), 5, cosine))
			}
			return x
		}, 2, 4},
		"three": {func(b *builder, x output) output {
			return b.Op("AddN", []output{repeatedly(b, x, 1, cosine), repeatedly(b, x, 2, cosine), repeatedly(b, x, 0, cosine)})
		}, 1, 3},
		"one after the other": {func(b *builder, x output) output {
			return repeatedly(b, b.Op("Sin", repeatedly(b, x, 3, cosine)), 2, cosine)
		}, 0, 2},
		"one that draws numbers": {func(b *builder, x output) output {
			noisy := repeatedly(b, x, 2, func(b *builder, x output) output {
				noise := b.Op("RandomUniform", b.Op("Shape", x), attrs{"dtype": tensor.Float32})
				return b.Op("AddV2", x, b.Op("Floor", noise))
			})
			return b.Op("AddV2", noisy, repeatedly(b, x, 3, cosine))
		}, 0, 2},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			run := sessiontest.Request(feeds{x: optest.Random(1, 3, 4)}, c.build(b, x))
			if ops := opsRun(b, run); ops["_Together"] != c.together || ops["_While"] != c.loops {
				t.Errorf("the ops are %v", ops)
			}
			agrees(t, b, run)
		})
	}
}

func TestALoopThatFailsBesideAnotherEndsBoth(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	failing := repeatedly(b, x, 2, func(b *builder, x output) output { return b.Op("MatMul", x, x) })
	sum := b.Op("AddV2", failing, repeatedly(b, x, math.MaxInt32, cosine))
	b.Fails(status.InvalidArgument, "MatMul", feeds{x: optest.Random(1, 3, 4)}, sum)
}
