package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestSeveralMovesMakeOneCopy(t *testing.T) {
	for name, build := range map[string]func(b *builder, x output) output{
		"patches": func(b *builder, x output) output {
			planes := b.Op("Reshape", b.Op("Transpose", x, ints(0, 3, 1, 2)), ints(-1, 2, 2, 3, 2))
			return b.Op("Transpose", planes, ints(0, 1, 3, 2, 4))
		},
		"an upsampling": func(b *builder, x output) output {
			taller := b.Op("Tile", b.Op("ExpandDims", x, optest.Int(2)), ints(1, 1, 2, 1, 1))
			return b.Op("Tile", b.Op("Reshape", taller, ints(-1, 8, 6, 1, 5)), ints(1, 1, 1, 3, 1))
		},
		"a reshape that cuts across axes": func(b *builder, x output) output {
			return b.Op("Transpose", b.Op("Reshape", b.Op("Transpose", x, ints(0, 2, 1, 3)), ints(-1, 4, 30)), ints(2, 1, 0))
		},
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
			b := sessiontest.New(t)
			x := b.Input(dtype)
			y, hasView := build(b, x), !strings.Contains(name, "cuts across")
			for batch := range 10 {
				run := sessiontest.Request(feeds{x: optest.As(dtype, optest.Random(1, batch, 4, 6, 5))}, y)
				agrees(t, b, run)
				if steps := b.Steps(run); batch == 1 && (steps == "_Moves") != hasView {
					t.Errorf("%s: the steps are %q", name, steps)
				}
			}
		}
	}
}
