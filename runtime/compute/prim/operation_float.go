package prim

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

func fillFloats[T tensor.Float](t *loopTable) {
	r := simd.Floats[T]()
	for o, f := range map[Operation]func(dst, x []T){
		OpNeg: r.Neg, OpAbs: r.Abs, OpSquare: r.Square, OpFloor: r.Floor,
		OpCeil: r.Ceil, OpRound: r.Round, OpRelu: r.Relu, OpRelu6: r.Relu6,
	} {
		t[o] = Loop1(CostVector, f)
	}
	for o, f := range map[Operation]func(dst, x []T){
		OpSqrt: r.Sqrt, OpRsqrt: r.Rsqrt, OpReciprocal: r.Reciprocal,
		OpExp: r.Exp, OpExpm1: r.Expm1, OpLog: r.Log, OpLog1p: r.Log1p,
		OpSin: r.Sin, OpCos: r.Cos, OpTanh: r.Tanh, OpErf: r.Erf,
		OpErfc: r.Erfc, OpSigmoid: r.Sigmoid, OpElu: r.Elu, OpSelu: r.Selu,
		OpSoftplus: r.Softplus, OpSoftsign: r.Softsign, OpSign: r.Sign,
		OpTan: r.Tan, OpAsin: r.Asin, OpAcos: r.Acos, OpAtan: r.Atan, OpSinh: r.Sinh,
		OpCosh: r.Cosh, OpAsinh: r.Asinh, OpAcosh: r.Acosh, OpAtanh: r.Atanh,
	} {
		t[o] = Loop1(CostScalar, f)
	}
	for o, f := range map[Operation]func(dst, x, y []T){
		OpAdd: r.Add, OpSub: r.Sub, OpMul: r.Mul, OpDiv: r.Div, OpMin: r.Min, OpMax: r.Max,
		OpSquaredDifference: r.SquaredDifference, OpLeakyRelu: r.LeakyRelu,
		OpMulNoNaN: r.MulNoNaN, OpDivNoNaN: r.DivNoNaN, OpXdivy: r.Xdivy,
		OpReluGrad: r.ReluGrad, OpRelu6Grad: r.Relu6Grad,
		OpSoftsignGrad: r.SoftsignGrad, OpEluGrad: r.EluGrad, OpSeluGrad: r.SeluGrad,
		OpTanhGrad: r.TanhGrad, OpSigmoidGrad: r.SigmoidGrad, OpSqrtGrad: r.SqrtGrad,
		OpRsqrtGrad: r.RsqrtGrad, OpReciprocalGrad: r.ReciprocalGrad,
	} {
		t[o] = Loop2(CostVector, f)
	}
	t[OpShare] = Loop2(CostScalar, r.Share)
	t[OpMod], t[OpFloorMod] = Loop2(CostScalar, r.Mod), Loop2(CostScalar, r.FloorMod)
	t[OpLogAddExp] = Loop2(4*CostScalar, logAddExps).For(tensor.DTypeOf[T](), tensor.Float64)
	t[OpAtan2], t[OpLeakyReluGrad] = Loop2(2*CostScalar, r.Atan2), Loop3(CostVector, r.LeakyReluGrad)
	t[OpEqual], t[OpNotEqual] = Loop2(CostVector, r.Equal), Loop2(CostVector, r.NotEqual)
	t[OpLess], t[OpLessEqual] = Loop2(CostVector, r.Less), Loop2(CostVector, r.LessEqual)
	t[OpIsNaN] = Loop1(CostVector, func(dst []bool, x []T) { r.NotEqual(dst, x, x) })
	t[OpIsInf], t[OpIsFinite] = sizeTest(r.Equal, math.Inf(1)), sizeTest(r.Less, math.Inf(1))
	t[OpFloorDiv], t[OpTruncateDiv] = t[OpDiv].then(t[OpFloor]), t[OpDiv].then(truncation[T]())
	t[OpRoundAway] = Loop1(CostScalar, simd.InFloat64[T](math.Round))
	t[OpCbrt] = Loop1(CostFunction, simd.InFloat64[T](math.Cbrt))
	t[OpRootOrPow] = rootOrPow[T](t)
	t[OpComplex] = Loop2(2*CostVector, r.PairUp)
	t[OpMulAdd] = Loop3(CostVector, r.MulAdd)
	t[OpClamp] = Loop3(CostVector, r.Clamp)
	t[OpNormalize] = Loop4(CostVector, r.Normalize)

	fillSumAndProduct[T](t)
	t[OpMin].fold = foldRows(r.Least)
	t[OpMul].fold, t[OpLogAddExp].fold = foldRows(r.Product), foldRows(logSumExp[T])
	t[OpLogAddExp].scan = runningLogSumExps[T]
	fillRows[T](t)
}

// fillRows gives the commonest operations their routines for many rows.
func fillRows[T tensor.Float](t *loopTable) {
	r := simd.Rows[T]()
	for o, f := range map[Operation]func(dst, x, y []T, width int, moves simd.Moves){
		OpAdd: r.Add, OpSub: r.Sub, OpMul: r.Mul, OpDiv: r.Div, OpSquaredDifference: r.SquaredDifference,
		OpShare: r.Share,
	} {
		t[o].rows = func(dst, x, y, _ Span, width int, moves simd.Moves) {
			f(elementsOf[T](dst), elementsOf[T](x), elementsOf[T](y), width, moves)
		}
	}
	t[OpMulAdd].rows = func(dst, x, y, z Span, width int, moves simd.Moves) {
		r.MulAdd(elementsOf[T](dst), elementsOf[T](x), elementsOf[T](y), elementsOf[T](z), width, moves)
	}
	t[OpAdd].fold = foldAllRows(r.Sum, shortRow, sumShortRows[T])
	t[OpMax].fold = foldAllRows(r.Greatest, 0, foldRows(simd.Floats[T]().Greatest))
}

// fillSingles adds the loops that float32 has and float64 lacks, or has slower.
func (t *loopTable) fillSingles() {
	r := simd.Slices()
	t[OpPow] = withSquares[float32](pow32())
	t[OpSnap] = Loop4(CostVector, r.Snap)
	t[OpSwish], t[OpHardSwish] = Loop1(CostScalar, r.Swish), Loop1(CostVector, r.HardSwish)
	t[OpRoundToBFloat] = Loop1(CostVector, r.RoundToBFloat)
	t[OpGelu], t[OpGeluTanh] = Loop1(CostScalar, r.Gelu), Loop1(CostScalar, r.GeluTanh)
}

func rootOrPow[T tensor.Float](t *loopTable) *Loop {
	return Loop2(CostScalar, func(dst, x, y []T) {
		if len(y) == 1 && y[0] == 0.5 && len(x) == len(dst) {
			Apply(t[OpSqrt], dst, x)
		} else {
			Apply(t[OpPow], dst, x, y)
		}
	})
}

func truncation[T tensor.Float]() *Loop { return Loop1(CostVector, simd.Floats[T]().Truncate) }

// sizeTest makes a loop that compares the absolute value of x with a bound.
func sizeTest[T tensor.Float](compare func(dst []bool, x, y []T), bound float64) *Loop {
	abs, bounds := simd.Floats[T]().Abs, []T{T(bound)}
	return Loop1(2*CostVector, func(dst []bool, x []T) {
		sizes := buffer.NewScratch[T](min(len(dst), stagedBlock))
		defer sizes.Free()
		for start := 0; start < len(dst); start += stagedBlock {
			block := sizes.Data[:min(stagedBlock, len(dst)-start)]
			abs(block, x[start:][:len(block)])
			compare(dst[start:][:len(block)], block, bounds)
		}
	})
}

// shortRow is the length up to which a plain loop over a row beats a call of a vector routine.
const shortRow = 8

// sumShortRows is a Loop.fold.
func sumShortRows[T tensor.Float](dst, src Span) {
	sums, x := elementsOf[T](dst), elementsOf[T](src)
	switch width := src.Count / dst.Count; width {
	case 2:
		for i := range sums {
			sums[i] = 0 + x[2*i] + x[2*i+1]
		}
	case 3:
		for i := range sums {
			row := x[3*i : 3*i+3]
			sums[i] = 0 + row[0] + row[1] + row[2]
		}
	case 4:
		for i := range sums {
			row := x[4*i : 4*i+4]
			sums[i] = 0 + row[0] + row[1] + row[2] + row[3]
		}
	default:
		for i := range sums {
			sums[i] = simd.PlainTotal(x[i*width:][:width])
		}
	}
}

// foldAllRows makes Loop.fold of a routine for many rows, and of one for rows of at most shortWidth elements.
func foldAllRows[T any](
	all func(dst, x []T, width int), shortWidth int, short func(dst, src Span),
) func(dst, src Span) {
	return func(dst, src Span) {
		if width := src.Count / dst.Count; width > shortWidth {
			all(elementsOf[T](dst), elementsOf[T](src), width)
		} else {
			short(dst, src)
		}
	}
}

// withSquares spares a loop of powers the squares, which are one product.
func withSquares[T tensor.Float](pow *Loop) *Loop {
	return Loop2(pow.Cost, func(dst, x, y []T) {
		if len(y) == 1 && len(x) == len(dst) && y[0] == 2 {
			simd.Floats[T]().Square(dst, x)
		} else {
			Apply(pow, dst, x, y)
		}
	})
}

// pow32 multiplies out cubes, and takes other powers in float64.
func pow32() *Loop {
	r := simd.Slices()
	wide := Loop2(4*CostScalar, r.WidePow).For(tensor.Float32, tensor.Float64)
	return Loop2(wide.Cost, func(dst, x, y []float32) {
		if len(y) == 1 && len(x) == len(dst) && y[0] == 3 {
			r.Cube(dst, x)
		} else {
			Apply(wide, dst, x, y)
		}
	})
}
