package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

// format is how elements lie in memory.
type format struct {
	goType string
	size   int
	// converted formats do not lie in memory as they do in lanes.
	converted bool
	// paired formats are complex numbers. A formula has a value for each of the two parts.
	paired bool
}

func (f format) parts() int {
	if f.paired {
		return 2
	}
	return 1
}

func pairs(goType string, t target) format { return format{goType, 2 * t.size, true, true} }

func native(t target) format { return format{goType: "T", size: t.size} }

var (
	halves  = format{"half", 2, true, false}
	doubles = format{"float64", 8, true, false}
	// words and bytes are the low bits of each lane.
	words = format{"uint16", 2, true, false}
	bytes = format{"uint8", 1, true, false}
	bools = format{"bool", 1, true, false}
	// singlePairs are complex64 in lanes of 8 bytes.
	singlePairs = format{"complex64", 8, true, true}
	// lows are the low halves of lanes of 8 bytes.
	lows = format{"uint32", 4, true, false}
)

func (f format) elements() string {
	if f == halves {
		return "[]uint16"
	}
	return "[]" + f.goType
}

// routine is a loop over slices. It stores the formula's values, or folds them into one result, or both.
type routine struct {
	// owner is the path to the struct, within simd.SliceRoutines, that has the field name.
	owner, name string
	// variant tells apart routines of one name and size.
	variant string
	in      []format
	out     *format
	build   func(e *formula, in []value) []value
	// fold combines values, starting from the bits of identity.
	fold     func(e *formula, a, b value) value
	identity uint64
	// unsure means that the formula gives NaN where it does not hold, and that the Go twin then computes the element.
	unsure bool
}

var operandNames = []string{"x", "y", "z", "w"}

// converts reports whether the routine changes formats. If so it has no tail, and takes multiples of 32 elements.
func (r routine) converts() bool {
	return r.out != nil && r.out.converted || slices.ContainsFunc(r.in, func(f format) bool { return f.converted })
}

// pairsOnly reports whether all operands are complex numbers, so that the order of the lanes does not matter.
func (r routine) pairsOnly() bool {
	return r.out != nil && r.out.paired && !slices.ContainsFunc(r.in, func(f format) bool { return !f.paired })
}

func (r routine) signature() string {
	var params []string
	if r.out != nil {
		params = append(params, "dst "+r.out.elements())
	}
	for i, f := range r.in {
		params = append(params, operandNames[i]+" "+f.elements())
	}
	if r.fold != nil {
		return fmt.Sprintf("func(%s) %s", strings.Join(params, ", "), r.in[0].goType)
	}
	return fmt.Sprintf("func(%s)", strings.Join(params, ", "))
}

func (r routine) symbol() string { return "slice" + r.variant + r.name }

// installation returns the statement that puts the routine's assembly in its field.
func (r routine) installation(symbol string) string {
	field := "s." + r.owner + r.name
	if r.converts() {
		symbol = fmt.Sprintf("withTail%d(%s, %s)", len(r.in), symbol, field)
	}
	if r.unsure {
		symbol = fmt.Sprintf("mended%d[float%d](%s, %s)", len(r.in), 8*r.out.size/r.out.parts(), symbol, field)
	}
	return field + " = " + symbol
}

// layout is how a routine's main loop uses the registers of a target.
type layout struct {
	// Bundled is the formula for the main loop.
	formula, bundled, folding *formula
	// The loop takes width vectors at a time. Totals is the number of registers that it folds them into.
	width, totals int
}

// inputParts counts the inputs of the routine's formula.
func (r routine) inputParts() (parts int) {
	for _, f := range r.in {
		parts += f.parts()
	}
	return parts
}

const maxWidth = 4

// widths returns how many vectors a loop may take at a time, best first.
func (r routine) widths() []int {
	switch {
	case r.converts():
		return []int{2, 1}
	case len(r.in) > 1 || r.fold != nil: // A scalar's step is scaled by a shift, and totals are folded in pairs.
		return []int{maxWidth, 2, 1}
	}
	return []int{maxWidth, 3, 2, 1}
}

// layoutFor picks the widest loop that needs no more than the given registers.
func (r routine) layoutFor(t target, registers int) layout {
	inputs := r.inputParts()
	l := layout{formula: record(t, inputs, r.build)}
	if r.fold != nil {
		l.folding = record(t, 2, func(e *formula, in []value) []value { return []value{r.fold(e, in[0], in[1])} })
	}
	for _, l.width = range r.widths() {
		if r.fold != nil {
			l.totals = l.width
		}
		if r.fold != nil && r.out != nil { // One total is enough, as the formula takes longer than the fold.
			l.totals = 1
		}
		l.bundled = l.formula.fitted(inputs, l.width, registers-l.totals)
		if l.bundled != nil && (r.fold == nil || l.folding.registersFor(2, l.totals) <= registers) {
			return l
		}
	}
	log.Fatalf("%s needs more than %d registers", r.name, registers)
	return l
}
