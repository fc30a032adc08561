package main

import (
	"fmt"
	"slices"
)

func integerRoutines(t target) []routine {
	bits := 8 * t.size
	f, signed := format{goType: fmt.Sprint("uint", bits), size: t.size},
		format{goType: fmt.Sprint("int", bits), size: t.size}
	routines := []routine{
		binary(fmt.Sprint("AddUint", bits), f, of.addInts), binary(fmt.Sprint("SubUint", bits), f, of.subInts),
		folded(unstored(unary(fmt.Sprint("SumUint", bits), f, f, unchanged)), of.addInts, 0),
	}
	routines = append(routines, shiftRoutines(f, signed)...)
	if t.size == 4 || t.wideInts {
		routines = append(routines, binary(fmt.Sprint("MulUint", bits), f, of.mulInts),
			folded(unstored(unary(fmt.Sprint("ProductUint", bits), f, f, unchanged)), of.mulInts, 1))
		routines = append(routines, orderRoutines(t, signed)...)
	}
	if t.size == 4 {
		return append(routines, narrowRoutines(f)...)
	}
	routines = append(routines, binary("And", f, of.and), binary("Or", f, of.or), binary("Xor", f, of.xor))
	routines = append(routines, byteRoutines(f)...)
	if t.wideInts {
		routines = slices.Concat(routines, wideRoutines(f), divisionRoutines(signed))
	}
	return routines
}

// orderRoutines compare signed integers.
func orderRoutines(t target, f format) []routine {
	suffix := fmt.Sprint("Int", 8*t.size)
	not := func(e *formula, holds value) value { return e.xor(holds, e.bits(1)) }
	return []routine{
		binary("Min"+suffix, f, of.minInts), binary("Max"+suffix, f, of.maxInts),
		unary("Abs"+suffix, f, f, func(e *formula, x value) value { return e.maxInts(x, e.negInts(x)) }),
		mapping("Clamp"+suffix, f, 3, func(e *formula, in []value) value {
			return e.maxInts(e.minInts(in[0], in[2]), in[1])
		}),
		folded(unstored(unary("Least"+suffix, f, f, unchanged)), of.minInts, t.signMask()-1),
		folded(unstored(unary("Greatest"+suffix, f, f, unchanged)), of.maxInts, t.signMask()),
		test("Equal"+suffix, f, func(e *formula, x, y value) value { return not(e, e.isNonzero(e.xor(x, y))) }),
		test("NotEqual"+suffix, f, func(e *formula, x, y value) value { return e.isNonzero(e.xor(x, y)) }),
		test("Less"+suffix, f, of.isLess),
		test("LessEqual"+suffix, f, func(e *formula, x, y value) value { return not(e, e.isLess(y, x)) }),
	}
}

// shiftRoutines clamp the count to the bits that there are.
func shiftRoutines(unsigned, signed format) []routine {
	bits := 8 * unsigned.size
	atMostAll := func(e *formula, count value) value {
		last := e.bits(uint64(bits - 1))
		exceeds := e.isNonzero(e.xor(count, e.and(count, last)))
		return e.and(e.or(count, e.negInts(exceeds)), last)
	}
	clamped := func(e *formula, count value) value {
		return e.and(atMostAll(e, count), e.subInts(e.topBit(count), e.bits(1)))
	}
	shift := func(o operation, limit func(*formula, value) value) func(e *formula, x, count value) value {
		return func(e *formula, x, count value) value { return e.node(o, 0, x, limit(e, count)) }
	}
	return []routine{
		binary(fmt.Sprint("ShiftLeftUint", bits), unsigned, shift(opShiftLeftBy, atMostAll)),
		binary(fmt.Sprint("ShiftRightUint", bits), unsigned, shift(opShiftRightBy, atMostAll)),
		binary(fmt.Sprint("ShiftLeftInt", bits), signed, shift(opShiftLeftBy, clamped)),
		binary(fmt.Sprint("ShiftRightInt", bits), signed, func(e *formula, x, count value) value {
			sign := e.negInts(e.topBit(x))
			return e.xor(shift(opShiftRightBy, clamped)(e, e.xor(x, sign), count), sign)
		}),
	}
}

// byteRoutines work on each byte of some words, or each pair. A comparison gives a bool in the place of each.
func byteRoutines(f format) []routine {
	const trues = 0x0101_0101_0101_0101
	each := func(o operation) func(e *formula, x, y value) value {
		return func(e *formula, x, y value) value { return e.node(o, 0, x, y) }
	}
	differ := func(e *formula, x, y value) value { return each(opMinBytes)(e, e.xor(x, y), e.bits(trues)) }
	less := func(e *formula, x, y value) value { return differ(e, x, each(opMaxBytes)(e, x, y)) }
	return []routine{
		binary("AddBytes", f, each(opAddBytes)), binary("SubBytes", f, each(opSubBytes)),
		binary("MinBytes", f, each(opMinBytes)), binary("MaxBytes", f, each(opMaxBytes)),
		binary("NotEqualBytes", f, differ), binary("LessBytes", f, less),
		binary("MulBytes", f, func(e *formula, x, y value) value {
			evens := e.bits(0x00ff_00ff_00ff_00ff)
			odd := each(opMulShorts)(e, e.shiftRight(x, 8), e.xor(y, e.and(y, evens)))
			return e.or(e.and(each(opMulShorts)(e, x, y), evens), odd)
		}),
		binary("AddShorts", f, each(opAddShorts)), binary("SubShorts", f, each(opSubShorts)),
		binary("MulShorts", f, each(opMulShorts)),
	}
}

func (e *formula) negInts(x value) value { return e.subInts(e.bits(0), x) }
func (e *formula) topBit(x value) value  { return e.shiftRight(x, 8*e.size-1) }

// isNonzero and isLess are 1 or 0.
func (e *formula) isNonzero(x value) value { return e.topBit(e.or(x, e.negInts(x))) }

func (e *formula) isLess(x, y value) value {
	difference := e.subInts(x, y)
	overflow := e.and(e.xor(x, y), e.xor(difference, x))
	return e.topBit(e.xor(difference, overflow))
}

// chooseBits is yes where the condition is 1, and no where it is 0.
func (e *formula) chooseBits(condition, yes, no value) value {
	return e.xor(no, e.and(e.xor(yes, no), e.negInts(condition)))
}

// signExtended returns the formula that reads so many low bits as a signed integer. The others must be zero.
func signExtended(bits int) func(*formula, value) value {
	return func(e *formula, x value) value {
		sign := e.bits(1 << (bits - 1))
		return e.subInts(e.xor(x, sign), sign)
	}
}

func lowBits(bits int) func(*formula, value) value {
	return func(e *formula, x value) value { return e.and(x, e.bits(1<<bits-1)) }
}

// narrowRoutines convert between integers of 32 bits and narrower ones.
func narrowRoutines(f format) []routine {
	return []routine{
		unary("WidenUint8", bytes, f, unchanged), unary("WidenInt8", bytes, f, signExtended(8)),
		unary("WidenUint16", words, f, unchanged), unary("WidenInt16", words, f, signExtended(16)),
		unary("NarrowTo8", f, bytes, lowBits(8)), unary("NarrowTo16", f, words, lowBits(16)),
	}
}

// wideRoutines have integers of 64 bits on one side, and narrower elements on another.
func wideRoutines(f format) []routine {
	selection := mapping("Select64", f, 3, func(e *formula, in []value) value {
		return e.chooseBits(e.isNonzero(in[0]), in[1], in[2])
	})
	selection.in[0] = bools
	return []routine{
		unary("WidenUint32", lows, f, unchanged), unary("WidenInt32", lows, f, signExtended(32)),
		unary("NarrowTo32", f, lows, unchanged), selection,
		unary("Int32ToFloat64", lows, format{goType: "float64", size: 8}, of.floatOfLow),
	}
}

// floatOfLow reads the low half of a lane as an int32. It makes that the end of a float64's mantissa.
func (e *formula) floatOfLow(x value) value {
	offset := e.number(1<<52 + 1<<31)
	return e.sub(e.xor(x, offset), offset)
}

// divisionRoutines divide in float64, where no quotient is so near an integer that it rounds to it. Those for int64 are
// for sizes below 2^51.
func divisionRoutines(longs format) (routines []routine) {
	add := func(name string, mode rounding, remainder bool) {
		divide := func(e *formula, x, y value) value {
			result := e.round(e.div(x, y), mode)
			if remainder {
				result = e.fma(e.neg(result), y, x)
			}
			return e.add(result, e.number(e.integerShift()))
		}
		routines = append(routines,
			binary(name+"Int32", lows, func(e *formula, x, y value) value {
				return divide(e, e.floatOfLow(x), e.floatOfLow(y))
			}),
			binary(name+"Int52", longs, func(e *formula, x, y value) value {
				shift := e.number(e.integerShift())
				asFloat := func(whole value) value { return e.sub(e.addInts(whole, shift), shift) }
				return e.subInts(divide(e, asFloat(x), asFloat(y)), shift)
			}))
	}
	add("Div", toZero, false)
	add("Mod", toZero, true)
	add("FloorDiv", down, false)
	add("FloorMod", down, true)
	return routines
}
