package layer

import (
	"math"
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// randomStage returns a convolution of any kind, whose window fits an image of one pixel.
func randomStage(t *testing.T, random *rand.Rand, channels int) *ConvLayer {
	spec := ConvSpec{Same: true, InChannels: channels, OutChannels: 1 + random.IntN(20), Groups: 1}
	for axis := range 2 {
		spec.Taps[axis], spec.Strides[axis], spec.Dilations[axis] = 1+random.IntN(4), 1+random.IntN(3), 1+random.IntN(2)
		spec.Before[axis], spec.After[axis] = random.IntN(5)/4, random.IntN(5)/4
	}
	if random.IntN(2) == 0 {
		spec.OutChannels, spec.Groups = channels*(1+random.IntN(2)), channels
	}
	weights := normalValues(random, spec.Taps[0]*spec.Taps[1]*channels/spec.Groups*spec.OutChannels)
	filter := spec.Pack(parallel.Team{}, weights)
	t.Cleanup(filter.Free)
	return NewConvLayer(spec, filter, Finish{Bias: normalValues(random, spec.OutChannels), Activation: prim.OpTanh})
}

func TestAStackGivesWhatItsLayersGive(t *testing.T) {
	stacked := 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		inShape := tensor.Shape{1 + random.IntN(3), 1 + random.IntN(40), 1 + random.IntN(9), 1 + random.IntN(9)}
		in := normalValues(random, inShape.Count())
		stages, want, shape := make([]*Stage, 2+random.IntN(2)), in, inShape
		var residual []float32
		for i := range stages {
			conv := randomStage(t, random, shape[3])
			outShape := status.Must(conv.OutShape(shape))
			out := make([]float32, tensor.Shape(outShape[:]).Count())
			if i == len(stages)-1 && seed%2 == 0 {
				residual = normalValues(random, len(out))
			}
			conv.Run(parallel.Team{}, out, want, residual, shape)
			stages[i], want, shape = conv.Stage(), out, outShape[:]
		}
		s := stackOver(stages, inShape)
		if s == nil {
			continue
		}
		stacked++
		s.bandRows, s.tasks = 1+random.IntN(shape[1]), 1+random.IntN(5)
		got, inUse := make([]float32, len(want)), buffer.InUse()
		s.Run(parallel.Team{}, got, in, residual)
		if buffer.InUse() != inUse {
			t.Errorf("seed %d: %d bytes leaked", seed, buffer.InUse()-inUse)
		}
		for i := range want {
			if !(math.Abs(float64(got[i]-want[i])) <= 1e-3) {
				t.Fatalf("seed %d: element %d is %v, want %v", seed, i, got[i], want[i])
			}
		}
	}
	if stacked < 200 {
		t.Errorf("only %d stacks were tried", stacked)
	}
}
