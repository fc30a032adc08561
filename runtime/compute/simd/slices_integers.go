package simd

import (
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
)

// IntegerRoutines follow the rules of FloatRoutines. Results wrap, so unsigned elements also stand for signed ones.
type IntegerRoutines struct {
	AddUint32, SubUint32, MulUint32                      func(dst, x, y []uint32)
	SumUint32, ProductUint32                             func(x []uint32) uint32
	AbsInt32                                             func(dst, x []int32)
	MinInt32, MaxInt32                                   func(dst, x, y []int32)
	ClampInt32                                           func(dst, x, low, high []int32)
	LeastInt32, GreatestInt32                            func(x []int32) int32
	EqualInt32, NotEqualInt32, LessInt32, LessEqualInt32 func(dst []bool, x, y []int32)
	Select32                                             func(dst []uint32, condition []bool, x, y []uint32)
	// These take the bits of int32. No divisor may be zero.
	DivInt32, ModInt32, FloorDivInt32, FloorModInt32 func(dst, x, y []uint32)

	AddUint64, SubUint64, MulUint64, And, Or, Xor        func(dst, x, y []uint64)
	SumUint64, ProductUint64                             func(x []uint64) uint64
	AbsInt64                                             func(dst, x []int64)
	MinInt64, MaxInt64                                   func(dst, x, y []int64)
	ClampInt64                                           func(dst, x, low, high []int64)
	LeastInt64, GreatestInt64                            func(x []int64) int64
	EqualInt64, NotEqualInt64, LessInt64, LessEqualInt64 func(dst []bool, x, y []int64)
	Select64                                             func(dst []uint64, condition []bool, x, y []uint64)

	// These are for sizes below MaxInt52. No divisor may be zero.
	DivInt52, ModInt52, FloorDivInt52, FloorModInt52 func(dst, x, y []int64)

	// Shifts clamp their count to the bits that there are.
	ShiftLeftInt32, ShiftRightInt32   func(dst, x, count []int32)
	ShiftLeftUint32, ShiftRightUint32 func(dst, x, count []uint32)
	ShiftLeftInt64, ShiftRightInt64   func(dst, x, count []int64)
	ShiftLeftUint64, ShiftRightUint64 func(dst, x, count []uint64)

	// These take each byte of the words by itself, without a sign. A comparison gives a bool for each.
	AddBytes, SubBytes, MulBytes, MinBytes, MaxBytes, NotEqualBytes, LessBytes func(dst, x, y []uint64)
	// These take each 16 bits by themselves.
	AddShorts, SubShorts, MulShorts func(dst, x, y []uint64)

	// Conversions take the bits of the type that they name.
	WidenUint8, WidenInt8   func(dst []uint32, x []uint8)
	WidenUint16, WidenInt16 func(dst []uint32, x []uint16)
	WidenUint32, WidenInt32 func(dst []uint64, x []uint32)
	NarrowTo8               func(dst []uint8, x []uint32)
	NarrowTo16              func(dst []uint16, x []uint32)
	NarrowTo32              func(dst []uint32, x []uint64)
	Int32ToFloat64          func(dst []float64, x []uint32)
}

// MaxInt52 bounds the integers that can be divided in float64.
const MaxInt52 = 1<<51 - 1

func plainIntegers() IntegerRoutines {
	return IntegerRoutines{
		AddUint32: PlainAdd[uint32], SubUint32: PlainSub[uint32], MulUint32: PlainMul[uint32],
		SumUint32: PlainTotal[uint32], ProductUint32: PlainProduct[uint32], Select32: PlainSelect[uint32],
		AbsInt32: PlainAbs[int32], MinInt32: PlainMin[int32], MaxInt32: PlainMax[int32], ClampInt32: PlainClamp[int32],
		LeastInt32: PlainLeastInteger[int32], GreatestInt32: PlainGreatestInteger[int32],
		EqualInt32: PlainEqual[int32], NotEqualInt32: PlainNotEqual[int32],
		LessInt32: PlainLess[int32], LessEqualInt32: PlainLessEqual[int32],
		DivInt32: onBits(PlainDiv[int32]), ModInt32: onBits(PlainMod[int32]),
		FloorDivInt32: onBits(PlainFloorDiv[int32]), FloorModInt32: onBits(PlainFloorMod[int32]),

		AddUint64: PlainAdd[uint64], SubUint64: PlainSub[uint64], MulUint64: PlainMul[uint64],
		SumUint64: PlainTotal[uint64], ProductUint64: PlainProduct[uint64], Select64: PlainSelect[uint64],
		AbsInt64: PlainAbs[int64], MinInt64: PlainMin[int64], MaxInt64: PlainMax[int64], ClampInt64: PlainClamp[int64],
		LeastInt64: PlainLeastInteger[int64], GreatestInt64: PlainGreatestInteger[int64],
		EqualInt64: PlainEqual[int64], NotEqualInt64: PlainNotEqual[int64],
		LessInt64: PlainLess[int64], LessEqualInt64: PlainLessEqual[int64],
		And: Each2(func(x, y uint64) uint64 { return x & y }), Or: Each2(func(x, y uint64) uint64 { return x | y }),
		Xor: Each2(func(x, y uint64) uint64 { return x ^ y }),

		DivInt52: PlainDiv[int64], ModInt52: PlainMod[int64],
		FloorDivInt52: PlainFloorDiv[int64], FloorModInt52: PlainFloorMod[int64],

		ShiftLeftInt32: PlainShiftLeft[int32], ShiftRightInt32: PlainShiftRight[int32],
		ShiftLeftUint32: PlainShiftLeft[uint32], ShiftRightUint32: PlainShiftRight[uint32],
		ShiftLeftInt64: PlainShiftLeft[int64], ShiftRightInt64: PlainShiftRight[int64],
		ShiftLeftUint64: PlainShiftLeft[uint64], ShiftRightUint64: PlainShiftRight[uint64],

		AddBytes: onParts(PlainAdd[uint8]), SubBytes: onParts(PlainSub[uint8]), MulBytes: onParts(PlainMul[uint8]),
		AddShorts: onParts(PlainAdd[uint16]), SubShorts: onParts(PlainSub[uint16]), MulShorts: onParts(PlainMul[uint16]),
		MinBytes: onParts(PlainMin[uint8]), MaxBytes: onParts(PlainMax[uint8]),
		NotEqualBytes: onParts(PlainNotEqual[uint8]), LessBytes: onParts(PlainLess[uint8]),

		WidenUint8: PlainConvert[uint32, uint8], WidenInt8: convertSigned[int8, uint32, uint8],
		WidenUint16: PlainConvert[uint32, uint16], WidenInt16: convertSigned[int16, uint32, uint16],
		WidenUint32: PlainConvert[uint64, uint32], WidenInt32: convertSigned[int32, uint64, uint32],
		NarrowTo8: PlainConvert[uint8, uint32], NarrowTo16: PlainConvert[uint16, uint32],
		NarrowTo32: PlainConvert[uint32, uint64], Int32ToFloat64: convertSigned[int32, float64, uint32],
	}
}

func onBits(f func(dst, x, y []int32)) func(dst, x, y []uint32) {
	return func(dst, x, y []uint32) { f(slicex.As[int32](dst), slicex.As[int32](x), slicex.As[int32](y)) }
}

func onParts[D, T any](f func(dst []D, x, y []T)) func(dst, x, y []uint64) {
	return func(dst, x, y []uint64) {
		for i := range dst {
			f(slicex.As[D](dst[i:i+1]), slicex.As[T](Part(x, i, i+1)), slicex.As[T](Part(y, i, i+1)))
		}
	}
}

func convertSigned[Signed tensor.Integer, D tensor.Real, T tensor.Integer](dst []D, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = D(Signed(v))
	}
}

// IntegerRange returns the least and the greatest value of T.
func IntegerRange[T tensor.Integer]() (least, greatest T) {
	if ^least < 0 {
		least = 1
		least <<= 8*unsafe.Sizeof(least) - 1
	}
	return least, ^least
}

// PlainAbs is the size of a signed x.
func PlainAbs[T tensor.Integer](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = max(v, -v)
	}
}

// PlainMod is x % y.
func PlainMod[T tensor.Integer](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] % y[i&my]
	}
}

// borrow is 1 if a division that leaves this remainder has rounded up, and otherwise 0.
func borrow[T tensor.Integer](remainder, divisor T) (one T) {
	if remainder^divisor < 0 {
		one = 1
	}
	if remainder == 0 {
		one = 0
	}
	return one
}

// PlainFloorDiv is x / y, rounded down.
func PlainFloorDiv[T tensor.Integer](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		a, b := x[i&mx], y[i&my]
		dst[i] = a/b - borrow(a%b, b)
	}
}

// PlainFloorMod is what PlainFloorDiv leaves.
func PlainFloorMod[T tensor.Integer](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		a, b := x[i&mx], y[i&my]
		dst[i] = a%b + b*borrow(a%b, b)
	}
}

func shiftCount[T tensor.Integer](count T) uint8 {
	return uint8(min(max(count, 0), T(8*unsafe.Sizeof(count)-1))) & 63
}

// PlainShiftLeft clamps its count to the bits that there are.
func PlainShiftLeft[T tensor.Integer](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] << shiftCount(y[i&my])
	}
}

// PlainShiftRight clamps its count too, and keeps a sign.
func PlainShiftRight[T tensor.Integer](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] >> shiftCount(y[i&my])
	}
}

// PlainTotal is the sum of x, taken in order in its own type.
func PlainTotal[T tensor.Number](x []T) (sum T) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// PlainProduct is the product of x.
func PlainProduct[T tensor.Number](x []T) T {
	product := T(1)
	for _, v := range x {
		product *= v
	}
	return product
}

// PlainLeastInteger is the least of x.
func PlainLeastInteger[T tensor.Integer](x []T) T {
	_, least := IntegerRange[T]()
	for _, v := range x {
		least = min(least, v)
	}
	return least
}

// PlainGreatestInteger is the greatest of x.
func PlainGreatestInteger[T tensor.Integer](x []T) T {
	greatest, _ := IntegerRange[T]()
	for _, v := range x {
		greatest = max(greatest, v)
	}
	return greatest
}
