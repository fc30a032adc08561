package tensor

import (
	"math"

	"github.com/x448/float16"
)

// Constraints for generic loops. They leave out the 16-bit floats, which are widened to float32 for arithmetic.
type (
	// Float is float32 or float64.
	Float interface{ float32 | float64 }
	// Complex is complex64 or complex128.
	Complex interface{ complex64 | complex128 }
	// SignedInteger is an integer with a sign.
	SignedInteger interface{ int8 | int16 | int32 | int64 }
	// UnsignedInteger is an integer without a sign.
	UnsignedInteger interface {
		uint8 | uint16 | uint32 | uint64
	}
	// Integer is any integer.
	Integer interface {
		SignedInteger | UnsignedInteger
	}
	// Real is a number that has an order.
	Real interface{ Float | Integer }
	// Number is anything with Go's arithmetic.
	Number interface{ Real | Complex }
)

// F16 is an element of a Float16 tensor.
type F16 = float16.Float16

// ToF16 rounds to the nearest value, ties to even.
func ToF16(x float32) F16 { return float16.Fromfloat32(x) }

// BF16 is an element of a BFloat16 tensor: the upper half of a float32.
type BF16 uint16

// ToBF16 rounds to the nearest value, ties to even.
func ToBF16(x float32) BF16 {
	bits := math.Float32bits(x)
	if x != x {
		return BF16(bits>>16&0x8000 | 0x7fc0)
	}
	return BF16((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float32 widens x, exactly.
func (x BF16) Float32() float32 { return math.Float32frombits(uint32(x) << 16) }

// Object is an element of a Resource or Variant tensor. A new object has no references; each tensor element that
// holds it has one (see Tensor.Seal).
type Object interface {
	Retain()
	Release()
}

// DTypeOf returns the dtype whose elements are T, or Invalid.
func DTypeOf[T any]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *F16:
		return Float16
	case *BF16:
		return BFloat16
	case *complex64:
		return Complex64
	case *complex128:
		return Complex128
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *uint8:
		return Uint8
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	case *bool:
		return Bool
	case *string:
		return String
	}
	return Invalid
}
