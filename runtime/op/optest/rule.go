package optest

import (
	"math/rand/v2"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// checkShapeRule forgets random parts of what is known of the inputs. The rule must still accept them, and claim
// nothing that the actual outputs contradict.
func checkShapeRule(t TB, instance *op.Instance, inputs, outputs List, blurrings int) {
	t.Helper()
	random := randomFor(inputs)
	for range blurrings {
		known, shapes := blurAll(random, instance, inputs)
		inferred, err := instance.Infer(known)
		if err != nil {
			t.Fatalf("the shape rule of %s refuses %v: %v", instance.Signature.Name, shapes, err)
		}
		for o, output := range outputs {
			if !instance.Outputs[o].IsRef() && !inferred[o].Shape.Admits(output.Shape()) {
				t.Fatalf("from %v the shape rule of %s infers %v for output %d, which is %v",
					shapes, instance.Signature.Name, inferred[o].Shape, o, output)
			}
		}
	}
}

// checkRuleSurvives is checkShapeRule for inputs that the op refuses: whatever the rule says, it must not panic.
func checkRuleSurvives(t TB, instance *op.Instance, inputs List, blurrings int) {
	t.Helper()
	random := randomFor(inputs)
	for range blurrings {
		known, shapes := blurAll(random, instance, inputs)
		if _, err := instance.Infer(known); status.IsBug(err) {
			t.Fatalf("the shape rule of %s panics on %v: %v", instance.Signature.Name, shapes, err)
		}
	}
}

// randomFor returns a generator that differs from one set of inputs to the next, and not from run to run.
func randomFor(inputs List) *rand.Rand {
	var seed uint64
	for _, input := range inputs {
		seed = 31*seed + uint64(input.Count()+input.Rank()) + uint64(input.DType())<<8
	}
	return rand.New(rand.NewPCG(seed, 2))
}

func blurAll(random *rand.Rand, instance *op.Instance, inputs List) ([]op.Static, []tensor.Partial) {
	known, shapes := make([]op.Static, len(inputs)), make([]tensor.Partial, len(inputs))
	for i, input := range inputs {
		if !instance.Inputs[i].IsRef() {
			known[i] = blur(random, input)
		}
		shapes[i] = known[i].Shape
	}
	return known, shapes
}

func blur(random *rand.Rand, input *tensor.Tensor) op.Static {
	dims := slices.Clone(input.Shape())
	switch random.IntN(6) {
	case 0:
		return op.Static{}
	case 1, 2:
		return op.Static{Shape: tensor.Ranked(dims), Value: input}
	case 3, 4:
		for i := range dims {
			if random.IntN(2) == 0 {
				dims[i] = tensor.Unknown
			}
		}
	}
	return op.Static{Shape: tensor.Ranked(dims)}
}
