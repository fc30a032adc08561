package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// predictor gives a pixel from its neighbours. Each byte is held in 16 bits.
type predictor func(left, up, corner VecVirtual) VecVirtual

// unfilter takes one pixel a turn, since each needs the one before. It reads and writes 8 bytes for any size of pixel.
func unfilter(name string, predict predictor) {
	begin(name, "func(dst, src, above *byte, step, count int)")
	step := argument("step")
	byPixel := func(name string) cursor { return cursor{Mem{Base: argument(name)}, step} }
	dst, src, above := byPixel("dst"), byPixel("src"), byPixel("above")
	widened := func(c cursor) VecVirtual {
		wide := YMM()
		VPMOVZXBW(c.Mem, wide.AsX())
		return wide
	}
	left, corner := apply(VMOVDQU, ints(0)), apply(VMOVDQU, ints(0))
	repeat(func() {
		up := widened(above)
		VPADDB(widened(src), predict(left, up, corner), left)
		VMOVDQU(up, corner)
		VMOVQ(apply(VPACKUSWB, left, left).AsX(), dst.Mem)
	}, dst, src, above)
}

func predictLeft(left, _, _ VecVirtual) VecVirtual { return left }

func predictUp(_, up, _ VecVirtual) VecVirtual { return up }

func predictMean(left, up, _ VecVirtual) VecVirtual {
	return apply(VPSRLW, apply(VPADDW, left, up), U8(1))
}

// predictPaeth is pixel.Paeth. It chooses by masks, which take less time than blends.
func predictPaeth(left, up, corner VecVirtual) VecVirtual {
	pivot := apply(VPSUBW, apply(VPSUBW, apply(VPADDW, corner, apply(VPADDW, corner, corner)), up), left)
	low, high := apply(VPMINSW, left, up), apply(VPMAXSW, left, up)
	aboveLow, belowHigh := apply(VPCMPGTW, pivot, low), apply(VPCMPGTW, high, pivot)
	unlessHigh := apply(VPXOR, apply(VPXOR, low, high), apply(VPAND, belowHigh, apply(VPXOR, low, corner)))
	return apply(VPXOR, high, apply(VPAND, aboveLow, unlessHigh))
}

// subtractPaeth takes 16 bytes a turn.
func subtractPaeth() {
	begin("subtractPaeth", "func(dst, here, left, up, corner *byte, count int)")
	dst, here := newCursor("dst", 16), newCursor("here", 16)
	left, up, corner := newCursor("left", 16), newCursor("up", 16), newCursor("corner", 16)
	widened := func(c cursor) VecVirtual { return apply(VPMOVZXBW, c.Mem) }
	repeat(func() {
		storeBytes(dst.Mem, apply(VPSUBB, widened(here), predictPaeth(widened(left), widened(up), widened(corner))))
	}, dst, here, left, up, corner)
}
