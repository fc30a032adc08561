package prim

import (
	"math"
	"math/cmplx"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

func fillComplexes[T tensor.Complex, Part tensor.Float](t *loopTable) {
	for o, f := range map[Operation]func(complex128) complex128{
		OpSign: complexSign, OpSqrt: complexSqrt, OpExp: cmplx.Exp, OpExpm1: complexExpm1,
		OpLog: cmplx.Log, OpLog1p: complexLog1p, OpSin: cmplx.Sin, OpCos: cmplx.Cos, OpSinh: cmplx.Sinh, OpCosh: cmplx.Cosh,
		OpTanh: complexTanh, OpAsin: complexAsin, OpAcos: complexAcos, OpAcosh: complexAcosh, OpAtanh: complexAtanh,
		OpTan: turned(complexTanh), OpAsinh: turned(complexAsin), OpAtan: turned(complexAtanh),
		OpRsqrt:      func(z complex128) complex128 { return 1 / complexSqrt(z) },
		OpReciprocal: func(z complex128) complex128 { return 1 / z },
		OpSigmoid:    func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) },
	} {
		t[o] = Loop1(CostFunction, simd.Each1(func(z T) T { return T(f(complex128(z))) }))
	}
	t[OpAbs] = Loop1(CostScalar*4, simd.Each1(func(z T) Part { return Part(cmplx.Abs(complex128(z))) }))
	t[OpAngle] = Loop1(CostFunction, simd.Each1(func(z T) Part { return Part(cmplx.Phase(complex128(z))) }))
	t[OpReal], t[OpImag] = Loop1(CostScalar, parts[Part](0)), Loop1(CostScalar, parts[Part](1))
	t[OpConj] = Loop1(CostScalar, conjugates[Part])
	t[OpNeg], t[OpSquare] = Loop1(CostScalar, simd.PlainNeg[T]), Loop1(CostScalar, simd.PlainSquare[T])
	for o, f := range map[Operation]func(dst, x, y []T){
		OpAdd: simd.PlainAdd[T], OpSub: simd.PlainSub[T], OpDiv: simd.PlainDiv[T],
		OpSquaredDifference: simd.Each2(func(x, y T) T { return (x - y) * T(cmplx.Conj(complex128(x-y))) }),
	} {
		t[o] = Loop2(CostScalar, f)
	}
	t[OpMul] = Loop2(CostScalar, complexProducts[Part])
	t[OpPow] = Loop2(CostFunction, simd.Each2(func(x, y T) T { return T(complexPow(complex128(x), complex128(y))) }))
	t[OpEqual], t[OpNotEqual] = Loop2(CostScalar, simd.PlainEqual[T]), Loop2(CostScalar, simd.PlainNotEqual[T])
	t[OpClamp] = Loop3(CostScalar, simd.Each3(func(x, low, high T) T {
		z, l, h := complex128(x), complex128(low), complex128(high)
		return T(complex(max(min(real(z), real(h)), real(l)), max(min(imag(z), imag(h)), imag(l))))
	}))
	fillSumAndProduct[T](t)
	t[OpAdd].fold = foldRows(func(x []T) T {
		var sum complex128
		for _, z := range x {
			sum += complex128(z)
		}
		return T(sum)
	})
}

// The loops that must be quick see a complex number as its two parts.

func parts[Part tensor.Float](which int) func(dst []Part, x [][2]Part) {
	return func(dst []Part, x [][2]Part) {
		for i := range x[:len(dst)] {
			dst[i] = x[i][which&1]
		}
	}
}

func pairUp[Part tensor.Float](dst [][2]Part, x, y []Part) {
	mx, my := simd.IndexMask(x), simd.IndexMask(y)
	for i := range dst {
		dst[i][0], dst[i][1] = x[i&mx], y[i&my]
	}
}

func conjugates[Part tensor.Float](dst, x [][2]Part) {
	for i := range x[:len(dst)] {
		dst[i][0], dst[i][1] = x[i][0], -x[i][1]
	}
}

func complexProducts[Part tensor.Float](dst, x, y [][2]Part) {
	mx, my := simd.IndexMask(x), simd.IndexMask(y)
	for i := range dst {
		a, b := &x[i&mx], &y[i&my]
		dst[i][0], dst[i][1] = a[0]*b[0]-a[1]*b[1], a[0]*b[1]+a[1]*b[0]
	}
}

// abs64 squares in float64, where nothing overflows.
func abs64(dst []float32, x []complex64) {
	for i, z := range x[:len(dst)] {
		size := math.Sqrt(float64(real(z))*float64(real(z)) + float64(imag(z))*float64(imag(z)))
		if size != size { // An infinite part outweighs a NaN.
			size = cmplx.Abs(complex128(z))
		}
		dst[i] = float32(size)
	}
}

// turned returns the function -i*f(i*z), which takes a circular function to its hyperbolic one and back.
func turned(f func(complex128) complex128) func(complex128) complex128 {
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

// complexSqrt is cmplx.Sqrt, with the side of the cut always chosen by the sign of the imaginary part.
func complexSqrt(z complex128) complex128 {
	root := cmplx.Sqrt(z)
	return complex(real(root), math.Copysign(imag(root), imag(z)))
}

func complexPow(x, y complex128) complex128 {
	if x == 0 {
		return cmplx.Exp(y * cmplx.Log(x))
	}
	return cmplx.Pow(x, y)
}

func complexExpm1(z complex128) complex128 {
	if math.Abs(real(z)) > 1 {
		return cmplx.Exp(z) - 1
	}
	sin, cos := math.Sincos(imag(z))
	half := math.Sin(imag(z) / 2)
	return complex(math.Expm1(real(z))*cos-2*half*half, math.Exp(real(z))*sin)
}

func complexLog1p(z complex128) complex128 {
	x, y := real(z), imag(z)
	if cmplx.Abs(z) < 0.5 {
		return complex(math.Log1p(x*(2+x)+y*y)/2, math.Atan2(y, 1+x))
	}
	return cmplx.Log(complex(1+x, y))
}

// The formulas below are Kahan's. Those of package cmplx cancel for small and large arguments.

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

// rootsAboutOne returns the square roots of 1-z and 1+z.
func rootsAboutOne(z complex128) (below, above complex128) {
	return complexSqrt(complex(1-real(z), -imag(z))), complexSqrt(complex(1+real(z), imag(z)))
}

func complexAsin(z complex128) complex128 {
	if cmplx.IsInf(z) {
		return cmplx.Asin(z)
	}
	below, above := rootsAboutOne(z)
	return complex(math.Atan2(real(z), real(below*above)), math.Asinh(imag(cmplx.Conj(below)*above)))
}

func complexAcos(z complex128) complex128 {
	if cmplx.IsInf(z) {
		return cmplx.Acos(z)
	}
	below, above := rootsAboutOne(z)
	return complex(2*math.Atan2(real(below), real(above)), math.Asinh(imag(cmplx.Conj(above)*below)))
}

func complexAcosh(z complex128) complex128 {
	w := complexAcos(z)
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

func complexAtanh(z complex128) complex128 {
	x, y := math.Abs(real(z)), imag(z)
	const squaresOverflow = 1e150
	if cmplx.Abs(z) > squaresOverflow {
		return complex(real(1/z), math.Copysign(math.Pi/2, y))
	}
	size := math.Log1p(4*x/((1-x)*(1-x)+y*y)) / 4
	return complex(math.Copysign(size, real(z)), math.Atan2(2*y, (1-x)*(1+x)-y*y)/2)
}
