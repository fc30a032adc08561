package factor

import (
	"math"
	"math/cmplx"
	"unsafe"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/simd"
)

// Scalar is the type of an element.
type Scalar interface{ float64 | complex128 }

// shortVector is the length below which a plain loop beats a call of assembly.
const shortVector = 8

// isReal is a constant in each instantiation, unlike a type assertion.
func isReal[T Scalar]() bool { return unsafe.Sizeof(T(0)) == unsafe.Sizeof(float64(0)) }

func toComplex[T Scalar](x T) complex128 {
	if isReal[T]() {
		return complex(RealPart(x), 0)
	}
	return *(*complex128)(unsafe.Pointer(&x))
}

// fromComplex drops the imaginary part if T has none.
func fromComplex[T Scalar](z complex128) T { return *(*T)(unsafe.Pointer(&z)) }

// FromReal returns x as a T.
func FromReal[T Scalar](x float64) T { return fromComplex[T](complex(x, 0)) }

// RealPart returns x without its imaginary part.
func RealPart[T Scalar](x T) float64 { return *(*float64)(unsafe.Pointer(&x)) }

// Conj returns the conjugate of x.
func Conj[T Scalar](x T) T {
	if isReal[T]() {
		return x
	}
	parts := (*[2]float64)(unsafe.Pointer(&x))
	parts[1] = -parts[1]
	return x
}

// Abs returns the size of x.
func Abs[T Scalar](x T) float64 {
	if isReal[T]() {
		return math.Abs(RealPart(x))
	}
	return length(RealPart(x), imag(toComplex(x)))
}

// isSafe reports whether a sum of squares has neither overflowed nor lost digits.
func isSafe(squares float64) bool { return squares > 1e-280 && squares < 1e280 }

// A vector shorter than nearlySubnormal has too few digits to give a true rotation or reflection, until it is
// multiplied by boost.
const nearlySubnormal, boost = 1e-290, 0x1p600

// length is a quicker math.Hypot.
func length(x, y float64) float64 {
	if squares := x*x + y*y; isSafe(squares) {
		return math.Sqrt(squares)
	}
	return math.Hypot(x, y)
}

func conjugate[T Scalar](values []T) {
	for i := 0; i < len(values) && !isReal[T](); i++ {
		values[i] = Conj(values[i])
	}
}

// AddScaled adds factor*x to dst.
func AddScaled[T Scalar](dst []T, factor T, x []T) {
	switch {
	case len(dst) < shortVector:
		for i, value := range x[:len(dst)] {
			dst[i] += factor * value
		}
	case isReal[T]():
		floats.AddScaled(slicex.As[float64](dst), RealPart(factor), slicex.As[float64](x))
	default:
		cmplxs.AddScaled(slicex.As[complex128](dst), toComplex(factor), slicex.As[complex128](x))
	}
}

// dot conjugates neither vector.
func dot[T Scalar](x, y []T) (sum T) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// Norm returns the Euclidean length, without overflow on the way.
func Norm[T Scalar](x []T) float64 {
	parts := slicex.As[float64](x)
	var squares float64
	if len(parts) < shortVector {
		squares = dot(parts, parts)
	} else {
		squares = simd.Slices().Float64.SumSquares(parts)
	}
	if isSafe(squares) {
		return math.Sqrt(squares)
	}
	return floats.Norm(parts, 2)
}

// over divides by a real number.
func over[T Scalar](x T, divisor float64) T {
	if isReal[T]() {
		return FromReal[T](RealPart(x) / divisor)
	}
	z := toComplex(x)
	return fromComplex[T](complex(real(z)/divisor, imag(z)/divisor))
}

// Divide divides each value by the divisor.
func Divide[T Scalar](values []T, divisor T) {
	if isReal[T]() || imag(toComplex(divisor)) == 0 {
		parts, by := slicex.As[float64](values), RealPart(divisor)
		for i := range parts {
			parts[i] /= by
		}
		return
	}
	for i := range values {
		values[i] /= divisor
	}
}

// Swap exchanges the elements of x and y.
func Swap[T any](x, y []T) {
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// FillNaN makes each value NaN.
func FillNaN[T Scalar](values []T) {
	nan := fromComplex[T](cmplx.NaN())
	for i := range values {
		values[i] = nan
	}
}
