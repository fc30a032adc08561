package simd

import (
	"math"
	"math/cmplx"

	"libtfgo/runtime/base/tensor"
)

// PairRoutines see a complex number as its two parts. They follow the rules of FloatRoutines.
type PairRoutines[T tensor.Float] struct {
	RealParts, ImagParts         func(dst []T, x [][2]T)
	PairUp                       func(dst [][2]T, re, im []T)
	Conjugate                    func(dst, x [][2]T)
	AddPairs, SubPairs, MulPairs func(dst, x, y [][2]T)
}

// ComplexRoutines follow the rules of FloatRoutines. A result is off by a few units in the last place of its larger
// part.
type ComplexRoutines struct {
	Modulus, Angle  func(dst []float64, x []complex128)
	Quotient, Power func(dst, x, y []complex128)
	// Direction is x over its modulus, and zero for zero.
	Direction, Root, Exponential, Logarithm             func(dst, x []complex128)
	HyperbolicSine, HyperbolicCosine, HyperbolicTangent func(dst, x []complex128)
	Sine, Cosine, Tangent                               func(dst, x []complex128)
}

func plainPairs[T tensor.Float]() PairRoutines[T] {
	return PairRoutines[T]{
		RealParts: plainParts[T](0), ImagParts: plainParts[T](1), PairUp: plainPairUp[T], Conjugate: plainConjugate[T],
		AddPairs: plainAddPairs[T](1), SubPairs: plainAddPairs[T](-1), MulPairs: plainMulPairs[T],
	}
}

func plainComplexes() ComplexRoutines {
	return ComplexRoutines{
		Modulus: Each1(cmplx.Abs), Angle: Each1(cmplx.Phase), Quotient: PlainDiv[complex128], Power: Each2(complexPow),
		Direction: Each1(complexSign), Root: Each1(ComplexSqrt), Exponential: Each1(cmplx.Exp), Logarithm: Each1(cmplx.Log),
		HyperbolicSine: Each1(cmplx.Sinh), HyperbolicCosine: Each1(cmplx.Cosh), HyperbolicTangent: Each1(complexTanh),
		Sine: Each1(cmplx.Sin), Cosine: Each1(cmplx.Cos), Tangent: Each1(Turned(complexTanh)),
	}
}

func plainParts[T tensor.Float](which int) func(dst []T, x [][2]T) {
	return func(dst []T, x [][2]T) {
		for i := range x[:len(dst)] {
			dst[i] = x[i][which&1]
		}
	}
}

func plainPairUp[T tensor.Float](dst [][2]T, re, im []T) {
	mr, mi := IndexMask(re), IndexMask(im)
	for i := range dst {
		dst[i][0], dst[i][1] = re[i&mr], im[i&mi]
	}
}

func plainConjugate[T tensor.Float](dst, x [][2]T) {
	for i := range x[:len(dst)] {
		dst[i][0], dst[i][1] = x[i][0], -x[i][1]
	}
}

func plainAddPairs[T tensor.Float](sign T) func(dst, x, y [][2]T) {
	return func(dst, x, y [][2]T) {
		mx, my := IndexMask(x), IndexMask(y)
		for i := range dst {
			a, b := &x[i&mx], &y[i&my]
			dst[i][0], dst[i][1] = a[0]+sign*b[0], a[1]+sign*b[1]
		}
	}
}

//nolint:unconvert // The conversions round the products.
func plainMulPairs[T tensor.Float](dst, x, y [][2]T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		a, b := &x[i&mx], &y[i&my]
		dst[i][0], dst[i][1] = T(a[0]*b[0])-T(a[1]*b[1]), T(a[0]*b[1])+T(a[1]*b[0])
	}
}

// Turned returns the function -i*f(i*z), which takes a circular function to its hyperbolic one and back.
func Turned(f func(complex128) complex128) func(complex128) complex128 {
	return func(z complex128) complex128 {
		w := f(complex(-imag(z), real(z)))
		return complex(imag(w), -real(w))
	}
}

func complexSign(z complex128) complex128 {
	if size := cmplx.Abs(z); size != 0 {
		return complex(real(z)/size, imag(z)/size)
	}
	return 0
}

// ComplexSqrt is cmplx.Sqrt, with the side of the cut always chosen by the sign of the imaginary part.
func ComplexSqrt(z complex128) complex128 {
	root := cmplx.Sqrt(z)
	return complex(real(root), math.Copysign(imag(root), imag(z)))
}

func complexPow(x, y complex128) complex128 {
	if x == 0 {
		return cmplx.Exp(y * cmplx.Log(x))
	}
	return cmplx.Pow(x, y)
}

// complexTanh is Kahan's formula. That of package cmplx cancels for small and large arguments.
func complexTanh(z complex128) complex128 {
	x, y := real(z), imag(z)
	const roundsToOne = 22
	if math.Abs(x) > roundsToOne {
		if math.IsInf(x, 0) {
			return cmplx.Tanh(z)
		}
		return complex(math.Copysign(1, x), 2*math.Sin(2*y)*math.Exp(-2*math.Abs(x)))
	}
	tan, sinh := math.Tan(y), math.Sinh(x)
	secant := 1 + tan*tan
	below := 1 + secant*sinh*sinh
	return complex(secant*math.Cosh(x)*sinh/below, tan/below)
}
