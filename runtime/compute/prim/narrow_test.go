package prim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

func TestWholeNumbersMultiplyExactlyOnAllTiles(t *testing.T) {
	random, team := rand.New(rand.NewPCG(3, 3)), parallel.Team{}
	signedBytes := func(count int) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(int8(random.Uint32()))
		}
		return values
	}
	axis := Axis{In: 5, Taps: 3, Stride: 1, Dilation: 1}.Padded(0, 0, true)
	window := Window{Batch: 2, Axes: [3]Axis{UnitAxis, axis, axis}, Channels: 12}
	c := Conv[float32]{ConvShape: ConvShape{Window: window, OutChannels: 70, Groups: 1}}
	c.In, c.Filter = signedBytes(c.InPixels()*c.Channels), signedBytes(c.depth()*c.OutChannels)
	weights, count := MatrixOf(c.Filter, c.depth(), c.OutChannels), c.OutPixels()*c.OutChannels
	rows := MatrixOf(signedBytes(c.OutPixels()*weights.Rows), c.OutPixels(), weights.Rows)
	result := func(data []float32) Matrix[float32] { return MatrixOf(data, rows.Rows, weights.Cols) }
	want, got := make([]float32, 2*count), make([]float32, 2*count)
	c.Out = want[:count]
	c.Run(team)
	MatMul(team, result(want[count:]), rows, weights)
	simd.ForEachLevel(func(simd.Level) {
		for _, tiles := range simd.NarrowTiles() {
			if tiles.Right == simd.BFloat16 || tiles.PairsSaturate {
				continue
			}
			packed := PackIntegers(team, tiles, weights, 0)
			c.Out = got[:count]
			packed.Convolve(team, c)
			Product[float32]{C: result(got[count:]), A: rows, Narrow: packed}.Run(team)
			packed.Free()
			if !slices.EqualFunc(slicex.As[int32](got), want, func(a int32, b float32) bool { return float32(a) == b }) {
				t.Errorf("%v by %v on %s gives other sums than float32", tiles.Left, tiles.Right, tiles.Name)
			}
		}
	})
}
