package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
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

func TestUniformTensorsOfAnySizeKeepTheirErrors(t *testing.T) {
	keeping := attrs{"keep_dims": true}
	for name, c := range map[string]struct {
		build    func(b *builder, x, y output) output
		isNumber bool
	}{
		"a mean weighted by ones": {func(b *builder, x, _ output) output {
			groups := b.Op("Pack", []output{sizeOf(b, x, 0), b.Const(optest.Int(3)), b.Const(optest.Int(2))})
			weights, x := b.Op("Reshape", b.Op("OnesLike", x), groups), b.Op("Reshape", x, groups)
			total := b.Op("Sum", b.Op("AddV2", weights, b.Op("ZerosLike", x)), optest.Ints(1), keeping)
			return b.Op("DivNoNan", b.Op("Sum", b.Op("Mul", weights, x), optest.Ints(1), keeping), total)
		}, true},
		"ones like another input": {func(b *builder, x, y output) output {
			return b.Op("Mul", x, b.Op("OnesLike", y))
		}, false},
		"ones in the shape of another input": {func(b *builder, x, y output) output {
			return b.Op("Mul", x, b.Op("Reshape", b.Op("OnesLike", y), b.Op("Shape", x)))
		}, false},
		"ones like what may fail": {func(b *builder, x, y output) output {
			sums := b.Op("MatMul", b.Op("MatMul", x, x, attrs{"transpose_b": true}), y)
			return b.Op("Mul", x, b.Op("OnesLike", sums))
		}, false},
		"a count of rows": {func(b *builder, x, _ output) output {
			return b.Op("Mul", x, b.Op("Sum", b.Op("OnesLike", x), optest.Ints(0)))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x, y := b.Input(tensor.Float32), b.Input(tensor.Float32)
			result := c.build(b, x, y)
			request := func(rows, others int) session.Run {
				return sessiontest.Request(feeds{x: optest.Random(1, rows, 6), y: optest.Random(2, others, 6)}, result)
			}
			for rows := 4; rows < 14; rows++ {
				agrees(t, b, request(rows, rows))
			}
			if steps := b.Steps(request(20, 20)); strings.Contains(steps, "OnesLike") == c.isNumber {
				t.Errorf("the steps are %q", steps)
			}
			for i := 15; i >= 0; i-- {
				_ = agreesOrIsRefused(t, b, request(i%4, i/4))
			}
		})
	}
}
