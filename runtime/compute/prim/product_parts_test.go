package prim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
)

func TestPartsGiveTheProductOfTheirConcatenation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	integers := func(count int) []float32 { // Their sums are exact in any order.
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(random.IntN(9) - 4)
		}
		return values
	}
	for _, c := range []struct {
		rows, cols, unit int
		widths           []int
	}{{1, 200, 16, []int{16, 32}}, {700, 20, 16, []int{48, 16, 640}}, {13, 70, 1100, []int{1100, 2200}}} {
		parts := Parts[float32]{Widths: c.widths, Unit: c.unit}
		for _, width := range c.widths {
			parts.Data = append(parts.Data, integers(c.rows*width))
		}
		var joined []float32
		for row := range c.rows {
			for i, width := range c.widths {
				joined = append(joined, parts.Data[i][row*width:][:width]...)
			}
		}
		depth := len(joined) / c.rows
		b := MatrixOf(integers(depth*c.cols), depth, c.cols)
		packed := PackMatrix(parallel.Team{}, b)
		got, want := make([]float32, c.rows*c.cols), make([]float32, c.rows*c.cols)
		Product[float32]{C: MatrixOf(got, c.rows, c.cols), Packed: packed}.RunOnParts(parallel.Team{}, parts)
		packed.Free()
		MatMul(parallel.Team{}, MatrixOf(want, c.rows, c.cols), MatrixOf(joined, c.rows, depth), b)
		if !slices.Equal(got, want) {
			t.Errorf("%+v: the products differ", c)
		}
	}
}
