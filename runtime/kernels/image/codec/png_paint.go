package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// rgba is a colour of 16 bits a channel, which is not multiplied by alpha.
type rgba [4]uint16

const opaque = 0xffff

// pngPainter converts the pixels of a file to the dtype and the channels that are wanted.
type pngPainter[T uint8 | uint16] struct {
	*pngFile
	channels int
	grey     func(r, g, b uint16) uint16
	// table holds the result for each value of a file whose pixels have one sample of up to 8 bits.
	table [][4]T
}

// paintPNG fills out from the rows of each pass.
func paintPNG[T uint8 | uint16](team parallel.Team, out *tensor.Tensor, file *pngFile, passes []pngPass) {
	p := &pngPainter[T]{pngFile: file, channels: out.Dim(3), grey: file.greyMixer()}
	if file.samples() == 1 && file.depth <= 8 {
		p.table = make([][4]T, 1<<file.depth)
		for value := range p.table {
			p.table[value] = p.converted(file.colorOf(value))
		}
	}
	for _, pass := range passes {
		team.For(pass.height, parallel.Grain(8*pass.width), func(start, end int) {
			for y := start; y < end; y++ {
				dst := tensor.Data[T](out)[((pass.top+y*pass.down)*file.width+pass.left)*p.channels:]
				p.paint(dst, pass.across*p.channels, pass.row(y), pass.width)
			}
		})
	}
}

// colorOf returns the colour of an index or a grey level.
func (h *pngFile) colorOf(value int) rgba {
	if h.colorType&pngPalette == 0 {
		level := uint16(value * opaque / (1<<h.depth - 1))
		return h.keyed(rgba{level, level, level, opaque})
	}
	color := rgba{3: opaque}
	for i := 0; i < 3 && 3*value < len(h.palette); i++ {
		color[i] = 0x101 * uint16(h.palette[3*value+i])
	}
	if value < len(h.alphas) {
		color[3] = 0x101 * uint16(h.alphas[value])
	}
	return color
}

// keyed makes a colour transparent if the file says so.
func (h *pngFile) keyed(color rgba) rgba {
	if h.key != nil && color == *h.key {
		color[3] = 0
	}
	return color
}

// converted returns a colour as it is stored, in its first channels.
func (p *pngPainter[T]) converted(color rgba) [4]T {
	if p.channels < 3 {
		color[0], color[1] = p.grey(color[0], color[1], color[2]), color[3]
	}
	if uint16(^T(0)) != opaque {
		return [4]T{T(color[0] >> 8), T(color[1] >> 8), T(color[2] >> 8), T(color[3] >> 8)}
	}
	return [4]T{T(color[0]), T(color[1]), T(color[2]), T(color[3])}
}

// paint converts count pixels, and stores one every stride.
func (p *pngPainter[T]) paint(dst []T, stride int, src []byte, count int) {
	samples, depth, channels := p.samples(), p.depth, p.channels
	switch {
	case p.table != nil:
		for x := range count {
			at := x * depth
			store(dst[x*stride:], &p.table[src[at>>3]<<(at&7)>>((8-depth)&7)], channels)
		}
	case depth == 8 && samples >= 3 && channels == 3:
		for x := range count {
			from, to := (*[3]byte)(src[x*samples:]), (*[3]T)(dst[x*stride:])
			to[0], to[1], to[2] = widened[T](from[0]), widened[T](from[1]), widened[T](from[2])
		}
	case depth == 16 && samples >= 3 && channels == 3:
		shift := 16 - bits.Len16(uint16(^T(0)))
		for x := range count {
			from, to := (*[6]byte)(src[2*x*samples:]), (*[3]T)(dst[x*stride:])
			for i := range to {
				to[i] = T(binary.BigEndian.Uint16(from[2*i:]) >> shift)
			}
		}
	default:
		size := depth / 8
		for x := range count {
			color := rgba{3: opaque}
			for i := range samples {
				at := (x*samples + i) * size
				color[i&3] = uint16(src[at])<<8 | uint16(src[at+size-1])
			}
			switch samples {
			case 1:
				color[1], color[2] = color[0], color[0]
			case 2:
				color[1], color[2], color[3] = color[0], color[0], color[1]
			}
			result := p.converted(p.keyed(color))
			store(dst[x*stride:], &result, channels)
		}
	}
}

func widened[T uint8 | uint16](level byte) T { return T(0x101 * uint16(level)) }

func store[T uint8 | uint16](dst []T, color *[4]T, channels int) {
	switch channels {
	case 1:
		dst[0] = color[0]
	case 2:
		dst[0], dst[1] = color[0], color[1]
	case 3:
		dst[2], dst[1], dst[0] = color[2], color[1], color[0]
	default:
		*(*[4]T)(dst) = *color
	}
}

// greyMixer returns libpng's way to turn a colour grey: at the file's depth, and in linear light if its gamma is known.
func (h *pngFile) greyMixer() func(r, g, b uint16) uint16 {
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
