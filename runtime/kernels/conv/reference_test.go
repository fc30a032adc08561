package conv

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	picture := Iota(1, 3, 3, 2)
	filter := Iota(2, 2, 2, 1)
	slopes := Shaped(Floats(1, -2, 3, 5), 1, 2, 2, 1)
	planar := Attrs{"strides": []int{1, 2, 2, 1}, "padding": "SAME"}
	volume := Shaped(Floats(3, -1, 4, 1, -5, 9, 2, 6, -7, 8, 0, 5), 1, 2, 2, 3, 1)
	cube := Iota(2, 1, 2, 1, 1)
	volumeSlopes := Shaped(Floats(1, -2, 3, 5), 1, 1, 2, 2, 1)
	solid := Attrs{"strides": []int{1, 2, 1, 2, 1}, "padding": "SAME"}
	boxes := Attrs{"ksize": []int{1, 2, 1, 2, 1}, "strides": []int{1, 2, 1, 2, 1}, "padding": "SAME"}
	grey := Shaped(Floats(3, -1, 4, 1, -5, 9, 2, 6, -7), 1, 3, 3, 1)
	greatest := Shaped(Floats(3, 9, 6, 9), 1, 2, 2, 1)
	window := Ints(1, 2, 2, 1)
	strides := Ints(1, 1, 1, 1)
	valid := Attrs{"padding": "VALID"}
	seeded := Attrs{"pooling_ratio": []float32{1.0, 1.5, 1.5, 1.0}, "deterministic": true, "seed": 1, "seed2": 2}
	Check(t, []Case{
		{Op: "Conv2DBackpropFilter", Attrs: planar, In: []any{picture, Ints(2, 2, 2, 1), slopes},
			Want: List{Shaped(Floats(108, 115, 44, 48, -14, -15, 8, 9), 2, 2, 2, 1)}},
		{Op: "DepthwiseConv2dNativeBackpropFilter", Attrs: planar,
			In:   []any{picture, Ints(2, 2, 2, 1), Iota(1, 2, 2, 2)},
			Want: List{Shaped(Floats(152, 200, 56, 78, 20, 40, 0, 9), 2, 2, 2, 1)}},
		{Op: "DepthwiseConv2dNativeBackpropInput", Attrs: planar,
			In:   []any{Ints(1, 3, 3, 2), filter, Iota(1, 2, 2, 2)},
			Want: List{Shaped(Floats(0, 1, 0, 3, 0, 3, 0, 5, 0, 7, 8, 15, 0, 5, 8, 15, 0, 7), 1, 3, 3, 2)}},
		{Op: "Conv3D", Attrs: solid, In: []any{volume, cube},
			Want: List{Shaped(Floats(21, -14, 11, 10), 1, 1, 2, 2, 1)}},
		{Op: "Conv3DBackpropFilterV2", Attrs: solid, In: []any{volume, Ints(2, 1, 2, 1, 1), volumeSlopes},
			Want: List{Shaped(Floats(43, -16, 65, 6), 2, 1, 2, 1, 1)}},
		{Op: "Conv3DBackpropInputV2", Attrs: solid, In: []any{Ints(1, 2, 2, 3, 1), cube, volumeSlopes},
			Want: List{Shaped(Floats(0, 1, 0, 0, 3, 0, 2, 3, -4, 6, 9, 10), 1, 2, 2, 3, 1)}},
		{Op: "AvgPool3D", Attrs: boxes, In: []any{volume}, Want: List{Shaped(Floats(2.5, -1.5, 1, 7), 1, 1, 2, 2, 1)}},
		{Op: "AvgPool3DGrad", Attrs: boxes, In: []any{Ints(1, 2, 2, 3, 1), volumeSlopes},
			Want: List{
				Shaped(Floats(0.25, 0.25, -1, 0.75, 0.75, 2.5, 0.25, 0.25, -1, 0.75, 0.75, 2.5), 1, 2, 2, 3, 1),
			}},
		{Op: "MaxPool3D", Attrs: boxes, In: []any{volume}, Want: List{Shaped(Floats(6, 4, 8, 9), 1, 1, 2, 2, 1)}},
		{Op: "MaxPool3DGradGrad", Attrs: boxes,
			In:   []any{volume, Shaped(Floats(6, 4, 8, 9), 1, 1, 2, 2, 1), Iota(1, 2, 2, 3, 1)},
			Want: List{Shaped(Floats(7, 2, 9, 5), 1, 1, 2, 2, 1)}},
		{Op: "MaxPoolGradV2", Attrs: valid, In: []any{grey, greatest, slopes, window, strides},
			Want: List{Shaped(Floats(1, 0, 0, 0, 0, 3, 0, 3, 0), 1, 3, 3, 1)}},
		{Op: "MaxPoolGradGradV2", Attrs: valid, In: []any{grey, greatest, Iota(1, 3, 3, 1), window, strides},
			Want: List{Shaped(Floats(0, 5, 7, 5), 1, 2, 2, 1)}},
		{Op: "FractionalAvgPool", Attrs: seeded, In: []any{Iota(1, 4, 5, 1)},
			Want: List{
				Shaped(Floats(2.5, 4, 6, 12.5, 14, 16), 1, 2, 3, 1), tensor.Vector[int64](0, 2, 4),
				tensor.Vector[int64](0, 1, 3, 5),
			}},
		{Op: "FractionalMaxPool", Attrs: seeded, In: []any{Iota(1, 4, 5, 1)},
			Want: List{
				Shaped(Floats(5, 7, 9, 15, 17, 19), 1, 2, 3, 1), tensor.Vector[int64](0, 2, 4),
				tensor.Vector[int64](0, 1, 3, 5),
			}},
		// TensorFlow cannot run the next four. Their values are those of the versions that take sizes.
		{Op: "Conv2DBackpropFilterV2", Attrs: planar, In: []any{picture, filter, slopes},
			Want: List{Shaped(Floats(108, 115, 44, 48, -14, -15, 8, 9), 2, 2, 2, 1)}},
		{Op: "Conv2DBackpropInputV2", Attrs: planar, In: []any{picture, filter, slopes},
			Want: List{Shaped(Floats(0, 1, 2, 3, 0, -2, 4, 5, 6, 7, -8, -10, 0, 3, 6, 9, 0, 5), 1, 3, 3, 2)}},
		{Op: "Conv3DBackpropFilter", Attrs: solid, In: []any{volume, cube, volumeSlopes},
			Want: List{Shaped(Floats(43, -16, 65, 6), 2, 1, 2, 1, 1)}},
		{Op: "Conv3DBackpropInput", Attrs: solid, In: []any{volume, cube, volumeSlopes},
			Want: List{Shaped(Floats(0, 1, 0, 0, 3, 0, 2, 3, -4, 6, 9, 10), 1, 2, 2, 3, 1)}},
		// The values are those of Conv2D, BiasAdd and Relu.
		{Op: "_FusedConv2D",
			Attrs: Attrs{
				"strides": []int{1, 2, 2, 1}, "padding": "SAME", "fused_ops": []string{"BiasAdd", "Relu"},
				"num_args": 1,
			},
			In:   []any{picture, filter, List{Floats(-100)}, List{}},
			Want: List{Shaped(Floats(84, 0, 0, 0), 1, 2, 2, 1)}},
	})
}
