package accuracy_test

import (
	"math"
	"testing"

	"libtfgo/cmd/tfgo/internal/accuracy"
	"libtfgo/runtime/base/tensor"
)

func row(values ...float64) accuracy.Sample { return shaped(tensor.Shape{len(values)}, values...) }

func shaped(shape tensor.Shape, values ...float64) accuracy.Sample {
	return accuracy.Sample{Shape: shape, Values: values}
}

func TestATallyFindsTheLargestErrorAndCountsTopClasses(t *testing.T) {
	// Each run is a reference and what was got.
	type runs [][2]accuracy.Sample
	nan, inf := math.NaN(), math.Inf(1)
	square, column := tensor.Shape{2, 2}, tensor.Shape{2, 1}
	for _, c := range []struct {
		name           string
		runs           runs
		err            float64
		agreeing, rows int
	}{
		{"the same", runs{{row(1, 2), row(1, 2)}}, 0, 1, 1},
		{"relative to the largest magnitude", runs{{row(-8, 2), row(-8, 3)}}, 0.125, 1, 1},
		{"over all runs", runs{{row(1, 2), row(3, 2)}, {row(16, 0), row(15, 0)}}, 0.125, 1, 2},
		{"a class for each row", runs{{shaped(square, 1, 2, 4, 3), shaped(square, 1, 2, 2, 3)}}, 0.5, 1, 2},
		{"the first of a tie", runs{{row(1, 2), row(2, 2)}, {row(2, 1), row(2, 2)}}, 0.5, 1, 2},
		{"a column has no classes", runs{{shaped(column, 1, 4), shaped(column, 2, 4)}}, 0.25, 0, 0},
		{"a scalar", runs{{shaped(nil, 4), shaped(nil, 5)}}, 0.25, 0, 0},
		{"no elements", runs{{shaped(tensor.Shape{0, 3}), shaped(tensor.Shape{0, 3})}}, 0, 0, 0},
		{"zeros that stay", runs{{row(0, 0), row(0, 0)}}, 0, 1, 1},
		{"zeros that change", runs{{row(0, 0), row(0, 1)}}, inf, 0, 1},
		{"a NaN in both", runs{{row(nan, 2), row(nan, 3)}}, 0.5, 0, 0},
		{"a new NaN", runs{{row(2, 1), row(nan, 1)}, {row(1, 2), row(1, 2)}}, inf, 1, 2},
		{"a lost NaN", runs{{row(nan, 1), row(2, 1)}}, inf, 0, 0},
		{"an infinity in both", runs{{row(-inf, 2), row(-inf, 3)}}, 0.5, 1, 1},
		{"a new infinity", runs{{row(1, 2), row(1, inf)}}, inf, 1, 1},
		{"another shape", runs{{shaped(square, 1, 2, 3, 4), row(1, 2)}}, inf, 0, 2},
	} {
		var tally accuracy.Tally
		for _, run := range c.runs {
			tally.Add(run[0], run[1])
		}
		if err := tally.RelativeError(); err != c.err || tally.Agreeing != c.agreeing || tally.Rows != c.rows {
			t.Errorf("%s: the error is %v, and %d of %d agree; want %v, and %d of %d",
				c.name, err, tally.Agreeing, tally.Rows, c.err, c.agreeing, c.rows)
		}
	}
}
