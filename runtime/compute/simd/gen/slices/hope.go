package main

import "math"

// Much of a function's work is for arguments that are rare: zeros, denormals, infinities, and those that overflow.
// A routine first runs a hopeful formula without that work, until a vector has such a lane. The full formula does the
// rest. Both give the same bits.

// presumesPositive reports whether the formula may take x to be a positive, normal and finite number.
func (e *formula) presumesPositive(x value) bool {
	if e.hopeful {
		least, greatest := e.bits(1<<e.mantissaBits()), e.bits(e.bitsOf(math.Inf(1))-1)
		e.doubt(e.or(e.subInts(x, least), e.subInts(greatest, x)))
	}
	return e.hopeful
}

// presumesSize reports whether the formula may take x to lie from -limit to limit.
func (e *formula) presumesSize(x value, limit float64) bool {
	if e.hopeful {
		e.doubt(e.subInts(e.number(limit), e.abs(x)))
	}
	return e.hopeful
}

func (e *formula) doubt(signs value) { e.node(opDoubt, 0, signs) }

// hopefulLayout leaves a register for the doubts. It reports false if the routine has none.
func (r routine) hopefulLayout(t target, registers int) (layout, bool) {
	inputs := r.inputParts()
	e := (&formula{target: t, hopeful: true}).record(inputs, r.build)
	if r.fold != nil || r.converts() || !e.has(opDoubt) {
		return layout{}, false
	}
	for _, width := range r.widths() {
		if bundled := e.fitted(inputs, width, registers-1); bundled != nil {
			return layout{bundled: bundled, width: width}, true
		}
	}
	return layout{}, false
}
