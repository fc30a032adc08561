package jpeg

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd/pixel"
)

// A painter fills a row of pixels from a row of each component that it uses.
type painter func(dst []byte, rows *[4][]byte)

// painterFor returns how to make pixels of 1 or 3 channels, and how many components that takes.
func (f *File) painterFor(channels int) (paint painter, uses int) {
	count := f.Components()
	isRGB := count == 3 && !f.jfif && (f.adobe && f.adobeTransform == 0 ||
		!f.adobe && f.components[0].id == 'R' && f.components[1].id == 'G' && f.components[2].id == 'B')
	switch {
	case channels == 1 && isRGB:
		return paintRGBAsGrey, 3
	case channels == 1 && (count == 1 || count == 3):
		return func(dst []byte, rows *[4][]byte) { copy(dst, rows[0]) }, 1
	case channels == 3 && count == 1:
		return func(dst []byte, rows *[4][]byte) { interleave(dst, rows[0], rows[0], rows[0]) }, 1
	case channels == 3 && isRGB:
		return func(dst []byte, rows *[4][]byte) { interleave(dst, rows[0], rows[1], rows[2]) }, 3
	case channels == 3 && count == 3:
		return paintYCbCr, 3
	case channels == 3 && count == 4:
		return f.paintInks, 4
	}
	status.Refusef("its %d components cannot give %d channels; channels must be 0, 1 or 3", count, channels)
	return nil, 0
}

func interleave(dst, red, green, blue []byte) {
	for x := range red {
		dst[3*x], dst[3*x+1], dst[3*x+2] = red[x], green[x], blue[x]
	}
}

func paintRGBAsGrey(dst []byte, rows *[4][]byte) {
	for x := range dst {
		dst[x] = pixel.Luma(rows[0][x], rows[1][x], rows[2][x])
	}
}

func paintYCbCr(dst []byte, rows *[4][]byte) { pixel.FromYCbCr(dst, rows[0], rows[1], rows[2]) }

// paintInks converts CMYK to RGB. Adobe's files store the inverse of each ink, perhaps as YCbCr. Others store the ink.
func (f *File) paintInks(dst []byte, rows *[4][]byte) {
	var flipColor, flipBlack byte
	switch {
	case !f.adobe:
		flipColor, flipBlack = 0xff, 0xff
		fallthrough
	case f.adobeTransform == 0:
		interleave(dst, rows[0], rows[1], rows[2])
	default:
		flipColor = 0xff
		paintYCbCr(dst, rows)
	}
	for i, level := range dst {
		dst[i] = byte(int(level^flipColor) * int(rows[3][i/3]^flipBlack) / 0xff)
	}
}
