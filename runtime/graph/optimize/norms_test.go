package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestKeras2sLayerNormIsAChainForAnyBatch(t *testing.T) {
	const width = 24
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	shape, one := b.Op("Shape", x), b.Const(optest.Int(1))
	rows := b.Op("Prod", b.Op("Slice", shape, optest.Ints(0), optest.Ints(2)), optest.Ints(0))
	image := b.Op("Reshape", x, b.Op("Pack", []output{one, rows, b.Const(optest.Int(width)), one}))
	filled := func(value float32) output { return b.Op("Fill", b.Op("Pack", []output{rows}), scalar(value)) }
	normed := b.Op("FusedBatchNormV3", image, filled(2), filled(0.5), optest.Floats(), optest.Floats(),
		attrs{"data_format": "NCHW", "epsilon": float32(1e-3)})
	y := b.Op("Reshape", normed, shape)
	for batch := range 10 {
		run := sessiontest.Request(feeds{x: optest.Random(1, batch, 3, width)}, y)
		agrees(t, b, run)
		if steps := b.Steps(run); batch > 0 && (strings.Count(steps, "_Chain") != 1 || strings.Contains(steps, "Norm")) {
			t.Errorf("the steps for a batch of %d are %q", batch, steps)
		}
	}
}
