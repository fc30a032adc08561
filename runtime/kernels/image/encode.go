package image

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/codec"
	"libtfgo/runtime/kernels/image/jpeg"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "EncodePng", New: newEncodePng},
		op.Def{Name: "EncodeJpeg", New: newEncodeJpeg},
		op.Def{Name: "EncodeJpegVariableQuality", New: op.Fixed(shapeEncodeJpeg, runEncodeJpegVariableQuality)},
	)
}

func newEncodePng(a *op.Attrs) op.Kernel {
	level := a.Int("compression")
	if level < -1 || level > 9 {
		status.Refusef("compression must be from -1 to 9, got %d", level)
	}
	shape := func(s *op.Shapes) {
		images := s.AtLeast(0, 3)
		batch := len(images) - 3
		if images[batch+2] > 4 || images.Count() == 0 || max(images[batch], images[batch+1]) > maxSide {
			status.Refusef("image must have pixels of 1 to 4 channels, and at most %d a side, got shape %v", maxSide, images)
		}
		s.Set(0, images[:batch]...)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		images, files := c.In(0), op.Out[string](c, 0)
		one := images.Shape()[images.Rank()-3:]
		c.Team().Tasks(len(files), func(_, i int) {
			image := images.View(i*one.Count(), one)
			defer image.Release()
			files[i] = codec.EncodePNG(c.Team(), image, level)
		})
	}}
}

func shapeEncodeJpeg(s *op.Shapes) {
	s.ScalarsFrom(1)
	if image := s.Ranked(0, 3); !tensor.SizesMatch(image[2], 1) && image[2] != 3 {
		status.Refusef("the image must have 1 or 3 channels, got shape %v", image)
	}
	op.ShapesScalar(s)
}

func newEncodeJpeg(a *op.Attrs) op.Kernel {
	a.Ignore("optimize_size") // It would change the length of the file, and none of its pixels.
	options := jpeg.Settings{
		Progressive: a.Bool("progressive"), FullChroma: !a.Bool("chroma_downsampling"),
		Quality: a.Int("quality"), PerCentimetre: a.String("density_unit") == "cm",
		XDensity: a.Int("x_density"), YDensity: a.Int("y_density"), XMP: a.String("xmp_metadata"),
	}
	format := a.String("format")
	return op.Kernel{Shape: shapeEncodeJpeg, Run: func(c *op.Call) {
		if format != "" && (format == "rgb") != (c.In(0).Dim(2) == 3) {
			status.Refusef("the format %q does not suit an image of %d channels", format, c.In(0).Dim(2))
		}
		op.Out[string](c, 0)[0] = jpeg.Encode(c.Team(), c.In(0), options)
	}}
}

func runEncodeJpegVariableQuality(c *op.Call) {
	op.Out[string](c, 0)[0] = jpeg.Encode(c.Team(), c.In(0), jpeg.Settings{
		Quality: c.Int(1), XDensity: 300, YDensity: 300,
	})
}
