package simd

import (
	"math"
	"math/cmplx"

	"libtfgo/runtime/base/tensor"
)

func (s *SliceRoutines) installPlain() {
	*s = SliceRoutines{
		Float32: plainFloats[float32](), Float64: plainFloats[float64](),

		Complex128: plainComplexes(), IntegerRoutines: plainIntegers(), SpecialRoutines: plainSpecials(),
		Rough: plainSpecials(), PointOfTurn: Each1(pointOfTurn),
		Quotient64: PlainDiv[complex64],
		Modulus64:  Each1(func(z complex64) float32 { return float32(cmplx.Abs(complex128(z))) }),

		WidePow: Each2(math.Pow), Pow64: Each2(math.Pow),
		ToUint8: Each1(func(x float32) uint8 { return uint8(int32(x)) }),

		Swish:     gatedBy(plainSigmoid),
		Gelu:      gatedBy(func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }),
		GeluTanh:  gatedBy(func(x float64) float64 { return plainSigmoid(2 * GeluTanhSlope * x * (1 + GeluTanhCubic*x*x)) }),
		Snap:      plainSnap,
		HardSwish: Each1(func(x float32) float32 { return x * (min(max(x+3, 0), 6) * (1.0 / 6)) }),
		Cube:      Each1(func(x float32) float32 { return x * x * x }),

		FromHalf:      Each1(func(x uint16) float32 { return tensor.F16(x).Float32() }),
		FromBFloat:    Each1(func(x uint16) float32 { return tensor.BF16(x).Float32() }),
		ToHalf:        Each1(func(x float32) uint16 { return uint16(tensor.ToF16(x)) }),
		RoundToBFloat: Each1(func(x float32) float32 { return tensor.ToBF16(x).Float32() }),
		ToBFloat:      Each1(func(x float32) uint16 { return uint16(tensor.ToBF16(x)) }),
		FromFloat64:   PlainConvert[float32, float64], ToFloat64: PlainConvert[float64, float32],
		FromUint8: PlainConvert[float32, uint8],
		FromInt32: PlainConvert[float32, int32], ToInt32: PlainConvert[int32, float32],
	}
}

// The gate of GeluTanh is (1 + tanh(GeluTanhSlope * (x + GeluTanhCubic*x³))) / 2.
const (
	GeluTanhSlope = math.Sqrt2 / math.SqrtPi
	GeluTanhCubic = 0.044715
)

func gatedBy(gate func(float64) float64) func(dst, x []float32) {
	return InFloat64[float32](func(x float64) float64 { return x * gate(x) })
}

// InFloat64 makes a loop of a function on float64.
func InFloat64[T tensor.Float](f func(float64) float64) func(dst, x []T) {
	return func(dst, x []T) {
		for i := range dst {
			dst[i] = T(f(float64(x[i])))
		}
	}
}

func plainFloats[T tensor.Float]() FloatRoutines[T] {
	of := InFloat64[T]
	return FloatRoutines[T]{
		Neg: PlainNeg[T], Abs: of(math.Abs), Square: PlainSquare[T], Sqrt: of(math.Sqrt),
		Rsqrt:      of(func(x float64) float64 { return 1 / math.Sqrt(x) }),
		Reciprocal: Each1(func(x T) T { return 1 / x }),
		Floor:      of(math.Floor), Ceil: of(math.Ceil), Round: of(math.RoundToEven),
		Exp: of(wholeRangeExp), Expm1: of(math.Expm1), Log: of(wholeRangeLog), Log1p: of(math.Log1p),
		Sin: of(math.Sin), Cos: of(math.Cos), Tanh: of(math.Tanh), Erf: of(math.Erf), Erfc: of(math.Erfc),
		Truncate: of(math.Trunc), Sign: PlainSign[T],
		Tan: of(math.Tan), Asin: of(plainAsin), Acos: of(plainAcos), Atan: of(math.Atan),
		Sinh: of(plainSinh), Cosh: of(plainCosh), Asinh: of(math.Asinh), Acosh: of(math.Acosh), Atanh: of(math.Atanh),
		Relu: PlainRelu[T], Relu6: PlainRelu6[T], Sigmoid: of(plainSigmoid), Elu: of(plainElu), Selu: of(plainSelu),
		Softplus: of(func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }),
		Softsign: Each1(func(x T) T { return x / (max(x, -x) + 1) }),

		Add: PlainAdd[T], Sub: PlainSub[T], Mul: PlainMul[T], Div: PlainDiv[T], Min: PlainMin[T], Max: PlainMax[T],
		SquaredDifference: PlainSquaredDifference[T],
		Equal:             PlainEqual[T], NotEqual: PlainNotEqual[T], Less: PlainLess[T], LessEqual: PlainLessEqual[T],

		LeakyRelu: Each2(plainLeakyRelu[T]), GradientRoutines: plainGradients[T](),
		MulNoNaN: Each2(mulNoNaN[T]), DivNoNaN: Each2(divNoNaN[T]), Xdivy: Each2(xdivy[T]),
		Atan2:  Each2(func(y, x T) T { return T(math.Atan2(float64(y), float64(x))) }),
		MulAdd: Each3(func(x, y, z T) T { return T(x*y) + z }), //nolint:unconvert // It rounds the product.
		Clamp:  PlainClamp[T], Normalize: plainNormalize[T], PairRoutines: plainPairs[T](),
		WhereGreater: PlainWhereGreater[T], AddWhereEqual: PlainAddWhereEqual[T],
		Mod: Each2(func(x, y T) T { return T(plainMod(float64(x), float64(y))) }), FloorMod: Each2(plainFloorMod[T]),

		Product: PlainProduct[T],
		Sum:     plainSum[T], SumSquares: plainSumSquares[T],
		Least: plainLeast[T], Greatest: plainGreatest[T], Share: plainShare[T], ExpSum: plainExpSum[T],
		CountAbove: plainCountAbove[T],
	}
}

// wholeRangeExp is math.Exp, whose assembly for amd64 overflows a little early.
func wholeRangeExp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// wholeRangeLog is math.Log, whose assembly for amd64 misreads denormals.
func wholeRangeLog(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// Package math loses digits of the arc sine and cosine near 1, and overflows early in sinh and cosh.

func plainAsin(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }
func plainAcos(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

const nearExpOverflow = 700

func plainCosh(x float64) float64 {
	if math.Abs(x) > nearExpOverflow {
		root := math.Exp(math.Abs(x) / 2)
		return root / 2 * root
	}
	return math.Cosh(x)
}

func plainSinh(x float64) float64 {
	if math.Abs(x) > nearExpOverflow {
		return math.Copysign(plainCosh(x), x)
	}
	return math.Sinh(x)
}

func plainSigmoid(x float64) float64 {
	decay := math.Exp(-math.Abs(x))
	if x < 0 {
		return decay / (1 + decay)
	}
	return 1 / (1 + decay)
}

func plainElu(x float64) float64 {
	if x < 0 {
		return math.Expm1(x)
	}
	return x
}

// The constants that define the scaled exponential linear unit.
const (
	seluScale = 1.0507009873554805
	seluAlpha = 1.6732632423543772
)

func plainSelu(x float64) float64 {
	if x < 0 {
		return seluScale * seluAlpha * math.Expm1(x)
	}
	return seluScale * x
}

// plainMod is math.Mod, without its bit-by-bit division where the quotient is an exact integer in float64.
func plainMod(x, y float64) float64 {
	size, divisor := math.Abs(x), math.Abs(y)
	if quotient := math.Floor(size / divisor); quotient < 1<<52 && divisor <= math.MaxFloat64 {
		rest := math.FMA(-quotient, divisor, size)
		if rest < 0 {
			rest += divisor
		}
		return math.Copysign(rest, x)
	}
	return math.Mod(x, y)
}

func plainFloorMod[T tensor.Float](x, y T) T {
	rest := T(plainMod(float64(x), float64(y)))
	if rest != 0 && (rest < 0) != (y < 0) {
		return rest + y
	}
	return rest
}

func plainLeakyRelu[T tensor.Float](x, slope T) T {
	if x > 0 {
		return x
	}
	return x * slope
}

func plainNormalize[T tensor.Float](dst, x, mean, scale, offset []T) {
	mx, mm, ms, mo := IndexMask(x), IndexMask(mean), IndexMask(scale), IndexMask(offset)
	for i := range dst {
		dst[i] = T((x[i&mx]-mean[i&mm])*scale[i&ms]) + offset[i&mo] //nolint:unconvert // It rounds the product.
	}
}

func plainSnap(dst, x, scale, offset, step []float32) {
	mx, ms, mo, mt := IndexMask(x), IndexMask(scale), IndexMask(offset), IndexMask(step)
	for i := range dst {
		level := float32(x[i&mx]*scale[i&ms]) + offset[i&mo] //nolint:unconvert // It rounds the product.
		dst[i] = float32(math.Floor(float64(level+0.5))) * step[i&mt]
	}
}

func plainSum[T tensor.Float](x []T) T {
	sum := 0.0
	for _, v := range x {
		sum += float64(v)
	}
	return T(sum)
}

func plainSumSquares[T tensor.Float](x []T) T {
	sum := 0.0
	for _, v := range x {
		sum += float64(v * v)
	}
	return T(sum)
}

func plainLeast[T tensor.Float](x []T) T {
	least := T(math.Inf(1))
	for _, v := range x {
		least = min(least, v)
	}
	return least
}

func plainGreatest[T tensor.Float](x []T) T {
	greatest := T(math.Inf(-1))
	for _, v := range x {
		greatest = max(greatest, v)
	}
	return greatest
}

func plainShare[T tensor.Float](dst, x, shift []T) {
	mx, ms := IndexMask(x), IndexMask(shift)
	for i := range dst {
		dst[i] = T(math.Exp(float64(x[i&mx] - shift[i&ms])))
	}
}

func plainExpSum[T tensor.Float](dst, x, shift []T) T {
	plainShare(dst, x, shift)
	return plainSum(dst)
}

func plainCountAbove[T tensor.Float](x, limit []T) (count T) {
	mask := IndexMask(limit)
	for i, value := range x {
		count += choice[T](value > limit[i&mask], 1, 0) + value*0
	}
	return count
}
