package main

import (
	"fmt"
	"math"
	"slices"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// routinesFor returns all the routines whose lanes have the target's size.
func routinesFor(t target) []routine {
	floats, others := floatRoutines(t), integerRoutines(t)
	if t.size == 4 || t.wideInts {
		floats = append(floats, comparisons(t)...)
	}
	if t.size == 4 {
		others = slices.Concat(others, gatedRoutines(t), formatRoutines(t))
		others = append(others, unsure(complexToReal("Modulus64", pairs("complex64", t), native(t), of.roundedModulus)))
	} else {
		others = append(others, binary("WidePow", native(t), of.widePow), unsure(binary("Pow64", native(t), of.pow)))
		others = append(others, routine{
			name: "PointOfTurn", in: []format{{goType: "uint64", size: 8}}, out: new(pairs("complex128", t)),
			build: func(e *formula, in []value) []value { return e.pointOfTurn(in[0]) },
		})
		if t.wideInts {
			others = append(others, unsure(complexBinary("Quotient64", singlePairs, of.divSinglePairs)))
		}
		others = append(others, ownedBy("Complex128.", complexFunctions(t))...)
		others = slices.Concat(others, specialRoutines(t, false), specialRoutines(t, true))
	}
	owner := fmt.Sprintf("Float%d.", 8*t.size)
	return slices.Concat(ownedBy(owner, slices.Concat(floats, complexArithmetic(t))), others)
}

func ownedBy(owner string, routines []routine) []routine {
	for i := range routines {
		routines[i].owner = owner
	}
	return routines
}

func mapping(name string, f format, arity int, build func(*formula, []value) value) routine {
	return routine{name: name, in: slices.Repeat([]format{f}, arity), out: &f,
		build: func(e *formula, in []value) []value {
			return []value{build(e, in)}
		}}
}

func unary(name string, in, out format, build func(*formula, value) value) routine {
	r := mapping(name, in, 1, func(e *formula, in []value) value { return build(e, in[0]) })
	r.out = &out
	return r
}

func unsure(r routine) routine {
	r.unsure = true
	return r
}

func binary(name string, f format, build func(e *formula, x, y value) value) routine {
	return mapping(name, f, 2, func(e *formula, in []value) value { return build(e, in[0], in[1]) })
}

// folded makes r return the fold of its values.
func folded(r routine, fold func(e *formula, a, b value) value, identity uint64) routine {
	r.fold, r.identity = fold, identity
	return r
}

func unstored(r routine) routine {
	r.out = nil
	return r
}

func unchanged(_ *formula, x value) value { return x }

func rounded(mode rounding) func(*formula, value) value {
	return func(e *formula, x value) value { return e.round(x, mode) }
}

// of abbreviates the receiver in method expressions such as of.neg.
type of = *formula

// floatRoutines exist for float32 and for float64.
func floatRoutines(t target) []routine {
	f := native(t)
	one := func(name string, build func(*formula, value) value) routine { return unary(name, f, f, build) }
	return []routine{
		one("Neg", of.neg), one("Abs", of.abs), one("Square", of.square), one("Sqrt", of.sqrt),
		one("Rsqrt", of.rsqrt),
		one("Reciprocal", func(e *formula, x value) value { return e.div(e.number(1), x) }),
		one("Floor", rounded(down)), one("Ceil", rounded(up)), one("Round", rounded(toEven)),
		one("Truncate", rounded(toZero)), one("Sign", of.sign),
		one("Relu", func(e *formula, x value) value { return e.atLeast(x, e.number(0)) }),
		one("Relu6", func(e *formula, x value) value { return e.within(x, 0, 6) }),
		one("Softsign", func(e *formula, x value) value { return e.div(x, e.add(e.abs(x), e.number(1))) }),
		one("Exp", of.exp), one("Expm1", of.expm1), one("Log", of.log), one("Log1p", of.log1p),
		one("Tanh", of.tanh), one("Sigmoid", of.sigmoid),
		one("Softplus", of.softplus), one("Elu", of.elu), one("Selu", of.selu),
		one("Sin", of.sin), one("Cos", of.cos), one("Tan", of.tan),
		one("Sinh", of.sinh), one("Cosh", of.cosh), one("Asinh", of.asinh), one("Acosh", of.acosh), one("Atanh", of.atanh),
		one("Erf", of.erf), one("Erfc", of.erfc),
		one("Asin", of.asin), one("Acos", of.acos), one("Atan", of.atan), binary("Atan2", f, of.atan2),

		binary("Add", f, of.add), binary("Sub", f, of.sub), binary("Mul", f, of.mul), binary("Div", f, of.div),
		binary("Min", f, of.minimum), binary("Max", f, of.maximum),
		binary("SquaredDifference", f, func(e *formula, x, y value) value { return e.square(e.sub(x, y)) }),
		binary("MulNoNaN", f, of.mulNoNaN), binary("DivNoNaN", f, of.divNoNaN), binary("Xdivy", f, of.xdivy),
		unsure(binary("Mod", f, of.mod)), unsure(binary("FloorMod", f, of.floorMod)),
		binary("LeakyRelu", f, func(e *formula, x, slope value) value { return e.leakyReluGrad(x, x, slope) }),
		mapping("Normalize", f, 4, func(e *formula, in []value) value {
			return e.add(e.mul(e.sub(in[0], in[1]), in[2]), in[3])
		}),
		mapping("MulAdd", f, 3, func(e *formula, in []value) value { return e.add(e.mul(in[0], in[1]), in[2]) }),
		mapping("Clamp", f, 3, func(e *formula, in []value) value { return e.atLeast(e.atMost(in[0], in[2]), in[1]) }),
		mapping("WhereGreater", f, 4, func(e *formula, in []value) value {
			return e.where(in[0], isa.GT, in[1], in[2], in[3])
		}),
		mapping("AddWhereEqual", f, 4, func(e *formula, in []value) value {
			return e.where(in[0], isa.EQ, in[1], e.add(in[2], in[3]), in[3])
		}),

		binary("ReluGrad", f, of.reluGrad), binary("Relu6Grad", f, of.relu6Grad), binary("SoftsignGrad", f, of.softsignGrad),
		binary("EluGrad", f, of.eluGrad), binary("SeluGrad", f, of.seluGrad),
		mapping("LeakyReluGrad", f, 3, func(e *formula, in []value) value { return e.leakyReluGrad(in[0], in[1], in[2]) }),
		binary("TanhGrad", f, of.tanhGrad), binary("SigmoidGrad", f, of.sigmoidGrad),
		binary("SqrtGrad", f, of.sqrtGrad), binary("RsqrtGrad", f, of.rsqrtGrad),
		binary("ReciprocalGrad", f, of.reciprocalGrad),

		folded(unstored(one("Sum", unchanged)), of.add, 0), folded(unstored(one("Product", unchanged)), of.mul, t.bitsOf(1)),
		folded(unstored(one("SumSquares", of.square)), of.add, 0),
		folded(unstored(one("Least", unchanged)), of.minimum, t.bitsOf(math.Inf(1))),
		folded(unstored(one("Greatest", unchanged)), of.maximum, t.bitsOf(math.Inf(-1))),
		folded(unstored(binary("CountAbove", f, func(e *formula, x, limit value) value {
			return e.add(e.where(x, isa.GT, limit, e.number(1), e.number(0)), e.sub(x, x))
		})), of.add, 0),
		binary("Share", f, of.share), folded(binary("ExpSum", f, of.share), of.add, 0),
	}
}

func comparisons(t target) []routine {
	f := native(t)
	comparison := func(name string, predicate isa.Predicate) routine {
		return test(name, f, func(e *formula, x, y value) value { return e.holds(x, predicate, y) })
	}
	return []routine{
		comparison("Equal", isa.EQ), comparison("NotEqual", isa.NE),
		comparison("Less", isa.LT), comparison("LessEqual", isa.LE),
	}
}

// test makes a routine whose results are bools.
func test(name string, f format, build func(e *formula, x, y value) value) routine {
	r := binary(name, f, build)
	r.out = &bools
	return r
}

// holds is the bool of a comparison.
func (e *formula) holds(x value, predicate isa.Predicate, y value) value {
	return e.where(x, predicate, y, e.bits(1), e.bits(0))
}

// gatedRoutines multiply x by a function of x.
func gatedRoutines(t target) []routine {
	f := native(t)
	return []routine{
		unary("Swish", f, f, of.swish), unary("Gelu", f, f, of.gelu), unary("GeluTanh", f, f, of.geluTanh),
		unary("HardSwish", f, f, of.hardSwish),
		unary("Cube", f, f, func(e *formula, x value) value { return e.mul(e.square(x), x) }),
	}
}

// nearestBFloat leaves the result in the upper half of each lane.
func (e *formula) nearestBFloat(x value) value {
	nearest := e.addInts(e.addInts(x, e.bits(0x7fff)), e.and(e.shiftRight(x, 16), e.bits(1)))
	return e.where(x, isa.Unordered, x, e.or(e.signOf(x), e.bits(0x7fc00000)), nearest)
}

func (e *formula) roundToBFloat(x value) value { return e.and(e.nearestBFloat(x), e.bits(0xffff0000)) }

// formatRoutines read one format and write another.
func formatRoutines(t target) []routine {
	f, ints, bits := native(t), format{goType: "int32", size: 4}, format{goType: "uint32", size: 4}
	selection := mapping("Select32", bits, 3, func(e *formula, in []value) value {
		return e.where(e.fromInts(in[0]), isa.NE, e.number(0), in[1], in[2])
	})
	selection.in[0] = bools
	return []routine{
		unary("FromHalf", halves, f, unchanged), unary("ToHalf", f, halves, unchanged),
		unary("FromBFloat", words, f, func(e *formula, x value) value { return e.shiftLeft(x, 16) }),
		unary("ToBFloat", f, words, func(e *formula, x value) value { return e.shiftRight(e.nearestBFloat(x), 16) }),
		unary("RoundToBFloat", f, f, of.roundToBFloat),
		mapping("Snap", f, 4, func(e *formula, in []value) value {
			level := e.add(e.mul(in[0], in[1]), in[2])
			return e.mul(e.round(e.add(level, e.number(0.5)), down), in[3])
		}),
		unary("FromFloat64", doubles, f, unchanged), unary("ToFloat64", f, doubles, unchanged),
		unary("FromUint8", bytes, f, of.fromInts),
		unary("FromInt32", ints, f, of.fromInts), unary("ToInt32", f, ints, of.toInts),
		unary("ToUint8", f, bytes, func(e *formula, x value) value { return e.and(e.toInts(x), e.bits(0xff)) }),
		selection,
	}
}
