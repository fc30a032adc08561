package jpeg

import "libtfgo/runtime/base/status"

// The formulas are JFIF's, in 16-bit fixed point.
const half = 1 << 15

// fromRGB holds the weights of red, green and blue in luma, blueness and redness, and what is added to each.
var fromRGB = [3][4]int32{
	{19595, 38470, 7471, half},
	{-11059, -21709, 32768, 128<<16 + half - 1},
	{32768, -27439, -5329, 128<<16 + half - 1},
}

func mix(weights *[4]int32, r, g, b byte) byte {
	return byte((weights[0]*int32(r) + weights[1]*int32(g) + weights[2]*int32(b) + weights[3]) >> 16)
}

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
		dst[x] = mix(&fromRGB[0], rows[0][x], rows[1][x], rows[2][x])
	}
}

func paintYCbCr(dst []byte, rows *[4][]byte) {
	blueness, redness := rows[1][:len(rows[0])], rows[2][:len(rows[0])]
	for x, luma := range rows[0] {
		y, cb, cr, pixel := int32(luma)<<16+half, int32(blueness[x])-128, int32(redness[x])-128, (*[3]byte)(dst[3*x:])
		pixel[0], pixel[1], pixel[2] = clamp((y+91881*cr)>>16), clamp((y-22554*cb-46802*cr)>>16), clamp((y+116130*cb)>>16)
	}
}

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
