package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestATensorOfOneNumberIsReadAsThat(t *testing.T) {
	keeping := attrs{"keep_dims": true}
	for name, c := range map[string]struct {
		build func(b *builder, x output) output
		steps string
	}{
		"a mean weighted by ones": {func(b *builder, x output) output {
			weights := b.Op("Reshape", b.Op("OnesLike", x), optest.Ints(4, 5, 3, 2))
			x = b.Op("Reshape", x, optest.Ints(4, 5, 3, 2))
			total := b.Op("Sum", b.Op("AddV2", weights, b.Op("ZerosLike", x)), optest.Ints(1, 3), keeping)
			return b.Op("DivNoNan", b.Op("Sum", b.Op("Mul", weights, x), optest.Ints(1, 3), keeping), total)
		}, "Reshape Sum DivNoNan"},
		"a difference": {func(b *builder, x output) output {
			return b.Op("Sub", b.Op("Mul", b.Op("OnesLike", x), scalar(3)), x)
		}, "Sub"},
		"one that broadcasts the other operand": {func(b *builder, x output) output {
			return b.Op("Mul", b.Op("OnesLike", x), b.Op("Max", x, optest.Ints(0)))
		}, "OnesLike Max Mul"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			run := sessiontest.Request(feeds{x: optest.Random(1, 4, 5, 6)}, c.build(b, x))
			agrees(t, b, run)
			if steps := b.Steps(run); steps != c.steps {
				t.Errorf("the steps are %q, want %q", steps, c.steps)
			}
		})
	}
}
