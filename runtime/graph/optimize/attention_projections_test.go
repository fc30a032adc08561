package optimize_test

import (
	"math"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

const projectedHeads, projectedDepth, projectedFrom = 8, 16, 20

// projecting builds an attention from dense layers. Finish gets the result of each: queries, keys and values.
func projecting(in attentionInputs, keyHeads int32, finish func(operand int, x output) output) output {
	project := func(operand int, x output, heads int32) output {
		channels := int(heads) * projectedDepth
		weights := in.Op("Mul", optest.Random(uint64(operand), projectedFrom, channels), scalar(0.2))
		x = finish(operand, in.Op("BiasAdd", in.Op("BatchMatMulV2", x, weights), optest.Random(7, channels)))
		return in.swapped(in.reshaped(x, 1, -1, heads, projectedDepth))
	}
	q, k, v := project(0, in.queries, projectedHeads), project(1, in.memory, keyHeads), project(2, in.memory, keyHeads)
	scores := in.Op("RealDiv", in.Op("BatchMatMulV2", q, k, timesTransposed), scalar(4))
	return in.swapped(in.Op("BatchMatMulV2", in.Op("Softmax", in.Op("AddV2", scores, in.additiveMask())), v))
}

func paddingMask(batch, keys int, isKept func(example, key int) bool) *tensor.Tensor {
	kept := make([]bool, batch*keys)
	for i := range kept {
		kept[i] = isKept(i/keys, i%keys)
	}
	return optest.Shaped(tensor.Vector(kept...), batch, 1, 1, keys)
}

func TestAttentionTakesOverPlainProjections(t *testing.T) {
	for name, c := range map[string]struct {
		keyHeads int32
		onKeys   string
		step     string
	}{
		"a head of keys for each": {projectedHeads, "Identity", "_Dense_Attention"},
		"one head of keys":        {1, "Identity", "_Dense_Attention"},
		"scaled keys":             {projectedHeads, "Mul", "_Dense_Attention"},
		"clamped keys":            {projectedHeads, "Relu", "_Attention"},
		"keys with a formula":     {projectedHeads, "Tanh", "_Attention"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			in := attentionInputs{b, b.Input(tensor.Float32), b.Input(tensor.Float32), b.Input(tensor.Bool)}
			y := projecting(in, c.keyHeads, func(operand int, x output) output {
				switch {
				case operand != 1:
					return x
				case c.onKeys == "Mul":
					return b.Op("Mul", x, optest.Random(8, projectedHeads*projectedDepth))
				}
				return b.Op(c.onKeys, x)
			})
			// So many sizes that the last plan serves them all.
			for _, sizes := range [][3]int{
				{1, 80, 80}, {2, 33, 100}, {3, 5, 7}, {1, 1, 200}, {4, 90, 1}, {1, 2, 3}, {2, 3, 2}, {1, 40, 70},
				{3, 75, 75}, {2, 1, 130}, {2, 4, 4}, {2, 0, 3}, {2, 3, 0},
			} {
				batch, queries, keys := sizes[0], sizes[1], sizes[2]
				run := sessiontest.Request(feeds{
					in.queries: optest.Random(1, batch, queries, projectedFrom),
					in.memory:  optest.Random(2, batch, keys, projectedFrom),
					in.kept:    paddingMask(batch, keys, func(example, key int) bool { return key <= 25*example+10 }),
				}, y)
				if queries*keys == 0 {
					_ = agreesOrIsRefused(t, b, run)
					continue
				}
				agrees(t, b, run)
				if steps := b.Steps(run); !strings.HasSuffix(" "+steps, " "+c.step) {
					t.Fatalf("the steps for %v are %q, want %s last", sizes, steps, c.step)
				}
			}
		})
	}
}

func TestProjectionsServeAnAttentionThatRunsUnfused(t *testing.T) {
	b := sessiontest.New(t)
	in := attentionInputs{b, b.Input(tensor.Float32), b.Input(tensor.Float32), b.Input(tensor.Bool)}
	y := projecting(in, projectedHeads, func(_ int, x output) output { return x })
	for keys := 2; keys < 12; keys++ {
		agrees(t, b, sessiontest.Request(feeds{ // The mask broadcasts the scores of one example to two.
			in.queries: optest.Random(1, 1, 5, projectedFrom),
			in.memory:  optest.Random(2, 1, keys, projectedFrom),
			in.kept:    paddingMask(2, keys, func(example, key int) bool { return key <= example }),
		}, y))
	}
}

func TestKeysThatAreNeverComputedKeepTheAnswer(t *testing.T) {
	const batch, length = 2, 100
	b := sessiontest.New(t)
	in := attentionInputs{b, b.Input(tensor.Float32), b.Input(tensor.Float32), b.Input(tensor.Bool)}
	y := projecting(in, projectedHeads, func(_ int, x output) output { return x })
	for name, isKept := range map[string]func(example, key int) bool{
		"padded at the end": func(example, key int) bool { return key < 20+50*example },
		"padded in front":   func(example, key int) bool { return key > 60*example && key < length-1 },
		"nothing but pads":  func(example, key int) bool { return key < 30*example },
	} {
		// The last row of the memory is hidden, but all these values of it but the first reach the result.
		for _, hidden := range []float32{1, 1e6, float32(math.Inf(1)), float32(math.NaN())} {
			t.Run(name, func(t *testing.T) {
				memory := optest.Random(2, batch, length, projectedFrom)
				tensor.Data[float32](memory)[memory.Count()-1] = hidden
				agrees(t, b, sessiontest.Request(feeds{
					in.queries: optest.Random(1, batch, length, projectedFrom), in.memory: memory,
					in.kept: paddingMask(batch, length, isKept),
				}, y))
			})
		}
	}
}
