package main

import (
	"math"
	"slices"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// target is an instruction set and the bytes in an element: 4 or 8.
type target struct {
	size int
	// scales means that one instruction multiplies by any power of two.
	scales bool
	// spreadsNaN means that a minimum or maximum is NaN if either operand is. On x86 it is then the second operand.
	spreadsNaN bool
	// wideInts means that lanes of 8 bytes are worth using for narrower integers, and multipliesLongs that one
	// instruction multiplies their integers.
	wideInts, multipliesLongs bool
	// parks means that values may wait on the stack, as there are few registers.
	parks bool
	// estimatesRoots means that refining an estimate of 1/sqrt(x) is faster than computing it.
	estimatesRoots bool
}

// pick returns whichever of two things suits the element type.
func pick[V any](t target, single, double V) V {
	if t.size == 4 {
		return single
	}
	return double
}

func (t target) mantissaBits() int { return pick(t, 23, 52) }
func (t target) exponentBias() int { return pick(t, 127, 1023) }
func (t target) signMask() uint64  { return 1 << (8*t.size - 1) }

func (t target) bitsOf(number float64) uint64 {
	return pick(t, uint64(math.Float32bits(float32(number))), math.Float64bits(number))
}

// operation is what one instruction, or a pair, does to each lane.
type operation int

const (
	opInput    operation = iota
	opConstant           // The immediate holds the bits.
	opAdd
	opSub
	opMul
	opDiv
	opMin
	opMax
	opSqrt
	opInverseRoot // It has 11 bits or more.
	opRound       // The immediate is a rounding.
	opFMA
	opScale
	opWhere // The immediate is an isa.Predicate.
	opAnd
	opOr
	opXor
	opAddInts
	opSubInts
	opMulInts
	opMulHalves // It multiplies the low halves of lanes of 8 bytes, without a sign.
	opMinInts
	opMaxInts
	opShiftLeft // The immediate is the count, as for opShiftRight.
	opShiftRight
	opShiftLeftBy // The second operand has the counts, which are below the bits in a lane, as for opShiftRightBy.
	opShiftRightBy
	// These four work on each byte, without a sign.
	opAddBytes
	opSubBytes
	opMinBytes
	opMaxBytes
	// These three work on each pair of bytes.
	opAddShorts
	opSubShorts
	opMulShorts
	opFromInts
	opToInts
	opDoubt // It has no result. A sign bit in its operand means that a hopeful formula is wrong.
	// opPark has no result, and stores its operand on the stack for opFetch. The immediate numbers the place.
	opPark
	opFetch
	// The rest are for walks. The immediate is the number of the vector in a step, or of the factor in a run.
	opLoad
	opStore
	opFactor
	// Shuffles take two vectors of float64. The immediate is 0 for the even parts of both, and 1 for the odd ones.
	opPickLanes  // The parts are lanes, and are taken from each vector in turn.
	opPickBlocks // The parts have 16 bytes. Those of the first vector come first.
)

type rounding uint64

const (
	toEven rounding = iota
	down
	up
	toZero
)

// value is the index of a node.
type value int

type node struct {
	operation
	args      []value
	immediate uint64
}

// hasResult is false for the nodes that are there for their effect.
func (n *node) hasResult() bool { return n.operation != opDoubt && n.operation != opPark }

// formula is what a routine computes for one vector, for any instruction set. Each node follows its operands.
type formula struct {
	target
	nodes   []node
	results []value
	// rough is set if lanes of float64 hold a result that is then rounded to float32, so that nine digits are enough.
	rough bool
	// hopeful is set if the formula may presume usual values.
	hopeful bool
	// places counts the values that are parked.
	places int
}

// record runs build on that many inputs.
func record(t target, inputs int, build func(e *formula, in []value) []value) *formula {
	return (&formula{target: t}).record(inputs, build)
}

func (e *formula) record(inputs int, build func(e *formula, in []value) []value) *formula {
	in := make([]value, inputs)
	for i := range in {
		in[i] = e.node(opInput, 0)
	}
	e.results = build(e, in)
	return e
}

func (e *formula) node(o operation, immediate uint64, args ...value) value {
	e.nodes = append(e.nodes, node{o, args, immediate})
	return value(len(e.nodes) - 1)
}

func (e *formula) bits(element uint64) value   { return e.node(opConstant, element) }
func (e *formula) number(number float64) value { return e.bits(e.bitsOf(number)) }

func (e *formula) has(o operation) bool {
	return slices.ContainsFunc(e.nodes, func(n node) bool { return n.operation == o })
}

func (e *formula) isConstant(v value) bool { return e.nodes[v].operation == opConstant }
func (e *formula) isZero(v value) bool     { return e.isConstant(v) && e.nodes[v].immediate == 0 }

func (e *formula) add(a, b value) value { return e.node(opAdd, 0, a, b) }
func (e *formula) sub(a, b value) value { return e.node(opSub, 0, a, b) }
func (e *formula) mul(a, b value) value { return e.node(opMul, 0, a, b) }
func (e *formula) div(a, b value) value { return e.node(opDiv, 0, a, b) }
func (e *formula) and(a, b value) value { return e.node(opAnd, 0, a, b) }
func (e *formula) or(a, b value) value  { return e.node(opOr, 0, a, b) }
func (e *formula) xor(a, b value) value { return e.node(opXor, 0, a, b) }

func (e *formula) addInts(a, b value) value { return e.node(opAddInts, 0, a, b) }
func (e *formula) subInts(a, b value) value { return e.node(opSubInts, 0, a, b) }

func (e *formula) mulInts(a, b value) value {
	if e.size == 4 || e.multipliesLongs {
		return e.node(opMulInts, 0, a, b)
	}
	product := func(x, y value) value { return e.node(opMulHalves, 0, x, y) }
	crossed := e.addInts(product(e.shiftRight(a, 32), b), product(a, e.shiftRight(b, 32)))
	return e.addInts(product(a, b), e.shiftLeft(crossed, 32))
}

func (e *formula) minInts(a, b value) value { return e.node(opMinInts, 0, a, b) }
func (e *formula) maxInts(a, b value) value { return e.node(opMaxInts, 0, a, b) }

func (e *formula) shiftLeft(x value, count int) value  { return e.node(opShiftLeft, uint64(count), x) }
func (e *formula) shiftRight(x value, count int) value { return e.node(opShiftRight, uint64(count), x) }

func (e *formula) fromInts(x value) value { return e.node(opFromInts, 0, x) }
func (e *formula) toInts(x value) value   { return e.node(opToInts, 0, x) }

func (e *formula) square(x value) value { return e.mul(x, x) }
func (e *formula) sqrt(x value) value   { return e.node(opSqrt, 0, x) }
func (e *formula) abs(x value) value    { return e.and(x, e.bits(e.signMask()-1)) }
func (e *formula) neg(x value) value    { return e.xor(x, e.bits(e.signMask())) }
func (e *formula) signOf(x value) value { return e.and(x, e.bits(e.signMask())) }

func (e *formula) nan() value { return e.number(math.NaN()) }

func (e *formula) round(x value, mode rounding) value { return e.node(opRound, uint64(mode), x) }

// fma is a*b + c, rounded once.
func (e *formula) fma(a, b, c value) value { return e.node(opFMA, 0, a, b, c) }

// where is yes in the lanes in which the predicate holds for a and b, and no in the others.
func (e *formula) where(a value, predicate isa.Predicate, b, yes, no value) value {
	return e.node(opWhere, uint64(predicate), a, b, yes, no)
}

// atMost and atLeast keep a NaN in x, and ignore one in the limit.
func (e *formula) atMost(x, limit value) value  { return e.limited(opMin, isa.LT, x, limit) }
func (e *formula) atLeast(x, limit value) value { return e.limited(opMax, isa.GT, x, limit) }

func (e *formula) limited(o operation, beyond isa.Predicate, x, limit value) value {
	if e.spreadsNaN && !e.isConstant(limit) {
		return e.where(limit, beyond, x, limit, x)
	}
	return e.node(o, 0, limit, x)
}

func (e *formula) within(x value, low, high float64) value {
	return e.atMost(e.atLeast(x, e.number(low)), e.number(high))
}

// minimum and maximum are NaN if either operand is.
func (e *formula) minimum(a, b value) value { return e.extreme(opMin, a, b) }
func (e *formula) maximum(a, b value) value { return e.extreme(opMax, a, b) }

func (e *formula) extreme(o operation, a, b value) value {
	if e.spreadsNaN {
		return e.node(o, 0, b, a)
	}
	return e.where(b, isa.Unordered, b, b, e.node(o, 0, b, a))
}

// polynomial takes its coefficients lowest power first.
func (e *formula) polynomial(x value, coefficients ...float64) value {
	last := len(coefficients) - 1
	sum := e.number(coefficients[last])
	for _, coefficient := range slices.Backward(coefficients[:last]) {
		sum = e.fma(sum, x, e.number(coefficient))
	}
	return sum
}

// roughly returns whichever of two things suits the digits that a formula needs.
func roughly[V any](e *formula, rough, full V) V {
	if e.rough {
		return rough
	}
	return full
}
