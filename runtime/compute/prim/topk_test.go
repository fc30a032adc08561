package prim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Few picks are kept in order, and for more the scanner passes over most of a long row.
func TestRankOfFewAmongTiesAndNaNs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0}
	for range 300 {
		length, spread, rarity := 1+random.IntN(1<<random.IntN(13)), 1+random.IntN(3000), 1<<random.IntN(12)
		kept := 1 + random.IntN(min(length, 2*fewPicks))
		skip := random.IntN(kept)
		ranking, x := Ranking{Skip: skip, Take: kept - skip, Descending: random.IntN(2) == 0}, make([]float64, 2*length)
		for i := range x {
			x[i] = float64(random.IntN(spread) - spread/2)
			if random.IntN(rarity) == 0 {
				x[i] = special[random.IntN(len(special))]
			}
		}
		src, picked := tensor.Of(tensor.Shape{2, length}, x...), tensor.Shape{2, ranking.Take}
		values, indexes := status.Must(tensor.New(tensor.Float64, picked)), status.Must(tensor.New(tensor.Int64, picked))
		Rank(parallel.Team{}, values, indexes, src, ranking)
		want := make([]int, length)
		for i := range want {
			want[i] = i
		}
		slices.SortStableFunc(want, func(a, b int) int {
			if ranking.Descending {
				a, b = b, a
			}
			return cmp.Compare(-x[length+b], -x[length+a]) // Package cmp puts NaN first.
		})
		if got := tensor.Data[int](indexes)[ranking.Take:]; !slices.Equal(got, want[skip:kept]) {
			t.Fatalf("%+v of %d elements: got %v, want %v", ranking, length, got, want[skip:kept])
		}
		tensor.ReleaseAll([]*tensor.Tensor{src, values, indexes})
	}
}

// The outliers leave the leading digits of all the others equal, or nearly.
func TestSortOfCloseValuesAmongOutliers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, step := range []float64{0x1p-50, 0x1p-20, 1} {
		x := make([]float64, 5000)
		for i := range x {
			x[i] = 1 + step*float64(random.IntN(2000))
		}
		x[7], x[4000] = 1e300, -1e300
		src := tensor.Vector(x...)
		values, indexes := tensor.Vector(x...), tensor.Vector(make([]int64, len(x))...)
		Rank(parallel.Team{}, values, indexes, src, Ranking{Take: len(x)})
		if !slices.Equal(tensor.Data[float64](values), slices.Sorted(slices.Values(x))) {
			t.Errorf("values that are %v apart are out of order", step)
		}
		tensor.ReleaseAll([]*tensor.Tensor{src, values, indexes})
	}
}
