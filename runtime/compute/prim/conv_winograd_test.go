package prim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

func normals(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// randomWinogradConv has taps that suit a tile, and normal numbers in its image and filter.
func randomWinogradConv(random *rand.Rand, tile int, paddings ...int) Conv[float32] {
	w := Window{Batch: 1 + random.IntN(2), Axes: [3]Axis{UnitAxis}, Channels: oneOf(random, 16, 20, 32, 132)}
	stride := 1 + OneIf(tile == simd.TwoTapTile)
	for i, limit := range []int{40, 20} {
		axis := Axis{In: 8 + random.IntN(limit), Taps: 3, Stride: stride, Dilation: 1}
		w.Axes[1+i] = axis.Padded(oneOf(random, paddings...), oneOf(random, paddings...), false)
	}
	if stride > 1 || random.IntN(2) == 0 {
		size := oneOf(random, 1, 2, 15)
		w.Axes[1+random.IntN(2)] = Axis{In: size, Out: size, Taps: 1, Stride: 1, Dilation: 1}
	}
	c := Conv[float32]{ConvShape: ConvShape{w, oneOf(random, 4, 12, 16, 100), 1}}
	c.In, c.Filter = normals(random, c.InPixels()*c.Channels), normals(random, c.depth()*c.OutChannels)
	c.Out = normals(random, c.OutPixels()*c.OutChannels+guards)
	return c
}

func TestWinogradMatchesThePlainProduct(t *testing.T) {
	random, inUse := rand.New(rand.NewPCG(7, 7)), buffer.InUse()
	for round := range 60 {
		tile := []int{2, 4, simd.TwoTapTile}[round%3]
		c := randomWinogradConv(random, tile, 0, 1, 1, 2)
		c.Epilogue = randomEpilogue(random, c.Out, c.OutChannels)
		c.Scale = 0
		if tile == simd.TwoTapTile && c.Residual != nil {
			c.Residual = slices.Clone(c.Residual)
		}
		before := slices.Clone(c.Out)
		c.Run(parallel.Team{})
		want := slices.Clone(c.Out)
		simd.ForEachLevel(func(level simd.Level) {
			copy(c.Out, before)
			filter := PackWinograd(parallel.Team{}, c.ConvShape, c.Filter, tile)
			defer filter.Free()
			if !filter.Run(parallel.Team{}, c) {
				t.Fatalf("%v: an even image of %+v was refused", level, c.ConvShape)
			}
			tolerance := 2e-5 * 4 * math.Sqrt(float64(c.depth())) // The scales are up to 4.
			for i, got := range c.Out {
				if !(math.Abs(float64(got-want[i])) <= tolerance) {
					t.Fatalf("%v, tiles of %d, %+v: element %d is %v, want %v", level, filter.tile, c.ConvShape, i, got, want[i])
				}
			}
		})
	}
	if leaked := buffer.InUse() - inUse; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}

// TestWinogradIsAccurateInEachWindowOrDeclines makes a patch of the image weaker or stronger, by any factor.
func TestWinogradIsAccurateInEachWindowOrDeclines(t *testing.T) {
	random, declined, mended := rand.New(rand.NewPCG(8, 8)), 0, 0
	const rounds = 200
	for round := range rounds {
		tile := []int{2, 4, simd.TwoTapTile}[round%3]
		c := randomWinogradConv(random, tile, 0, 1, 1, 1, 1, 1, 4)
		factor := oneOf(random, 0, 1e-30, 1e-6, 0.01, 0.1, 0.3, 3, 10, 100, -1e9, 1e30, math.Inf(1), math.NaN())
		height, width := c.Axes[1].In, c.Axes[2].In
		top, left, side := random.IntN(height), random.IntN(width), 1+random.IntN(5)
		for i := range c.In {
			y, x := i/c.Channels/width%height-top, i/c.Channels%width-left
			if y >= 0 && y < side && x >= 0 && x < side {
				c.In[i] *= float32(factor)
			}
		}
		filter := PackWinograd(parallel.Team{}, c.ConvShape, c.Filter, tile)
		ran := filter.Run(parallel.Team{}, c)
		filter.Free()
		if !ran {
			declined++
			continue
		}
		upright := c
		upright.Window = c.upright()
		mended += OneIf(len(filter.unevenBands(parallel.Team{}, &upright)) > 0)
		want, sizes := make([]float64, len(c.Out)-guards), make([]float64, len(c.Out))
		eachProduct(c.ConvShape, func(out, weight, in int) {
			product := float64(c.In[in]) * float64(c.Filter[weight])
			want[out] += product
			sizes[out] += math.Abs(product)
		})
		for i := range want {
			got := float64(c.Out[i])
			if !(math.Abs(got-want[i]) <= 1e-5*sizes[i]) && (sizes[i] <= math.MaxFloat32 || math.Abs(got) <= math.MaxFloat32) {
				t.Fatalf("with a factor of %v, element %d is %v, want %v", factor, i, c.Out[i], want[i])
			}
		}
	}
	if declined == 0 || mended == 0 {
		t.Errorf("of %d images, %d were declined and %d mended", rounds, declined, mended)
	}
}

func TestWinogradLeavesAloneFiltersThatMayBeExact(t *testing.T) {
	const channels = 16
	axis := Axis{In: 8, Taps: 3, Stride: 1, Dilation: 1}.Padded(1, 1, false)
	shape := ConvShape{Window{Batch: 1, Axes: [3]Axis{UnitAxis, axis, axis}, Channels: channels}, channels, 1}
	unless := func(kept bool, weight float32) float32 {
		if kept {
			return weight
		}
		return 0
	}
	for name, c := range map[string]struct {
		change func(weight float32, tap, in, out int) float32
		taken  bool
	}{
		"as drawn":      {func(w float32, _, _, _ int) float32 { return w }, true},
		"dead channels": {func(w float32, _, in, out int) float32 { return unless(in > 3 && out > 3, w) }, true},
		"whole numbers": {func(w float32, _, _, _ int) float32 { return float32(int(w * 1e4)) }, false},
		"eighths":       {func(w float32, _, _, _ int) float32 { return float32(int(w*80)) / 8 }, false},
		"causal":        {func(w float32, tap, _, _ int) float32 { return unless(tap < 5, w) }, false},
		"in blocks":     {func(w float32, _, in, out int) float32 { return unless(in/8 == out/8, w) }, false},
		"one channel that copies": {
			func(w float32, tap, in, out int) float32 { return unless(out > 0 || tap == 4 && in == 0, w) }, false,
		},
		"huge":     {func(w float32, _, _, _ int) float32 { return w * 1e20 }, false},
		"with NaN": {func(w float32, tap, _, _ int) float32 { return w / float32(tap) * float32(tap) }, false},
	} {
		weights := normals(rand.New(rand.NewPCG(9, 9)), 9*channels*channels)
		for i, weight := range weights {
			weights[i] = c.change(weight, i/channels/channels, i/channels%channels, i%channels)
		}
		filter := PackWinograd(parallel.Team{}, shape, weights, 4)
		if taken := filter != nil; taken != c.taken {
			t.Errorf("%s: taken is %v", name, taken)
		}
		if filter != nil {
			filter.Free()
		}
	}
}

func TestEvennessMatchesDefinition(t *testing.T) {
	random, verdicts := rand.New(rand.NewPCG(9, 9)), map[bool]int{}
	for range 2000 {
		side := oneOf(random, 2, 4)
		f, w := WinogradFilter{tile: side, tileWidth: side}, Window{Batch: 1, Axes: [3]Axis{UnitAxis}}
		for i := 1; i < len(w.Axes); i++ {
			a := Axis{In: 3 + random.IntN(9), Taps: 3, Stride: 1, Dilation: 1}
			w.Axes[i] = a.Padded(oneOf(random, 0, 1, 1, 1, 2, 3), random.IntN(3), false)
		}
		energies := make([]float32, w.InPixels())
		for i := range energies {
			energies[i] = float32(random.IntN(12))
		}
		energies[random.IntN(len(energies))] = float32(random.IntN(2000))
		width := w.Axes[2].Out
		tileOf := func(out int) int { return out/width/f.tile*width + out%width/f.tile }
		// A whole tile counts, also where it reaches beyond the output.
		whole, sums, greatest := w, make([]float32, w.OutPixels()), map[int]float32{}
		whole.Axes[1].Out, whole.Axes[2].Out = evenPart(w.Axes[1].Out, 1, f.tile), evenPart(width, 1, f.tile)
		eachPair(w, func(out, _, in int) { sums[out] += energies[in] })
		eachPair(whole, func(out, _, in int) {
			tile := out/whole.Axes[2].Out/f.tile*width + out%whole.Axes[2].Out/f.tile
			greatest[tile] = max(greatest[tile], energies[in])
		})
		want := true
		for out, sum := range sums {
			want = want && sum > 0 && sum*maxContrast >= greatest[tileOf(out)]
		}
		uneven := make([]bool, DivideUp(w.Axes[1].Out, side))
		f.markUneven(uneven, energies, &w.Axes[1], &w.Axes[2])
		if slices.Contains(uneven, true) == want {
			t.Fatalf("%+v with tiles of %d: want %v for %v", w, f.tile, want, energies)
		}
		verdicts[want]++
	}
	if min(verdicts[true], verdicts[false]) < 200 {
		t.Errorf("the verdicts are too one-sided: %v", verdicts)
	}
}
