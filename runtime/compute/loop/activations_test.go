package loop

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

var operationNamed = map[string]prim.Operation{
	"+": prim.OpAdd, "*": prim.OpMul, "/": prim.OpDiv, "^": prim.OpPow, "neg": prim.OpNeg, "erf": prim.OpErf,
	"erfc": prim.OpErfc, "tanh": prim.OpTanh, "sigmoid": prim.OpSigmoid, "relu6": prim.OpRelu6, "leaky": prim.OpLeakyRelu,
}

// postfix adds a formula of x, in which each operation follows its operands.
func (w *twin) postfix(text string, x Value) Value {
	var stack []Value
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseFloat(word, 32)
		switch {
		case err == nil:
			stack = append(stack, w.number(float32(number)))
		case word == "x":
			stack = append(stack, x)
		default:
			first := len(stack) - operationNamed[word].For(tensor.Float32).Arity
			stack = append(stack[:first], w.apply(operationNamed[word], stack[first:]...))
		}
	}
	return stack[0]
}

func TestActivationsAreRecognisedHoweverSpelt(t *testing.T) {
	const none = prim.OpCopy
	for text, want := range map[string]prim.Operation{
		"x x sigmoid *":                                              prim.OpSwish,
		"1 x * sigmoid x *":                                          prim.OpSwish,
		"0.5 x * 1 x 1.4142135623730951 / erf + *":                   prim.OpGelu,
		"x x 0.70710678 * erf 1 + 2 / *":                             prim.OpGelu,
		"0.5 x * x neg 0.7071067811865476 * erfc *":                  prim.OpGelu,
		"0.5 x * 1 0.7978845608 x 0.044715 x 3 ^ * + * tanh + *":     prim.OpGeluTanh,
		"x 0.7978845608 * 1 0.044715 x * x * + * tanh 1 + x * 0.5 *": prim.OpGeluTanh,
		"x x 3 + relu6 6 / *":                                        prim.OpHardSwish,
		"x 3 + relu6 x * 0.16666667 *":                               prim.OpHardSwish,
		"x relu6":                                                    prim.OpRelu6,
		"x 0.2 leaky":                                                prim.OpLeakyRelu,
		"x x leaky":                                                  none,
		"x 1.702 x * sigmoid *":                                      none,
		"x x 3 + relu6 0.1667 * *":                                   none,
		"0.5 x * 1 x erf + *":                                        none,
		"x sigmoid x sigmoid *":                                      none,
		"x x sigmoid * 1 +":                                          none,
		"x 3 ^ x 2 ^ x 1 ^ * +":                                      none,
	} {
		t.Run(text, func(t *testing.T) {
			inf := float32(math.Inf(1))
			x := tensor.Vector(append(normalFloats(1, 3000), 0, inf, -inf, inf-inf, 200, -200)...)
			w := &twin{shape: x.Shape()}
			defer w.release()
			result := w.postfix(text, w.input(PerElement, x))
			w.RecogniseActivations()
			for i, got := range tensor.Data[float32](w.run(result)[0]) {
				plain := tensor.Data[float32](w.wants[result])[i]
				isNear := math.Abs(float64(got-plain)) <= 2e-6*max(1, math.Abs(float64(plain)))
				if got != plain && (got == got || plain == plain) && !isNear {
					t.Fatalf("element %d is %v, want %v", i, got, plain)
				}
			}
			code := w.Code()
			got, _, ok := code.Activation()
			if ok != (want != none) || ok && got != want {
				t.Errorf("got operation %v (%t), want %v", got, ok, want)
			}
		})
	}
}
