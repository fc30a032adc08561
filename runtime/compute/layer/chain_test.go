package layer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

func normalFloats(seed uint64, count int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64() * 2)
	}
	return values
}

// opByOp computes every value of a formula as a whole tensor.
func opByOp(f *Formula, shape tensor.Shape, inputs []*tensor.Tensor) []*tensor.Tensor {
	values, one := make([]*tensor.Tensor, len(f.nodes)), tensor.Scalar[float32](1)
	defer one.Release()
	for v, node := range f.nodes {
		values[v] = status.Must(tensor.New(tensor.Float32, shape))
		switch {
		case node.input > 0:
			prim.Map(parallel.Team{}, prim.OpMul.For(tensor.Float32), values[v], inputs[node.input-1], one)
		case node.isConstant():
			copy(tensor.Data[float32](values[v]), slices.Repeat([]float32{node.number}, shape.Count()))
		default:
			var args []*tensor.Tensor
			for _, arg := range node.args {
				args = append(args, values[arg])
			}
			prim.Map(parallel.Team{}, node.function.loop, values[v], args...)
		}
	}
	return values
}

func checkChain(t rapid.TB, f *Formula, results []Value, shape tensor.Shape, inputs []*tensor.Tensor, tolerance float64) *Chain {
	chain, wants := status.Must(f.Compile(results...)), opByOp(f, shape, inputs)
	defer tensor.ReleaseAll(wants)
	outputs := make([]*tensor.Tensor, len(results))
	defer tensor.ReleaseAll(outputs)
	for o := range outputs {
		if len(outputs) == 1 && inputs[0].Shape().Equal(shape) {
			outputs[o] = inputs[0].Retain()
		} else {
			outputs[o] = status.Must(tensor.New(tensor.Float32, shape))
		}
	}
	chain.Run(parallel.Team{}, outputs, inputs)
	for o, v := range results {
		for i, want := range tensor.Data[float32](wants[v]) {
			got := tensor.Data[float32](outputs[o])[i]
			if got != want && (got == got || want == want) && !(math.Abs(float64(got-want)) <= tolerance*max(1, math.Abs(float64(want)))) {
				t.Fatalf("element %d of output %d is %v, want %v", i, o, got, want)
			}
		}
	}
	return chain
}

func TestChainsMatchTheirOpsRunOneByOne(t *testing.T) {
	// No product feeds a sum here, so the results are the same to the bit.
	names := []string{"Neg", "Abs", "Tanh", "Relu", "Identity", "AddV2", "Sub", "RealDiv", "Maximum", "LeakyRelu", "ClipByValue"}
	shapes := []tensor.Shape{{}, {0, 3}, {5}, {3, 4, 5}, {7, 300}, {2, 30, 20, 24}, {2, 40000}}
	rapid.Check(t, func(t *rapid.T) {
		var f Formula
		var inputs []*tensor.Tensor
		shape := rapid.SampledFrom(shapes).Draw(t, "shape")
		for seed := range rapid.IntRange(1, 6).Draw(t, "inputs") {
			dims := slices.Clone(shape)
			for axis := range dims {
				if rapid.IntRange(0, 2).Draw(t, "broadcast") == 0 {
					dims[axis] = 1
				}
			}
			f.Input()
			inputs = append(inputs, tensor.Of(dims, normalFloats(uint64(seed), dims.Count())...))
		}
		defer tensor.ReleaseAll(inputs)
		f.Constant(0.25)
		values := func(count int) []Value {
			return rapid.SliceOfN(rapid.Map(rapid.IntRange(1, len(f.nodes)), func(back int) Value { return Value(len(f.nodes) - back) }), count, count).Draw(t, "values")
		}
		for range rapid.IntRange(0, 12).Draw(t, "ops") {
			name := rapid.SampledFrom(names).Draw(t, "op")
			f.Op(name, values(chainFunctions()[name].loop.Arity)...)
		}
		checkChain(t, &f, values(rapid.IntRange(1, 3).Draw(t, "outputs")), shape, inputs, 0)
	})
}

// postfix builds a formula of one input x.
func postfix(text string) (*Formula, Value) {
	f := new(Formula)
	x, stack := f.Input(), []Value(nil)
	for word := range strings.FieldsSeq(text) {
		if number, err := strconv.ParseFloat(word, 32); err == nil {
			stack = append(stack, f.Constant(float32(number)))
		} else if word == "x" {
			stack = append(stack, x)
		} else {
			first := len(stack) - chainFunctions()[word].loop.Arity
			stack = append(stack[:first], f.Op(word, stack[first:]...))
		}
	}
	return f, stack[0]
}

func TestActivationsAreRecognisedHoweverSpelt(t *testing.T) {
	for text, want := range map[string]Activation{
		"x x Sigmoid Mul":       ActivationSwish,
		"1 x Mul Sigmoid x Mul": ActivationSwish,
		"0.5 x Mul 1 x 1.4142135623730951 RealDiv Erf AddV2 Mul":                         ActivationGelu,
		"x x 0.70710678 Mul Erf 1 Add 2 RealDiv Mul":                                     ActivationGelu,
		"0.5 x Mul x Neg 0.7071067811865476 Mul Erfc Mul":                                ActivationGelu,
		"0.5 x Mul 1 0.7978845608 x 0.044715 x 3 Pow Mul AddV2 Mul Tanh AddV2 Mul":       ActivationGeluTanh,
		"x 0.7978845608 Mul 1 0.044715 x Mul x Mul AddV2 Mul Tanh 1 AddV2 x Mul 0.5 Mul": ActivationGeluTanh,
		"x x 3 AddV2 Relu6 6 RealDiv Mul":                                                ActivationHardSwish,
		"x 3 AddV2 Relu6 x Mul 0.16666667 Mul":                                           ActivationHardSwish,
		"x Relu6":                                                                        ActivationRelu6,
		"x 0.2 LeakyRelu":                                                                ActivationLeakyRelu,
		"x x LeakyRelu":                                                                  ActivationNone,
		"x 1.702 x Mul Sigmoid Mul":                                                      ActivationNone,
		"x x 3 AddV2 Relu6 0.1667 Mul Mul":                                               ActivationNone,
		"0.5 x Mul 1 x Erf AddV2 Mul":                                                    ActivationNone,
		"x Sigmoid x Sigmoid Mul":                                                        ActivationNone,
		"x x Sigmoid Mul 1 AddV2":                                                        ActivationNone,
		"x 3 Pow x 2 Pow x 1 Pow Mul AddV2":                                              ActivationNone,
	} {
		t.Run(text, func(t *testing.T) {
			f, result := postfix(text)
			inf := float32(math.Inf(1))
			x := tensor.Vector(append(normalFloats(1, 3000), 0, inf, -inf, inf-inf, 200, -200)...)
			defer x.Release()
			chain := checkChain(t, f, []Value{result}, x.Shape(), []*tensor.Tensor{x}, 2e-6)
			if got, _, ok := chain.Activation(); got != want || ok != (want != ActivationNone) {
				t.Errorf("got activation %v, want %v", got, want)
			}
		})
	}
}

func TestMistakesInAFormulaAreReported(t *testing.T) {
	for says, build := range map[string]func(f *Formula) []Value{
		"MatMul cannot be part": func(f *Formula) []Value { return []Value{f.Op("Neg", f.Op("MatMul", f.Input()))} },
		"takes 2 operands":      func(f *Formula) []Value { return []Value{f.Op("Mul", f.Input())} },
		"value 7":               func(f *Formula) []Value { return []Value{f.Op("Neg", 7)} },
		"needs an output":       func(*Formula) []Value { return nil },
		"at most 9":             func(f *Formula) []Value { return slices.Repeat([]Value{f.Input()}, MaxChainTensors) },
	} {
		var f Formula
		if _, err := f.Compile(build(&f)...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestSmallChainsAndNormsDoNotAllocate(t *testing.T) {
	f, square := postfix("x Tanh x Mul")
	chain := status.Must(f.Compile(f.Op("BiasAdd", square, f.Input())))
	inputs := []*tensor.Tensor{tensor.Of(tensor.Shape{8, 16}, normalFloats(1, 128)...), tensor.Vector(normalFloats(2, 16)...)}
	defer tensor.ReleaseAll(inputs)
	x := tensor.Data[float32](inputs[0])
	if count := testing.AllocsPerRun(100, func() {
		chain.Run(parallel.Team{}, inputs[:1], inputs)
		LayerNorm{Width: 16, Epsilon: 1}.Run(parallel.Team{}, x, x, nil)
	}); count > 0 {
		t.Errorf("a run makes %v allocations", count)
	}
}
