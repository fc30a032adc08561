package simd

import (
	"sync"

	"libtfgo/runtime/base/tensor"
)

//go:generate go run -C gen ./slices

// FloatRoutines are loops over whole slices of one float type. The result comes first, sets the length, and may be
// one of the operands. Where there are several operands, one that has a single element stands for all.
//
// NaN, infinities and denormals are treated as in package math. Arithmetic and square roots are correctly rounded.
// The most that the others are off, in units of the last place, is:
//
//	Exp, Log                       1.1
//	Rsqrt, Log1p, Sin, Cos, Elu    1.6
//	Expm1, Softplus, Selu          2.5
//	Sigmoid, Sinh, Cosh            3
//	Tan, and the inverse functions 4
//	Tanh, Erf, Erfc                7
type FloatRoutines[T tensor.Float] struct {
	Neg, Abs, Square, Sqrt, Rsqrt, Reciprocal, Floor, Ceil, Round func(dst, x []T)
	Truncate, Sign                                                func(dst, x []T)
	Sin, Cos, Tan, Asin, Acos, Atan                               func(dst, x []T)
	Sinh, Cosh, Tanh, Asinh, Acosh, Atanh                         func(dst, x []T)
	Exp, Expm1, Log, Log1p, Erf, Erfc                             func(dst, x []T)
	Relu, Relu6, Sigmoid, Softplus, Softsign, Elu, Selu           func(dst, x []T)

	// Min and Max give NaN if either operand is.
	Add, Sub, Mul, Div, Min, Max, SquaredDifference func(dst, x, y []T)
	Equal, NotEqual, Less, LessEqual                func(dst []bool, x, y []T)
	// Mod has the sign of x, and FloorMod that of y.
	Mod, FloorMod func(dst, x, y []T)

	MulNoNaN, DivNoNaN, Xdivy func(dst, x, y []T)
	Atan2                     func(dst, y, x []T)
	LeakyRelu                 func(dst, x, slope []T)
	GradientRoutines[T]
	PairRoutines[T]

	// MulAdd is x*y + z. The product is rounded, as it is in Normalize.
	MulAdd func(dst, x, y, z []T)
	// Clamp prefers low to high, keeps a NaN in x, and ignores one in a bound.
	Clamp func(dst, x, low, high []T)
	// Normalize is (x-mean)*scale + offset.
	Normalize func(dst, x, mean, scale, offset []T)
	// WhereGreater is yes where x > y, and no elsewhere.
	WhereGreater func(dst, x, y, yes, no []T)
	// AddWhereEqual is term + sum where x == y, and sum elsewhere.
	AddWhereEqual func(dst, x, y, term, sum []T)

	// The error of a sum grows with its length: split more than a few thousand elements.
	Sum, SumSquares, Product, Least, Greatest func(x []T) T
	// CountAbove counts the elements that exceed a limit, which is no longer than x. It is NaN if any is not finite.
	CountAbove func(x, limit []T) T
	// Share stores exp(x-shift), where no x exceeds its shift. What would be a denormal may be zero.
	Share func(dst, x, shift []T)
	// ExpSum is Share, and returns the sum.
	ExpSum func(dst, x, shift []T) T
}

// SliceRoutines are the loops over whole slices at one level. All follow the rules of FloatRoutines.
type SliceRoutines struct {
	Float32 FloatRoutines[float32]
	Float64 FloatRoutines[float64]

	Complex128 ComplexRoutines
	IntegerRoutines
	SpecialRoutines
	// Rough has nine digits, for results that go back to float32.
	Rough SpecialRoutines

	Modulus64  func(dst []float32, x []complex64)
	Quotient64 func(dst, x, y []complex64)
	// PointOfTurn reads bits 32 to 54 as a fraction of a turn, and rounds that angle to float32. It gives the sine and
	// the cosine as the parts of a number. Once rounded to float32, they are those of the C library's sincosf.
	PointOfTurn func(dst []complex128, words []uint64)
	// WidePow is for values that came from float32, and for results that go back to it.
	WidePow func(dst, x, y []float64)
	// Pow64 is for any float64.
	Pow64 func(dst, x, y []float64)

	// Activations that are x times a gate between 0 and 1, which is off by at most 4e-7. The gates are sigmoid(x), the
	// normal distribution, its approximation by tanh, and relu6(x+3)/6.
	Swish, Gelu, GeluTanh, HardSwish func(dst, x []float32)
	Cube                             func(dst, x []float32)
	// Snap is floor(x*scale + offset + 0.5) * step. Each operation is rounded.
	Snap func(dst, x, scale, offset, step []float32)

	// Conversions to and from float32. Floats round to the nearest value, ties to even.
	FromHalf, FromBFloat func(dst []float32, x []uint16)
	ToHalf, ToBFloat     func(dst []uint16, x []float32)
	// RoundToBFloat is ToBFloat and then FromBFloat.
	RoundToBFloat func(dst, x []float32)
	FromFloat64   func(dst []float32, x []float64)
	ToFloat64     func(dst []float64, x []float32)
	FromUint8     func(dst []float32, x []uint8)
	ToUint8       func(dst []uint8, x []float32)
	FromInt32     func(dst []float32, x []int32)
	ToInt32       func(dst []int32, x []float32)
}

var sliceRoutines [numLevels]struct {
	once sync.Once
	SliceRoutines
	rows allRowRoutines
}

// Slices returns the routines of the active level.
func Slices() *SliceRoutines {
	level := &sliceRoutines[active]
	level.once.Do(func() {
		level.installPlain()
		level.install(active)
		level.rows.install(active, &level.SliceRoutines)
	})
	return &level.SliceRoutines
}

// Floats returns the routines of the active level for T.
func Floats[T tensor.Float]() *FloatRoutines[T] {
	all := Slices()
	if routines, ok := any(&all.Float32).(*FloatRoutines[T]); ok {
		return routines
	}
	return any(&all.Float64).(*FloatRoutines[T])
}

// IndexMask returns what to AND an index with to read an operand that may have a single element.
func IndexMask[T any](operand []T) int {
	if len(operand) == 1 {
		return 0
	}
	return -1
}

// Part returns the elements of an operand from start to end, or its single element.
func Part[T any](operand []T, start, end int) []T {
	if len(operand) == 1 {
		return operand
	}
	return operand[start:end]
}

// Each1 makes a loop of a function that costs more than calling it.
func Each1[D, T any](f func(T) D) func(dst []D, x []T) {
	return func(dst []D, x []T) {
		for i := range dst {
			dst[i] = f(x[i])
		}
	}
}

// Each2 is Each1 for two operands.
func Each2[D, T any](f func(x, y T) D) func(dst []D, x, y []T) {
	return func(dst []D, x, y []T) {
		mx, my := IndexMask(x), IndexMask(y)
		for i := range dst {
			dst[i] = f(x[i&mx], y[i&my])
		}
	}
}

// Each3 is Each1 for three operands.
func Each3[T any](f func(x, y, z T) T) func(dst, x, y, z []T) {
	return func(dst, x, y, z []T) {
		mx, my, mz := IndexMask(x), IndexMask(y), IndexMask(z)
		for i := range dst {
			dst[i] = f(x[i&mx], y[i&my], z[i&mz])
		}
	}
}
