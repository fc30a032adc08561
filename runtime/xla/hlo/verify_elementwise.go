package hlo

import (
	"slices"

	"libtfgo/runtime/base/tensor"
)

func sameType(types tensor.Set) func(*Instruction) Shape {
	return func(in *Instruction) Shape { return in.alike(types) }
}

func inferPart(in *Instruction) Shape {
	switch x := in.typed(0, numbers); x.DType {
	case tensor.Complex64:
		return x.as(tensor.Float32)
	case tensor.Complex128:
		return x.as(tensor.Float64)
	default:
		return x
	}
}

func inferComplex(in *Instruction) Shape {
	x := in.alike(tensor.SetOf(tensor.Float32, tensor.Float64))
	if x.DType == tensor.Float32 {
		return x.as(tensor.Complex64)
	}
	return x.as(tensor.Complex128)
}

func inferCompare(in *Instruction) Shape {
	require(slices.Contains([]string{"EQ", "NE", "LT", "LE", "GT", "GE"}, in.ComparisonDirection),
		"the comparison direction %q does not exist", in.ComparisonDirection)
	require(slices.Contains([]string{"", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}, in.ComparisonType),
		"the comparison type %q does not exist", in.ComparisonType)
	return in.alike(ElementTypes).as(tensor.Bool)
}

// expectOrScalar is expect for an operand that may also be one value for all.
func (in *Instruction) expectOrScalar(i int, want Shape) {
	if !in.array(i).Compatible(want.sized()) {
		in.expect(i, want)
	}
}

func inferSelect(in *Instruction) Shape {
	x := in.array(1)
	in.expect(2, x)
	in.expectOrScalar(0, x.as(tensor.Bool))
	return x
}

func inferClamp(in *Instruction) Shape {
	x := in.array(1)
	in.expectOrScalar(0, x)
	in.expectOrScalar(2, x)
	return x
}

func inferReducePrecision(in *Instruction) Shape {
	require(in.ExponentBits >= 1 && in.MantissaBits >= 0,
		"no float has %d exponent bits and %d mantissa bits", in.ExponentBits, in.MantissaBits)
	return in.alike(floats)
}
