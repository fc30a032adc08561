package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// rowWalk goes through the rows of x in bundles of vectors. Past the end of a row it reads zeros.
type rowWalk struct {
	isa.Target
	x, stride, rows, bundles, rest Register
	// masks select the lanes of the last bundle.
	masks []isa.Mask
}

func newRowWalk(t isa.Target, vectors int) rowWalk {
	w := rowWalk{Target: t, x: parameter("x"), stride: parameter("stride")}
	w.rows, w.rest = parameter("rows"), parameter("width")
	w.bundles = wholeBytes(t, w.rest, vectors*t.Bytes)
	ANDQ(U8(vectors*t.Lanes()-1), w.rest)
	for i := range vectors {
		count, bound := copyOf(w.rest), GP64()
		XORL(bound.As32(), bound.As32())
		SUBQ(U8(i*t.Lanes()), count)
		CMOVQLT(bound, count)
		MOVQ(U32(t.Lanes()), bound)
		CMPQ(count, bound)
		CMOVQGT(bound, count)
		w.masks = append(w.masks, t.FirstLanes(count))
	}
	return w
}

// alongRow emits body for the whole bundles of a row and for the last one, and then moves to the next row.
func (w rowWalk) alongRow(body func(load func(vector int) VecVirtual, isLast bool)) {
	offset := GP64()
	XORL(offset.As32(), offset.As32())
	place := func(vector int) Mem { return plus(w.x, offset).Offset(vector * w.Bytes) }
	whileBelow(offset, w.bundles, func() {
		body(func(vector int) VecVirtual { return w.Load(place(vector)) }, false)
		ADDQ(U32(len(w.masks)*w.Bytes), offset)
	})
	ifSet(CMPQ, w.rest, func() {
		body(func(vector int) VecVirtual { return access{w.Target, &w.masks[vector]}.load(place(vector)) }, true)
	})
	LEAQ(w.Element(w.x, w.stride), w.x)
}

// measurer emits the routine behind simd.MeasureRows. Each of its ranges is that of so many rows together.
func measurer(t isa.Target) string {
	t.Func("measure", "func(dst *Range, x *T, stride, rows, width, together int)")
	w, dst := newRowWalk(t, 4), parameter("dst")
	folds := []func(dst, a, b Op){t.Min, t.Max, t.Add}
	countDown(w.rows, func() {
		totals := t.Vecs(len(folds))
		for _, total := range totals {
			t.Zero(total)
		}
		include := func(load func(int) VecVirtual, _ bool) {
			x := []VecVirtual{load(0), load(1), load(2), load(3)}
			for i, fold := range folds {
				for j := 0; j < len(x) && i == len(folds)-1; j++ {
					VANDPS(t.ConstBits(0x7fff_ffff), x[j], x[j])
				}
				low, high := t.Vec(), t.Vec()
				fold(low, x[0], x[1])
				fold(high, x[2], x[3])
				fold(low, low, high)
				fold(totals[i], totals[i], low)
			}
		}
		countDown(parameter("together"), func() { w.alongRow(include) })
		for i, fold := range folds {
			foldLanes(t, totals[i], fold)
			VMOVSS(totals[i].AsX(), Mem{Base: dst, Disp: i * t.Size})
		}
		ADDQ(U8(len(folds)*t.Size), dst)
	})
	isa.End()
	return t.Symbol("measure")
}

// foldLanes leaves the fold of all lanes in the first.
func foldLanes(t isa.Target, v VecVirtual, fold func(dst, a, b Op)) {
	other := t.Vec()
	if t.Is512() {
		VEXTRACTF64X4(U8(1), v, other.AsY())
		fold(v.AsY(), v.AsY(), other.AsY())
		VEXTRACTF32X4(U8(1), v.AsY(), other.AsX())
	} else {
		VEXTRACTF128(U8(1), v, other.AsX())
	}
	fold(v.AsX(), v.AsX(), other.AsX())
	for _, swap := range []U8{0x4e, 0xb1} {
		VPERMILPS(swap, v.AsX(), other.AsX())
		fold(v.AsX(), v.AsX(), other.AsX())
	}
}

// quantizer emits the routine behind Operand.Quantize. A bundle becomes one vector of words.
func quantizer(t isa.Target, operand string) string {
	perWord := 4
	if operand == "Int16" {
		perWord = 2
	}
	t.Func("quantize"+operand, "func(dst, x *T, dstStride, stride, rows, width int, factors *RowFactor)")
	w, dst, factors := newRowWalk(t, perWord), parameter("dst"), parameter("factors")
	lastWords := copyOf(w.rest)
	ADDQ(U8(perWord-1), lastWords)
	SHRQ(U8(perWord/2), lastWords)
	lastMask, order := t.FirstLanes(lastWords), t.Load(packedOrder(t, perWord))
	countDown(w.rows, func() {
		out, scale, offset := copyOf(dst), t.Vec(), t.Vec()
		t.Broadcast(scale, Mem{Base: factors})
		t.Broadcast(offset, Mem{Base: factors, Disp: t.Size})
		w.alongRow(func(load func(int) VecVirtual, isLast bool) {
			pair := func(first int) VecVirtual {
				low, high := load(first), load(first+1)
				for _, x := range []VecVirtual{low, high} {
					t.MulAdd(x, scale, offset)
					VCVTPS2DQ(x, x)
				}
				VPACKSSDW(high, low, low)
				return low
			}
			words := pair(0)
			if perWord == 4 {
				map[string]func(...Op){"Uint8": VPACKUSWB, "Int8": VPACKSSWB}[operand](pair(2), words, words)
			}
			VPERMD(words, order, words)
			if isLast {
				t.StoreMasked(Mem{Base: out}, words, lastMask)
				return
			}
			t.Move(Mem{Base: out}, words)
			ADDQ(U8(t.Bytes), out)
		})
		LEAQ(t.Element(dst, parameter("dstStride")), dst)
		ADDQ(U8(2*t.Size), factors)
	})
	isa.End()
	return t.Symbol("quantize" + operand)
}

// packedOrder returns the permutation that sorts the words of packed vectors. Packing works on each 16 bytes alone.
func packedOrder(t isa.Target, vectors int) Mem {
	const blockWords = 4
	run, pairs := blockWords/vectors, make([]uint64, t.Lanes()/2)
	for to := range t.Lanes() {
		vector, within := to/(t.Lanes()/vectors), to%(t.Lanes()/vectors)
		pairs[to/2] |= uint64(within/run*blockWords+vector*run+within%run) << (32 * (to % 2))
	}
	return isa.Data(t.Symbol(fmt.Sprint("packedOrder", vectors)), pairs...)
}
