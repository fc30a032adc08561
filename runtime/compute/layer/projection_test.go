package layer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

func randomProjection(t *testing.T, random *rand.Rand, weights prim.Matrix[float32]) *Projection {
	t.Helper()
	packed := prim.PackMatrix(parallel.Team{}, weights)
	t.Cleanup(packed.Free)
	return NewProjection(packed, Finish{
		Shift: normalValues(random, weights.Cols), Scale: normalValues(random, weights.Cols),
		Bias: normalValues(random, weights.Cols),
	})
}

func TestNoResultOfAProjectionExceedsItsReach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		depth, channels := 1+random.IntN(100), 1+random.IntN(100)
		weights := prim.MatrixOf(normalValues(random, depth*channels), depth, channels)
		p := randomProjection(t, random, weights)
		// A row that points along a column gives the most for its length.
		rows := make([]float32, channels*depth)
		for i := range rows {
			rows[i] = 50 * weights.Data[i%depth*channels+i/depth]
		}
		out := make([]float32, channels*channels)
		p.Run(parallel.Team{}, out, rows, nil)
		greatest := math.Max(float64(slices.Max(out)), -float64(slices.Min(out)))
		if reach := p.reach(longestRow(prim.MatrixOf(rows, channels, depth))); greatest > 1.001*reach {
			t.Errorf("%dx%d weights give %v, beyond a reach of %v", depth, channels, greatest, reach)
		}
	}
}

func TestOnlyKeysThatCanBeSeenAreNeeded(t *testing.T) {
	const length, channels = 96, 64
	random := rand.New(rand.NewPCG(2, 0))
	l := randomProjection(t, random, prim.MatrixOf(normalValues(random, channels*channels), channels, channels))
	p := ProjectedAttention{
		Attention:  &Attention{AttentionSpec: AttentionSpec{Keys: length, Depth: channels / 2}},
		groupHeads: 2,
	}
	seeing := func(limit float32, first, count int) *sight {
		return &sight{limit, []keyRange{{first: first, count: count}}}
	}
	for _, c := range []struct {
		sights     []*sight
		first, end int
	}{
		{[]*sight{seeing(1<<24, 16, 16), seeing(1<<24, 24, 40)}, 16, 64},
		{[]*sight{seeing(1<<24, 16, 16), seeing(1<<12, 24, 40)}, 0, length},
		{[]*sight{seeing(1<<24, 16, 16), nil}, 0, length},
		{nil, 0, length},
	} {
		rows := prim.MatrixOf(normalValues(random, length*channels), length, channels)
		first, end := p.neededKeys([3]*Projection{l, l, l}, &AttentionData{sights: c.sights}, 0, rows, rows, rows)
		if first != c.first || end != c.end {
			t.Errorf("the keys from %d to %d are needed, want from %d to %d", first, end, c.first, c.end)
		}
	}
}
