package layer

import (
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

func normalisedRow(n LayerNorm, row []float64) []float64 {
	var mean, variance float64
	for _, x := range row {
		mean += x / float64(len(row))
	}
	for _, x := range row {
		variance += (x - mean) * (x - mean) / float64(len(row))
	}
	for i, x := range row {
		row[i] = (x - mean) / math.Sqrt(variance+float64(n.Epsilon))
		if n.Scale != nil {
			row[i] = row[i]*float64(n.Scale[i]) + float64(n.Offset[0])
		}
	}
	return row
}

func TestLayerNormMatchesItsFormula(t *testing.T) {
	simd.ForEachLevel(func(level simd.Level) {
		for i, size := range [][2]int{{0, 4}, {3, 1}, {5, 7}, {300, 96}, {2, 5000}, {64, 513}} {
			rows, n := size[0], LayerNorm{Width: size[1], Epsilon: 1e-3}
			x, residual := normalFloats(1, rows*n.Width), []float32(nil)
			if i%2 == 1 {
				n.Scale, n.Offset, residual = normalFloats(2, n.Width), []float32{0.5}, slices.Repeat([]float32{20}, len(x))
			}
			got := slices.Clone(x)
			n.Run(parallel.Team{}, got, got, residual)
			for at := 0; at < len(x); at += n.Width {
				row := make([]float64, n.Width)
				simd.PlainConvert(row, x[at:]) // A residual that is the same everywhere changes nothing.
				for k, want := range normalisedRow(n, row) {
					if !(math.Abs(float64(got[at+k])-want) <= 1e-4) {
						t.Fatalf("size %v at level %v: element %d is %v, want %v", size, level, at+k, got[at+k], want)
					}
				}
			}
		}
	})
}

func TestLayerNormRefusesSizesThatDisagree(t *testing.T) {
	x := make([]float32, 6)
	for _, n := range []LayerNorm{{Width: 4}, {Width: 0}, {Width: 3, Scale: x[:2]}, {Width: 3, Offset: x}} {
		if err := status.Try(func() { n.Run(parallel.Team{}, x, x, nil) }); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%+v: got %v", n, err)
		}
	}
}
