package rnn

import (
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func one(value float64) *tensor.Tensor { return Shaped(Floats(float32(value)), 1, 1) }

func TestOneCellFollowsItsFormulas(t *testing.T) {
	// With x = 1 and h = 2, the sums of the four blocks are 0.5, 1, 1.5 and 2.
	weights, bias := Shaped(Floats(0.1, 0.2, 0.3, 0.4, 0.1, 0.2, 0.3, 0.4), 2, 4), Floats(0.2, 0.4, 0.6, 0.8)
	in := []any{one(1), one(3), one(2), weights, Floats(0.1), Floats(0.2), Floats(0.3), bias}
	i, f, o := sigmoid(0.5+0.3), sigmoid(1.5+0.6+1), sigmoid(2+0.3*2.5)
	reset, update := sigmoid(0.5), sigmoid(1)
	proposed := math.Tanh(0.3 + 0.4*2*reset + 0.5)
	Check(t, []Case{
		{Op: "LSTMBlockCell", Attrs: Attrs{"use_peephole": true, "cell_clip": 2.5}, In: in, Tolerance: 1e-6,
			Want: List{one(i), one(2.5), one(f), one(o), one(math.Tanh(1)), one(math.Tanh(2.5)), one(o * math.Tanh(2.5))}},
		{Op: "LSTMBlockCell", Name: "short bias", In: append(slices.Clone(in[:lstmBias]), Floats(1)),
			Code: status.InvalidArgument, Says: "b must have shape [4]"},
		{Op: "BlockLSTM", Name: "too many steps", In: append([]any{tensor.Scalar[int64](2), Iota(1, 1, 1)}, in[1:]...),
			Code: status.InvalidArgument, Says: "seq_len_max is 2"},
		{Op: "GRUBlockCell",
			In: []any{one(1), one(2), Shaped(Floats(0.1, 0.2, 0.1, 0.2), 2, 2), Shaped(Floats(0.3, 0.4), 2, 1),
				Floats(0.2, 0.4), Floats(0.5)},
			Want: List{one(reset), one(update), one(proposed), one(update*2 + (1-update)*proposed)}, Tolerance: 1e-6},
	})
}

func dot(a, b *tensor.Tensor) (sum float64) {
	for i, x := range tensor.Data[float32](a) {
		sum += float64(x) * float64(tensor.Data[float32](b)[i])
	}
	return sum
}

// checkSlope compares a gradient with the change of loss, which reads input, when each element moves a little.
func checkSlope(t *testing.T, input, got *tensor.Tensor, loss func() float64) {
	t.Helper()
	const nudge = 1.0 / 128
	values, slopes := tensor.Data[float32](input), make([]float32, input.Count())
	for i, value := range values {
		values[i] = value + nudge
		above := loss()
		values[i] = value - nudge
		slopes[i], values[i] = float32((above-loss())/(2*nudge)), value
	}
	Equal(t, got, tensor.Of(input.Shape(), slopes...), 2e-3)
}

func randomInputs(shapes ...[]int) (in []any) {
	for seed, shape := range shapes {
		in = append(in, Random(uint64(seed), shape...))
	}
	return in
}

func followedBy(in []any, more ...*tensor.Tensor) []any {
	in = slices.Clone(in)
	for _, t := range more {
		in = append(in, t)
	}
	return in
}

func TestLSTMGradientsMatchDifferences(t *testing.T) {
	env, attrs, cell := NewEnv(), Attrs{"use_peephole": true}, []int{2}
	for forward, backward := range map[string]string{"BlockLSTM": "BlockLSTMGrad", "BlockLSTMV2": "BlockLSTMGradV2"} {
		in := append([]any{tensor.Scalar[int64](3)},
			randomInputs([]int{4, 2, 1}, []int{2, 2}, []int{2, 2}, []int{3, 8}, cell, cell, cell, []int{8})...)
		cellSlope, outputSlope := Random(20, 4, 2, 2), Random(21, 4, 2, 2)
		run := func() List { return Run(t, env, forward, Attrs{"use_peephole": true, "cell_clip": -1.0}, in...) }
		for i, got := range Run(t, env, backward, attrs, followedBy(in, append(run(), cellSlope, outputSlope)...)...) {
			checkSlope(t, in[1+i].(*tensor.Tensor), got, func() float64 {
				out := run()
				return dot(out[cellState], cellSlope) + dot(out[cellOutput], outputSlope)
			})
		}
	}
}

func TestCellGradientsMatchDifferences(t *testing.T) {
	env, slope, state, cell := NewEnv(), Random(20, 2, 3), []int{2, 3}, []int{3}
	in := randomInputs([]int{2, 1}, state, state, []int{4, 12}, cell, cell, cell, []int{12})
	lstm := func() List {
		return Run(t, env, "LSTMBlockCell", Attrs{"use_peephole": true, "cell_clip": -1.0}, in...)
	}
	got := Run(t, env, "LSTMBlockCellGrad", Attrs{"use_peephole": true},
		followedBy(in, append(lstm()[:cellOutput], slope, slope)...)...)
	for o, i := range map[int]int{0: lstmPreviousCell, 2: lstmInputPeephole, 4: lstmOutputPeephole} {
		checkSlope(t, in[i].(*tensor.Tensor), got[o], func() float64 {
			return dot(lstm()[cellState], slope) + dot(lstm()[cellOutput], slope)
		})
	}

	in = randomInputs([]int{2, 1}, state, []int{4, 6}, []int{4, 3}, []int{6}, cell)
	gru := func() List { return Run(t, env, "GRUBlockCell", nil, in...) }
	for i, got := range Run(t, env, "GRUBlockCellGrad", nil, followedBy(in, append(gru()[:3], slope)...)...)[:2] {
		checkSlope(t, in[i].(*tensor.Tensor), got, func() float64 { return dot(gru()[3], slope) })
	}
}
