package prim

import (
	"bytes"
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
		OpAbs: simd.Each1(func(x T) T { return max(x, -x) }), OpSign: simd.PlainSign[T],
		OpRelu: simd.PlainRelu[T], OpRelu6: simd.PlainRelu6[T],
	} {
		t[o] = Loop1(CostScalar, f)
	}
	least, greatest := integerRange[T]()
	if least == 0 {
		t[OpAbs] = t[OpRound]
	}
	for o, f := range map[Operation]func(dst, x, y []T){
		OpMin: simd.PlainMin[T], OpMax: simd.PlainMax[T], OpPow: simd.Each2(integerPow[T]),
		OpDiv:      simd.Each2(func(x, y T) T { return x / divisor(y) }),
		OpMod:      simd.Each2(func(x, y T) T { return x % divisor(y) }),
		OpFloorDiv: simd.Each2(integerFloorDiv[T]), OpFloorMod: simd.Each2(integerFloorMod[T]),
		OpShiftLeft:  simd.Each2(func(x, y T) T { return x << shiftCount(y) }),
		OpShiftRight: simd.Each2(func(x, y T) T { return x >> shiftCount(y) }),
	} {
		t[o] = Loop2(CostScalar, f)
	}
	t[OpTruncateDiv] = t[OpDiv]
	t[OpLess], t[OpLessEqual] = Loop2(CostScalar, simd.PlainLess[T]), Loop2(CostScalar, simd.PlainLessEqual[T])
	t[OpClamp] = Loop3(CostScalar, simd.PlainClamp[T])
	t[OpMin].fold = foldRows(orIfEmpty(slices.Min[[]T], greatest))
	t[OpMax].fold = foldRows(orIfEmpty(slices.Max[[]T], least))
}

// fillSignless adds the operations that do the same to the bits of signed and unsigned integers.
func fillSignless[T tensor.UnsignedInteger](t *loopTable) {
	t[OpNeg], t[OpSquare] = Loop1(CostScalar, simd.PlainNeg[T]), Loop1(CostScalar, simd.PlainSquare[T])
	fillBits(t, ^T(0))
	t[OpRound] = copying(int(unsafe.Sizeof(T(0))))
	t[OpPopCount] = Loop1(CostScalar, simd.Each1(func(x T) uint8 { return uint8(bits.OnesCount64(uint64(x))) }))
	for o, f := range map[Operation]func(dst, x, y []T){
		OpAdd: simd.PlainAdd[T], OpSub: simd.PlainSub[T], OpMul: simd.PlainMul[T],
		OpSquaredDifference: simd.PlainSquaredDifference[T],
	} {
		t[o] = Loop2(CostScalar, f)
	}
	r := simd.Slices()
	switch unsafe.Sizeof(T(0)) {
	case 4:
		t[OpAdd] = Loop2(CostVector, r.AddUint32)
		t[OpSub] = Loop2(CostVector, r.SubUint32)
		t[OpMul] = Loop2(CostVector, r.MulUint32)
	case 8:
		t[OpAdd], t[OpSub] = Loop2(CostVector, r.AddUint64), Loop2(CostVector, r.SubUint64)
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

// vectoriseInt32 gives assembly to the commonest integers.
func (t *loopTable) vectoriseInt32() {
	r := simd.Slices()
	t[OpMin].Run, t[OpMax].Run = Loop2(CostVector, r.MinInt32).Run, Loop2(CostVector, r.MaxInt32).Run
	t[OpEqual], t[OpNotEqual] = Loop2(CostVector, r.EqualInt32), Loop2(CostVector, r.NotEqualInt32)
	t[OpLess], t[OpLessEqual] = Loop2(CostVector, r.LessInt32), Loop2(CostVector, r.LessEqualInt32)
}

func integerRange[T tensor.Integer]() (least, greatest T) {
	if ^least < 0 {
		least = 1
		least <<= 8*unsafe.Sizeof(least) - 1
	}
	return least, ^least
}

func orIfEmpty[T any](fold func([]T) T, identity T) func([]T) T {
	return func(x []T) T {
		if len(x) == 0 {
			return identity
		}
		return fold(x)
	}
}

var errDivisionByZero = &status.Error{Code: status.InvalidArgument, Message: "integer division by zero"}

func divisor[T tensor.Integer](y T) T {
	if y == 0 {
		status.Throw(errDivisionByZero)
	}
	return y
}

func integerFloorDiv[T tensor.Integer](x, y T) T {
	quotient := x / divisor(y)
	if quotient*y != x && x^y < 0 {
		quotient--
	}
	return quotient
}

func integerFloorMod[T tensor.Integer](x, y T) T { return x - integerFloorDiv(x, y)*y }

func shiftCount[T tensor.Integer](count T) uint8 {
	return uint8(min(max(count, 0), T(8*unsafe.Sizeof(count)-1)))
}

func integerPow[T tensor.Integer](base, power T) T {
	if power < 0 {
		status.Refusef("an integer cannot be raised to the negative power %d", int64(power))
	}
	result := T(1)
	for ; power > 0; power, base = power>>1, base*base {
		if power&1 != 0 {
			result *= base
		}
	}
	return result
}
