package prim

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

var integerFillers = tensor.Table[func(*loopTable)]{
	tensor.Int8: fillIntegers[int8, uint8], tensor.Int16: fillIntegers[int16, uint16],
	tensor.Int32: fillIntegers[int32, uint32], tensor.Int64: fillIntegers[int64, uint64],
	tensor.Uint8: fillIntegers[uint8, uint8], tensor.Uint16: fillIntegers[uint16, uint16],
	tensor.Uint32: fillIntegers[uint32, uint32], tensor.Uint64: fillIntegers[uint64, uint64],
}

func fillIntegers[T tensor.Integer, Bits tensor.UnsignedInteger](t *loopTable) {
	fillSignless[Bits](t)
	for o, f := range map[Operation]func(dst, x []T){
		OpAbs: simd.PlainAbs[T], OpSign: simd.PlainSign[T], OpRelu: simd.PlainRelu[T], OpRelu6: simd.PlainRelu6[T],
	} {
		t[o] = Loop1(CostScalar, f)
	}
	if least, _ := simd.IntegerRange[T](); least == 0 {
		t[OpAbs] = t[OpRound]
	}
	for o, f := range map[Operation]func(dst, x, y []T){
		OpMin: simd.PlainMin[T], OpMax: simd.PlainMax[T], OpPow: integerPowers[T],
		OpShiftLeft: simd.PlainShiftLeft[T], OpShiftRight: simd.PlainShiftRight[T],
	} {
		t[o] = Loop2(CostScalar, f)
	}
	for o, f := range map[Operation]func(dst, x, y []T){
		OpDiv: simd.PlainDiv[T], OpTruncateDiv: simd.PlainDiv[T], OpMod: simd.PlainMod[T],
		OpFloorDiv: simd.PlainFloorDiv[T], OpFloorMod: simd.PlainFloorMod[T],
	} {
		t[o] = Loop2(4*CostScalar, func(dst, x, y []T) {
			refuseZeros(y)
			f(dst, x, y)
		})
	}
	t[OpLess], t[OpLessEqual] = Loop2(CostScalar, simd.PlainLess[T]), Loop2(CostScalar, simd.PlainLessEqual[T])
	t[OpClamp] = Loop3(CostScalar, simd.PlainClamp[T])
	t[OpMin].fold, t[OpMax].fold = foldRows(simd.PlainLeastInteger[T]), foldRows(simd.PlainGreatestInteger[T])
}

// fillSignless adds the operations that do the same to the bits of signed and unsigned integers.
func fillSignless[T tensor.UnsignedInteger](t *loopTable) {
	t[OpNeg], t[OpSquare] = Loop1(CostScalar, simd.PlainNeg[T]), Loop1(CostScalar, simd.PlainSquare[T])
	fillBits(t, ^T(0))
	t[OpRound] = copying(int(unsafe.Sizeof(T(0))))
	t[OpPopCount] = Loop1(CostScalar, countBits[T])
	for o, f := range map[Operation]func(dst, x, y []T){
		OpAdd: simd.PlainAdd[T], OpSub: simd.PlainSub[T], OpMul: simd.PlainMul[T],
		OpSquaredDifference: simd.PlainSquaredDifference[T],
	} {
		t[o] = Loop2(CostScalar, f)
	}
	t[OpEqual], t[OpNotEqual] = Loop2(CostScalar, simd.PlainEqual[T]), Loop2(CostScalar, simd.PlainNotEqual[T])
	fillSumAndProduct[T](t)
}

func (t *loopTable) fillBools() {
	fillBits[uint8](t, 1)
	t[OpAnd].fold = foldRows(func(x []byte) bool { return bytes.IndexByte(x, 0) < 0 })
	t[OpOr].fold = foldRows(func(x []byte) bool { return bytes.Count(x, []byte{0}) < len(x) })
	t[OpEqual], t[OpNotEqual] = t[OpXor].then(t[OpNot]), t[OpXor]
}

var errDivisionByZero = &status.Error{Code: status.InvalidArgument, Message: "integer division by zero"}

func refuseZeros[T tensor.Integer](divisors []T) {
	if slices.Contains(divisors, 0) {
		status.Throw(errDivisionByZero)
	}
}

func countBits[T tensor.UnsignedInteger](dst []uint8, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = uint8(bits.OnesCount64(uint64(v)))
	}
}

// integerPowers takes as many steps for each element as the greatest power needs, so that no branch depends on one.
func integerPowers[T tensor.Integer](dst, bases, powers []T) {
	var all T
	for _, power := range powers {
		if power < 0 {
			status.Refusef("an integer cannot be raised to the negative power %d", int64(power))
		}
		all |= power
	}
	steps, mb, mp := bits.Len64(uint64(all)), simd.IndexMask(bases), simd.IndexMask(powers)
	for i := range dst {
		base, power, result := bases[i&mb], powers[i&mp], T(1)
		for range steps {
			result *= 1 + (base-1)&-(power&1)
			base, power = base*base, power>>1
		}
		dst[i] = result
	}
}

// Divisor takes many remainders without a division, which is slower than hashing a word or drawing a number.
type Divisor struct{ value, inverse uint64 }

// NewDivisor takes a value that is not zero.
func NewDivisor(value uint64) Divisor { return Divisor{value, math.MaxUint64 / value} }

// Remainder is x % d.
func (d Divisor) Remainder(x uint64) uint64 {
	quotient, _ := bits.Mul64(x, d.inverse) // It is too small by one at most.
	rest := x - quotient*d.value
	return min(rest, rest-d.value)
}
