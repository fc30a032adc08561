package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestAConvolutionOfDealtOutPixelsIsDilated(t *testing.T) {
	for name, c := range map[string]struct {
		op                                    string
		image, filter, block, paddings, crops []int
		steps                                 string
	}{
		"an image": {
			"Conv2D", []int{7, 9, 3}, []int{3, 2, 3, 4}, []int{2, 3}, []int{2, 3, 1, 2}, []int{0, 1, 0, 0}, "_Convolution",
		},
		"depthwise": {
			"DepthwiseConv2dNative", []int{8, 8, 4}, []int{3, 3, 4, 1}, []int{3, 3}, []int{3, 4, 3, 4}, []int{0, 1, 1, 0},
			"_Depthwise",
		},
		"a causal sequence": {
			"Conv2D", []int{10, 3}, []int{1, 2, 3, 4}, []int{4}, []int{4, 2}, []int{0, 2}, "ExpandDims _Convolution",
		},
		"more cropped than padded": {
			"Conv2D", []int{8, 8, 3}, []int{2, 2, 3, 4}, []int{2, 2}, []int{0, 0, 0, 0}, []int{0, 1, 0, 0},
			"SpaceToBatchND _Convolution BatchToSpaceND Relu",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			pairs := func(values []int) *tensor.Tensor { return optest.Shaped(ints(values...), len(c.block), 2) }
			x := b.Input(tensor.Float32)
			y := b.Op("SpaceToBatchND", x, ints(c.block...), pairs(c.paddings))
			if len(c.block) == 1 {
				y = b.Op("ExpandDims", y, optest.Int(-3))
			}
			y = b.Op(c.op, y, b.Read(b.Variable(optest.Random(1, c.filter...))), window("VALID", 1))
			if len(c.block) == 1 {
				y = b.Op("Squeeze", y, attrs{"squeeze_dims": []int{-3}})
			}
			y = b.Op("Relu", b.Op("BatchToSpaceND", y, ints(c.block...), pairs(c.crops)))
			hasStepsForAnyBatch(t, b, x, y, c.image, c.steps)
		})
	}
}
