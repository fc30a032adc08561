package codec

import (
	"cmp"
	"image"
	"image/color"
	"image/png"
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// The bits of a PNG's colour type.
const (
	pngPalette = 1
	pngColor   = 2
	pngAlpha   = 4
)

// maxDeflateRatio is the most bytes that one byte of compressed data can stand for.
const maxDeflateRatio = 1032

// pngHeader is what the chunks before the pixels declare.
type pngHeader struct {
	width, height, depth int
	colorType            byte
	transparent          bool
	// gamma is the exponent that the file's levels have been raised to, or zero if it does not say.
	gamma float64
}

func readPNGHeader(contents string) (h pngHeader) {
	for rest := contents[len(pngSignature):]; len(rest) >= 12; {
		length, kind := bigEndian(rest[:4]), rest[4:8]
		if length > len(rest)-12 {
			break
		}
		data := rest[8 : 8+length]
		switch {
		case kind == "IDAT":
			return h
		case kind == "IHDR" && length == 13:
			h.width, h.height, h.depth, h.colorType = bigEndian(data[:4]), bigEndian(data[4:8]), int(data[8]), data[9]
		case kind == "tRNS":
			h.transparent = true
		case kind == "sRGB":
			h.gamma = 0.45455
		case kind == "gAMA" && length == 4 && h.gamma == 0:
			h.gamma = float64(bigEndian(data)) / 1e5
		}
		rest = rest[12+length:]
	}
	status.Throw(errCutShort)
	return h
}

// samples returns how many numbers the file stores for a pixel.
func (h pngHeader) samples() int {
	if h.colorType&pngPalette != 0 {
		return 1
	}
	return 1 + int(h.colorType&pngColor) + int(h.colorType&pngAlpha)/pngAlpha
}

func (h pngHeader) channels() int {
	switch {
	case h.colorType&pngPalette == 0:
		return h.samples()
	case h.transparent:
		return 4
	}
	return 3
}

func (d *decoding) png() {
	header := readPNGHeader(d.contents)
	leastBytesPerPixel := float64(header.depth*header.samples()) / 8 / maxDeflateRatio
	d.admit(header.height, header.width, leastBytesPerPixel, 2*max(header.depth, 8))
	decoded, err := png.Decode(d.reader())
	d.checkDecoded(err)
	dtype, convert := tensor.Uint8, convertPNG[uint8]
	if d.Wide {
		dtype, convert = tensor.Uint16, convertPNG[uint16]
	}
	out := d.allocate(dtype, 1, header.height, header.width, cmp.Or(d.Channels, header.channels()))
	convert(d.team, out, decoded, header)
}

// convertPNG copies the decoded pixels to out, converted to out's number of channels.
func convertPNG[T uint8 | uint16](team parallel.Team, out *tensor.Tensor, decoded image.Image, header pngHeader) {
	width, channels := header.width, out.Dim(3)
	read, grey := rowReader(decoded), header.greyMixer()
	shift := 16 - 8*out.DType().Size()
	team.For(header.height, parallel.Grain(8*width), func(start, end int) {
		var pixels [256][4]uint16
		for y := start; y < end; y++ {
			for left := 0; left < width; left += len(pixels) {
				run, dst := pixels[:min(len(pixels), width-left)], tensor.Data[T](out)[(y*width+left)*channels:]
				read(run, left, y)
				for x := range run {
					pixel := &run[x]
					if channels < 3 {
						pixel[0], pixel[1] = grey(pixel[0], pixel[1], pixel[2]), pixel[3]
					}
					for i, level := range pixel[:channels] {
						dst[x*channels+i] = T(level >> shift)
					}
				}
			}
		}
	})
}

// greyMixer returns libpng's way to turn a colour grey: at the file's depth, and in linear light if its gamma is known.
func (h pngHeader) greyMixer() func(r, g, b uint16) uint16 {
	const red, green, blue, one = 9797, 19234, 3737, 1 << 15
	unit, rounding := 0x101, 0
	linear := h.gamma == 0 || math.Abs(h.gamma-1) < 0.05
	if h.depth == 16 {
		unit = 1
	}
	if h.depth == 16 || !linear {
		rounding = one / 2
	}
	curve := func(exponent float64) func(int) int {
		if linear {
			return func(level int) int { return level }
		}
		top := float64(0xffff / unit)
		return func(level int) int { return int(top*math.Pow(float64(level)/top, exponent) + 0.5) }
	}
	toLight, toLevel := curve(1/h.gamma), curve(h.gamma)
	return func(r, g, b uint16) uint16 {
		if r == g && g == b {
			return r
		}
		light := red*toLight(int(r)/unit) + green*toLight(int(g)/unit) + blue*toLight(int(b)/unit)
		return uint16(toLevel((light+rounding)/one) * unit)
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

func widen(r, g, b, a byte) [4]uint16 {
	return [4]uint16{uint16(r) * 0x101, uint16(g) * 0x101, uint16(b) * 0x101, uint16(a) * 0x101}
}

// rowReader returns a function that fills run with the RGBA pixels of a decoded PNG from (x, y) on.
func rowReader(decoded image.Image) func(run [][4]uint16, x, y int) {
	switch m := decoded.(type) {
	case *image.RGBA: // It is opaque, so alpha has changed nothing.
		return rowReader((*image.NRGBA)(m))
	case *image.RGBA64:
		return rowReader((*image.NRGBA64)(m))
	case *image.NRGBA:
		return func(run [][4]uint16, x, y int) {
			src := m.Pix[m.PixOffset(x, y):]
			for i := range run {
				p := src[4*i:][:4]
				run[i] = widen(p[0], p[1], p[2], p[3])
			}
		}
	case *image.NRGBA64:
		return func(run [][4]uint16, x, y int) {
			for i := range run {
				c := m.NRGBA64At(x+i, y)
				run[i] = [4]uint16{c.R, c.G, c.B, c.A}
			}
		}
	case *image.Paletted:
		palette := paletteOf(m)
		return func(run [][4]uint16, x, y int) {
			for i, index := range m.Pix[m.PixOffset(x, y):][:len(run)] {
				p := palette[index]
				run[i] = widen(p[0], p[1], p[2], p[3])
			}
		}
	}
	grey := decoded.(image.RGBA64Image)
	return func(run [][4]uint16, x, y int) {
		for i := range run {
			level := grey.RGBA64At(x+i, y).R
			run[i] = [4]uint16{level, level, level, 0xffff}
		}
	}
}
