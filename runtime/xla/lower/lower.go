// Package lower turns a verified HLO module into a graph of flat arrays, which a dozen kernels compute. On the way it
// inlines calls, folds constants, makes equal nodes only once, and gives products and convolutions their epilogues.
package lower

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// lowering builds the leaves of an instruction's result from those of its operands, one operand after the other.
type lowering func(b *builder, in *hlo.Instruction, x []Value) []Value

// single adapts the lowering of an instruction that gives one array.
func single(lower func(b *builder, in *hlo.Instruction, x []Value) Value) lowering {
	return func(b *builder, in *hlo.Instruction, x []Value) []Value {
		if in.Shape.Dims.Count() == 0 {
			return b.zeros(in.Shape)
		}
		return []Value{lower(b, in, x)}
	}
}

var (
	loweringsOnce sync.Once
	lowerings     map[string]lowering
)

func fillLowerings() {
	lowerings = map[string]lowering{
		"constant": lowerConstant, "tuple": unchanged, "copy": unchanged, "opt-barrier": unchanged,
		"add-dependency": unchanged, "after-all": unchanged, "while": lowerWhile, "conditional": lowerConditional,

		"bitcast-convert": single(lowerBitcast), "iota": single(lowerIota), "broadcast": single(lowerBroadcast),
		"reshape": single(lowerReshape), "transpose": single(lowerTranspose), "reverse": single(lowerReverse),
		"slice": single(lowerSlice), "concatenate": single(lowerConcatenate), "pad": single(lowerPad),
		"get-dimension-size": single(lowerGetSize), "set-dimension-size": single(lowerSetSize),
		"dynamic-slice": single(lowerDynamicSlice), "dynamic-update-slice": single(lowerDynamicUpdate),
		"gather": single(lowerGather), "scatter": lowerScatter,

		"map": lowerMap, "reduce": lowerReduce, "reduce-window": lowerReduceWindow,
		"select-and-scatter": single(lowerSelectAndScatter), "sort": lowerSort, "topk": lowerTopK,
		"dot": single(lowerDot), "convolution": single(lowerConvolution), "rng-bit-generator": lowerRandomBits,
		"batch-norm-training": lowerBatchNorm, "batch-norm-inference": lowerBatchNorm, "batch-norm-grad": lowerBatchNormGrad,
		"fft": single(lowerFourier), "cholesky": single(lowerCholesky), "triangular-solve": single(lowerTriangularSolve),
		"custom-call": lowerCustomCall,

		"replica-id": single(lowerReplicaID), "partition-id": single(lowerPartitionID), "all-reduce": lowerAllReduce,
		"reduce-scatter": lowerReduceScatter, "all-gather": lowerAllGather, "all-to-all": lowerAllToAll,
		"collective-permute": single(lowerPermute),
	}
	addElementwise(lowerings)
}

// Module returns the graph of a module's entry computation. It is given the leaves of the arguments, and each of its
// results is a leaf with its axes in the order of memory. It throws if an instruction cannot be compiled.
func Module(m *hlo.Module, s program.Signature, evaluate Evaluator) *Region {
	inlinedSize(m.Entry, map[*hlo.Computation]int{})
	b := newBuilder(s.Replicas, evaluate)
	return b.block(func() []Value {
		var arguments []Value
		for _, leaf := range hlo.Tuple(s.Parameters...).Leaves() {
			arguments = append(arguments, b.given(leaf.DType, leaf.Dims...).with(leaf.Dims, leaf.Strides()))
		}
		results := slices.Clone(b.inline(m.Entry, arguments, false))
		for i, leaf := range s.Result.Leaves() {
			results[i] = results[i].transposed(leaf.Layout.MajorToMinor())
		}
		return results
	})
}

// inline builds a computation for the leaves of its arguments. With lanes, the computation is one on scalars, and
// is applied to each element of arrays: see isLanewise.
func (b *builder) inline(c *hlo.Computation, arguments []Value, lanes bool) []Value {
	leaves := make(map[*hlo.Instruction][]Value, len(c.Instructions))
	for _, parameter := range c.Parameters {
		count := parameter.Shape.NumLeaves()
		leaves[parameter], arguments = arguments[:count:count], arguments[count:]
	}
	w := walk{builder: b, leaves: leaves, firstLeaves: map[*hlo.Instruction][]int{}, lanes: lanes}
	for _, in := range c.Instructions {
		w.visit(in)
	}
	return leaves[c.Root]
}

// walk lowers the instructions of one computation, operands first.
type walk struct {
	*builder
	leaves map[*hlo.Instruction][]Value
	// firstLeaves remembers the leafBounds of tuples.
	firstLeaves map[*hlo.Instruction][]int
	lanes       bool
}

func (w *walk) visit(in *hlo.Instruction) {
	w.spend()
	switch in.Opcode {
	case "parameter":
	case "capture":
		w.leaves[in] = w.captured[in.Outer]
	case "get-tuple-element":
		tuple := in.Operands[0]
		if w.firstLeaves[tuple] == nil {
			w.firstLeaves[tuple] = leafBounds(tuple.Shape.Elements)
		}
		bounds := w.firstLeaves[tuple][in.TupleIndex:]
		w.leaves[in] = w.leaves[tuple][bounds[0]:bounds[1]]
	default:
		var operands []Value
		for _, operand := range in.Operands {
			operands = append(operands, w.leaves[operand]...)
		}
		for _, outer := range in.Needs()[len(in.Operands):] {
			w.captured[outer] = w.leaves[outer]
		}
		if err := status.Try(func() { w.leaves[in] = w.lower(in, operands, w.lanes) }); err != nil {
			status.Throw(in.Blame(err))
		}
	}
}

// leafBounds returns where the leaves of each shape start, and where the last end.
func leafBounds(shapes []hlo.Shape) []int {
	bounds := make([]int, len(shapes)+1)
	for i, shape := range shapes {
		bounds[i+1] = bounds[i] + shape.NumLeaves()
	}
	return bounds
}

func (b *builder) lower(in *hlo.Instruction, operands []Value, lanes bool) []Value {
	switch {
	case isCall(in):
		return b.inline(in.Called[0], operands, lanes)
	case lanes && keepsScalars(in):
		return operands
	}
	return lowerings[in.Opcode](b, in, operands)
}

func isCall(in *hlo.Instruction) bool { return in.Opcode == "call" || in.Opcode == "fusion" }

func keepsScalars(in *hlo.Instruction) bool {
	return slices.Contains([]string{
		"parameter", "capture", "tuple", "get-tuple-element", "copy", "opt-barrier", "reshape", "broadcast", "transpose",
	}, in.Opcode)
}

// isLanewise reports whether c has only elementwise operations on scalars, so that it can work on whole arrays.
func (b *builder) isLanewise(c *hlo.Computation) bool {
	answer, known := b.lanewise[c]
	if !known {
		answer = !slices.ContainsFunc(c.Instructions, func(in *hlo.Instruction) bool {
			return slices.ContainsFunc(in.Shape.Leaves(), func(leaf hlo.Shape) bool { return leaf.Rank() > 0 }) ||
				!in.IsElementwise() && !keepsScalars(in) && in.Opcode != "constant" && in.Opcode != "bitcast-convert" &&
					(!isCall(in) || !b.isLanewise(in.Called[0]))
		})
		b.lanewise[c] = answer
	}
	return answer
}

// mapOver applies a computation on scalars at each index of arrays that have the same dimensions.
func (b *builder) mapOver(c *hlo.Computation, arrays []Value) []Value {
	dims := commonDims(arrays...)
	arrays = each(arrays, func(v Value) Value { return v.filling(dims) })
	if len(dims) == 0 || b.isLanewise(c) {
		return each(b.inline(c, arrays, len(dims) > 0), func(v Value) Value { return v.filling(dims) })
	}
	arrays = each(arrays, b.dense)
	blank := each(b.zeros(c.Root.Shape), func(v Value) Value { return v.filling(dims) })
	return b.repeat(dims.Count(), blank, func(i Value, results []Value) []Value {
		elements := b.inline(c, each(arrays, func(v Value) Value { return b.gather(v.with(nil, nil), i) }), false)
		for k, result := range results {
			elements[k] = b.scatter(result, nil, i, elements[k], prim.OpCopy)
		}
		return elements
	})
}

func lowerMap(b *builder, in *hlo.Instruction, x []Value) []Value { return b.mapOver(in.Called[0], x) }

func (b *builder) zeros(shape hlo.Shape) (leaves []Value) {
	for _, leaf := range shape.Leaves() {
		leaves = append(leaves, b.constant(leaf.DType, program.AlignedBytes(leaf.DType.Size())).broadcast(leaf.Dims))
	}
	return leaves
}

func unchanged(_ *builder, in *hlo.Instruction, x []Value) []Value { return x[:in.Shape.NumLeaves()] }

func lowerWhile(b *builder, in *hlo.Instruction, x []Value) []Value {
	return b.loop(x,
		func(state []Value) Value { return b.inline(in.Called[1], state, false)[0] },
		func(state []Value) []Value { return b.inline(in.Called[0], state, false) })
}

// loop replaces the state with what body makes of it, while test holds.
func (b *builder) loop(initial []Value, test func([]Value) Value, body func([]Value) []Value) []Value {
	givenLike := func(v Value) Value { return b.given(v.DType, v.Dims...) }
	testing := b.block(func() []Value { return []Value{test(each(initial, givenLike))} })
	var state []Value
	stepping := b.block(func() []Value {
		state = each(initial, givenLike)
		return body(slices.Clone(state))
	})
	// What the body passes on unchanged is read where it lies.
	n := &Node{Kernel: program.While, Inputs: slices.Clone(initial), Blocks: []*Region{testing, stepping}}
	for i, v := range state {
		v.Node.ReadOnly = v.SameAs(stepping.Results[i])
		if v.Node.ReadOnly {
			n.Inputs[i] = b.dense(initial[i])
		}
	}
	final := b.withParts(n, initial)
	for i, v := range state {
		if v.Node.ReadOnly {
			final[i] = initial[i]
		}
	}
	return final
}

// repeat is a loop that counts from zero.
func (b *builder) repeat(count int, initial []Value, body func(i Value, state []Value) []Value) []Value {
	if count == 0 {
		return initial
	}
	return b.loop(append([]Value{b.index(0)}, initial...),
		func(state []Value) Value { return b.apply(prim.OpLess, state[0], b.index(count)) },
		func(state []Value) []Value {
			next := body(state[0], state[1:])
			return append([]Value{b.apply(prim.OpAdd, state[0], b.index(1))}, next...)
		})[1:]
}

func lowerConditional(b *builder, in *hlo.Instruction, x []Value) []Value {
	choice, operands := x[0], x[1:]
	if choice.DType == tensor.Bool {
		choice = b.cast(b.apply(prim.OpNot, choice), tensor.Int32)
	}
	n := &Node{Kernel: program.Branch, Inputs: []Value{choice}}
	for i, branch := range in.Called {
		count := in.Operands[i+1].Shape.NumLeaves()
		n.Blocks = append(n.Blocks, b.block(func() []Value { return b.inline(branch, operands[:count], false) }))
		operands = operands[count:]
	}
	return b.withParts(n, n.Blocks[0].Results)
}
