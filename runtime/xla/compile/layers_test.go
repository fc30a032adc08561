package compile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo/hlotest"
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
	want  epilogue
	steps int
}{
	{"r = S copy y", epilogue{}, 1},
	{"p = S add y a; r = S maximum 0 p", epilogue{termShift, fnRelu, 0}, 1},
	{"p = S multiply b y; q = S add a p; r = S clamp 0 q 6", epilogue{termScale | termBias, fnRelu6, 6}, 1},
	{"p = S subtract y a; q = S multiply p b; s = S add q a; u = S add z s; r = S tanh u",
		epilogue{termShift | termScale | termBias | termResidual, fnTanh, 0}, 2},
	{"p = S add y z; q = S multiply p 0.5; r = S maximum p q", epilogue{termResidual, fnLeakyRelu, 0.5}, 1},
	{"p = S add y a; q = S logistic p; r = S multiply p q", epilogue{termShift, fnSwish, 0}, 1},
	{"p = S multiply y 0.70710678; q = S erf p; s = S add q 1; h = S multiply y 0.5; r = S multiply h s",
		epilogue{activation: fnGelu}, 1},
	{"p = S add y z; r = S multiply p b", epilogue{terms: termResidual}, 2},
	{"p = S tanh y; r = S add p a", epilogue{activation: fnTanh}, 2},
	{"r = S subtract a y", epilogue{}, 2},
	{"p = S add y a; q = S tanh p; r = S subtract q p", epilogue{terms: termShift}, 2},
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
func layerArguments(e *Executable) (arguments [][]float64) {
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
	if got := layerOf(e).epilogue; got != (epilogue{}) {
		t.Fatalf("a layer whose sums are a result has the epilogue %v", got)
	}
	return run(t, e, arguments)[0]
}

func layerOf(e *Executable) *step {
	steps := decode(e.Marshal()).steps
	return &steps[slices.IndexFunc(steps, func(s step) bool { return s.kernel.hasEpilogue() })]
}

func TestLayersAreFused(t *testing.T) {
	for _, k := range layerKinds {
		for _, c := range layerCases {
			for _, constant := range []bool{false, true} {
				text := layerText(k, constant, c.tail)
				e := mustCompile(t, moduleOf(text), Options{})
				if got, steps := layerOf(e).epilogue, len(decode(e.Marshal()).steps); got != c.want || steps != c.steps {
					t.Errorf("%v, %s: the epilogue is %v in %d steps, want %v in %d", k, c.tail, got, steps, c.want, c.steps)
				}
				arguments, tolerance := layerArguments(e), 0.0
				if c.want.activation == fnSwish || c.want.activation == fnGelu {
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

func TestPackedWeightsGiveTheValuesOfParameters(t *testing.T) {
	for _, k := range layerKinds {
		packed := mustCompile(t, moduleOf(layerText(k, true, layerCases[1].tail)), Options{})
		arguments := layerArguments(packed)
		weights := smallIntegers(rand.New(rand.NewPCG(1, 1)), hlotest.Shape(k.w).Dims.Count())
		plain := mustCompile(t, moduleOf(layerText(k, false, layerCases[1].tail)), Options{})
		want := run(t, plain, slices.Insert(slices.Clone(arguments), 1, weights))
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
	for name, forge := range map[string]func(*step){
		"a term without an operand":  func(s *step) { s.epilogue.terms |= termBias },
		"no such term":               func(s *step) { s.epilogue.terms = 2 * termResidual },
		"a short residual":           func(s *step) { s.epilogue.terms = termResidual },
		"a short shift":              func(s *step) { s.operands[3].Dims[0]-- },
		"a shift that repeats":       func(s *step) { s.operands[3].Strides[0] = 0 },
		"no such activation":         func(s *step) { s.epilogue.activation = numFunctions },
		"a predicate":                func(s *step) { s.epilogue.activation = fnLess },
		"a function of three arrays": func(s *step) { s.epilogue.activation = fnMulAdd },
	} {
		t.Run(name, func(t *testing.T) {
			p := decode(stored)
			forge(&p.steps[0])
			_, err := Load(p.encode())
			expectCode(t, err, status.InvalidArgument, "malformed")
		})
	}
	stored[versionAt] = 1
	_, err := Load(sealed(stored))
	expectCode(t, err, status.InvalidArgument, "malformed")
}
