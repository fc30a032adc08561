// Package codec reads and writes image files with the pixels that TensorFlow gives. Before it decodes a file, it
// checks that the file is long enough for the size that it declares, so a small file cannot claim much memory.
package codec

import (
	"cmp"
	"fmt"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/jpeg"
)

// Format is a kind of image file.
type Format string

// The formats.
const (
	Unknown Format = "unknown"
	JPEG    Format = "JPEG"
	PNG     Format = "PNG"
	GIF     Format = "GIF"
	BMP     Format = "BMP"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// FormatOf tells the format of a file from its first bytes.
func FormatOf(contents string) Format {
	switch {
	case strings.HasPrefix(contents, "\xff\xd8\xff"):
		return JPEG
	case strings.HasPrefix(contents, pngSignature):
		return PNG
	case strings.HasPrefix(contents, "GIF8"):
		return GIF
	case strings.HasPrefix(contents, "BM"):
		return BMP
	}
	return Unknown
}

// Options says what to make of a file. Each format reads those that apply to it.
type Options struct {
	// Channels is 1 for grey, 3 for RGB, 4 for RGBA, or 0 for what the file has.
	Channels int
	// Wide asks for the pixels of a PNG as uint16.
	Wide bool
	// FirstFrame leaves out the rest of an animation.
	FirstFrame bool
	JPEG       jpeg.Options
}

// decoding is one call of Decode.
type decoding struct {
	Options
	team     parallel.Team
	contents string
	frames   *tensor.Tensor
}

// Decode returns the pixels of a file as [frames, height, width, channels]. The caller releases them.
func Decode(team parallel.Team, contents string, options Options) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	d, format := &decoding{Options: options, team: team, contents: contents}, FormatOf(contents)
	decode := map[Format]func(){JPEG: d.jpeg, PNG: d.png, GIF: d.gif, BMP: d.bmp}[format]
	if decode == nil {
		return nil, status.Invalidf("the data is not a JPEG, PNG, GIF or BMP image")
	}
	if err := status.Try(decode); err != nil {
		d.frames.Release()
		return nil, fmt.Errorf("cannot decode the %s image of %d bytes: %w", format, len(contents), err)
	}
	return d.frames, nil
}

func (d *decoding) allocate(dtype tensor.DType, frames, height, width, channels int) *tensor.Tensor {
	d.frames = status.Must(tensor.New(dtype, tensor.Shape{frames, height, width, channels}))
	return d.frames
}

// reader returns the contents as a stream that ends when the team is cancelled.
func (d *decoding) reader() cancellable { return cancellable{strings.NewReader(d.contents), d.team} }

type cancellable struct {
	contents *strings.Reader
	team     parallel.Team
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.team.Cancel.Err(); err != nil {
		return 0, err
	}
	return c.contents.Read(p)
}

// admit throws for an image that is empty, too large, or has more pixels than the file's bytes could hold. It also
// checks that there is memory to decode it, at workPerPixel bytes a pixel.
func (d *decoding) admit(height, width int, leastBytesPerPixel float64, workPerPixel int) {
	switch pixels := float64(height) * float64(width); {
	case height <= 0 || width <= 0 || pixels > limits.ImagePixels:
		status.Refusef("it declares %d rows of %d pixels, and must have from 1 to %d pixels",
			height, width, limits.ImagePixels)
	case pixels*leastBytesPerPixel > float64(len(d.contents)):
		status.Refusef("it declares %d rows of %d pixels, and is too short to hold them", height, width)
	}
	status.Check(buffer.Check(height*width, workPerPixel))
}

func (d *decoding) jpeg() {
	const leastBytesPerPixel = 1.0 / 8 / 64 // Each block of 64 pixels takes a bit at least.
	file := status.Must(jpeg.Open(d.contents))
	d.admit(file.Height, file.Width, leastBytesPerPixel, 3*file.Components())
	channels := cmp.Or(d.Channels, min(file.Components(), 3))
	status.Check(file.Decode(d.team, d.JPEG, channels, func(height, width int) []byte {
		return d.allocate(tensor.Uint8, 1, height, width, channels).Bytes()
	}))
}

// checkDecoded throws if a decoder of another package failed, because it was cancelled or the file is damaged.
func (d *decoding) checkDecoded(err error) {
	if err != nil {
		status.Check(d.team.Cancel.Err())
		status.Refusef("it is damaged or of an unsupported kind: %v", err)
	}
}

var errCutShort = status.Invalidf("it is cut short")

// bigEndian and littleEndian read all of field as an unsigned number.
func bigEndian(field string) (value int) {
	for i := range len(field) {
		value = value<<8 | int(field[i])
	}
	return value
}

func littleEndian(field string) (value int) {
	for i := range len(field) {
		value |= int(field[i]) << (8 * i)
	}
	return value
}
