package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// fromYCbCr takes 16 pixels a turn. A weight that does not fit in 16 bits is split into a whole part and the rest.
func fromYCbCr() {
	begin("fromYCbCr", "func(dst, luma, blueness, redness *byte, count int)")
	dst, luma := newCursor("dst", 48), newCursor("luma", 16)
	blueness, redness := newCursor("blueness", 16), newCursor("redness", 16)
	repeat(func() {
		centred := func(c cursor) VecVirtual { return apply(VPSUBW, apply(VPMOVZXBW, c.Mem), pairs(128, 128)) }
		y, cb, cr := apply(VPMOVZXBW, luma.Mem), centred(blueness), centred(redness)
		low, high := apply(VPUNPCKLWD, cb, cr), apply(VPUNPCKHWD, cb, cr)
		channel := func(whole VecVirtual, weights Mem) VecVirtual {
			part := func(both VecVirtual) VecVirtual {
				return apply(VPSRAD, add(apply(VPMADDWD, both, weights), ints(1<<15)), U8(16))
			}
			return apply(VPADDW, whole, apply(VPACKSSDW, part(low), part(high)))
		}
		red := channel(apply(VPADDW, y, cr), pairs(0, 91881-1<<16))
		green := channel(apply(VPSUBW, y, cr), pairs(-22554, -46802+1<<16))
		blue := channel(apply(VPADDW, y, apply(VPADDW, cb, cb)), pairs(116130-2<<16, 0))
		storePixels(dst.Mem, [2]VecVirtual{apply(VPACKUSWB, red, green), apply(VPACKUSWB, blue, blue)})
	}, dst, luma, blueness, redness)
}

// storePixels interleaves channels. Each half of the first vector has 8 of red and 8 of green; the second has blue.
func storePixels(dst Mem, channels [2]VecVirtual) {
	bytesFrom := func(first int) VecVirtual {
		pick := func(source int) VecVirtual {
			return apply(VPSHUFB, channels[source], indexes(func(_, i int) int {
				if pixel, channel := (first+i)/3, (first+i)%3; pixel < 8 && channel/2 == source {
					return channel%2*8 + pixel
				}
				return none
			}))
		}
		return apply(VPOR, pick(0), pick(1))
	}
	head, tail := bytesFrom(0), bytesFrom(16)
	VMOVDQU(head.AsX(), dst)
	VMOVQ(tail.AsX(), dst.Offset(16))
	VEXTRACTI128(U8(1), head, dst.Offset(24))
	VMOVQ(upperHalf(tail), dst.Offset(40))
}

// toYCbCr takes 8 pixels a turn. With the weights negated and green's in two parts, each fits in 16 bits.
func toYCbCr() {
	begin("toYCbCr", "func(luma, blueness, redness, src *byte, count int)")
	luma, blueness, redness := newCursor("luma", 8), newCursor("blueness", 8), newCursor("redness", 8)
	src := newCursor("src", 24)
	repeat(func() {
		pixels := apply(VINSERTI128, apply(VBROADCASTI128, src.Mem), src.Offset(8), U8(1))
		withGreen := func(channel int) VecVirtual {
			return apply(VPSHUFB, pixels, indexes(func(half, i int) int {
				first := 4*half + i/4*3
				return [4]int{first + channel, none, first + 1, none}[i%4]
			}))
		}
		redAndGreen, blueAndGreen := withGreen(0), withGreen(2)
		mix := func(red, green, blue, offset int) VecVirtual {
			first := apply(VPMADDWD, redAndGreen, pairs(-red, -green/2))
			second := apply(VPMADDWD, blueAndGreen, pairs(-blue, green/2-green))
			return apply(VPSRAD, sub(apply(VMOVDQU, ints(offset)), add(first, second)), U8(16))
		}
		const half, centre = 1 << 15, 128<<16 + 1<<15 - 1
		y, cb, cr := mix(19595, 38470, 7471, half), mix(-11059, -21709, 32768, centre), mix(32768, -27439, -5329, centre)
		packed := apply(VPACKUSWB, apply(VPACKSSDW, y, cb), apply(VPACKSSDW, cr, cr))
		upper, planes := upperHalf(packed), XMM()
		VPUNPCKLDQ(upper, packed.AsX(), planes)
		VMOVQ(planes, luma.Mem)
		VPEXTRQ(U8(1), planes, blueness.Mem)
		VPUNPCKHDQ(upper, packed.AsX(), planes)
		VMOVQ(planes, redness.Mem)
	}, luma, blueness, redness, src)
}

// halve gives 16 samples a turn.
func halve() {
	begin("halve", "func(dst, top, bottom *byte, count int)")
	dst, top, bottom := newCursor("dst", 16), newCursor("top", 32), newCursor("bottom", 32)
	repeat(func() {
		sums := func(c cursor) VecVirtual { return apply(VPMADDUBSW, apply(VMOVDQU, c.Mem), ints(0x01010101)) }
		means := apply(VPSRLW, apply(VPADDW, apply(VPADDW, sums(top), sums(bottom)), pairs(1, 2)), U8(2))
		storeBytes(dst.Mem, means)
	}, dst, top, bottom)
}

// double takes 16 samples a turn, and also reads the one before and the one after.
func double() {
	begin("double", "func(dst, near, far *byte, count int, biases *[2]int16)")
	dst, near, far := newCursor("dst", 32), newCursor("near", 16), newCursor("far", 16)
	biases := Mem{Base: argument("biases")}
	leftBias, rightBias := apply(VPBROADCASTW, biases), apply(VPBROADCASTW, biases.Offset(2))
	tripled := func(x VecVirtual) VecVirtual { return apply(VPADDW, x, apply(VPADDW, x, x)) }
	repeat(func() {
		column := func(x int) VecVirtual {
			return apply(VPADDW, tripled(apply(VPMOVZXBW, near.Offset(x))), apply(VPMOVZXBW, far.Offset(x)))
		}
		here := tripled(column(0))
		towards := func(x int, bias VecVirtual) VecVirtual {
			return apply(VPSRLW, apply(VPADDW, apply(VPADDW, here, bias), column(x)), U8(4))
		}
		VMOVDQU(apply(VPOR, towards(-1, leftBias), apply(VPSLLW, towards(1, rightBias), U8(8))), dst.Mem)
	}, dst, near, far)
}
