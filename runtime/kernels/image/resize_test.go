package image

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// grey returns a batch of one image with one channel.
func grey(height, width int, levels ...float32) *tensor.Tensor {
	return Shaped(Floats(levels...), 1, height, width, 1)
}

func TestResampling(t *testing.T) {
	ramp, square, whole := grey(1, 2, 0, 4), grey(2, 2, 1, 2, 3, 4), Shaped(Floats(0, 0, 1, 1), 1, 4)
	shift := func(mode string) Attrs { return Attrs{"interpolation": "BILINEAR", "fill_mode": mode} }
	shifted := []any{
		grey(1, 3, 1, 2, 3), Shaped(Floats(1, 0, 2, 0, 1, 0, 0, 0), 1, 8), Ints(1, 3), tensor.Scalar[float32](9),
	}
	Check(t, []Case{
		{Op: "ResizeBilinear", In: []any{ramp, Ints(1, 4)}, Want: List{grey(1, 4, 0, 2, 4, 4)}},
		{Op: "ResizeBilinear", Attrs: Attrs{"half_pixel_centers": true}, In: []any{As(tensor.Uint8, ramp), Ints(1, 4)},
			Want: List{grey(1, 4, 0, 1, 3, 4)}},
		{Op: "ResizeBilinear", Attrs: Attrs{"align_corners": true}, In: []any{ramp, Ints(1, 5)},
			Want: List{grey(1, 5, 0, 1, 2, 3, 4)}},
		{Op: "ResizeBilinear", In: []any{ramp, Ints(0, 4)}, Code: status.InvalidArgument, Says: "[0 4]"},
		{Op: "ResizeBilinear", In: []any{ramp, Ints(1<<30, 1<<20)}, Code: status.ResourceExhausted},
		{Op: "ResizeNearestNeighbor", In: []any{square, Ints(1, 4)}, Want: List{grey(1, 4, 1, 1, 2, 2)}},
		{Op: "ResizeNearestNeighborGrad", In: []any{grey(1, 4, 1, 2, 3, 4), Ints(1, 2)}, Want: List{grey(1, 2, 3, 7)}},
		{Op: "ResizeArea", In: []any{square, Ints(1, 1)}, Want: List{grey(1, 1, 2.5)}},
		{Name: "one row has no corners to align", Op: "ResizeArea", Attrs: Attrs{"align_corners": true},
			In: []any{grey(1, 1, 7), Ints(2, 1)}, Want: List{grey(2, 1, 7, 7)}},
		{Op: "ResizeBicubic", In: []any{ramp, Ints(1, 4)}, Want: List{grey(1, 4, 0, 2, 4, 4.375)}},
		{Op: "ScaleAndTranslate", Attrs: Attrs{"kernel_type": "box"},
			In: []any{square, Ints(1, 1), Floats(0.5, 0.5), Floats(0, 0)}, Want: List{grey(1, 1, 2.5)}},
		{Op: "CropAndResize", In: []any{square, whole, Ints(0), Ints(1, 3)}, Want: List{grey(1, 3, 2, 2.5, 3)}},
		{Op: "CropAndResize", Attrs: Attrs{"extrapolation_value": -1.0},
			In: []any{square, Shaped(Floats(0, 0, 0, 2), 1, 4), Ints(0), Ints(1, 3)}, Want: List{grey(1, 3, 1, 2, -1)}},
		{Op: "CropAndResize", In: []any{square, whole, Ints(1), Ints(1, 3)},
			Code: status.OutOfRange, Says: "box_ind[0] is 1"},
		{Op: "CropAndResizeGradImage", Attrs: Attrs{"T": tensor.Float32},
			In: []any{grey(1, 1, 4), whole, Ints(0), Ints(1, 2, 2, 1)}, Want: List{grey(2, 2, 1, 1, 1, 1)}},
		{Op: "CropAndResizeGradBoxes", In: []any{grey(1, 1, 1), square, whole, Ints(0)},
			Want: List{Shaped(Floats(1, 0.5, 1, 0.5), 1, 4)}},
		{Op: "ImageProjectiveTransformV3", Attrs: shift("CONSTANT"), In: shifted, Want: List{grey(1, 3, 3, 9, 9)}},
		{Op: "ImageProjectiveTransformV3", Attrs: shift("REFLECT"), In: shifted, Want: List{grey(1, 3, 3, 3, 2)}},
		{Op: "ImageProjectiveTransformV3", Attrs: shift("MIRROR"), In: shifted, Code: status.InvalidArgument, Says: "MIRROR"},
		{Op: "ExtractGlimpseV2",
			Attrs: Attrs{"centered": false, "normalized": false, "uniform_noise": false, "noise": "zero"},
			In:    []any{square, Ints(1, 2), Shaped(Floats(1, 1), 1, 2)}, Want: List{grey(1, 2, 4, 0)}},
		{Op: "ExtractImagePatches",
			Attrs: Attrs{
				"ksizes": []int{1, 1, 2, 1}, "strides": []int{1, 1, 1, 1}, "rates": []int{1, 1, 1, 1}, "padding": "SAME",
			},
			In: []any{square}, Want: List{Shaped(Floats(1, 2, 2, 0, 3, 4, 4, 0), 1, 2, 2, 2)}},
		{Name: "sparse windows are centred", Op: "ExtractVolumePatches",
			Attrs: Attrs{"ksizes": []int{1, 1, 1, 1, 1}, "strides": []int{1, 1, 3, 1, 1}, "padding": "SAME"},
			In:    []any{Iota(1, 1, 3, 1, 1)}, Want: List{Shaped(Floats(1), 1, 1, 1, 1, 1)}},
	})
}

func inner(a, b *tensor.Tensor) (sum float64) {
	for i, x := range tensor.Data[float32](a) {
		sum += float64(x * tensor.Data[float32](b)[i])
	}
	return sum
}

// A resize is linear, so its gradient must be its transpose.
func TestGradientsAreTransposes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := func(name string) int { return rapid.IntRange(1, 9).Draw(t, name) }
		name := rapid.SampledFrom([]string{"ResizeBilinear", "ResizeBicubic", "ScaleAndTranslate"}).Draw(t, "op")
		attrs, rest := Attrs{"half_pixel_centers": rapid.Bool().Draw(t, "half")}, []any{}
		if name == "ScaleAndTranslate" {
			attrs, rest = nil, []any{Floats(0.7, 1.6), Floats(0.3, -0.4)}
		}
		channels := 2*side("channels") - 1
		x, y := Random(1, 2, side("height"), side("width"), channels), Random(2, 2, side("rows"), side("columns"), channels)
		forward := Run(t, NewEnv(), name, attrs, append([]any{x, Ints(int32(y.Dim(1)), int32(y.Dim(2)))}, rest...)...)[0]
		backward := Run(t, NewEnv(), name+"Grad", attrs, append([]any{y, x}, rest...)...)[0]
		if a, b := inner(forward, y), inner(x, backward); math.Abs(a-b) > 1e-3 {
			t.Fatalf("the inner products are %v and %v", a, b)
		}
	})
}

// Large results are filled in bands of lines, and small images go together.
func TestPatchesOfLargeImagesAndBatches(t *testing.T) {
	s := NewScript(t)
	attrs := Attrs{
		"ksizes": []int{1, 3, 3, 1}, "strides": []int{1, 1, 1, 1}, "rates": []int{1, 2, 1, 1}, "padding": "SAME",
	}
	for _, shape := range []tensor.Shape{{2, 90, 100, 1}, {301, 5, 6, 1}} {
		height, width := shape[1], shape[2]
		want := make([]float32, 9*shape.Count())
		for i := range want {
			pixel, down, across := i/9, 2*(i%9/3-1), i%3-1
			if y, x := pixel/width%height+down, pixel%width+across; y >= 0 && y < height && x >= 0 && x < width {
				want[i] = float32(pixel + down*width + across)
			}
		}
		s.Gives(Shaped(Floats(want...), shape[0], height, width, 9), "ExtractImagePatches", attrs, Iota(shape...))
	}
}
