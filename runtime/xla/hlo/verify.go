package hlo

import (
	"strings"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// rule says how many operands and computations an opcode takes, and what shape they give. Infer throws if they or
// the attributes are wrong, and reads the declared shape only for what they do not determine.
type rule struct {
	operands, called int
	infer            func(in *Instruction) Shape
	elementwise      bool
}

// many stands for any number of operands or computations. The rule's infer then checks how many there are.
const many = -1

const (
	bools   tensor.Set = 1 << tensor.Bool
	floats             = tensor.Floats | ElementTypes&tensor.Float8s
	inexact            = floats | tensor.Complexes
	numbers            = ElementTypes &^ bools
	ordered            = ElementTypes &^ tensor.Complexes
)

type ruleTable map[string]rule

//go:noinline
func (t ruleTable) add(opcodes string, operands, called int, infer func(*Instruction) Shape) {
	for opcode := range strings.FieldsSeq(opcodes) {
		t[opcode] = rule{operands: operands, called: called, infer: infer}
	}
}

var rules = sync.OnceValue(func() ruleTable {
	table := ruleTable{}
	table.add("negate sign", 1, 0, sameType(numbers))
	table.add("floor ceil round-nearest-even round-nearest-afz cbrt erf", 1, 0, sameType(floats))
	table.add(`exponential exponential-minus-one log log-plus-one logistic sqrt rsqrt sine cosine tan tanh
		asin acos sinh cosh asinh acosh atanh`, 1, 0, sameType(inexact))
	table.add("not", 1, 0, sameType(tensor.Integers|bools))
	table.add("popcnt count-leading-zeros", 1, 0, sameType(tensor.Integers))
	table.add("add multiply", 2, 0, sameType(ElementTypes))
	table.add("subtract divide power", 2, 0, sameType(numbers))
	table.add("remainder", 2, 0, sameType(numbers&ordered))
	table.add("atan2", 2, 0, sameType(inexact))
	table.add("minimum maximum", 2, 0, sameType(ElementTypes))
	table.add("and or xor", 2, 0, sameType(tensor.Integers|bools))
	table.add("shift-left shift-right-logical shift-right-arithmetic", 2, 0, sameType(tensor.Integers))
	table.add("abs real imag", 1, 0, inferPart)
	table.add("complex", 2, 0, inferComplex)
	table.add("is-finite", 1, 0, func(in *Instruction) Shape { return in.alike(floats).as(tensor.Bool) })
	table.add("compare", 2, 0, inferCompare)
	table.add("select", 3, 0, inferSelect)
	table.add("clamp", 3, 0, inferClamp)
	table.add("convert", 1, 0, func(in *Instruction) Shape { return in.array(0).as(in.declared().DType) })
	table.add("reduce-precision", 1, 0, inferReducePrecision)
	for opcode, r := range table {
		r.elementwise = true
		table[opcode] = r
	}

	table.add("parameter", 0, 0, func(in *Instruction) Shape { return in.Shape })
	table.add("constant", 0, 0, func(in *Instruction) Shape {
		in.Literals()
		return in.Shape
	})
	table.add("copy opt-barrier", 1, 0, func(in *Instruction) Shape { return in.Operands[0].Shape })
	table.add("add-dependency", 2, 0, func(in *Instruction) Shape { return in.Operands[0].Shape })
	table.add("after-all", many, 0, func(*Instruction) Shape { return Tuple() })
	table.add("tuple", many, 0, func(in *Instruction) Shape { return Tuple(shapesOf(in.Operands)...) })
	table.add("get-tuple-element", 1, 0, inferElement)
	table.add("call fusion", many, 1, func(in *Instruction) Shape {
		return in.Called[0].resultFor(shapesOf(in.Operands)...)
	})
	table.add("while", 1, 2, inferWhile)
	table.add("conditional", many, many, inferConditional)

	table.add("bitcast-convert", 1, 0, inferBitcast)
	table.add("iota", 0, 0, func(in *Instruction) Shape {
		in.axis(in.declared().Rank())
		return in.Shape
	})
	table.add("broadcast", 1, 0, inferBroadcast)
	table.add("reshape", 1, 0, inferReshape)
	table.add("transpose", 1, 0, inferTranspose)
	table.add("reverse", 1, 0, func(in *Instruction) Shape {
		in.axes(in.array(0).Rank())
		return in.array(0)
	})
	table.add("slice", 1, 0, inferSlice)
	table.add("concatenate", many, 0, inferConcatenate)
	table.add("pad", 2, 0, inferPad)
	table.add("dynamic-slice", many, 0, inferDynamicSlice)
	table.add("dynamic-update-slice", many, 0, inferDynamicUpdate)
	table.add("gather", 2, 0, inferGather)
	table.add("scatter", many, 1, inferScatter)
	table.add("get-dimension-size", 1, 0, func(in *Instruction) Shape {
		in.axis(in.array(0).Rank())
		return Array(tensor.Int32)
	})
	table.add("set-dimension-size", 2, 0, inferSetSize)

	table.add("map", many, 1, inferMap)
	table.add("reduce", many, 1, inferReduce)
	table.add("reduce-window", many, 1, inferReduceWindow)
	table.add("select-and-scatter", 3, 2, inferSelectAndScatter)
	table.add("sort", many, 1, inferSort)
	table.add("topk", 1, 0, inferTopK)
	table.add("dot", 2, 0, inferDot)
	table.add("convolution", 2, 0, inferConvolution)
	table.add("batch-norm-training", 3, 0, inferBatchNorm)
	table.add("batch-norm-inference batch-norm-grad", 5, 0, inferBatchNorm)
	table.add("rng-bit-generator", 1, 0, inferRandomBits)
	table.add("fft", 1, 0, inferFourier)
	table.add("cholesky", 1, 0, func(in *Instruction) Shape { return in.squares(0) })
	table.add("triangular-solve", 2, 0, inferTriangularSolve)
	table.add("custom-call", many, many, inferCustomCall)

	table.add("replica-id partition-id", 0, 0, func(*Instruction) Shape { return Array(tensor.Uint32) })
	table.add("all-reduce reduce-scatter", many, 1, inferCollective)
	table.add("all-gather all-to-all", many, 0, inferCollective)
	table.add("collective-permute", 1, 0, func(in *Instruction) Shape { return in.array(0) })
	return table
})

// IsElementwise reports whether each element of the result depends only on the operands' elements at its index.
func (in *Instruction) IsElementwise() bool { return rules()[in.Opcode].elementwise }

func ruleOf(in *Instruction) rule {
	r, known := rules()[in.Opcode]
	require(in.Opcode != "", "it has no opcode")
	if !known {
		status.Throw(status.Unimplementedf("the opcode %s is not implemented", in.Opcode))
	}
	return r
}

func (r rule) shapeOf(in *Instruction) Shape {
	require(r.operands == many || r.operands == len(in.Operands),
		"it takes %d operands, and has %d", r.operands, len(in.Operands))
	require(r.called == many || r.called == len(in.Called),
		"it takes %d computations, and has %d", r.called, len(in.Called))
	return r.infer(in)
}

func (r rule) verify(in *Instruction) {
	inferred := r.shapeOf(in)
	require(inferred.Compatible(in.Shape), "its shape is %v, but its operands and attributes give %v", in.Shape, inferred)
}

func (s Shape) as(dtype tensor.DType) Shape { return Array(dtype, s.Dims...) }

func (s Shape) sized(dims ...int) Shape { return Array(s.DType, dims...) }

// oneOrTuple is the result of an instruction that works on any number of arrays.
func oneOrTuple(shapes []Shape) Shape {
	if len(shapes) == 1 {
		return shapes[0]
	}
	return Tuple(shapes...)
}

func (in *Instruction) declared() Shape {
	require(!in.Shape.IsTuple(), "its shape is %v, and must be an array", in.Shape)
	return in.Shape
}

func (in *Instruction) array(i int) Shape {
	require(i < len(in.Operands), "it has %d operands, which is too few", len(in.Operands))
	shape := in.Operands[i].Shape
	require(!shape.IsTuple(), "operand %d is %v, and must be an array", i, shape)
	return shape
}

func (in *Instruction) typed(i int, types tensor.Set) Shape {
	shape := in.array(i)
	require(shape.DType.Is(types), "operand %d is %v, and must have one of the types %v", i, shape, types)
	return shape
}

func (in *Instruction) expect(i int, want Shape) {
	require(in.array(i).Compatible(want), "operand %d is %v, and must be %v", i, in.array(i), want)
}

// alike returns the one shape of all the operands.
func (in *Instruction) alike(types tensor.Set) Shape {
	shape := in.typed(0, types)
	for i := range in.Operands {
		in.expect(i, shape)
	}
	return shape
}

// arrays returns count operands from first on, which have the same dimensions.
func (in *Instruction) arrays(first, count int) []Shape {
	lead := in.array(first)
	for i := first; i < first+count; i++ {
		in.expect(i, lead.as(in.array(i).DType))
	}
	return shapesOf(in.Operands[first : first+count])
}

// Axes returns the attribute "dimensions".
func (in *Instruction) Axes() []int { return Ints(in.Dimensions) }

func (in *Instruction) axes(rank int) []int {
	require(areAxes(rank, in.Axes()), "its dimensions %v must be distinct and below %d", in.Dimensions, rank)
	return in.Axes()
}

func (in *Instruction) axis(rank int) int {
	require(len(in.Dimensions) == 1, "it takes one dimension, and has %v", in.Dimensions)
	return in.axes(rank)[0]
}

func (c *Computation) resultFor(arguments ...Shape) Shape {
	takes, given := Tuple(c.ParameterShapes()...), Tuple(arguments...)
	require(takes.Compatible(given), "the computation %q takes %v, and is given %v", c.Name, takes, given)
	return c.Root.Shape
}

func (c *Computation) expect(result Shape, arguments ...Shape) {
	require(c.resultFor(arguments...).Compatible(result),
		"the computation %q gives %v, and must give %v", c.Name, c.Root.Shape, result)
}

func inferElement(in *Instruction) Shape {
	tuple := in.Operands[0].Shape
	require(in.TupleIndex >= 0 && in.TupleIndex < int64(len(tuple.Elements)), "%v has no element %d", tuple, in.TupleIndex)
	return tuple.Elements[in.TupleIndex]
}

func inferWhile(in *Instruction) Shape {
	state := in.Operands[0].Shape
	in.Called[0].expect(state, state)
	in.Called[1].expect(Array(tensor.Bool), state)
	return state
}

func inferConditional(in *Instruction) Shape {
	branches := len(in.Called)
	require(branches > 0 && len(in.Operands) == branches+1,
		"it has %d branches and %d operands", branches, len(in.Operands))
	if branches != 2 || !in.array(0).Compatible(Array(tensor.Bool)) {
		in.expect(0, Array(tensor.Int32))
	}
	for i, branch := range in.Called {
		branch.expect(in.Shape, in.Operands[i+1].Shape)
	}
	return in.Shape
}

// The algorithms of rng-bit-generator.
const (
	RandomDefault = iota
	RandomThreeFry
	RandomPhilox
)

func inferRandomBits(in *Instruction) Shape {
	require(in.RngAlgorithm >= RandomDefault && in.RngAlgorithm <= RandomPhilox,
		"the algorithm %d does not exist", in.RngAlgorithm)
	state := in.array(0)
	if in.RngAlgorithm == RandomThreeFry || !state.Compatible(Array(tensor.Uint64, 3)) {
		in.expect(0, Array(tensor.Uint64, 2))
	}
	parts := in.Shape.Elements
	require(len(parts) == 2 && parts[1].DType.Is(tensor.Reals),
		"its shape is %v, and must be a state and real numbers", in.Shape)
	return Tuple(state, parts[1])
}
