package layer

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
)

func TestBlocksLeaveOutTheKeysThatAMaskHides(t *testing.T) {
	const length = 128
	var b loop.Builder
	b.Output(b.Apply(prim.OpAdd, b.Input(tensor.Float32, loop.PerElement), b.Input(tensor.Float32, loop.PerElement)))
	adding := loop.Bind(b.Code())
	a := NewAttention(AttentionSpec{
		Heads: 2, Queries: length, Keys: length, Depth: 64, Width: 64, Sides: []Matrices{{Row: length, Column: 1}},
		Weigh: adding, Logits: adding, LogitSides: 1,
	})
	for _, c := range []struct {
		hiding, limit float32
		keys          []int
	}{
		{-1e4, 1 << 12, []int{48, 96, 128}},
		{-1e9, 1 << 24, []int{48, 96, 128}},
		{float32(math.Inf(-1)), 1 << 24, []int{48, 96, 128}},
		{-100, 0, nil},
		{float32(math.NaN()), 0, nil},
	} {
		causal := make([]float32, length*length)
		for i := range causal {
			if i%length > i/length {
				causal[i] = c.hiding
			}
		}
		var limit float32
		var keys []int
		data := AttentionData{Sides: []unsafe.Pointer{unsafe.Pointer(&causal[0])}}
		if s := a.findSights(parallel.Team{}, &data)[0]; s != nil {
			limit = s.limit
			for _, block := range s.blocks {
				keys = append(keys, block.count)
			}
		}
		if limit != c.limit || !slices.Equal(keys, c.keys) {
			t.Errorf("hiding by %v gives the keys %v for scores up to %v, want %v and %v", c.hiding, keys, limit, c.keys,
				c.limit)
		}
	}
}
