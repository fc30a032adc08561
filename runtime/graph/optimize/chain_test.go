package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestChainsReadCutsWhereTheyLie(t *testing.T) {
	columns := func(b *builder, x output, begin, end, step int32, masks attrs) output {
		masks["ellipsis_mask"] = 1
		return b.Op("StridedSlice", x, optest.Ints(0, begin), optest.Ints(0, end), optest.Ints(1, step), masks)
	}
	part := func(parts output, index int) output { return parts.Node.Out(index) }
	for name, c := range map[string]struct {
		build func(b *builder, x output) output
		steps string
	}{
		"gates": {func(b *builder, x output) output {
			parts := b.Op("Split", optest.Int(-1), x, attrs{"num_split": 4})
			kept := b.Op("Mul", b.Op("Sigmoid", parts), b.Op("Tanh", part(parts, 3)))
			return b.Op("AddV2", kept, b.Op("Mul", part(parts, 1), part(parts, 2)))
		}, "_Chain"},
		"a column that broadcasts": {func(b *builder, x output) output {
			parts := b.Op("SplitV", x, optest.Ints(1, -1), optest.Int(2), attrs{"num_split": 2})
			return b.Op("Mul", parts, part(parts, 1))
		}, "_Chain"},
		"every other column": {func(b *builder, x output) output {
			return b.Op("Sub", columns(b, x, 0, 0, 2, attrs{"end_mask": 2}), columns(b, x, 1, 0, 2, attrs{"end_mask": 2}))
		}, "_Chain"},
		"a mirror image of what could take the result": {func(b *builder, x output) output {
			y := b.Op("Cumsum", x, optest.Int(2))
			return b.Op("Sub", y, columns(b, y, 0, 0, -1, attrs{"begin_mask": 2, "end_mask": 2}))
		}, "Cumsum _Chain"},
		"one column": {func(b *builder, x output) output {
			return b.Op("Exp", columns(b, x, -2, -1, 1, attrs{"shrink_axis_mask": 2}))
		}, "_Chain"},
		"planes": {func(b *builder, x output) output {
			planes := b.Op("Unpack", x, attrs{"axis": 1, "num": 3})
			return b.Op("Maximum", part(planes, 2), part(planes, 1))
		}, "_Chain"},
		"the rows of a block": {func(b *builder, x output) output {
			block := b.Op("Slice", x, optest.Ints(0, 1, 2), optest.Ints(-1, 2, -1))
			return b.Op("Sub", block, b.Op("Mean", block, optest.Ints(-1), attrs{"keep_dims": true}))
		}, "_Chain"},
		"a part that another op needs": {func(b *builder, x output) output {
			parts := b.Op("Split", optest.Int(2), x, attrs{"num_split": 2})
			return b.Op("Mul", parts, b.Op("Cumsum", part(parts, 1), optest.Int(0)))
		}, "Split Cumsum Mul"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			y := c.build(b, x)
			if steps := b.Steps(sessiontest.Request(feeds{x: optest.Random(1, 2, 3, 16)}, y)); steps != c.steps {
				t.Errorf("the steps are %q, want %q", steps, c.steps)
			}
			// The later shapes share a plan. Some are refused, or give nothing.
			for _, width := range []int{4, 8, 12, 40, 128, 800, 9000, 24, 1600, 7, 1, 0} {
				for _, batch := range []int{1, 5} {
					_ = agreesOrIsRefused(t, b, sessiontest.Request(feeds{x: optest.Random(2, batch, 3, width)}, y))
				}
			}
		})
	}
}

func TestAChainAddsUpLeadingAxes(t *testing.T) {
	for _, c := range []struct {
		reduction string
		dims      []int
		axes      []int32
		steps     string
	}{
		{"Mean", []int{7, 31, 29, 5}, []int32{0, 1, 2}, "_Chain"},
		{"Sum", []int{3, 4099, 5}, []int32{1}, "_Chain"},
		{"Mean", []int{3, 2, 4099, 5}, []int32{0, 2}, "_Chain"},
		{"Sum", []int{70, 2100}, []int32{0}, "_Chain"},
		{"Mean", []int{4099, 7}, []int32{0, 1}, "_Chain"},
		{"Max", []int{4099, 7}, []int32{0}, "_Chain Max"},
	} {
		b := sessiontest.New(t)
		x, row := b.Input(tensor.Float32), optest.Random(2, c.dims[len(c.dims)-1])
		terms := b.Op("Mul", b.Op("SquaredDifference", x, row), b.Op("Abs", x))
		run := sessiontest.Request(feeds{x: optest.Random(1, c.dims...)}, b.Op(c.reduction, terms, optest.Ints(c.axes...)))
		agrees(t, b, run)
		if got := b.Steps(run); got != c.steps {
			t.Errorf("%+v runs as %s", c, got)
		}
	}
}
