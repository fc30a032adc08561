package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/kernels/xla/xlatest"
	. "libtfgo/runtime/op/optest"
	. "libtfgo/runtime/run/session/sessiontest"
)

func TestAModulePacksItsVariablesOnceAndFollowsWrites(t *testing.T) {
	const columns, weightBytes = 8192, 48 * 8192 * 4
	b := New(t)
	variable, x := b.Variable(Random(1, 48, columns)), b.Input(tensor.Float32)
	product := b.Op("XlaCallModule", []graph.Output{x, b.Read(variable)}, xlatest.Named("product").Attrs())
	run := func(rows int) *tensor.Tensor { return b.Fetch(Feeds{x: Random(2, rows, 48)}, product) }
	before := buffer.InUse()
	run(2)
	if held := buffer.InUse() - before; held < weightBytes {
		t.Errorf("the first run has kept %d bytes, so the weights are not packed", held)
	}
	run(3)
	run(4)
	if held := buffer.InUse() - before; held > 3*weightBytes/2 {
		t.Errorf("three shapes hold %d bytes, and the weights are %d", held, weightBytes)
	}
	for seed := range uint64(4) {
		weights := Random(seed, 48, columns)
		b.Do(b.Op("AssignVariableOp", variable, weights).Node)
		Equal(t, run(2), Run(t, NewEnv(), "MatMul", nil, Random(2, 2, 48), weights)[0], 1e-5)
	}
}

// All the inputs are constants in one graph, and the first is fed in another.
func TestXlaOpsRunInGraphs(t *testing.T) {
	for _, name := range []string{"layers of any size", "grouped", "window", "scatter", "least of columns"} {
		for _, fed := range []int{0, 1} {
			b, c, feeds := New(t), xlatest.Named(name), Feeds{}
			b.Check(b.Library.Add(xlatest.Functions()))
			args := []any{c.Attrs()}
			for _, list := range c.Args() {
				var outputs []graph.Output
				for _, input := range list.(List) {
					output := b.Const(input)
					if len(feeds) < fed {
						output = b.Input(input.DType())
						feeds[output] = input
					}
					outputs = append(outputs, output)
				}
				args = append(args, outputs)
			}
			Equal(t, b.Fetch(feeds, b.Op(c.Op, args...)), c.Outputs()[0], 1e-4)
		}
	}
}
