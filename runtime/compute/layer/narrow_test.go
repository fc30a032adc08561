package layer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

func normals(seed uint64, count int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// allowedError bounds the root of the mean square of the errors, over that of the values.
var allowedError = map[simd.Operand]float64{simd.Int8: 0.035, simd.Int16: 0.003, simd.BFloat16: 0.01}

func relativeError(got, want []float32) float64 {
	var errors, sizes float64
	for i, value := range want {
		errors, sizes = errors+math.Pow(float64(got[i]-value), 2), sizes+math.Pow(float64(value), 2)
	}
	return math.Sqrt(errors / sizes)
}

func forEachNarrow(t *testing.T, test func(t *testing.T, tiles *simd.Narrow)) {
	simd.ForEachLevel(func(level simd.Level) {
		for _, tiles := range simd.NarrowTiles() {
			t.Run(fmt.Sprint(level, "/", tiles.Left, "By", tiles.Name), func(t *testing.T) { test(t, tiles) })
		}
	})
}

// narrowPair is a layer in float32 and in a narrow type. Both map examples of inSize elements to ones of outSize.
type narrowPair struct {
	inSize, outSize int
	wide, narrow    func(out, in, residual []float32)
}

func narrowLayerOf(
	t *testing.T, tiles *simd.Narrow, spec ConvSpec, finish Finish,
) (*NarrowLayer, *prim.Packed[float32]) {
	depth := spec.Taps[0] * spec.Taps[1] * spec.InChannels / spec.Groups
	filter := normals(1, depth*spec.OutChannels)
	pack := func(team parallel.Team) *prim.Packed[float32] { return spec.Pack(team, filter) }
	matrix := prim.MatrixOf(filter, depth, spec.OutChannels)
	weights := &NarrowWeights{Narrow: prim.PackNarrow(parallel.Team{}, tiles, matrix, spec.Groups)}
	wide := pack(parallel.Team{})
	t.Cleanup(weights.Free)
	t.Cleanup(wide.Free)
	return NewNarrowLayer(weights, finish, pack), wide
}

func densePair(t *testing.T, tiles *simd.Narrow, widths []int, channels int, finish Finish) narrowPair {
	depth, ones := 0, [2]int{1, 1}
	for _, width := range widths {
		depth += width
	}
	spec := ConvSpec{Taps: ones, Strides: ones, Dilations: ones, InChannels: depth, OutChannels: channels, Groups: 1}
	narrow, wide := narrowLayerOf(t, tiles, spec, finish)
	return narrowPair{depth, channels, func(out, in, residual []float32) {
		NewDenseLayer(wide, finish).Run(parallel.Team{}, out, in, residual)
	}, func(out, in, residual []float32) {
		parts := prim.Parts[float32]{Data: make([][]float32, len(widths)), Widths: widths, Unit: slices.Min(widths)}
		for i := 0; len(in) > 0; i = (i + 1) % len(widths) {
			parts.Data[i], in = append(parts.Data[i], in[:widths[i]]...), in[widths[i]:]
		}
		narrow.Multiply(parallel.Team{}, out, parts, residual)
	}}
}

func convPair(t *testing.T, tiles *simd.Narrow, spec ConvSpec, height, width int, finish Finish) narrowPair {
	narrow, wide := narrowLayerOf(t, tiles, spec, finish)
	shape, inSize := spec.shape(1, height, width), height*width*spec.InChannels
	shapeOf := func(in []float32) tensor.Shape { return tensor.Shape{len(in) / inSize, height, width, spec.InChannels} }
	return narrowPair{inSize, shape.OutPixels() * spec.OutChannels, func(out, in, residual []float32) {
		NewConvLayer(spec, wide, finish).Run(parallel.Team{}, out, in, residual, shapeOf(in))
	}, func(out, in, residual []float32) {
		narrow.Convolve(parallel.Team{}, &spec, out, in, residual, shapeOf(in))
	}}
}

func narrowPairs(t *testing.T, tiles *simd.Narrow) map[string]narrowPair {
	full := func(channels int) Finish {
		return Finish{
			Shift: normals(2, channels), Scale: normals(3, channels), Bias: normals(4, channels), Activation: prim.OpRelu,
		}
	}
	resuming := full(20)
	resuming.StartsFromResidual = true
	ones, twos := [2]int{1, 1}, [2]int{2, 2}
	same := ConvSpec{
		Taps: [2]int{3, 3}, Strides: ones, Dilations: ones, Same: true, InChannels: 8, OutChannels: 19, Groups: 1,
	}
	grouped := ConvSpec{
		Taps: [2]int{2, 3}, Strides: twos, Dilations: [2]int{1, 2}, Before: [2]int{2, 1}, After: [2]int{0, 3},
		InChannels: 24, OutChannels: 34, Groups: 2,
	}
	long := ConvSpec{Taps: [2]int{1, 3}, Strides: twos, Dilations: ones, InChannels: 1600, OutChannels: 5, Groups: 1}
	return map[string]narrowPair{
		"dense": densePair(t, tiles, []int{37}, 70, full(70)),
		"deep":  densePair(t, tiles, []int{4200}, 9, Finish{}),
		"parts": densePair(t, tiles, []int{16, 48, 16}, 33,
			Finish{Activation: prim.OpTanh, Scale: slices.Repeat([]float32{0.01}, 33)}),
		"from a residual": densePair(t, tiles, []int{64}, 20, resuming),
		"padded":          convPair(t, tiles, same, 5, 6, full(19)),
		"grouped":         convPair(t, tiles, grouped, 4, 7, full(34)),
		"along one axis":  convPair(t, tiles, long, 1, 7, Finish{}),
	}
}

func TestNarrowLayersAreCloseAndKeepExamplesApart(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		for name, pair := range narrowPairs(t, tiles) {
			const examples = 7
			in, residual := normals(5, examples*pair.inSize), normals(6, examples*pair.outSize)
			example := func(all []float32, i int) []float32 { return rowsOf(all, len(all)/examples, i, i+1) }
			for i := range pair.inSize {
				example(in, 0)[i] = max(example(in, 0)[i], 0) * 1e4
				example(in, 1)[i] = 0
			}
			example(in, 2)[pair.inSize/2], example(in, 3)[pair.inSize/2] = float32(math.NaN()), float32(math.Inf(1))
			got, want := make([]float32, len(residual)), make([]float32, len(residual))
			pair.narrow(got, in, residual)
			pair.wide(want, in, residual)
			for i := range examples {
				got, want := example(got, i), example(want, i)
				for j, value := range want {
					if size := math.Abs(float64(value)); !(size <= math.MaxFloat32) {
						if fmt.Sprint(got[j]) != fmt.Sprint(value) {
							t.Fatalf("%s: example %d has %v, want %v", name, i, got[j], value)
						}
						got[j], want[j] = 1, 1
					}
				}
				if found := relativeError(got, want); !(found <= allowedError[tiles.Right]) {
					t.Errorf("%s: example %d is off by %v", name, i, found)
				}
			}
			alone := make([]float32, pair.outSize)
			pair.narrow(alone, example(in, 5), example(residual, 5))
			if found := relativeError(alone, example(got, 5)); !(found < 1e-6) {
				t.Errorf("%s: an example differs by %v from the same in a batch", name, found)
			}
		}
	})
}

func TestARowWithAFarOutlierKeepsItsSmallElements(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		const depth, channels = 1024, 8
		weights, in := normals(1, depth*channels), normals(2, depth)
		clear(weights[:channels])
		in[0] = 1e6
		pack := func(team parallel.Team) *prim.Packed[float32] {
			return prim.PackMatrix(team, prim.MatrixOf(weights, depth, channels))
		}
		narrow := &NarrowWeights{Narrow: prim.PackNarrow(parallel.Team{}, tiles, prim.MatrixOf(weights, depth, channels), 1)}
		defer narrow.Free()
		got, want := make([]float32, channels), make([]float32, channels)
		parts := prim.Parts[float32]{Data: [][]float32{in}, Widths: []int{depth}, Unit: depth}
		NewNarrowLayer(narrow, Finish{}, pack).Multiply(parallel.Team{}, got, parts, nil)
		NewDenseLayer(narrow.widened(parallel.Team{}, pack), Finish{}).Run(parallel.Team{}, want, in, nil)
		if found := relativeError(got, want); !(found <= allowedError[tiles.Right]) {
			t.Errorf("the row is off by %v", found)
		}
	})
}

func TestTheMeanOfAnInputCausesLittleError(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		pair := densePair(t, tiles, []int{1000}, 50, Finish{})
		in := slices.Repeat([]float32{3}, pair.inSize)
		got, want := make([]float32, pair.outSize), make([]float32, pair.outSize)
		pair.narrow(got, in, nil)
		pair.wide(want, in, nil)
		if found := relativeError(got, want); tiles.Right == simd.Int8 && !(found <= 0.003) {
			t.Errorf("a row of equal values is off by %v", found)
		}
	})
}

func TestTheQuietPartOfASoundKeepsItsDigits(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		spec := ConvSpec{
			Taps: [2]int{1, 3}, Strides: [2]int{1, 2}, Dilations: [2]int{1, 1}, InChannels: 32, OutChannels: 32, Groups: 1,
		}
		pair := convPair(t, tiles, spec, 1, 41, Finish{})
		in := normals(5, pair.inSize)
		for i := range pair.inSize / 4 {
			in[i] *= 100
		}
		got, want := make([]float32, pair.outSize), make([]float32, pair.outSize)
		pair.narrow(got, in, nil)
		pair.wide(want, in, nil)
		if found := relativeError(got[pair.outSize/2:], want[pair.outSize/2:]); !(found <= allowedError[tiles.Right]) {
			t.Errorf("the quiet half is off by %v", found)
		}
	})
}

func TestTheLargestSumsNeitherSaturateNorOverflow(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		for _, depth := range []int{32, 2048, 5000} {
			weights, in := slices.Repeat([]float32{1, -1}, depth), slices.Repeat([]float32{1}, depth)
			narrow := &NarrowWeights{Narrow: prim.PackNarrow(parallel.Team{}, tiles, prim.MatrixOf(weights, depth, 2), 1)}
			got, parts := make([]float32, 2), prim.Parts[float32]{Data: [][]float32{in}, Widths: []int{depth}, Unit: depth}
			NewNarrowLayer(narrow, Finish{}, nil).Multiply(parallel.Team{}, got, parts, nil)
			narrow.Free()
			if found := relativeError(got, []float32{float32(depth), -float32(depth)}); !(found < 0.01) {
				t.Errorf("%d ones add up to %v", depth, got)
			}
		}
	})
}

func TestWeightsThatIntegersCannotHoldAreRefused(t *testing.T) {
	forEachNarrow(t, func(t *testing.T, tiles *simd.Narrow) {
		for _, outlier := range []float64{math.NaN(), math.Inf(1), 1e9} {
			weights := normals(1, 1<<14)
			weights[7] = float32(outlier)
			packed := prim.PackNarrow(parallel.Team{}, tiles, prim.MatrixOf(weights, len(weights), 1), 1)
			if holds := tiles.Right == simd.BFloat16; (packed != nil) != holds {
				t.Errorf("weights with %v are packed: %v", outlier, !holds)
			}
			if packed != nil {
				packed.Free()
			}
		}
	})
}
