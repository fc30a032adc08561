package compile

import (
	"encoding/binary"
	"math"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// Where XLA defines more than prim does, as for a division by zero, the operation is spelt out in prim's. Fusion
// makes that cheap, and folding removes it where an operand is constant.

func addElementwise(table map[string]lowering) {
	for opcode, f := range map[string]function{
		"add": fnAdd, "subtract": fnSub, "multiply": fnMul, "and": fnAnd, "or": fnOr, "xor": fnXor, "not": fnNot,
		"complex": fnComplex, "negate": fnNeg, "abs": fnAbs, "floor": fnFloor, "ceil": fnCeil,
		"round-nearest-even": fnRoundEven, "round-nearest-afz": fnRoundAway, "sqrt": fnSqrt, "rsqrt": fnRsqrt, "cbrt": fnCbrt,
		"exponential": fnExp, "exponential-minus-one": fnExpm1, "log": fnLog, "log-plus-one": fnLog1p, "logistic": fnSigmoid,
		"erf": fnErf, "sine": fnSin, "cosine": fnCos, "tan": fnTan, "asin": fnAsin, "acos": fnAcos, "sinh": fnSinh,
		"cosh": fnCosh, "tanh": fnTanh, "asinh": fnAsinh, "acosh": fnAcosh, "atanh": fnAtanh, "is-finite": fnIsFinite,
	} {
		table[opcode] = single(func(b *builder, _ *hlo.Instruction, x []value) value { return b.apply(f, x...) })
	}
	for opcode, lower := range map[string]func(*builder, *hlo.Instruction, []value) value{
		"divide": lowerDivision, "remainder": lowerDivision, "power": lowerPower, "atan2": lowerAtan2, "sign": lowerSign,
		"shift-left": lowerShift, "shift-right-logical": lowerShift, "shift-right-arithmetic": lowerShift,
		"popcnt": lowerBitCount, "count-leading-zeros": lowerBitCount, "real": lowerPart, "imag": lowerPart,
		"minimum": lowerExtreme, "maximum": lowerExtreme, "clamp": lowerExtreme, "reduce-precision": lowerReducePrecision,
		"compare": lowerCompare, "select": lowerSelect, "convert": lowerConvert,
	} {
		table[opcode] = single(lower)
	}
}

var (
	signedOfSize   = [...]tensor.DType{1: tensor.Int8, 2: tensor.Int16, 4: tensor.Int32, 8: tensor.Int64}
	unsignedOfSize = [...]tensor.DType{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Uint32, 8: tensor.Uint64}
)

func (v value) signed() value { return v.as(signedOfSize[v.dtype.Size()]) }

func (v value) unsigned() value { return v.as(unsignedOfSize[v.dtype.Size()]) }

func (v value) bits() int64 { return 8 * int64(v.dtype.Size()) }

// with applies f to an integer array and a number.
func (b *builder) with(f function, x value, number int64) value {
	return b.apply(f, x, b.integer(x.dtype, number))
}

func lowerSelect(b *builder, _ *hlo.Instruction, x []value) value { return b.choose(x[0], x[1], x[2]) }

func lowerDivision(b *builder, in *hlo.Instruction, x []value) value {
	f, dtype := fnDiv, x[0].dtype
	if in.Opcode == "remainder" {
		f = fnMod
	}
	if !dtype.Is(tensor.Integers) {
		return b.apply(f, x...)
	}
	byZero, undefined := b.with(fnEqual, x[1], 0), x[0]
	if f == fnDiv {
		undefined = b.integer(dtype, -1)
	}
	return b.choose(byZero, undefined, b.apply(f, x[0], b.choose(byZero, b.integer(dtype, 1), x[1])))
}

func lowerPower(b *builder, _ *hlo.Instruction, x []value) value {
	base, power := x[0], x[1]
	if base.dtype.Is(tensor.Complexes) {
		zero := b.number(base.dtype, 0)
		return b.choose(b.apply(fnEqual, power, zero), b.number(base.dtype, 1), b.apply(fnPow, x...))
	}
	if !base.dtype.Is(tensor.Signed) {
		return b.apply(fnPow, x...)
	}
	// A negative power is zero, but for those of 1 and -1.
	negative := b.with(fnLess, power, 0)
	vanishes := b.apply(fnAnd, negative, b.with(fnNotEqual, b.apply(fnAbs, base), 1))
	return b.choose(vanishes, b.integer(base.dtype, 0), b.apply(fnPow, base, b.choose(negative, b.with(fnAnd, power, 1), power)))
}

func lowerAtan2(b *builder, _ *hlo.Instruction, operands []value) value {
	y, x := operands[0], operands[1]
	if !y.dtype.Is(tensor.Complexes) {
		return b.apply(fnAtan2, y, x)
	}
	zero := b.apply(fnReal, b.number(x.dtype, 0))
	i := b.apply(fnComplex, zero, b.number(zero.dtype, 1))
	radius := b.apply(fnSqrt, b.apply(fnAdd, b.apply(fnMul, x, x), b.apply(fnMul, y, y)))
	return b.apply(fnMul, b.apply(fnNeg, i), b.apply(fnLog, b.apply(fnDiv, b.apply(fnAdd, x, b.apply(fnMul, i, y)), radius)))
}

func lowerSign(b *builder, _ *hlo.Instruction, x []value) value {
	sign := b.apply(fnSign, x[0])
	if !sign.dtype.Is(anyFloats) {
		return sign
	}
	// NaN and both zeros stay as they are.
	return b.choose(b.apply(fnLess, b.number(sign.dtype, 0), b.apply(fnAbs, x[0])), sign, x[0])
}

func lowerShift(b *builder, in *hlo.Instruction, operands []value) value {
	x, count := operands[0].unsigned(), operands[1].unsigned()
	f := fnShiftRight
	switch in.Opcode {
	case "shift-right-arithmetic":
		return b.apply(f, x.signed(), b.with(fnMin, count, x.bits()-1).signed()).as(in.Shape.DType)
	case "shift-left":
		f = fnShiftLeft
	}
	return b.choose(b.with(fnLess, count, x.bits()), b.apply(f, x, count), b.integer(x.dtype, 0)).as(in.Shape.DType)
}

func lowerBitCount(b *builder, in *hlo.Instruction, operands []value) value {
	x := operands[0].unsigned()
	if in.Opcode == "count-leading-zeros" {
		for shift := int64(1); shift < x.bits(); shift *= 2 {
			x = b.apply(fnOr, x, b.with(fnShiftRight, x, shift))
		}
		x = b.apply(fnNot, x)
	}
	return b.cast(b.apply(fnPopCount, x), in.Shape.DType)
}

func lowerPart(b *builder, in *hlo.Instruction, x []value) value {
	switch isComplex := x[0].dtype.Is(tensor.Complexes); {
	case in.Opcode == "real":
		return b.cast(x[0], in.Shape.DType)
	case isComplex:
		return b.apply(fnImag, x[0])
	}
	return b.number(x[0].dtype, 0).filling(x[0].Dims)
}

func lowerExtreme(b *builder, in *hlo.Instruction, x []value) value {
	switch in.Opcode {
	case "minimum":
		return b.extreme(fnMin, x[0], x[1])
	case "maximum":
		for i, v := range x {
			if slope, ok := slopeOf(x[1-i], v); ok {
				return b.apply(fnLeakyRelu, v, slope)
			}
		}
		return b.extreme(fnMax, x[0], x[1])
	}
	return b.extreme(fnMin, b.extreme(fnMax, x[0], x[1]), x[2])
}

// slopeOf reports whether scaled is the float32 array x times a constant between 0 and 1, and returns that.
func slopeOf(scaled, x value) (slope value, ok bool) {
	if x.dtype != tensor.Float32 || scaled.node.dtype != x.dtype || scaled.node.function() != fnMul || !scaled.isWhole() {
		return slope, false
	}
	for i, factor := range scaled.node.inputs {
		if bits := factor.uniformBytes(); bits != nil && scaled.node.inputs[1-i].sameAs(x) {
			number := math.Float32frombits(binary.LittleEndian.Uint32(bits))
			return factor.with(nil, nil), number > 0 && number < 1
		}
	}
	return slope, false
}

func (b *builder) extreme(f function, x, y value) value {
	switch {
	case !x.dtype.Is(tensor.Complexes):
		return b.apply(f, x, y)
	case f == fnMin:
		return b.choose(b.less(fnLess, y, x), y, x)
	}
	return b.choose(b.less(fnLess, x, y), y, x)
}

// less is fnLess or fnLessEqual. It orders complex numbers by their real parts, and then by their imaginary ones.
func (b *builder) less(f function, x, y value) value {
	if !x.dtype.Is(tensor.Complexes) {
		return b.apply(f, x, y)
	}
	reals := []value{b.apply(fnReal, x), b.apply(fnReal, y)}
	return b.choose(b.apply(fnEqual, reals...), b.apply(f, b.apply(fnImag, x), b.apply(fnImag, y)), b.apply(fnLess, reals...))
}

// totalOrder maps floats to integers that rise from -NaN through -Inf, -0, 0 and Inf to NaN.
func (b *builder) totalOrder(x value) value {
	if !x.dtype.Is(anyFloats) {
		return x
	}
	x = x.signed()
	return b.choose(b.with(fnLess, x, 0), b.with(fnXor, x, 1<<(x.bits()-1)-1), x)
}

func lowerCompare(b *builder, in *hlo.Instruction, operands []value) value {
	if in.ComparisonType == "TOTALORDER" {
		operands = each(operands, b.totalOrder)
	}
	x, y := operands[0], operands[1]
	switch in.ComparisonDirection {
	case "EQ":
		return b.apply(fnEqual, x, y)
	case "NE":
		return b.apply(fnNotEqual, x, y)
	case "LT":
		return b.less(fnLess, x, y)
	case "LE":
		return b.less(fnLessEqual, x, y)
	case "GT":
		return b.less(fnLess, y, x)
	}
	return b.less(fnLessEqual, y, x)
}

func lowerConvert(b *builder, in *hlo.Instruction, x []value) value {
	return b.convert(x[0], in.Shape.DType)
}

// convert saturates where a float becomes an integer, and turns NaN into zero.
func (b *builder) convert(x value, to tensor.DType) value {
	switch {
	case x.dtype.Is(tensor.Complexes) && to == tensor.Bool:
		return b.apply(fnNotEqual, x, b.number(x.dtype, 0))
	case x.dtype.Is(tensor.Complexes) && !to.Is(tensor.Complexes):
		return b.convert(b.apply(fnReal, x), to)
	case !x.dtype.Is(anyFloats) || !to.Is(tensor.Integers):
		return b.cast(x, to)
	}
	x = b.widen(x)
	digits, least := 8*to.Size(), 0.0
	if to.Is(tensor.Signed) {
		digits--
		least = -math.Ldexp(1, digits)
	}
	limit := b.number(x.dtype, math.Ldexp(1, digits))
	inside := b.choose(b.apply(fnLess, x, limit), b.apply(fnMax, x, b.number(x.dtype, least)), b.number(x.dtype, 0))
	return b.choose(b.apply(fnLessEqual, limit, x), b.integer(to, 1<<digits-1), b.cast(inside, to))
}

// floatFormats gives the bits of the exponent and of the mantissa.
var floatFormats = tensor.Table[[2]int64]{
	tensor.Float16: {5, 10}, tensor.BFloat16: {8, 7}, tensor.Float32: {8, 23}, tensor.Float64: {11, 52},
	tensor.Float8E5M2: {5, 2}, tensor.Float8E4M3FN: {4, 3},
}

func lowerReducePrecision(b *builder, in *hlo.Instruction, operands []value) value {
	x, bits := operands[0], operands[0].unsigned()
	exponent, mantissa := floatFormats[x.dtype][0], floatFormats[x.dtype][1]
	if dropped := mantissa - int64(in.MantissaBits); dropped > 0 {
		odd := b.with(fnAnd, b.with(fnShiftRight, bits, dropped), 1)
		bits = b.with(fnAnd, b.apply(fnAdd, b.with(fnAdd, bits, 1<<(dropped-1)-1), odd), -1<<dropped)
	}
	if int64(in.ExponentBits) < exponent {
		bias, reach, mask := int64(1)<<(exponent-1)-1, int64(1)<<(in.ExponentBits-1)-1, (int64(1)<<exponent-1)<<mantissa
		field, zero := b.with(fnAnd, bits, mask), b.with(fnAnd, bits, -1<<(exponent+mantissa))
		bits = b.choose(b.with(fnLessEqual, field, (bias+reach)<<mantissa), bits, b.with(fnOr, zero, mask))
		bits = b.choose(b.with(fnLessEqual, field, (bias-reach)<<mantissa), zero, bits)
	}
	return b.choose(b.apply(fnEqual, x, x), bits.as(x.dtype), x)
}
