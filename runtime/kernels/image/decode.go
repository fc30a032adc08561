package image

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/codec"
	"libtfgo/runtime/kernels/image/jpeg"
	"libtfgo/runtime/op"
)

func init() {
	// Old graphs feed JPEG, PNG and GIF files to whichever of the three ops they have.
	photos := []codec.Format{codec.JPEG, codec.PNG, codec.GIF}
	op.Register(
		op.Def{Name: "DecodeImage", New: newDecoder(codec.JPEG, codec.PNG, codec.GIF, codec.BMP)},
		op.Def{Name: "DecodeJpeg", New: newDecoder(photos...)},
		op.Def{Name: "DecodePng", New: newDecoder(photos...)},
		op.Def{Name: "DecodeGif", New: newDecoder(photos...)},
		op.Def{Name: "DecodeBmp", New: newDecoder(codec.BMP)},
		op.Def{Name: "DecodeAndCropJpeg", New: newDecoder(codec.JPEG)},
		op.Def{Name: "ExtractJpegShape", New: op.Fixed(shapeJpegShape, runJpegShape)},
	)
}

type decoder struct {
	formats []codec.Format
	options codec.Options
	// The result has an axis of frames always, or only for a GIF.
	alwaysAnimated, animatedGIF bool
}

func newDecoder(formats ...codec.Format) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		d := decoder{formats: formats, options: codec.Options{Channels: 3, JPEG: jpeg.Options{Ratio: 1, SmoothChroma: true}}}
		d.alwaysAnimated = !a.Has("channels")
		if !d.alwaysAnimated {
			d.options.Channels = a.Int("channels")
		}
		if a.Has("expand_animations") {
			d.animatedGIF = a.Bool("expand_animations")
			d.options.FirstFrame = !d.animatedGIF
		}
		d.options.Wide = a.Has("dtype") && a.Type("dtype") != tensor.Uint8
		if !slices.Contains([]int{0, 1, 3, 4}, d.options.Channels) {
			status.Refusef("channels must be 0, 1, 3 or 4, got %d", d.options.Channels)
		}
		if a.Has("ratio") {
			readJpegOptions(a, &d.options.JPEG)
		}
		return op.Kernel{Shape: d.shape, Run: d.run}
	}
}

func readJpegOptions(a *op.Attrs, options *jpeg.Options) {
	options.Ratio, options.SmoothChroma = a.Int("ratio"), a.Bool("fancy_upscaling")
	options.Partial = a.Bool("try_recover_truncated")
	a.Ignore("acceptable_fraction") // A recovered image has all its rows, and those that were lost are grey.
	if !slices.Contains([]int{1, 2, 4, 8}, options.Ratio) {
		status.Refusef("ratio must be 1, 2, 4 or 8, got %d", options.Ratio)
	}
	method := a.String("dct_method")
	options.Accurate = method == "INTEGER_ACCURATE"
	if !options.Accurate && method != "" && method != "INTEGER_FAST" {
		status.Refusef("dct_method must be empty, INTEGER_FAST or INTEGER_ACCURATE, got %q", method)
	}
}

func (d decoder) shape(s *op.Shapes) {
	s.Ranked(0, 0)
	shape := tensor.UnknownShape(4)
	if d.options.Channels > 0 {
		shape[3] = d.options.Channels
	}
	if s.NumInputs() > 1 {
		shapedAs(s, 1, 4)
		if s.Known(1) {
			copy(shape[1:3], sizesAt(s, 1, 4, 0)[2:])
		}
	}
	switch {
	case d.alwaysAnimated:
		s.Set(0, shape...)
	case !d.animatedGIF:
		s.Set(0, shape[1:]...)
	}
}

func (d decoder) run(c *op.Call) {
	contents := op.In[string](c, 0)[0]
	format := codec.FormatOf(contents)
	if !slices.Contains(d.formats, format) {
		status.Refusef("contents must be an image in one of the formats %v, got %v data that starts with %.16q",
			d.formats, format, contents)
	}
	options := d.options
	if c.NumInputs() > 1 {
		options.JPEG.Window = c.Ints(1)
	}
	frames := c.Own(status.Must(codec.Decode(c.Team(), contents, options)))
	if animated := d.alwaysAnimated || d.animatedGIF && format == codec.GIF; !animated {
		if frames.Dim(0) != 1 {
			status.Refusef("the GIF has %d frames; use DecodeGif or DecodeImage for an animation", frames.Dim(0))
		}
		frames = c.Reshaped(frames, frames.Shape()[1:]...)
	}
	pixels := c.SetOut(0, c.Converted(frames, c.OutType(0)))
	switch {
	case pixels == frames:
	case pixels.DType() == tensor.Uint16:
		scaleAll(tensor.Data[uint16](pixels), 256)
	case frames.DType() == tensor.Uint8:
		scaleAll(tensor.Data[float32](pixels), 1.0/0xff)
	default:
		scaleAll(tensor.Data[float32](pixels), 1.0/0xffff)
	}
}

func scaleAll[T uint16 | float32](values []T, factor T) {
	for i := range values {
		values[i] *= factor
	}
}

func shapeJpegShape(s *op.Shapes) {
	s.Ranked(0, 0)
	s.Set(0, 3)
}

func runJpegShape(c *op.Call) {
	file := status.Must(jpeg.Open(op.In[string](c, 0)[0]))
	shape := c.Own(tensor.Vector(int32(file.Height), int32(file.Width), int32(file.Components())))
	c.SetOut(0, c.Converted(shape, c.OutType(0)))
}
