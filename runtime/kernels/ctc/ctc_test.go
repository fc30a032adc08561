package ctc

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const testSteps, testClasses = 4, 3

// chancesOfLabels tries every path of one sequence, and adds up the probability of each labelling.
func chancesOfLabels(logits []float64) map[string]float64 {
	chances, path := map[string]float64{}, make([]int, testSteps)
	shape := tensor.Shape(slices.Repeat([]int{testClasses}, testSteps))
	for number := range shape.Count() {
		shape.Unravel(path, number)
		chance := 1.0
		for step, class := range path {
			row := logits[step*testClasses:][:testClasses]
			chance *= math.Exp(row[class]) / (math.Exp(row[0]) + math.Exp(row[1]) + math.Exp(row[2]))
		}
		isBlank := func(class int) bool { return class == testClasses-1 }
		chances[fmt.Sprint(slices.DeleteFunc(slices.Compact(slices.Clone(path)), isBlank))] += chance
	}
	return chances
}

func labelPlaces(count int) *tensor.Tensor {
	places := make([]int64, 2*count)
	for i := range count {
		places[2*i+1] = int64(i)
	}
	return tensor.Of(tensor.Shape{count, 2}, places...)
}

func TestLossAndGradientMatchASumOverAllPaths(t *testing.T) {
	const nudge = 1e-6
	inputs := As(tensor.Float64, Random(3, testSteps, 1, testClasses))
	logits := tensor.Data[float64](inputs)
	for _, labels := range [][]int32{{1}, {0, 0}, {0, 1, 0}} {
		lossAt := func(logits []float64) float64 { return -math.Log(chancesOfLabels(logits)[fmt.Sprint(labels)]) }
		slopes := make([]float64, len(logits))
		for i := range slopes {
			moved := slices.Clone(logits)
			moved[i] += nudge
			slopes[i] = (lossAt(moved) - lossAt(logits)) / nudge
		}
		Check(t, []Case{{
			Op: "CTCLoss", Name: fmt.Sprint(labels),
			In:   []any{inputs, labelPlaces(len(labels)), Ints(labels...), Ints(testSteps)},
			Want: List{tensor.Vector(lossAt(logits)), tensor.Of(inputs.Shape(), slopes...)}, Tolerance: 1e-5,
		}})
	}
}

func TestAWideBeamFindsTheLikeliestLabels(t *testing.T) {
	for seed := range uint64(5) {
		inputs := As(tensor.Float64, Random(seed, testSteps, 1, testClasses))
		chances, best := chancesOfLabels(tensor.Data[float64](inputs)), 0.0
		for _, chance := range chances {
			best = max(best, chance)
		}
		out := Run(t, NewEnv(), "CTCBeamSearchDecoder", Attrs{
			"beam_width": 100, "top_paths": 1, "merge_repeated": false,
		}, inputs, Ints(testSteps))
		if labels := fmt.Sprint(tensor.Data[int64](out[1])); chances[labels] != best {
			t.Errorf("%s has the probability %v, and the best is %v", labels, chances[labels], best)
		}
		Equal(t, out[3], tensor.Of(tensor.Shape{1, 1}, math.Log(best)), 1e-9)
	}
}

func TestGreedyDecodingAndRefusals(t *testing.T) {
	inputs, longs := Shaped(Floats(0, 2, 1, 0, 3, 1, 0, 1, 2, 0, 1, 0), testSteps, 1, testClasses), tensor.Vector[int64]
	Check(t, []Case{
		{Op: "CTCGreedyDecoder", Attrs: Attrs{"merge_repeated": true}, In: []any{inputs, Ints(4)},
			Want: List{labelPlaces(2), longs(1, 1), longs(1, 2), Shaped(Floats(-8), 1, 1)}},
		{Op: "CTCGreedyDecoder", Name: "too long", In: []any{inputs, Ints(5)},
			Code: status.FailedPrecondition, Says: "only 4 steps"},
		{Op: "CTCLoss", Name: "more labels than steps", In: []any{inputs, labelPlaces(2), Ints(0, 1), Ints(1)},
			Code: status.InvalidArgument, Says: "2 labels"},
		{Op: "CTCLoss", Name: "no labels", In: []any{inputs, labelPlaces(0), Ints(), Ints(4)},
			Code: status.InvalidArgument, Says: "no labels"},
	})
}
