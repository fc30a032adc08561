package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestOtherSpellingsBecomeLayers(t *testing.T) {
	const channels = 16
	convolve := func(b *builder, x output, seed uint64, depth, stride int) output {
		return b.Op("Conv2D", x, b.Read(b.Variable(optest.Random(seed, 3, 3, depth, channels))), window("SAME", stride))
	}
	normalize := func(b *builder, x output) output {
		return b.Op("FusedBatchNormV3", x, optest.Random(2, channels), optest.Random(3, channels), optest.Random(4, channels),
			b.Op("Square", optest.Random(5, channels)), attrs{"is_training": false, "epsilon": float32(0.1)})
	}
	inGroups := func(order ...int) func(b *builder, x output) output {
		return func(b *builder, x output) output {
			split := b.Op("Split", optest.Int(-1), x, attrs{"num_split": len(order)}).Node
			var parts []output
			for i, part := range order {
				parts = append(parts, convolve(b, split.Out(part), uint64(i), channels/len(order), 2))
			}
			if len(parts) == 1 {
				return parts[0]
			}
			return b.Op("ConcatV2", parts, optest.Int(3))
		}
	}
	quantizing := func(low, high float32) func(b *builder, x output) output {
		return func(b *builder, x output) output {
			y := b.Op("Relu6", b.Op("DepthwiseConv2dNative", x, optest.Random(1, 1, 1, channels, 1), window("SAME", 1)))
			return b.Op("FakeQuantWithMinMaxVars", y, b.Read(b.Variable(scalar(low))), scalar(high), attrs{"num_bits": 3})
		}
	}
	for name, c := range map[string]struct {
		build func(b *builder, x output) output
		steps string
	}{
		"one group":               {inGroups(0), "_Convolution"},
		"four groups":             {inGroups(0, 1, 2, 3), "_Convolution"},
		"groups in another order": {inGroups(1, 0), "Split _Convolution _Convolution ConcatV2"},
		"a fixed range":           {quantizing(-1, 2), "_Depthwise"},
		"a range not yet learnt":  {quantizing(0, 0), "_Depthwise FakeQuantWithMinMaxVars"},
		"a norm after an activation": {func(b *builder, x output) output {
			return normalize(b, b.Op("Relu", convolve(b, x, 1, channels, 1)))
		}, "_Convolution"},
		"a norm before an activation": {func(b *builder, x output) output {
			return b.Op("Relu", normalize(b, x))
		}, "_Chain"},
		"a padded sequence": {func(b *builder, x output) output {
			padded := b.Op("Pad", b.Op("Sum", x, ints(1)), optest.Shaped(ints(0, 0, 2, 0, 0, 0), 3, 2))
			return b.Op("Conv2D", b.Op("ExpandDims", padded, optest.Int(-3)), optest.Random(1, 1, 3, channels, 5),
				window("VALID", 1))
		}, "Sum ExpandDims _Convolution"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			hasStepsForAnyBatch(t, b, x, c.build(b, x), []int{18, 17, channels}, c.steps)
		})
	}
}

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

func TestAResizeReadsBytesAsTheyAre(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Uint8)
	y := b.Op("ResizeBilinear", b.Op("Cast", x, attrs{"DstT": tensor.Float32}), optest.Ints(3, 11),
		attrs{"half_pixel_centers": true})
	run := sessiontest.Request(feeds{x: optest.As(tensor.Uint8, optest.Iota(2, 8, 5, 3))}, y)
	agrees(t, b, run)
	if steps := b.Steps(run); steps != "ResizeBilinear" {
		t.Errorf("the steps are %q", steps)
	}
}
