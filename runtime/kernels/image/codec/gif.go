package codec

import (
	"image"
	"image/color"
	"image/gif"
	"io"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

const (
	gifScreenEnd = 13
	gifFrameWork = 6 << 10
	// A code of 12 bits stands for at most 4096 pixels.
	leastGIFBytesPerPixel = 1.5 / 4096
)

// gifOutline is what the blocks of a GIF declare. As in TensorFlow, the canvas is as large as the largest frame.
type gifOutline struct{ frames, height, width, pixels int }

// outlineGIF walks the blocks without decompressing them.
func outlineGIF(contents string) (outline gifOutline) {
	at := 0
	take := func(count int) string {
		at += count
		if at > len(contents) {
			status.Throw(errCutShort)
		}
		return contents[at-count : at]
	}
	skipPalette := func(flags byte) {
		if flags&0x80 != 0 {
			take(3 << (flags&7 + 1))
		}
	}
	skipPalette(take(gifScreenEnd)[10])
	for {
		switch kind := take(1); kind {
		case ";":
			return outline
		case ",":
			frame := take(9)
			width, height := littleEndian(frame[4:6]), littleEndian(frame[6:8])
			outline = gifOutline{
				frames: outline.frames + 1, pixels: outline.pixels + width*height,
				height: max(outline.height, height), width: max(outline.width, width),
			}
			skipPalette(frame[8])
		case "!":
		default:
			status.Refusef("it has a block of the unknown kind %q at offset %d", kind, at-1)
		}
		take(1) // The label of an extension, or the code size of a frame.
		for size := take(1)[0]; size > 0; size = take(1)[0] {
			take(int(size))
		}
	}
}

func (d *decoding) gif() {
	if d.Channels != 0 && d.Channels != 3 {
		status.Refusef("channels must be 0 or 3 for a GIF, got %d", d.Channels)
	}
	outline := outlineGIF(d.contents)
	if d.FirstFrame {
		outline.frames = min(outline.frames, 1)
	}
	if outline.frames == 0 || outline.frames > limits.GIFFrames {
		status.Refusef("it has %d frames, and must have from 1 to %d", outline.frames, limits.GIFFrames)
	}
	if float64(outline.pixels)*leastGIFBytesPerPixel > float64(len(d.contents)) {
		status.Refusef("its frames declare %d pixels, and it is too short to hold them", outline.pixels)
	}
	d.admit(outline.frames*outline.height, outline.width, 0, 5)
	status.Check(buffer.Check(outline.frames, gifFrameWork))
	frames := d.gifFrames()
	canvases := d.allocate(tensor.Uint8, len(frames), outline.height, outline.width, 3).Bytes()
	size := 3 * outline.height * outline.width
	clear(canvases[:size])
	for i, frame := range frames {
		if i > 0 {
			copy(canvases[i*size:][:size], canvases[(i-1)*size:])
		}
		paint(canvases[i*size:][:size], image.Rect(0, 0, outline.width, outline.height), frame)
	}
}

func (d *decoding) gifFrames() []*image.Paletted {
	// Package gif refuses a frame that overhangs the declared screen, so it is shown the largest screen there is.
	rest := d.reader()
	rest.contents.Reset(d.contents[10:])
	stream := io.MultiReader(strings.NewReader(d.contents[:6]+"\xff\xff\xff\xff"), rest)
	if d.FirstFrame {
		first, err := gif.Decode(stream)
		d.checkDecoded(err)
		return []*image.Paletted{first.(*image.Paletted)}
	}
	all, err := gif.DecodeAll(stream)
	d.checkDecoded(err)
	return all.Image
}

// paint draws the opaque pixels of a frame over the canvas.
func paint(canvas []byte, bounds image.Rectangle, frame *image.Paletted) {
	palette := paletteOf(frame)
	visible := frame.Rect.Intersect(bounds)
	for y := visible.Min.Y; y < visible.Max.Y; y++ {
		row := canvas[3*(y*bounds.Dx()+visible.Min.X):]
		for x, index := range frame.Pix[frame.PixOffset(visible.Min.X, y):][:visible.Dx()] {
			if entry := palette[index]; entry[3] != 0 {
				*(*[3]byte)(row[3*x:]) = [3]byte(entry[:3])
			}
		}
	}
}

// paletteOf returns the RGBA colours of an image's palette, not multiplied by alpha.
func paletteOf(m *image.Paletted) (palette [256][4]byte) {
	for i, entry := range m.Palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		palette[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	return palette
}
