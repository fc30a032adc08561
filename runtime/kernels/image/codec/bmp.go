package codec

import (
	"cmp"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// bmp reads uncompressed rows. As in TensorFlow, a pixel of one byte is a grey level whatever the palette says, and
// the fourth byte of a pixel is alpha whatever the header says. Package x/image/bmp would give other pixels.
func (d *decoding) bmp() {
	const headerSize = 32
	if len(d.contents) < headerSize {
		status.Throw(errCutShort)
	}
	field := func(at int) int { return int(int32(littleEndian(d.contents[at : at+4]))) }
	start, width, height, bits := field(10), field(18), field(22), littleEndian(d.contents[28:30])
	topDown, stored := height < 0, bits/8
	height = max(height, -height)
	if bits != 8 && bits != 24 && bits != 32 {
		status.Refusef("it has %d bits a pixel, and must have 8, 24 or 32", bits)
	}
	if d.Channels == 1 {
		status.Refusef("channels must be 0, 3 or 4 for a BMP, got 1")
	}
	d.admit(height, width, 1, 0)
	stride := (width*stored + 3) &^ 3
	if start < 0 || len(d.contents)-start != height*stride {
		status.Refusef("its %d rows of %d bytes, from offset %d, must end where the file does", height, stride, start)
	}
	channels := cmp.Or(d.Channels, stored)
	dst := d.allocate(tensor.Uint8, 1, height, width, channels).Bytes()
	for y := range height {
		row := height - 1 - y
		if topDown {
			row = y
		}
		src := d.contents[start+row*stride:]
		for x := range width {
			from := src[x*stored:][:stored]
			pixel := [4]byte{from[0], from[0], from[0], 0xff}
			if stored > 1 {
				pixel[0], pixel[1] = from[2], from[1]
				copy(pixel[3:], from[3:])
			}
			copy(dst[(y*width+x)*channels:][:channels], pixel[:])
		}
	}
}
