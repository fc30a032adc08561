package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

const windowPixels = 8

// The folds, by their names in package simd.
const (
	weightedSum = "WeightedSum"
	mean        = "Mean"
	greatest    = "Greatest"
	groupSum    = "GroupSum"
)

// allWindows emits a routine for each fold and size of group, and returns the rows of their table.
func allWindows(t isa.Target) string {
	var table strings.Builder
	folds := []string{weightedSum, mean, greatest}
	for _, fold := range isa.Pick(t, append(folds, groupSum), folds) {
		fmt.Fprintf(&table, "%s: {\n", fold)
		for pixels := 1; pixels <= windowPixels; pixels++ {
			name := fmt.Sprintf("windows%s%d", fold, pixels)
			window{arguments: start(t, name, "Windows"), fold: fold, pixels: pixels}.emit()
			fmt.Fprintf(&table, "%s,\n", t.Symbol(name))
		}
		table.WriteString("},\n")
	}
	return table.String()
}

// window emits the routine that folds a group of windows, one vector of channels at a time.
type window struct {
	arguments
	fold   string
	pixels int

	results []VecVirtual
	// multiples holds 1, 3, 5 and 7 times InStride, from which an address can reach each window of a group.
	multiples map[int]Register
	// firstMembers holds for each lane the first lane of its group.
	firstMembers, ones Mem
}

func (w window) emit() {
	w.prepareGroups()
	count, whole := local(copyOf(w.field("Count"))), local(wholeBytes(w.Target, w.field("Channels"), w.Bytes))
	w.multiples = map[int]Register{1: copyOf(w.field("InStride"))}
	for odd := 3; odd < w.pixels; odd += 2 {
		w.multiples[odd] = GP64()
		LEAQ(Mem{Base: w.multiples[odd-2], Index: w.multiples[1], Scale: 2}, w.multiples[odd])
	}
	countDown(count, func() {
		acrossRow(w.Target, w.field("Channels"), whole, w.channels)
		w.nextGroup()
	})
	isa.End()
}

func (w window) nextGroup() {
	for _, name := range []string{"In", "Out"} {
		step := GP64()
		IMUL3Q(U8(w.pixels), w.field(name+"Stride"), step)
		ADDQ(step, w.field(name))
	}
}

// pixel returns the place in window i that corresponds to first in window 0.
func (w window) pixel(first Register, i int) Mem {
	if i == 0 {
		return Mem{Base: first}
	}
	scale := i & -i
	return Mem{Base: first, Index: w.multiples[i/scale], Scale: uint8(scale)}
}

func (w window) fieldPlus(name string, offset Register) Register {
	address := copyOf(w.field(name))
	ADDQ(offset, address)
	return address
}

func (w window) channels(a access, offset Register) {
	w.results = w.Vecs(w.pixels)
	first := w.results[0]
	w.Zero(first)
	var weights Register
	switch w.fold {
	case weightedSum, groupSum:
		weights = w.fieldPlus("Weights", offset)
	case greatest:
		w.Move(first, w.Const(isa.Pick(w.Target, -math.MaxFloat32, -math.MaxFloat64)))
	}
	for _, result := range w.results[1:] {
		w.Move(result, first)
	}
	w.taps(a, 0, w.fieldPlus("In", offset), weights)
	switch w.fold {
	case weightedSum, groupSum:
		w.finishChannels(a, w.results, offset)
		w.clamp(w.results)
	case mean:
		divisor := w.splat("Divisor")
		for _, result := range w.results {
			w.Div(result, result, divisor)
		}
	}
	out := w.fieldPlus("Out", offset)
	for _, result := range w.results {
		a.store(Mem{Base: out}, result)
		ADDQ(w.field("OutStride"), out)
	}
}

// taps emits the loop over one dimension of the window, and within it those over the next ones.
func (w window) taps(a access, dimension int, in, weights Register) {
	const dimensions = 3
	var counter Op = copyOf(w.field("Taps", dimension))
	if dimension == 0 || w.fold == groupSum { // Registers are scarce, so the counters of outer loops are on the stack.
		counter = local(counter.(Register))
	}
	countDown(counter, func() {
		switch {
		case dimension == dimensions-1 && w.fold == groupSum:
			w.eachMember(weights, func(lanes VecVirtual, weights Register) {
				weight := a.load(Mem{Base: weights})
				for i, result := range w.results {
					w.AddProduct(result, weight, a.permuted(w.pixel(in, i), lanes))
				}
			})
		case dimension == dimensions-1:
			w.tap(a, in, weights)
		case weights == nil:
			w.taps(a, dimension+1, copyOf(in), nil)
		default:
			w.taps(a, dimension+1, copyOf(in), copyOf(weights))
		}
		ADDQ(w.field("TapStrides", dimension), in)
		if weights != nil {
			ADDQ(w.field("WeightStrides", dimension), weights)
		}
	})
}

// eachMember emits a loop over the channels of a group. Body gets for each lane the lane that holds that member of
// its group, and the member's row of weights.
func (w window) eachMember(weights Register, body func(lanes VecVirtual, weights Register)) {
	lanes, row := w.Load(w.firstMembers), copyOf(weights)
	countDown(copyOf(w.field("Members")), func() {
		body(lanes, row)
		ADDQ(w.field("OutStride"), row)
		VPADDD(w.ones, lanes, lanes)
	})
}

// prepareGroups puts on the stack what eachMember needs. Members is a power of two.
func (w *window) prepareGroups() {
	if w.fold != groupSum {
		return
	}
	w.firstMembers, w.ones = AllocLocal(w.Bytes), AllocLocal(w.Bytes)
	mask, first := copyOf(w.field("Members")), GP32()
	NEGQ(mask)
	for lane := range w.Lanes() {
		MOVL(U32(lane), first)
		ANDL(mask.As32(), first)
		MOVL(first, w.firstMembers.Offset(4*lane))
		MOVL(U32(1), w.ones.Offset(4*lane))
	}
}

// permuted returns a new register with the given lanes of src.
func (a access) permuted(src Mem, lanes VecVirtual) VecVirtual {
	dst := a.Vec()
	VPERMPS(a.operand(src), lanes, dst)
	return dst
}

func (w window) tap(a access, in, weights Register) {
	var weight Op
	if weights != nil {
		weight = a.load(Mem{Base: weights})
	}
	for i, result := range w.results {
		place := w.pixel(in, i)
		switch w.fold {
		case weightedSum:
			w.AddProduct(result, weight, a.operand(place))
		case mean:
			w.Add(result, result, a.operand(place))
		default:
			w.Max(result, a.load(place), result)
		}
	}
}
