package layer

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

const testSlope = 0.25

var activationFormulas = map[prim.Operation]func(x float64) float64{
	prim.OpCopy:      func(x float64) float64 { return x },
	prim.OpRelu:      func(x float64) float64 { return max(x, 0) },
	prim.OpRelu6:     func(x float64) float64 { return min(max(x, 0), 6) },
	prim.OpLeakyRelu: func(x float64) float64 { return max(x, testSlope*x) },
	prim.OpElu:       func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) },
	prim.OpSigmoid:   func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	prim.OpTanh:      math.Tanh,
	prim.OpSwish:     func(x float64) float64 { return x / (1 + math.Exp(-x)) },
	prim.OpGelu:      func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 },
	prim.OpGeluTanh:  func(x float64) float64 { return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2 },
}

func normalValues(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// checkLayer compares a layer that has a random finish with the formula, applied to plain sums.
func checkLayer(t *testing.T, random *rand.Rand, sums []float32, channels int,
	run func(finish Finish, out, residual []float32)) {
	t.Helper()
	activations := slices.Sorted(maps.Keys(activationFormulas))
	finish := Finish{
		Shift: normalValues(random, channels), Scale: normalValues(random, channels), Bias: normalValues(random, channels),
		Activation: activations[random.IntN(len(activations))], Constant: testSlope,
	}
	residual, inUse := normalValues(random, len(sums)), buffer.InUse()
	out := slices.Clone(residual)
	run(finish, out, out)
	if buffer.InUse() != inUse {
		t.Errorf("%d bytes leaked", buffer.InUse()-inUse)
	}
	for i, sum := range sums {
		c := i % channels
		total := (sum+finish.Shift[c])*finish.Scale[c] + finish.Bias[c] + residual[i]
		want := activationFormulas[finish.Activation](float64(total))
		if !(math.Abs(float64(out[i])-want) <= 1e-3) {
			t.Fatalf("activation %d: element %d is %v, want %v", finish.Activation, i, out[i], want)
		}
	}
}

func TestDenseLayer(t *testing.T) {
	random, team := rand.New(rand.NewPCG(1, 2)), parallel.Team{}
	for range 100 {
		rows, depth, cols := random.IntN(60), random.IntN(50), 1+random.IntN(70)
		in, weights := normalValues(random, rows*depth), prim.MatrixOf(normalValues(random, depth*cols), depth, cols)
		if random.IntN(2) == 0 {
			weights = prim.MatrixOf(weights.Data, cols, depth).T()
		}
		sums := make([]float32, rows*cols)
		prim.MatMul(team, prim.MatrixOf(sums, rows, cols), prim.MatrixOf(in, rows, depth), weights)
		checkLayer(t, random, sums, cols, func(finish Finish, out, residual []float32) {
			packed := prim.PackMatrix(team, weights)
			defer packed.Free()
			NewDenseLayer(packed, finish).Run(team, out, in, residual)
		})
	}
}

func TestConvLayer(t *testing.T) {
	random, team := rand.New(rand.NewPCG(3, 4)), parallel.Team{}
	pair := func(least, choices int) [2]int {
		return [2]int{least + random.IntN(choices), least + random.IntN(choices)}
	}
	for round := range 150 {
		spec := ConvSpec{Taps: pair(1, 3), Strides: pair(1, 2), Dilations: pair(1, 2), Before: pair(0, 2), After: pair(0, 3),
			Same: random.IntN(2) == 0, Groups: 1}
		spec.InChannels, spec.OutChannels = 2+random.IntN(20), 1+random.IntN(20)
		switch round % 4 {
		case 1:
			spec.Groups, spec.OutChannels = spec.InChannels, spec.InChannels*(1+random.IntN(2))
		case 3:
			spec.Groups, spec.InChannels, spec.OutChannels = 3, 6, 3*spec.OutChannels
		case 2:
			spec.Taps, spec.Strides, spec.Dilations = [2]int{3, 3}, [2]int{1, 1}, [2]int{1, 1}
			spec.InChannels, spec.OutChannels = 32, 40
		}
		size := pair(5, 12)
		shape := tensor.Shape{1 + random.IntN(2), size[0], size[1], spec.InChannels}
		outShape := status.Must(spec.OutShape(shape))
		in := normalValues(random, shape.Count())
		filter := normalValues(random, spec.Taps[0]*spec.Taps[1]*spec.InChannels/spec.Groups*spec.OutChannels)
		sums := make([]float32, tensor.Shape(outShape[:]).Count())
		prim.Conv[float32]{ConvShape: spec.shape(shape[0], shape[1], shape[2]), Out: sums, In: in, Filter: filter}.Run(team)
		checkLayer(t, random, sums, spec.OutChannels, func(finish Finish, out, residual []float32) {
			packed := spec.Pack(team, filter)
			defer packed.Free()
			NewConvLayer(spec, packed, finish).Run(team, out, in, residual, shape)
		})
	}
}

func TestConvOutShape(t *testing.T) {
	spec := ConvSpec{Taps: [2]int{7, 7}, Strides: [2]int{2, 2}, Dilations: [2]int{1, 1}, After: [2]int{3, 0},
		InChannels: 3, OutChannels: 8, Groups: 1}
	got, err := spec.OutShape(tensor.Shape{1, 10, tensor.Unknown, 3})
	if err != nil || got != [4]int{1, 4, tensor.Unknown, 8} {
		t.Errorf("got %v, %v", got, err)
	}
	for _, in := range []tensor.Shape{{1, 10, 10}, {1, 10, 10, 4}, {1, 10, 2, 3}} {
		if _, err := spec.OutShape(in); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%v: got %v", in, err)
		}
	}
}
