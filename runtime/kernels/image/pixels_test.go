package image

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var number = tensor.Scalar[float32]

func TestColors(t *testing.T) {
	pixel := func(r, g, b float32) *tensor.Tensor { return Shaped(Floats(r, g, b), 1, 1, 3) }
	Check(t, []Case{
		{Op: "RGBToHSV", In: []any{pixel(0.25, 0.5, 0.5)}, Want: List{pixel(0.5, 0.5, 0.5)}},
		{Op: "HSVToRGB", In: []any{pixel(0.5, 0.5, 0.5)}, Want: List{pixel(0.25, 0.5, 0.5)}},
		{Op: "HSVToRGB", In: []any{Floats(1, 2)}, Code: status.FailedPrecondition, Says: "3 channels"},
		{Op: "AdjustHue", In: []any{pixel(1, 0, 0), number(-0.5)}, Want: List{pixel(0, 1, 1)}},
		{Op: "AdjustSaturation", In: []any{pixel(1, 0, 0), number(0.5)}, Want: List{pixel(1, 0.5, 0.5)}},
		{Op: "AdjustContrastv2", In: []any{grey(1, 2, 1, 3), number(2)}, Want: List{grey(1, 2, 0, 4)}},
		{Op: "DrawBoundingBoxes", In: []any{grey(3, 3, make([]float32, 9)...), Shaped(Floats(0, 0, 1, 2), 1, 1, 4)},
			Want: List{grey(3, 3, 1, 1, 1, 1, 0, 0, 1, 1, 1)}},
	})
}

func TestSuppression(t *testing.T) {
	// The first two boxes share a third of their union.
	boxes, scores := Shaped(Floats(0, 0, 1, 2, 1, 3, 0, 1, 5, 5, 6, 6), 3, 4), Floats(0.5, 0.75, 0.25)
	Check(t, []Case{
		{Op: "NonMaxSuppressionV3", In: []any{boxes, scores, Int(5), number(0.3), number(0)}, Want: List{Ints(1, 2)}},
		{Op: "NonMaxSuppressionV3", In: []any{boxes, scores, Int(5), number(0.4), number(0.25)}, Want: List{Ints(1, 0)}},
		{Op: "NonMaxSuppressionV3", In: []any{boxes, scores, Int(5), number(2), number(0)},
			Code: status.InvalidArgument, Says: "iou_threshold"},
		{Op: "NonMaxSuppressionV4", Attrs: Attrs{"pad_to_max_output_size": true},
			In: []any{boxes, scores, Int(3), number(0.3), number(0)}, Want: List{Ints(1, 2, 0), Int(2)}},
		{Op: "NonMaxSuppressionV5", In: []any{boxes, scores, Int(3), number(1), number(0), number(1.0 / 18)},
			Want: List{Ints(1, 2, 0), Floats(0.75, 0.25, 0.18393972), Int(3)}, Tolerance: 1e-6},
		{Op: "CombinedNonMaxSuppression",
			In: []any{
				Shaped(boxes, 1, 3, 1, 4), Shaped(Floats(0.5, 0.625, 0.75, 0, 0, 0), 1, 3, 2),
				Int(3), Int(3), number(0.3), number(0.1),
			},
			Want: List{nil, Shaped(Floats(0.75, 0.625, 0), 1, 3), Shaped(Floats(0, 1, 0), 1, 3), Ints(2)}},
	})
}

func TestPNGKeepsEveryPixel(t *testing.T) {
	s := NewScript(t)
	for _, dtype := range []tensor.DType{tensor.Uint8, tensor.Uint16} {
		for channels := 1; channels <= 4; channels++ {
			pixels := As(dtype, As(tensor.Int32, Iota(5, 17, channels)))
			s.Gives(pixels, "DecodePng", Attrs{"dtype": dtype}, s.Do("EncodePng", nil, pixels))
		}
	}
}

func TestDecoders(t *testing.T) {
	palette := color.Palette{color.Transparent, color.RGBA{9, 8, 7, 255}}
	frame := func(pixels ...byte) *image.Paletted {
		return &image.Paletted{Pix: pixels, Stride: 2, Rect: image.Rect(0, 0, 2, 1), Palette: palette}
	}
	var encoded bytes.Buffer
	status.Check(gif.EncodeAll(&encoded, &gif.GIF{Image: []*image.Paletted{frame(1, 0), frame(0, 1)}, Delay: []int{0, 0}}))
	text, levels := tensor.Scalar[string], tensor.Of[byte]
	animation, flat := text(encoded.String()), levels(tensor.Shape{1, 2, 1}, 200, 200)
	bitmap := "BM\x00\x00\x00\x00\x00\x00\x00\x00\x20\x00\x00\x00" +
		"\x00\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x01\x00\x18\x00\x00\x00" +
		"\x01\x02\x03\x00\x04\x05\x06\x00"
	photo := Run(t, NewEnv(), "EncodeJpeg", Attrs{"quality": 100}, flat)[0]
	png := tensor.Data[string](Run(t, NewEnv(), "EncodePng", nil, flat)[0])[0]
	Check(t, []Case{
		{Op: "DecodeGif", In: []any{animation},
			Want: List{levels(tensor.Shape{2, 1, 2, 3}, 9, 8, 7, 0, 0, 0, 9, 8, 7, 9, 8, 7)}},
		{Op: "DecodeImage", Attrs: Attrs{"expand_animations": false}, In: []any{animation},
			Want: List{levels(tensor.Shape{1, 2, 3}, 9, 8, 7, 0, 0, 0)}},
		{Op: "DecodePng", In: []any{animation}, Code: status.InvalidArgument, Says: "2 frames"},
		{Op: "DecodeBmp", In: []any{text(bitmap)}, Want: List{levels(tensor.Shape{2, 1, 3}, 6, 5, 4, 3, 2, 1)}},
		{Op: "DecodeBmp", In: []any{text(bitmap[:36])}, Code: status.InvalidArgument},
		{Op: "DecodeJpeg", In: []any{photo}, Want: List{flat}},
		{Op: "DecodeImage", Attrs: Attrs{"dtype": tensor.Float32}, In: []any{photo},
			Want: List{Shaped(Floats(200.0/255, 200.0/255), 1, 2, 1)}, Tolerance: 1e-6},
		{Op: "DecodeAndCropJpeg", In: []any{photo, Ints(0, 1, 1, 2)}, Code: status.InvalidArgument, Says: "crop window"},
		{Op: "ExtractJpegShape", In: []any{photo}, Want: List{Ints(1, 2, 1)}},
		{Op: "DecodeImage", In: []any{text("hello")}, Code: status.InvalidArgument, Says: "hello"},
		{Name: "a small file cannot claim much memory", Op: "DecodePng",
			In:   []any{text(png[:16] + "\x00\x00\x40\x00\x00\x00\x40\x00" + png[24:])},
			Code: status.InvalidArgument, Says: "too short"},
	})
}

// The expected pixels are those that TensorFlow 2.19.1 decodes from its own files.
func TestEncodedPixelsMatchTensorFlow(t *testing.T) {
	s, picture := NewScript(t), tensor.Of[byte](tensor.Shape{2, 3, 1}, 10, 200, 90, 30, 250, 0)
	photo := s.Do("EncodeJpeg", Attrs{"quality": 60}, picture)
	coarse := s.Do("EncodeJpegVariableQuality", nil, picture, Int(30))
	for name, c := range map[string]struct {
		file *tensor.Tensor
		want []byte
	}{
		"EncodeJpeg":                {photo, []byte{0, 247, 55, 13, 236, 5}},
		"EncodeJpegVariableQuality": {coarse, []byte{2, 236, 41, 25, 242, 20}},
		"EncodePng":                 {s.Do("EncodePng", nil, picture), picture.Bytes()},
	} {
		Shows(t, s.Do("DecodeImage", nil, c.file).Bytes(), c.want, name)
	}
	s.Gives(tensor.Of[byte](tensor.Shape{1, 2, 1}, 236, 5), "DecodeAndCropJpeg", nil, photo, Ints(1, 1, 1, 2))
}
