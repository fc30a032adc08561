package grad

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
)

// Biases, normalisations and losses.
func init() {
	try("BiasAdd BiasAddV1", func(b *bench) []any { return of(b.x(2, 2, 3), b.x(3)) })
	try("BiasAdd", func(b *bench) []any { return of(b.x(2, 3, 2, 1), b.x(3), attrs{"data_format": "NCHW"}) })
	try("BiasAddGrad", func(b *bench) []any { return of(b.x(2, 3)) })
	try32("LRN", func(b *bench) []any {
		return of(b.x(1, 2, 1, 4), attrs{"depth_radius": 1, "alpha": float32(0.5), "beta": float32(0.75)})
	})
	for _, training := range []bool{true, false} {
		for _, format := range []string{"NHWC", "NCHW"} {
			try32("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", func(b *bench) []any {
				mean, variance := b.constant(tensor.Vector[float32](0.5, -1)), b.constant(tensor.Vector[float32](2, 0.5))
				return of(b.x(2, 2, 3, 2), b.x(2), b.x(2), mean, variance, attrs{
					"is_training": training, "data_format": format, "epsilon": float32(0.1),
				})
			})
		}
	}
	try("SparseSoftmaxCrossEntropyWithLogits", func(b *bench) []any { return of(b.x(2, 3), []int{2, 0}) })
	for _, rows := range [][2]int{{2, 2}, {2, 1}, {1, 2}} {
		try("SoftmaxCrossEntropyWithLogits", func(b *bench) []any {
			return of(b.x(rows[0], 3), b.op("Softmax", b.x(rows[1], 3)))
		})
	}
	try("CTCLoss", func(b *bench) []any {
		return of(b.x(4, 2, 3), b.longs(shape{3, 2}, 0, 0, 0, 1, 1, 0), []int{1, 0, 1}, []int{4, 3})
	})
}

// Convolutions and pooling.
func init() {
	for _, window := range []attrs{
		{"strides": []int{1, 2, 2, 1}, "padding": "SAME"},
		{"strides": []int{1, 1, 1, 1}, "padding": "VALID", "dilations": []int{1, 2, 1, 1}},
		{"strides": []int{1, 2, 2, 1}, "padding": "EXPLICIT", "explicit_paddings": []int{0, 0, 1, 0, 2, 1, 0, 0}},
	} {
		try("Conv2D DepthwiseConv2dNative", func(b *bench) []any { return of(b.x(2, 4, 3, 2), b.x(2, 3, 2, 2), window) })
	}
	flat := attrs{"strides": []int{1, 2, 2, 1}, "padding": "SAME"}
	deep := attrs{"strides": []int{1, 1, 2, 1, 1}, "padding": "VALID"}
	try("Conv2D", func(b *bench) []any { return of(b.x(1, 3, 3, 4), b.x(2, 2, 2, 2), flat) })
	try("Conv2DBackpropInput", func(b *bench) []any {
		return of([]int{1, 4, 3, 2}, b.x(2, 2, 2, 3), b.x(1, 2, 2, 3), flat)
	})
	try("Conv2DBackpropFilter", func(b *bench) []any {
		return of(b.x(1, 4, 3, 2), []int{2, 2, 2, 3}, b.x(1, 2, 2, 3), flat)
	})
	try("DepthwiseConv2dNativeBackpropInput", func(b *bench) []any {
		return of([]int{1, 4, 3, 2}, b.x(2, 2, 2, 2), b.x(1, 2, 2, 4), flat)
	})
	try("DepthwiseConv2dNativeBackpropFilter", func(b *bench) []any {
		return of(b.x(1, 4, 3, 2), []int{2, 2, 2, 2}, b.x(1, 2, 2, 4), flat)
	})
	try("Conv3D", func(b *bench) []any { return of(b.x(1, 3, 4, 2, 2), b.x(2, 2, 1, 2, 1), deep) })
	try("Conv3DBackpropInputV2", func(b *bench) []any {
		return of([]int{1, 3, 4, 2, 2}, b.x(2, 2, 1, 2, 1), b.x(1, 2, 2, 2, 1), deep)
	})
	try("Conv3DBackpropFilterV2", func(b *bench) []any {
		return of(b.x(1, 3, 4, 2, 2), []int{2, 2, 1, 2, 1}, b.x(1, 2, 2, 2, 1), deep)
	})
	try("Dilation2D", func(b *bench) []any {
		return of(b.x(1, 4, 3, 2), b.between(-0.7, 1, 2, 2, 2), flat, attrs{"rates": []int{1, 1, 1, 1}})
	})

	square, cube := attrs{"ksize": []int{1, 3, 2, 1}}, attrs{"ksize": []int{1, 2, 2, 1, 1}}
	try("AvgPool MaxPool MaxPoolWithArgmax", func(b *bench) []any { return of(b.x(2, 4, 3, 2), square, flat) })
	try("MaxPoolV2", func(b *bench) []any {
		return of(b.x(1, 4, 3, 2), square["ksize"], flat["strides"], attrs{"padding": "SAME"})
	})
	try("AvgPoolGrad", func(b *bench) []any { return of([]int{1, 4, 3, 2}, b.x(1, 2, 2, 2), square, flat) })
	try32("AvgPool3D MaxPool3D", func(b *bench) []any { return of(b.x(1, 3, 4, 2, 1), cube, deep) })
	try32("AvgPool3DGrad", func(b *bench) []any { return of([]int{1, 3, 4, 2, 1}, b.x(1, 2, 2, 2, 1), cube, deep) })
	// A whole ratio leaves nothing to chance.
	try("FractionalAvgPool FractionalMaxPool", func(b *bench) []any {
		return of(b.x(1, 4, 4, 2), attrs{"pooling_ratio": []float32{1, 2, 2, 1}, "overlapping": true})
	})
}

// Images.
func init() {
	for _, grid := range []attrs{{}, {"align_corners": true}, {"half_pixel_centers": true}} {
		try32("ResizeBilinear ResizeBicubic ResizeNearestNeighbor", func(b *bench) []any {
			return of(b.x(1, 3, 4, 2), []int{5, 3}, grid)
		})
	}
	try32("ScaleAndTranslate", func(b *bench) []any {
		return of(b.x(1, 3, 4, 1), []int{4, 3}, b.constant(tensor.Vector[float32](1.5, 0.7)),
			b.constant(tensor.Vector[float32](0.2, -0.3)))
	})
	for _, method := range []string{"bilinear", "nearest"} {
		try32("CropAndResize", func(b *bench) []any {
			return of(b.x(2, 3, 4, 1), b.given(shape{1, 4}, 0.1, 0.2, 0.8, 0.9), []int{1}, []int{2, 3}, attrs{"method": method})
		})
	}
}

const straightThrough = `QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4
	FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel`

// Rounding has no slope to measure, so these ops are held to their convention.
func TestQuantisationPassesGradientsStraightThrough(t *testing.T) {
	for name := range strings.FieldsSeq(straightThrough) {
		b := newBench(t, tensor.Float32, true)
		x := b.given(shape{3}, -9, 0.3, 9)
		args, want := of(x, -1.0, 1.0), []float64{0, 1, 0}
		switch name {
		case "QuantizeAndDequantize", "FakeQuantWithMinMaxArgs":
			args = of(x)
		case "QuantizeAndDequantizeV3":
			args = append(args, 8)
		case "FakeQuantWithMinMaxVarsPerChannel":
			args = of(x, b.op("Fill", []int{3}, b.scalar(b.dtype, -1)), b.op("OnesLike", x))
		}
		if strings.HasPrefix(name, "Quantize") && !strings.HasSuffix(name, "V4") {
			want = []float64{1, 1, 1}
		}
		b.expect(b.op(name, args...), x, want...)
	}
}

func TestSecondDerivativesOfANetwork(t *testing.T) {
	b := newBench(t, tensor.Float64, true)
	x, weights, bias := b.x(3, 2), b.x(2, 4), b.x(4)
	hidden := b.op("Tanh", b.op("BiasAdd", b.op("MatMul", x, weights), bias))
	loss := b.op("Mean",
		b.op("SparseSoftmaxCrossEntropyWithLogits", b.times(hidden, b.op("Sigmoid", hidden)), []int{0, 3, 1}), 0)
	b.check(b.gradients([]value{loss}, b.xs, nil)...)
}
