package prim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func TestLanesFindWhatOneSearchAtATimeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	choices := []float64{math.NaN(), math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1}
	for _, shape := range []tensor.Shape{{700, 1, 1}, {257, 2, 1}, {16, 19, 1}, {300, 64, 1}, {1, 3, 16}, {3, 70, 513}} {
		src := status.Must(tensor.New(tensor.Float64, shape))
		for i := range src.Count() {
			tensor.Data[float64](src)[i] = choices[random.IntN(len(choices))]
		}
		for greatest, worst := range map[bool]float64{true: math.Inf(-1), false: math.Inf(1)} {
			got, want := make([]int64, shape[0]*shape[2]), make([]int64, shape[0]*shape[2])
			unknown := func([]float64) float64 { return math.NaN() }
			locateInLanes(locator{parallel.Team{}, greatest, got, src, shape[1], shape[2]}, worst)
			locate(locator{parallel.Team{}, greatest, want, src, shape[1], shape[2]}, worst, unknown)
			if !slices.Equal(got, want) {
				t.Errorf("the places in %v differ (greatest: %v)", shape, greatest)
			}
		}
		src.Release()
	}
}
