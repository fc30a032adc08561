package compile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo/hlotest"
	"libtfgo/runtime/xla/program"
)

// layerKind is an instruction on x and w whose result has 20 channels along its last axis.
type layerKind struct{ x, w, result, instruction string }

const (
	dense = "dot x w | dot_dimension_numbers {lhs_contracting_dimensions: 1 rhs_contracting_dimensions: 0}"
	conv  = "convolution x w | " + lineImage +
		" window {dimensions {size: 3 padding_low: 1 padding_high: 1 " + unitWindow + "}}"
)

var layerKinds = []layerKind{
	{"f32[3,7]", "f32[7,20]", "f32[3,20]", dense},
	{"f32[50,9]", "f32[20,9]", "f32[50,20]", "dot x w | " + byRows},
	{"f32[2,9,3]", "f32[3,3,20]", "f32[2,9,20]", conv},
	{"f32[2,9,4]", "f32[3,2,20]", "f32[2,9,20]", conv + " feature_group_count: 2"},
	{"f32[2,9,20]", "f32[3,1,20]", "f32[2,9,20]", conv + " feature_group_count: 20"},
}

// A tail follows the layer y. S is the shape of y; a and b vary by channel, z by element, and the digits are constants.
var layerCases = []struct {
	tail string
	// want is the layer's epilogue, and steps counts the steps of the whole program.
	want  program.Epilogue
	steps int
}{
	{"r = S copy y", program.Epilogue{}, 1},
	{"p = S add y a; r = S maximum 0 p",
		program.Epilogue{Terms: program.TermShift, Activation: prim.OpRelu}, 1},
	{"p = S multiply b y; q = S add a p; r = S clamp 0 q 6",
		program.Epilogue{Terms: program.TermScale | program.TermBias, Activation: prim.OpRelu6, Constant: 6}, 1},
	{"p = S subtract y a; q = S multiply p b; s = S add q a; u = S add z s; r = S tanh u",
		program.Epilogue{
			Terms:      program.TermShift | program.TermScale | program.TermBias | program.TermResidual,
			Activation: prim.OpTanh,
		}, 2},
	{"p = S add y z; q = S multiply p 0.5; r = S maximum p q",
		program.Epilogue{Terms: program.TermResidual, Activation: prim.OpLeakyRelu, Constant: 0.5}, 1},
	{"p = S add y a; q = S logistic p; r = S multiply p q",
		program.Epilogue{Terms: program.TermShift, Activation: prim.OpSwish}, 1},
	{"p = S multiply y 0.70710678; q = S erf p; s = S add q 1; h = S multiply y 0.5; r = S multiply h s",
		program.Epilogue{Activation: prim.OpGelu}, 1},
	{"p = S add y z; r = S multiply p b", program.Epilogue{Terms: program.TermResidual}, 2},
	{"p = S tanh y; r = S add p a", program.Epilogue{Activation: prim.OpTanh}, 2},
	{"r = S subtract a y", program.Epilogue{}, 2},
	{"p = S add y a; q = S tanh p; r = S subtract q p", program.Epilogue{Terms: program.TermShift}, 2},
}

func layerText(k layerKind, constant bool, tail string) string {
	result, weights := hlotest.Shape(k.result), "parameter"
	if constant {
		weights = "constant " + wordsOf(smallIntegers(rand.New(rand.NewPCG(1, 1)), hlotest.Shape(k.w).Dims.Count()))
	}
	text := fmt.Sprintf("x = %s parameter; w = %s %s; z = S parameter; y = S %s;", k.x, k.w, weights, k.instruction)
	for _, name := range []string{"a", "b"} {
		text += fmt.Sprintf("v = f32[20] parameter; %s = S broadcast v | dimensions: %d;", name, result.Rank()-1)
	}
	for _, number := range []string{"0", "1", "6", "0.5", "0.70710678"} {
		text += fmt.Sprintf("v = f32[] constant %s; %[1]s = S broadcast v;", number)
	}
	return strings.ReplaceAll(text+tail, " S ", " "+k.result+" ")
}

func wordsOf(numbers []float64) string { return strings.Trim(fmt.Sprint(numbers), "[]") }

// layerArguments are small integers, so that the order of a sum does not matter. They are halved to reach the curved
// parts of activations.
func layerArguments(e *execute.Executable) (arguments [][]float64) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, shape := range e.Parameters() {
		numbers := smallIntegers(random, shape.Dims.Count())
		for i := range numbers {
			numbers[i] /= 2
		}
		arguments = append(arguments, numbers)
	}
	return arguments
}

// unfused runs the module with y as a second result, which keeps the layer apart from what follows it.
func unfused(t *testing.T, k layerKind, text string, arguments [][]float64) []float64 {
	t.Helper()
	e := mustCompile(t, moduleOf(text+fmt.Sprintf("; both = (%s,%[1]s) tuple r y", k.result)), Options{})
	if got := layerOf(e).Epilogue; got != (program.Epilogue{}) {
		t.Fatalf("a layer whose sums are a result has the epilogue %v", got)
	}
	return run(t, e, arguments)[0]
}

func layerOf(e *execute.Executable) *program.Step {
	steps := program.Decode(e.Marshal()).Steps
	return &steps[slices.IndexFunc(steps, func(s program.Step) bool {
		return s.Kernel == program.Product || s.Kernel == program.Convolve
	})]
}

func TestLayersAreFused(t *testing.T) {
	for _, k := range layerKinds {
		for _, c := range layerCases {
			for _, constant := range []bool{false, true} {
				text := layerText(k, constant, c.tail)
				e := mustCompile(t, moduleOf(text), Options{})
				if got, steps := layerOf(e).Epilogue, len(program.Decode(e.Marshal()).Steps); got != c.want || steps != c.steps {
					t.Errorf("%v, %s: the epilogue is %v in %d steps, want %v in %d", k, c.tail, got, steps, c.want, c.steps)
				}
				arguments, tolerance := layerArguments(e), 0.0
				if c.want.Activation == prim.OpSwish || c.want.Activation == prim.OpGelu {
					tolerance = 4e-7
				}
				got, want := run(t, e, arguments)[0], unfused(t, k, text, arguments)
				for i := range want {
					if !(math.Abs(got[i]-want[i]) <= tolerance*max(math.Abs(want[i]), 1)) {
						t.Fatalf("%v, %s: element %d is %v, want %v", k, c.tail, i, got[i], want[i])
					}
				}
			}
		}
	}
}

func TestConstantWeightsArePackedOnce(t *testing.T) {
	for _, k := range layerKinds {
		packed := mustCompile(t, moduleOf(layerText(k, true, layerCases[1].tail)), Options{})
		arguments := layerArguments(packed)
		weights := smallIntegers(rand.New(rand.NewPCG(1, 1)), hlotest.Shape(k.w).Dims.Count())
		plain := mustCompile(t, moduleOf(layerText(k, false, layerCases[1].tail)), Options{})
		want := run(t, plain, slices.Insert(slices.Clone(arguments), 1, weights))
		idle := buffer.InUse()
		expectArrays(t, run(t, packed, arguments), want)
		held := buffer.InUse() - idle
		expectArrays(t, run(t, packed, arguments), want)
		if again := buffer.InUse() - idle; int(held) < 4*len(weights) || again != held {
			t.Errorf("%v: %d weights are packed in %d bytes, and after another run in %d", k, len(weights), held, again)
		}
		var running sync.WaitGroup
		for range 4 {
			running.Go(func() {
				for range 10 {
					expectArrays(t, run(t, packed, arguments), want)
					packed.Unload()
				}
			})
		}
		running.Wait()
		if left := buffer.InUse() - idle; left != 0 {
			t.Errorf("%v: %d bytes are left after unloading", k, left)
		}
	}
}

// layerFixtures returns cases for the stored programs, with the results of their unfused forms.
func layerFixtures(t *testing.T) (cases []opcodeCase) {
	for i, c := range layerCases[:6] {
		k := layerKinds[i%2*2]
		text := layerText(k, true, c.tail)
		arguments := layerArguments(mustCompile(t, moduleOf(text), Options{}))
		var lists []string
		for _, argument := range arguments {
			lists = append(lists, wordsOf(argument))
		}
		cases = append(cases, opcodeCase{"", text, strings.Join(lists, ","), wordsOf(unfused(t, k, text, arguments))})
	}
	return cases
}

func TestForgedEpiloguesAreRefused(t *testing.T) {
	stored := mustCompile(t, moduleOf(layerText(layerKinds[0], true, layerCases[1].tail)), Options{}).Marshal()
	for name, forge := range map[string]func(*program.Step){
		"a term without an operand":  func(s *program.Step) { s.Epilogue.Terms |= program.TermBias },
		"no such term":               func(s *program.Step) { s.Epilogue.Terms = 2 * program.TermResidual },
		"a short residual":           func(s *program.Step) { s.Epilogue.Terms = program.TermResidual },
		"a short shift":              func(s *program.Step) { s.Operands[3].Dims[0]-- },
		"a shift that repeats":       func(s *program.Step) { s.Operands[3].Strides[0] = 0 },
		"no such activation":         func(s *program.Step) { s.Epilogue.Activation = prim.OpSelu },
		"a predicate":                func(s *program.Step) { s.Epilogue.Activation = prim.OpLess },
		"a function of three arrays": func(s *program.Step) { s.Epilogue.Activation = prim.OpMulAdd },
	} {
		t.Run(name, func(t *testing.T) {
			p := program.Decode(stored)
			forge(&p.Steps[0])
			_, err := execute.Load(p.Encode())
			expectCode(t, err, status.InvalidArgument, "malformed")
		})
	}
	stored[versionAt] = 1
	_, err := execute.Load(sealed(stored))
	expectCode(t, err, status.InvalidArgument, "malformed")
}

// The body is a residual layer on the loop's own state, with a shift that comes from outside the loop.
func TestLayerInALoopDoesNotOverwriteItsInput(t *testing.T) {
	const state = "(s32[],f32[2,2],f32[2])"
	expectResults(t, `body:; s = `+state+` parameter; i = s32[] get-tuple-element s
		x = f32[2,2] get-tuple-element s | tuple_index: 1; a = f32[2] get-tuple-element s | tuple_index: 2
		w = f32[2,2] constant 0 1 1 0; y = f32[2,2] `+dense+`
		wide = f32[2,2] broadcast a | dimensions: 1; p = f32[2,2] subtract y wide; q = f32[2,2] add p x
		one = s32[] constant 1; j = s32[] add i one; r = `+state+` tuple j q a
		test:; s = `+state+` parameter; i = s32[] get-tuple-element s; n = s32[] constant 2
		r = pred[] compare i n | comparison_direction: 'LT'
		main:; x = f32[2,2] parameter; a = f32[2] parameter; i = s32[] constant 0; s = `+state+` tuple i x a
		w = `+state+` while s @body @test; r = f32[2,2] get-tuple-element w | tuple_index: 1`,
		arraysOf("1 2 3 4, 1 0"), arraysOf("4 5 12 13"))
}

func TestBatchedProductsAreFused(t *testing.T) {
	const batched = "dot x v | dot_dimension_numbers {lhs_batch_dimensions: 0 rhs_batch_dimensions: 0 " +
		"lhs_contracting_dimensions: 2 rhs_contracting_dimensions: 1}"
	const tail = "; y = f32[2,1,5] " + batched + "; z = f32[2,1,5] parameter; r = f32[2,1,5] add y z"
	arguments := arraysOf("1 2, 0 0 0 0 0 1 1 1 1 1")
	expectResults(t, "x = f32[2,1,1] parameter; v = f32[2,1,5] constant 1 2 3 4 5 6 7 8 9 10"+tail,
		arguments, arraysOf("1 2 3 4 5 13 15 17 19 21"))
	expectResults(t,
		"x = f32[2,1,1] parameter; w = f32[1,5] constant 1 2 3 4 5; v = f32[2,1,5] broadcast w | dimensions: [1,2]"+tail,
		arguments, arraysOf("1 2 3 4 5 3 5 7 9 11"))
}
