package prim

import (
	"math"
	"math/cmplx"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// fillComplexes adds the operations that are computed in the dtype's own precision.
func fillComplexes[T tensor.Complex, Part tensor.Float](t *loopTable) {
	r := simd.Floats[Part]()
	t[OpReal], t[OpImag] = Loop1(2*CostVector, r.RealParts), Loop1(2*CostVector, r.ImagParts)
	t[OpConj] = Loop1(2*CostVector, r.Conjugate)
	t[OpNeg] = Loop1(2*CostVector, func(dst, x []T) { r.Neg(slicex.As[Part](dst), slicex.As[Part](x)) })
	t[OpAdd], t[OpSub] = partwise(r.Add, r.AddPairs), partwise(r.Sub, r.SubPairs)
	t[OpMul] = Loop2(2*CostVector, r.MulPairs)
	t[OpSquare] = t[OpMul].withItself()
	t[OpSquaredDifference] = t[OpSub].then(t[OpMul].After(tensor.DTypeOf[T](), t[OpConj]).withItself())
	t[OpEqual], t[OpNotEqual] = Loop2(CostScalar, simd.PlainEqual[T]), Loop2(CostScalar, simd.PlainNotEqual[T])
	t[OpClamp] = Loop3(CostScalar, simd.Each3(func(x, low, high T) T {
		z, l, h := complex128(x), complex128(low), complex128(high)
		return T(complex(max(min(real(z), real(h)), real(l)), max(min(imag(z), imag(h)), imag(l))))
	}))
	fillSumAndProduct[T](t)
	t[OpAdd].fold = foldRows(complexSum[T])
}

// partwise returns the loop that treats the parts as numbers of their own, unless an operand repeats one pair.
func partwise[T tensor.Float](parts func(dst, x, y []T), pairs func(dst, x, y [][2]T)) *Loop {
	return Loop2(2*CostVector, func(dst, x, y [][2]T) {
		if len(x) == len(dst) && len(y) == len(dst) {
			parts(slicex.As[T](dst), slicex.As[T](x), slicex.As[T](y))
		} else {
			pairs(dst, x, y)
		}
	})
}

// zeroWhere returns a loop of two operands that gives what l does, but zero where one of them is.
func zeroWhere[T tensor.Complex](operand int, l *Loop) *Loop {
	size := bytesOf[T]()
	return &Loop{Arity: 2, Cost: l.Cost + CostVector, Run: func(dst Span, in Operands) {
		var zeros [stagedBlock]uint16 // They are listed first, since dst may be the operand.
		for start := 0; start < dst.Count; start += len(zeros) {
			out, count := dst.part(start, min(len(zeros), dst.Count-start), size), 0
			part := Operands{in[0].operandPart(start, out.Count, size), in[1].operandPart(start, out.Count, size)}
			results, guards := elementsOf[T](out), elementsOf[T](part[operand])
			for i, guard := range guards {
				if guard == 0 {
					zeros[count], count = uint16(i), count+1
				}
			}
			if count == len(guards) {
				clear(results)
				continue
			}
			l.Run(out, part)
			for _, i := range zeros[:count] {
				results[i] = 0
			}
		}
	}}
}

// fillComplexFunctions adds the other operations, for complex128.
func (t *loopTable) fillComplexFunctions() {
	const cost = 4 * CostScalar
	r, one := &simd.Slices().Complex128, SliceSpan([]complex128{1})
	for o, f := range map[Operation]func(dst, x []complex128){
		OpSign: r.Direction, OpSqrt: r.Root, OpExp: r.Exponential, OpLog: r.Logarithm,
		OpSin: r.Sine, OpCos: r.Cosine, OpTan: r.Tangent,
		OpSinh: r.HyperbolicSine, OpCosh: r.HyperbolicCosine, OpTanh: r.HyperbolicTangent,
	} {
		t[o] = Loop1(cost, f)
	}
	for o, f := range map[Operation]func(complex128) complex128{
		OpExpm1: complexExpm1, OpLog1p: complexLog1p, OpAsin: complexAsin, OpAcos: complexAcos, OpAcosh: complexAcosh,
		OpAtanh: complexAtanh, OpAsinh: simd.Turned(complexAsin), OpAtan: simd.Turned(complexAtanh),
	} {
		t[o] = Loop1(CostFunction, simd.Each1(f))
	}
	t[OpAbs], t[OpAngle] = Loop1(CostScalar, r.Modulus), Loop1(cost, r.Angle)
	t[OpDiv], t[OpPow] = Loop2(cost, r.Quotient), Loop2(2*cost, r.Power)
	t[OpReciprocal] = t[OpDiv].Swapped().withLastSpan(one)
	t[OpRsqrt] = t[OpSqrt].then(t[OpReciprocal])
	t[OpSigmoid] = t[OpNeg].then(t[OpExp]).then(t[OpAdd].withLastSpan(one)).then(t[OpReciprocal])
	t[OpMulNoNaN] = zeroWhere[complex128](1, t[OpMul])
	fillGuardedQuotients[complex128](t)
	t.fillComplexGradients()
}

func fillGuardedQuotients[T tensor.Complex](t *loopTable) {
	t[OpDivNoNaN], t[OpXdivy] = zeroWhere[T](1, t[OpDiv]), zeroWhere[T](0, t[OpDiv])
}

// fillComplexGradients follows TensorFlow, in which some conjugate y and the others leave that to their caller.
func (t *loopTable) fillComplexGradients() {
	const dtype = tensor.Complex128
	times := func(factor complex128) *Loop { return t[OpMul].withLastSpan(SliceSpan([]complex128{factor})) }
	byItself := func(f *Loop) *Loop { return t[OpMul].After(dtype, f).withItself() }
	fromOne := t[OpSub].Swapped().withLastSpan(SliceSpan([]complex128{1}))
	// gradient takes y and dy, and joins dy with a function of y.
	gradient := func(join, f *Loop) *Loop { return join.After(dtype, f).Swapped() }
	unlessZero := t[OpMulNoNaN].Swapped()
	t[OpTanhGrad] = gradient(t[OpMul], t[OpSquare].then(fromOne))
	t[OpSigmoidGrad] = gradient(t[OpMul], byItself(fromOne))
	t[OpSqrtGrad] = gradient(t[OpXdivy], t[OpConj].then(t[OpAdd].withItself()))
	t[OpRsqrtGrad] = gradient(unlessZero, t[OpConj].then(byItself(t[OpSquare])).then(times(-0.5)))
	t[OpReciprocalGrad] = gradient(unlessZero, t[OpConj].then(t[OpSquare]).then(t[OpNeg]))
}

// borrowComplexFunctions gives complex64 the loops of complex128 that it lacks.
func (t *loopTable) borrowComplexFunctions() {
	for o, loop := range loopsOf(tensor.Complex128) {
		if o := Operation(o); loop != nil && t[o] == nil {
			t[o] = loop.Staged(o.Result(tensor.Complex64), o.Result(tensor.Complex128), tensor.Complex128, tensor.Complex64)
		}
	}
	t[OpAbs] = Loop1(CostScalar, simd.Slices().Modulus64)
	quotient := Loop2(CostScalar, simd.Slices().Quotient64)
	if simd.Active() == simd.NEON { // It has only the twin.
		t[OpDiv] = t[OpDiv].orIfShort(quotient)
	} else {
		t[OpDiv] = quotient
	}
	t[OpReciprocal] = t[OpDiv].Swapped().withLastSpan(SliceSpan([]complex64{1}))
	fillGuardedQuotients[complex64](t)
	t[OpAbs] = t[OpAbs].orIfShort(Loop1(CostScalar, simd.Each1(func(z complex64) float32 {
		return float32(cmplx.Abs(complex128(z)))
	})))
}

// complexSum adds in complex128. A long row is first folded onto its start, on vectors.
func complexSum[T tensor.Complex](x []T) T {
	width := min(len(x)/16, 512) &^ 15
	var sum complex128
	if width > 0 {
		scratch := buffer.NewScratch[complex128](2 * width)
		defer scratch.Free()
		totals, terms := slicex.As[float64](scratch.Data[:width]), slicex.As[float64](scratch.Data[width:])
		clear(totals)
		for r := simd.Slices(); len(x) >= width; x = x[width:] {
			if bytesOf[T]() == bytesOf[complex64]() {
				r.ToFloat64(terms, slicex.As[float32](x[:width]))
			} else {
				terms = slicex.As[float64](x[:width])
			}
			r.Float64.Add(totals, totals, terms)
		}
		sum = simd.PlainTotal(scratch.Data[:width])
	}
	for _, z := range x {
		sum += complex128(z)
	}
	return T(sum)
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

// rootsAboutOne returns the square roots of 1-z and 1+z.
func rootsAboutOne(z complex128) (below, above complex128) {
	return simd.ComplexSqrt(complex(1-real(z), -imag(z))), simd.ComplexSqrt(complex(1+real(z), imag(z)))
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
