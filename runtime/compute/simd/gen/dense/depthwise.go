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

// allOverlaps emits the weighted sums of common widths, and returns the statements that install them.
func allOverlaps(t isa.Target) string {
	var table strings.Builder
	for _, kind := range []struct {
		fold string
		taps int
	}{{weightedSum, 3}, {weightedSum, 5}, {weightedSum, 7}, {groupSum, 3}} {
		for stride := 1; stride <= 2; stride++ {
			for pixels := minOverlapPixels; pixels <= windowPixels; pixels++ {
				name := fmt.Sprintf("overlap%s%dBy%dx%d", strings.TrimPrefix(kind.fold, weightedSum), kind.taps, stride, pixels)
				w := window{arguments: start(t, name, "Windows"), fold: kind.fold, pixels: pixels}
				overlap{window: w, width: kind.taps, stride: stride}.emit()
				fmt.Fprintf(&table, "overlaps[%s][%s][%d][%d][%d] = %s\n",
					t.Name, kind.fold, kind.taps, stride, pixels, t.Symbol(name))
			}
		}
	}
	return table.String()
}

// overlap emits a weighted sum that loads each input once for all the windows of a group that hold it.
type overlap struct {
	window
	width, stride int

	pixelBytes Register
	outside    [2]Register
}

func (o overlap) emit() {
	count, whole := local(copyOf(o.field("Count"))), local(wholeBytes(o.Target, o.field("Channels"), o.Bytes))
	clamp := o.clampFromStack()
	o.pixelBytes = copyOf(o.field("TapStrides", 2))
	o.outside = [...]Register{copyOf(o.field("Outside", 0)), copyOf(o.field("Outside", 1))}
	o.prepareGroups()
	countDown(count, func() {
		acrossRow(o.Target, o.field("Channels"), whole, func(a access, offset Register) {
			sums := o.Vecs(o.pixels)
			for _, sum := range sums {
				o.Zero(sum)
			}
			line, weights := o.fieldPlus("In", offset), o.fieldPlus("Weights", offset)
			countDown(copyOf(o.field("Taps", 1)), func() {
				o.line(a, sums, line, weights)
				ADDQ(o.field("TapStrides", 1), line)
			})
			o.finishChannels(a, sums, offset)
			clamp(sums)
			out, outStride := o.fieldPlus("Out", offset), copyOf(o.field("OutStride"))
			for _, sum := range sums {
				a.store(Mem{Base: out}, sum)
				ADDQ(outStride, out)
			}
		})
		o.nextGroup()
	})
	isa.End()
}

// line adds one line of taps, and moves weights to the next.
func (o overlap) line(a access, sums []VecVirtual, in, weights Register) {
	if o.fold == groupSum {
		o.eachMember(weights, func(lanes VecVirtual, row Register) {
			factors := o.factors(a, o.width, copyOf(row))
			o.columns(sums, factors, 0, copyOf(in), func(src Mem) VecVirtual { return a.permuted(src, lanes) })
		})
		ADDQ(o.field("WeightStrides", 1), weights)
		return
	}
	most := o.Registers - o.pixels - 2 // An input and a mask need registers too.
	for first := 0; first < o.width; first += most {
		o.columns(sums, o.factors(a, min(most, o.width-first), weights), first, copyOf(in), a.load)
	}
}

// factors loads the weights of some taps, and moves weights past them.
func (o overlap) factors(a access, count int, weights Register) []VecVirtual {
	factors, stride := make([]VecVirtual, count), copyOf(o.field("WeightStrides", 2))
	for tap := range factors {
		factors[tap] = a.load(Mem{Base: weights})
		ADDQ(stride, weights)
	}
	return factors
}

// columns adds the taps of one line from first on, as far as there are factors.
func (o overlap) columns(sums, factors []VecVirtual, first int, in Register, load func(Mem) VecVirtual) {
	columns := (o.pixels-1)*o.stride + o.width
	for range first {
		ADDQ(o.pixelBytes, in)
	}
	for column := first; column < (o.pixels-1)*o.stride+first+len(factors); column++ {
		inward, skip := min(column, columns-1-column), isa.NewLabel("skip")
		if inward < o.width/2 {
			CMPQ(o.outside[2*column/columns], U8(inward))
			JGT(LabelRef(skip))
		}
		x := load(Mem{Base: in})
		for i, sum := range sums {
			if tap := column - i*o.stride - first; tap >= 0 && tap < len(factors) {
				o.AddProduct(sum, x, factors[tap])
			}
		}
		if inward < o.width/2 {
			Label(skip)
		}
		ADDQ(o.pixelBytes, in)
	}
}
