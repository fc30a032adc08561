package image

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	boxes := Shaped(Floats(0, 0, 1, 1, 0, 0.1, 1, 1.1, 0, 2, 1, 3), 3, 4)
	scores := Floats(0.5, 0.75, 0.25)
	slopes := Shaped(Floats(3, -1, 4, 1, -5, 9), 1, 2, 3, 1)
	original := Iota(1, 2, 2, 1)
	Check(t, []Case{
		{Op: "NonMaxSuppression", In: []any{boxes, scores, Int(3)}, Want: List{Ints(1, 2)}},
		{Op: "NonMaxSuppressionV2", In: []any{boxes, scores, Int(3), tensor.Scalar[float32](0.9)},
			Want: List{Ints(1, 0, 2)}},
		{Op: "NonMaxSuppressionWithOverlaps",
			In: []any{
				Shaped(Floats(1, 0.2, 0.1, 0.2, 1, 0.7, 0.1, 0.7, 1), 3, 3), scores, Int(3),
				tensor.Scalar[float32](0.5), tensor.Scalar[float32](0),
			},
			Want: List{Ints(1, 0)}},
		{Op: "DrawBoundingBoxesV2",
			In: []any{
				Iota(1, 4, 4, 1), Shaped(Floats(0, 0.34, 1, 1), 1, 1, 4), Shaped(Floats(-1, -2, -3, -4), 1, 4),
			},
			Want: List{Shaped(Floats(0, -1, -1, -1, 4, -1, 6, -1, 8, -1, 10, -1, 12, -1, -1, -1), 1, 4, 4, 1)}},
		{Op: "ExtractGlimpse", Attrs: Attrs{"centered": false, "normalized": false},
			In:   []any{Iota(1, 4, 4, 1), Ints(2, 2), Shaped(Floats(2, 1), 1, 2)},
			Want: List{Shaped(Floats(4, 5, 8, 9), 1, 2, 2, 1)}},
		{Op: "ImageProjectiveTransformV2", Attrs: Attrs{"interpolation": "BILINEAR", "fill_mode": "REFLECT"},
			In:   []any{Iota(1, 3, 3, 1), Shaped(Floats(1, 0, 0.5, 0, 1, -1, 0, 0), 1, 8), Ints(2, 3)},
			Want: List{Shaped(Floats(0.5, 1.5, 2, 0.5, 1.5, 2), 1, 2, 3, 1)}},
		{Op: "ResizeBicubicGrad", Attrs: Attrs{"half_pixel_centers": true}, In: []any{slopes, original},
			Want: List{Shaped(Floats(2.4341109, 3.5658884, -2.0271108, 7.02711), 1, 2, 2, 1)}, Tolerance: 1e-5},
		{Op: "ResizeBilinearGrad", Attrs: Attrs{"half_pixel_centers": true}, In: []any{slopes, original},
			Want: List{Shaped(Floats(2.5, 3.5, -1.5, 6.5), 1, 2, 2, 1)}, Tolerance: 1e-5},
		{Op: "ScaleAndTranslateGrad", In: []any{slopes, original, Floats(1, 1.5), Floats(0.25, 0)},
			Want: List{Shaped(Floats(2.2121682, 6.0050516, -2.3295105, 5.11229), 1, 2, 2, 1)}, Tolerance: 1e-5},
	})
}
