package layer

import (
	"math"
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

func TestADenseLayerOnSparseRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for round := range 40 {
		rows, depth, channels := 1+random.IntN(70), 256+random.IntN(2000), 1+random.IntN(100)
		in, weights := make([]float32, rows*depth), normalValues(random, depth*channels)
		for row := range rows {
			for range random.IntN(8) {
				in[row*depth+random.IntN(depth)] = float32(random.NormFloat64())
			}
		}
		if !prim.LooksSparse(prim.MatrixOf(in, rows, depth)) {
			t.Fatalf("%d rows of %d do not look sparse", rows, depth)
		}
		if round%2 == 0 && rows > 4 { // One row that is not looked at is dense.
			for i := range depth / 8 {
				in[depth+i*8] = 0.1
			}
		}
		sums := make([]float32, rows*channels)
		prim.Product[float32]{
			C: prim.MatrixOf(sums, rows, channels), A: prim.MatrixOf(in, rows, depth),
			B: prim.MatrixOf(weights, depth, channels),
		}.Run(parallel.Team{})
		checkLayer(t, random, sums, channels, func(finish Finish, out, residual []float32) {
			packed := prim.PackMatrix(parallel.Team{}, prim.MatrixOf(weights, depth, channels))
			defer packed.Free()
			NewDenseLayer(packed, finish).Run(parallel.Team{}, out, in, residual)
		})
	}
}

func TestZeroTimesAnInfiniteWeightIsNaN(t *testing.T) {
	const depth = 300
	weights, in, out := make([]float32, depth*2), make([]float32, depth), make([]float32, 2)
	weights[1], weights[len(weights)-2], in[0] = 3, float32(math.Inf(1)), 2
	packed := prim.PackMatrix(parallel.Team{}, prim.MatrixOf(weights, depth, 2))
	defer packed.Free()
	NewDenseLayer(packed, Finish{}).Run(parallel.Team{}, out, in, nil)
	if !math.IsNaN(float64(out[0])) || out[1] != 6 {
		t.Errorf("got %v, want NaN and 6", out)
	}
}
