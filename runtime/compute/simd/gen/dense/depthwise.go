package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

const minOverlapPixels = 4

// allOverlaps emits the depthwise convolutions of common widths, and returns the statements that install them.
func allOverlaps(t isa.Target) string {
	var table strings.Builder
	for _, taps := range []int{3, 5} {
		for stride := 1; stride <= 2; stride++ {
			for pixels := minOverlapPixels; pixels <= windowPixels; pixels++ {
				name := fmt.Sprintf("overlap%dBy%dx%d", taps, stride, pixels)
				overlap{window{arguments: start(t, name, "Windows"), pixels: pixels}, taps, stride}.emit()
				fmt.Fprintf(&table, "overlaps[%s][%d][%d][%d] = %s\n", t.Name, taps, stride, pixels, t.Symbol(name))
			}
		}
	}
	return table.String()
}

// overlap emits a weighted sum that loads each input once for all the windows of a group that hold it.
type overlap struct {
	window
	width, stride int
}

func (o overlap) emit() {
	count, whole := local(copyOf(o.field("Count"))), local(wholeBytes(o.Target, o.field("Channels"), o.Bytes))
	pixelBytes, clamp := copyOf(o.field("OutStride")), o.clampFromStack()
	before, after := copyOf(o.field("Outside", 0)), copyOf(o.field("Outside", 1))
	countDown(count, func() {
		acrossRow(o.Target, o.field("Channels"), whole, func(a access, offset Register) {
			sums := o.Vecs(o.pixels)
			for _, sum := range sums {
				o.Zero(sum)
			}
			line, weights := o.fieldPlus("In", offset), o.fieldPlus("Weights", offset)
			countDown(copyOf(o.field("Taps", 1)), func() {
				o.line(a, sums, copyOf(line), weights, pixelBytes, before, after)
				ADDQ(o.field("TapStrides", 1), line)
			})
			o.finishChannels(a, sums, offset)
			clamp(sums)
			out := o.fieldPlus("Out", offset)
			for _, sum := range sums {
				a.store(Mem{Base: out}, sum)
				ADDQ(pixelBytes, out)
			}
		})
		o.nextGroup()
	})
	isa.End()
}

// line adds one line of taps, and moves weights to the next.
func (o overlap) line(a access, sums []VecVirtual, in, weights, pixelBytes, before, after Register) {
	factors, columns := make([]VecVirtual, o.width), (o.pixels-1)*o.stride+o.width
	for tap := range factors {
		factors[tap] = a.load(Mem{Base: weights})
		ADDQ(pixelBytes, weights)
	}
	for column := range columns {
		var outside Register
		inward, skip := min(column, columns-1-column), newLabel("skip")
		if inward < o.width/2 {
			outside = before
			if inward != column {
				outside = after
			}
			CMPQ(outside, U8(inward))
			JGT(LabelRef(skip))
		}
		x := a.load(Mem{Base: in})
		for i, sum := range sums {
			if tap := column - i*o.stride; tap >= 0 && tap < o.width {
				o.AddProduct(sum, x, factors[tap])
			}
		}
		if outside != nil {
			Label(skip)
		}
		ADDQ(pixelBytes, in)
	}
}
