package summary

import (
	"fmt"
	"math"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/codec"
	"libtfgo/runtime/kernels/signal"
	"libtfgo/runtime/op"
)

// eachMember calls describe on up to limit members of a batch. Input first is the tag, and the next is the batch. If
// limit is above 1, each member's tag ends with its number.
func eachMember(c *op.Call, first, limit int, kind string, describe func(*tensor.Tensor) *value) (values []*value) {
	tag, batch := op.Scalar[string](&c.Shapes, first)+"/"+kind, c.In(first+1)
	shape := batch.Shape()[1:]
	for i := range min(limit, batch.Dim(0)) {
		status.Check(c.Team().Cancel.Err())
		v := describe(c.Own(batch.View(i*shape.Count(), shape)))
		v.Tag = []byte(tag)
		if limit > 1 {
			v.Tag = fmt.Appendf(v.Tag, "/%d", i)
		}
		values = append(values, v)
	}
	return values
}

func images(a *op.Attrs) describer {
	limit := a.Int("max_images")
	var fixedColor *tfpb.TensorProto
	if a.Has("bad_color") {
		fixedColor = a.Tensor("bad_color")
	}
	return func(c *op.Call, first int) []*value {
		shape := c.Ranked(first+1, 4)
		channels := shape[3]
		if channels != 1 && channels != 3 && channels != 4 || shape[1:].Count() == 0 ||
			max(shape[1], shape[2]) > math.MaxInt32 {
			status.Refusef("tensor must hold images that have pixels of 1, 3 or 4 channels, got shape %v", shape)
		}
		badColor := c.In(c.NumInputs() - 1)
		if fixedColor != nil {
			badColor = c.Own(status.Must(tensor.FromProto(fixedColor)))
		}
		return eachMember(c, first, limit, "image", func(pixels *tensor.Tensor) *value {
			if pixels.DType() != tensor.Uint8 {
				if badColor.DType() != tensor.Uint8 || badColor.Count() < channels {
					status.Refusef("bad_color must hold at least %d uint8 levels, got %v", channels, badColor)
				}
				levels := tensor.Data[float32](c.Converted(pixels, tensor.Float32))
				pixels = c.Temp(tensor.Uint8, pixels.Shape()...)
				stretch(pixels.Bytes(), levels, badColor.Bytes()[:channels])
			}
			const defaultCompression = -1
			return &value{Value: &tfpb.Summary_Value_Image{Image: &tfpb.Summary_Image{
				Height: int32(shape[1]), Width: int32(shape[2]), Colorspace: int32(channels),
				EncodedImageString: []byte(codec.EncodePNG(c.Team(), pixels, defaultCompression)),
			}}}
		})
	}
}

// stretch scales levels to fill the range of a byte. Zero stays black or, if any level is negative, becomes grey.
func stretch(dst []byte, levels []float32, badColor []byte) {
	const negligible = 1e-6
	isBad := func(pixel []float32) bool {
		return slices.ContainsFunc(pixel, func(level float32) bool { return !finite(float64(level)) })
	}
	var low, high, scale, offset float32
	for pixel := range slices.Chunk(levels, len(badColor)) {
		if !isBad(pixel) {
			low, high = min(low, slices.Min(pixel)), max(high, slices.Max(pixel))
		}
	}
	scale = 255
	if low < 0 {
		high, scale, offset = max(high, -low), 127, 128
	}
	scale /= high
	if high < negligible {
		scale = 0
	}
	for pixel := range slices.Chunk(levels, len(badColor)) {
		copy(dst, badColor)
		if !isBad(pixel) {
			for i, level := range pixel {
				dst[i] = byte(float32(level*scale) + offset)
			}
		}
		dst = dst[len(pixel):]
	}
}

func sounds(a *op.Attrs) describer {
	limit := a.Int("max_outputs")
	return func(c *op.Call, first int) []*value {
		shape, rate := c.Shape(first+1), op.Scalar[float32](&c.Shapes, first+2)
		if valid := rate > 0; !valid || len(shape) != 2 && len(shape) != 3 {
			status.Refusef("tensor must have rank 2 or 3 and sample_rate be positive, got shape %v and %v", shape, rate)
		}
		channels := shape[2:].Count()
		return eachMember(c, first, limit, "audio", func(sound *tensor.Tensor) *value {
			file := signal.EncodeWAV(tensor.Data[float32](sound), channels, int(max(math.RoundToEven(float64(rate)), 1)))
			return &value{Value: &tfpb.Summary_Value_Audio{Audio: &tfpb.Summary_Audio{
				SampleRate: rate, NumChannels: int64(channels), LengthFrames: int64(shape[1]),
				EncodedAudioString: file, ContentType: "audio/wav",
			}}}
		})
	}
}
