package xla

import (
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/hlo"
)

func init() {
	forward := op.Fixed(op.ShapesForwarded, op.Forward)
	op.Register(op.Def{Name: "XlaOptimizationBarrier", Traits: op.Forwards, New: forward})
	op.Register(op.Def{Name: "XlaSharding", Traits: op.Forwards, New: func(a *op.Attrs) op.Kernel {
		a.Ignore("sharding", "unspecified_dims")
		return forward(a)
	}})
	register(newDot, "XlaDot", "XlaDotV2")
	register(newConvolution, "XlaConv", "XlaConvV2")
	register(newGather, "XlaGather")
	register(newScatter, "XlaScatter")
	register(newPad, "XlaPad")
	register(newDynamicSlice, "XlaDynamicSlice")
	register(newDynamicUpdate, "XlaDynamicUpdateSlice")
	register(newReducePrecision, "XlaReducePrecision")
	register(newRandomBits, "XlaRngBitGenerator")
	register(newReduce, "XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2")
	register(newReduceWindow, "XlaReduceWindow")
	register(newSelectAndScatter, "XlaSelectAndScatter")
	register(newSort, "XlaSort", "XlaKeyValueSort")
	register(newVariadicSort, "XlaVariadicSort")
	register(newApproximateTopK, "ApproxTopK")
}

// elementTypes has each attribute by which one of these ops names the dtype of its arrays.
var elementTypes = op.Types{
	"T": hlo.ElementTypes, "LhsT": hlo.ElementTypes, "RhsT": hlo.ElementTypes, "K": hlo.ElementTypes,
	"V": hlo.ElementTypes, "preferred_element_type": hlo.ElementTypes,
}

func register(read func(*op.Attrs) instruction, names ...string) {
	for _, name := range names {
		op.Register(op.Def{Name: name, Types: elementTypes, New: func(a *op.Attrs) op.Kernel { return read(a).kernel(a) }})
	}
}

type value = *hlo.Instruction

// instruction is an op with its attributes read. See compiled for static and functions.
type instruction struct {
	static    []int
	functions []op.FuncRef
	add       func(site) value
}

// site is the place of an op in a module, with the values of its inputs and the computations of its functions.
type site struct {
	*hlo.Builder
	in     *op.Shapes
	x      []value
	called []*hlo.Computation
}

func (in instruction) kernel(a *op.Attrs) op.Kernel {
	name := a.Op()
	build := func(shapes *op.Shapes, env *op.Env, arguments []hlo.Argument) *hlo.Module {
		s := site{Builder: hlo.NewBuilder(name), in: shapes}
		for _, argument := range arguments {
			s.x = append(s.x, s.Take(argument))
		}
		for _, function := range in.functions {
			s.called = append(s.called, translate(s.Nested(), env, function))
		}
		return &hlo.Module{Entry: s.Finish(in.add(s))}
	}
	k := &compiled{static: in.static, functions: in.functions, build: build}
	return k.kernel(a)
}

// on adds an instruction on the first count inputs.
func (s site) on(count int, message *hlo.Message) value {
	return s.Add(message, hlo.Shape{}, s.x[:count], s.called...)
}

func (s site) int64s(i int) []int64 { return hlo.Int64s(s.in.Ints(i)) }

// dimensionNumbers reads the attribute of that name into message.
func dimensionNumbers[M proto.Message](a *op.Attrs, message M) M {
	if proto.Unmarshal(a.Bytes("dimension_numbers"), message) != nil {
		status.Refusef("the attribute dimension_numbers is not a serialized %s", proto.MessageName(message).Name())
	}
	return message
}

// productType returns the dtype of a product. That is computed in full precision, whatever lesser one it allows.
func productType(a *op.Attrs) tensor.DType {
	a.Ignore("precision_config")
	if a.Has("preferred_element_type") {
		return a.Type("preferred_element_type")
	}
	return a.Type("T")
}

func newDot(a *op.Attrs) instruction {
	numbers, dtype := dimensionNumbers(a, new(xlapb.DotDimensionNumbers)), productType(a)
	return instruction{add: func(s site) value {
		return s.Add(&hlo.Message{Opcode: "dot", DotDimensionNumbers: numbers}, hlo.Array(dtype), s.x)
	}}
}

func newConvolution(a *op.Attrs) instruction {
	numbers, dtype, batchGroups := dimensionNumbers(a, new(xlapb.ConvolutionDimensionNumbers)), productType(a), 1
	if a.Has("batch_group_count") {
		batchGroups = a.Int("batch_group_count")
	}
	return instruction{static: []int{2, 3, 4, 5, 6}, add: func(s site) value {
		message := &hlo.Message{
			ConvolutionDimensionNumbers: numbers, FeatureGroupCount: int64(s.in.Int(6)), BatchGroupCount: int64(batchGroups),
		}
		window := hlo.WindowSpec{
			Strides: s.in.Ints(2), Padding: s.in.Ints(3), BaseDilations: s.in.Ints(4), WindowDilations: s.in.Ints(5),
		}
		return s.Convolve(message, window, dtype, s.x[0], s.x[1])
	}}
}

func newGather(a *op.Attrs) instruction {
	a.Ignore("indices_are_sorted")
	numbers := dimensionNumbers(a, new(xlapb.GatherDimensionNumbers))
	return instruction{static: []int{2}, add: func(s site) value {
		return s.on(2, &hlo.Message{Opcode: "gather", GatherDimensionNumbers: numbers, GatherSliceSizes: s.int64s(2)})
	}}
}

// newScatter reads its numbers as those of a gather, which have the same fields.
func newScatter(a *op.Attrs) instruction {
	a.Ignore("indices_are_sorted")
	numbers := dimensionNumbers(a, new(xlapb.GatherDimensionNumbers))
	return instruction{functions: []op.FuncRef{a.Func("update_computation")}, add: func(s site) value {
		return s.on(3, &hlo.Message{Opcode: "scatter", ScatterDimensionNumbers: numbers})
	}}
}

func newPad(*op.Attrs) instruction {
	return instruction{static: []int{2, 3, 4}, add: func(s site) value {
		return s.Pad(s.x[0], s.x[1], s.in.Ints(2), s.in.Ints(3), s.in.Ints(4))
	}}
}

func newDynamicSlice(*op.Attrs) instruction {
	return instruction{static: []int{2}, add: func(s site) value {
		return s.on(2, &hlo.Message{Opcode: "dynamic-slice", DynamicSliceSizes: s.int64s(2)})
	}}
}

func newDynamicUpdate(*op.Attrs) instruction {
	return instruction{add: func(s site) value { return s.Apply("dynamic-update-slice", s.x...) }}
}

func newReducePrecision(a *op.Attrs) instruction {
	exponent, mantissa := a.Int("exponent_bits"), a.Int("mantissa_bits")
	return instruction{add: func(s site) value { return s.ReducePrecision(s.x[0], int64(exponent), int64(mantissa)) }}
}

// randomAlgorithms is indexed by TensorFlow's number for an algorithm.
var randomAlgorithms = [...]int32{1: hlo.RandomPhilox, 2: hlo.RandomThreeFry, 3: hlo.RandomDefault}

func newRandomBits(a *op.Attrs) instruction {
	dtype := a.Type("dtype")
	return instruction{static: []int{0, 2}, add: func(s site) value {
		algorithm, state := s.in.Int(0), s.x[1]
		if algorithm < 1 || algorithm >= len(randomAlgorithms) {
			status.Refusef("the algorithm is %d, and must be 1 (Philox), 2 (ThreeFry) or 3 (any)", algorithm)
		}
		message := &hlo.Message{Opcode: "rng-bit-generator", RngAlgorithm: randomAlgorithms[algorithm]}
		return s.Add(message, hlo.Tuple(state.Shape, hlo.Array(dtype, s.in.Ints(2)...)), []value{state})
	}}
}

func newReduce(a *op.Attrs) instruction {
	axes := hlo.Int64s(a.Ints("dimensions_to_reduce"))
	return instruction{functions: []op.FuncRef{a.Func("reducer")}, add: func(s site) value {
		return s.on(len(s.x), &hlo.Message{Opcode: "reduce", Dimensions: axes})
	}}
}

func newReduceWindow(a *op.Attrs) instruction {
	computation := []op.FuncRef{a.Func("computation")}
	return instruction{static: []int{2, 3, 4, 5, 6}, functions: computation, add: func(s site) value {
		window := hlo.WindowSpec{
			Sizes: s.in.Ints(2), Strides: s.in.Ints(3), BaseDilations: s.in.Ints(4), WindowDilations: s.in.Ints(5),
			Padding: s.in.Ints(6),
		}
		return s.on(2, &hlo.Message{Opcode: "reduce-window", Window: window.Proto()})
	}}
}

func newSelectAndScatter(a *op.Attrs) instruction {
	functions := []op.FuncRef{a.Func("select"), a.Func("scatter")}
	return instruction{static: []int{1, 2, 3}, functions: functions, add: func(s site) value {
		window := hlo.WindowSpec{Sizes: s.in.Ints(1), Strides: s.in.Ints(2), Padding: s.in.Ints(3)}
		message := &hlo.Message{Opcode: "select-and-scatter", Window: window.Proto()}
		return s.Add(message, hlo.Shape{}, []value{s.x[0], s.x[4], s.x[5]}, s.called...)
	}}
}
