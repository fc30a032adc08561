package conv

import (
	"sync"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

// transposed is the gradient of the input in a plan. With a fixed filter it is a layer, such as a Conv2DTranspose,
// and packs the taps of each phase once.
type transposed struct {
	*convolution
	mutex sync.Mutex
	// packed is nil if the filter may change.
	packed map[phaseTaps]*prim.Packed[float32]
}

// phaseTaps says which taps some phases have, and how they are packed. Neither depends on the size of the image.
type phaseTaps struct {
	last           [windows.MaxSpatial]int
	groups, joined int
}

func (v *convolution) bindTransposed(fixed []*tensor.Tensor) op.Bound {
	t := &transposed{convolution: v}
	if fixed[1] != nil {
		t.packed = map[phaseTaps]*prim.Packed[float32]{}
	}
	return t
}

// Run implements op.Bound.
func (t *transposed) Run(c *op.Call) {
	if t.packed == nil {
		spreading(t.convolution, prim.Conv[float32].Run)(c)
		return
	}
	spreadToInput(t.convolution, c, func(s *spreader, phases phaseSet, conv prim.Conv[float32]) {
		conv.Packed = t.packedFor(s, phases, conv.ConvShape)
		conv.Run(c.Team())
	})
}

func (t *transposed) packedFor(s *spreader, phases phaseSet, conv prim.ConvShape) *prim.Packed[float32] {
	key := phaseTaps{groups: conv.Groups, joined: phases[2].joined}
	for i, p := range phases {
		key.last[i] = p.lastTap
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.packed[key] == nil {
		filter := s.Temp(tensor.Float32, conv.Taps()*conv.Channels/conv.Groups*conv.OutChannels)
		s.reverse(filter, phases)
		t.packed[key] = prim.PackFilter(s.Team(), conv, tensor.Data[float32](filter))
	}
	return t.packed[key]
}

// Release implements op.Bound.
func (t *transposed) Release() {
	for _, packed := range t.packed {
		packed.Free()
	}
}
