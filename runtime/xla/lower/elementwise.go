package lower

import (
	"encoding/binary"
	"math"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// Where XLA defines more than prim does, as for a division by zero, the operation is spelt out in prim's. Fusion
// makes that cheap, and folding removes it where an operand is constant.

func addElementwise(table map[string]lowering) {
	for opcode, f := range map[string]prim.Operation{
		"add": prim.OpAdd, "subtract": prim.OpSub, "multiply": prim.OpMul, "and": prim.OpAnd, "or": prim.OpOr,
		"xor": prim.OpXor, "not": prim.OpNot,
		"complex": prim.OpComplex, "negate": prim.OpNeg, "abs": prim.OpAbs, "floor": prim.OpFloor, "ceil": prim.OpCeil,
		"round-nearest-even": prim.OpRound, "round-nearest-afz": prim.OpRoundAway, "sqrt": prim.OpSqrt, "rsqrt": prim.OpRsqrt,
		"cbrt":        prim.OpCbrt,
		"exponential": prim.OpExp, "exponential-minus-one": prim.OpExpm1, "log": prim.OpLog, "log-plus-one": prim.OpLog1p,
		"logistic": prim.OpSigmoid,
		"erf":      prim.OpErf, "sine": prim.OpSin, "cosine": prim.OpCos, "tan": prim.OpTan, "asin": prim.OpAsin,
		"acos": prim.OpAcos, "sinh": prim.OpSinh,
		"cosh": prim.OpCosh, "tanh": prim.OpTanh, "asinh": prim.OpAsinh, "acosh": prim.OpAcosh, "atanh": prim.OpAtanh,
		"is-finite": prim.OpIsFinite,
	} {
		table[opcode] = single(func(b *builder, _ *hlo.Instruction, x []Value) Value { return b.apply(f, x...) })
	}
	for opcode, lower := range map[string]func(*builder, *hlo.Instruction, []Value) Value{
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

func (v Value) signed() Value { return v.as(signedOfSize[v.DType.Size()]) }

func (v Value) unsigned() Value { return v.as(unsignedOfSize[v.DType.Size()]) }

func (v Value) bits() int64 { return 8 * int64(v.DType.Size()) }

// with applies f to an integer array and a number.
func (b *builder) with(f prim.Operation, x Value, number int64) Value {
	return b.apply(f, x, b.integer(x.DType, number))
}

func lowerSelect(b *builder, _ *hlo.Instruction, x []Value) Value { return b.choose(x[0], x[1], x[2]) }

func lowerDivision(b *builder, in *hlo.Instruction, x []Value) Value {
	f, dtype := prim.OpDiv, x[0].DType
	if in.Opcode == "remainder" {
		f = prim.OpMod
	}
	if !dtype.Is(tensor.Integers) {
		return b.apply(f, x...)
	}
	byZero, undefined := b.with(prim.OpEqual, x[1], 0), x[0]
	if f == prim.OpDiv {
		undefined = b.integer(dtype, -1)
	}
	return b.choose(byZero, undefined, b.apply(f, x[0], b.choose(byZero, b.integer(dtype, 1), x[1])))
}

func lowerPower(b *builder, _ *hlo.Instruction, x []Value) Value {
	base, power := x[0], x[1]
	if base.DType.Is(tensor.Complexes) {
		zero := b.number(base.DType, 0)
		return b.choose(b.apply(prim.OpEqual, power, zero), b.number(base.DType, 1), b.apply(prim.OpPow, x...))
	}
	if !base.DType.Is(tensor.Signed) {
		return b.apply(prim.OpPow, x...)
	}
	// A negative power is zero, but for those of 1 and -1.
	negative := b.with(prim.OpLess, power, 0)
	vanishes := b.apply(prim.OpAnd, negative, b.with(prim.OpNotEqual, b.apply(prim.OpAbs, base), 1))
	exponent := b.choose(negative, b.with(prim.OpAnd, power, 1), power)
	return b.choose(vanishes, b.integer(base.DType, 0), b.apply(prim.OpPow, base, exponent))
}

func lowerAtan2(b *builder, _ *hlo.Instruction, operands []Value) Value {
	y, x := operands[0], operands[1]
	if !y.DType.Is(tensor.Complexes) {
		return b.apply(prim.OpAtan2, y, x)
	}
	zero := b.apply(prim.OpReal, b.number(x.DType, 0))
	i := b.apply(prim.OpComplex, zero, b.number(zero.DType, 1))
	radius := b.apply(prim.OpSqrt, b.apply(prim.OpAdd, b.apply(prim.OpMul, x, x), b.apply(prim.OpMul, y, y)))
	direction := b.apply(prim.OpDiv, b.apply(prim.OpAdd, x, b.apply(prim.OpMul, i, y)), radius)
	return b.apply(prim.OpMul, b.apply(prim.OpNeg, i), b.apply(prim.OpLog, direction))
}

func lowerSign(b *builder, _ *hlo.Instruction, x []Value) Value {
	sign := b.apply(prim.OpSign, x[0])
	if !sign.DType.Is(anyFloats) {
		return sign
	}
	// NaN and both zeros stay as they are.
	return b.choose(b.apply(prim.OpLess, b.number(sign.DType, 0), b.apply(prim.OpAbs, x[0])), sign, x[0])
}

func lowerShift(b *builder, in *hlo.Instruction, operands []Value) Value {
	x, count := operands[0].unsigned(), operands[1].unsigned()
	f := prim.OpShiftRight
	switch in.Opcode {
	case "shift-right-arithmetic":
		return b.apply(f, x.signed(), b.with(prim.OpMin, count, x.bits()-1).signed()).as(in.Shape.DType)
	case "shift-left":
		f = prim.OpShiftLeft
	}
	return b.choose(b.with(prim.OpLess, count, x.bits()), b.apply(f, x, count), b.integer(x.DType, 0)).as(in.Shape.DType)
}

func lowerBitCount(b *builder, in *hlo.Instruction, operands []Value) Value {
	x := operands[0].unsigned()
	if in.Opcode == "count-leading-zeros" {
		for shift := int64(1); shift < x.bits(); shift *= 2 {
			x = b.apply(prim.OpOr, x, b.with(prim.OpShiftRight, x, shift))
		}
		x = b.apply(prim.OpNot, x)
	}
	return b.cast(b.apply(prim.OpPopCount, x), in.Shape.DType)
}

func lowerPart(b *builder, in *hlo.Instruction, x []Value) Value {
	switch {
	case in.Opcode == "real":
		return b.cast(x[0], in.Shape.DType)
	case x[0].DType.Is(tensor.Complexes):
		return b.apply(prim.OpImag, x[0])
	}
	return b.number(x[0].DType, 0).filling(x[0].Dims)
}

func lowerExtreme(b *builder, in *hlo.Instruction, x []Value) Value {
	switch in.Opcode {
	case "minimum":
		return b.extreme(prim.OpMin, x[0], x[1])
	case "maximum":
		for i, v := range x {
			if slope, ok := slopeOf(x[1-i], v); ok {
				return b.apply(prim.OpLeakyRelu, v, slope)
			}
		}
		return b.extreme(prim.OpMax, x[0], x[1])
	}
	return b.extreme(prim.OpMin, b.extreme(prim.OpMax, x[0], x[1]), x[2])
}

// slopeOf reports whether scaled is the float32 array x times a constant between 0 and 1, and returns that.
func slopeOf(scaled, x Value) (slope Value, ok bool) {
	if x.DType != tensor.Float32 || scaled.Node.DType != x.DType || !scaled.Node.applies(prim.OpMul) || !scaled.IsWhole() {
		return slope, false
	}
	for i, factor := range scaled.Node.Inputs {
		if bits := factor.uniformBytes(); bits != nil && scaled.Node.Inputs[1-i].SameAs(x) {
			number := math.Float32frombits(binary.LittleEndian.Uint32(bits))
			return factor.with(nil, nil), number > 0 && number < 1
		}
	}
	return slope, false
}

func (b *builder) extreme(f prim.Operation, x, y Value) Value {
	switch {
	case !x.DType.Is(tensor.Complexes):
		return b.apply(f, x, y)
	case f == prim.OpMin:
		return b.choose(b.less(prim.OpLess, y, x), y, x)
	}
	return b.choose(b.less(prim.OpLess, x, y), y, x)
}

// less applies OpLess or OpLessEqual. It orders complex numbers by their real parts, and then by their imaginary ones.
func (b *builder) less(f prim.Operation, x, y Value) Value {
	if !x.DType.Is(tensor.Complexes) {
		return b.apply(f, x, y)
	}
	reals := []Value{b.apply(prim.OpReal, x), b.apply(prim.OpReal, y)}
	byImaginary := b.apply(f, b.apply(prim.OpImag, x), b.apply(prim.OpImag, y))
	return b.choose(b.apply(prim.OpEqual, reals...), byImaginary, b.apply(prim.OpLess, reals...))
}

// totalOrder maps floats to integers that rise from -NaN through -Inf, -0, 0 and Inf to NaN.
func (b *builder) totalOrder(x Value) Value {
	if !x.DType.Is(anyFloats) {
		return x
	}
	x = x.signed()
	return b.choose(b.with(prim.OpLess, x, 0), b.with(prim.OpXor, x, 1<<(x.bits()-1)-1), x)
}

func lowerCompare(b *builder, in *hlo.Instruction, operands []Value) Value {
	if in.ComparisonType == "TOTALORDER" {
		operands = each(operands, b.totalOrder)
	}
	x, y := operands[0], operands[1]
	switch in.ComparisonDirection {
	case "EQ":
		return b.apply(prim.OpEqual, x, y)
	case "NE":
		return b.apply(prim.OpNotEqual, x, y)
	case "LT":
		return b.less(prim.OpLess, x, y)
	case "LE":
		return b.less(prim.OpLessEqual, x, y)
	case "GT":
		return b.less(prim.OpLess, y, x)
	}
	return b.less(prim.OpLessEqual, y, x)
}

func lowerConvert(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.convert(x[0], in.Shape.DType)
}

// convert saturates where a float becomes an integer, and turns NaN into zero.
func (b *builder) convert(x Value, to tensor.DType) Value {
	switch {
	case x.DType.Is(tensor.Complexes) && to == tensor.Bool:
		return b.apply(prim.OpNotEqual, x, b.number(x.DType, 0))
	case x.DType.Is(tensor.Complexes) && !to.Is(tensor.Complexes):
		return b.convert(b.apply(prim.OpReal, x), to)
	case !x.DType.Is(anyFloats) || !to.Is(tensor.Integers):
		return b.cast(x, to)
	}
	x = b.widen(x)
	digits, least := 8*to.Size(), 0.0
	if to.Is(tensor.Signed) {
		digits--
		least = -math.Ldexp(1, digits)
	}
	limit := b.number(x.DType, math.Ldexp(1, digits))
	raised := b.apply(prim.OpMax, x, b.number(x.DType, least))
	inside := b.choose(b.apply(prim.OpLess, x, limit), raised, b.number(x.DType, 0))
	return b.choose(b.apply(prim.OpLessEqual, limit, x), b.integer(to, 1<<digits-1), b.cast(inside, to))
}

// floatFormats gives the bits of the exponent and of the mantissa.
var floatFormats = tensor.Table[[2]int64]{
	tensor.Float16: {5, 10}, tensor.BFloat16: {8, 7}, tensor.Float32: {8, 23}, tensor.Float64: {11, 52},
	tensor.Float8E5M2: {5, 2}, tensor.Float8E4M3FN: {4, 3},
}

func lowerReducePrecision(b *builder, in *hlo.Instruction, operands []Value) Value {
	x, bits := operands[0], operands[0].unsigned()
	exponent, mantissa := floatFormats[x.DType][0], floatFormats[x.DType][1]
	if dropped := mantissa - int64(in.MantissaBits); dropped > 0 {
		odd := b.with(prim.OpAnd, b.with(prim.OpShiftRight, bits, dropped), 1)
		bits = b.with(prim.OpAnd, b.apply(prim.OpAdd, b.with(prim.OpAdd, bits, 1<<(dropped-1)-1), odd), -1<<dropped)
	}
	if int64(in.ExponentBits) < exponent {
		bias, reach, mask := int64(1)<<(exponent-1)-1, int64(1)<<(in.ExponentBits-1)-1, (int64(1)<<exponent-1)<<mantissa
		field, zero := b.with(prim.OpAnd, bits, mask), b.with(prim.OpAnd, bits, -1<<(exponent+mantissa))
		bits = b.choose(b.with(prim.OpLessEqual, field, (bias+reach)<<mantissa), bits, b.with(prim.OpOr, zero, mask))
		bits = b.choose(b.with(prim.OpLessEqual, field, (bias-reach)<<mantissa), zero, bits)
	}
	return b.choose(b.apply(prim.OpEqual, x, x), bits.as(x.DType), x)
}
