// Package accuracy measures how far a model's output is from a reference, over many runs.
package accuracy

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Sample is one output of one run. It is on Go's heap, so that keeping it does not show as tensor memory.
type Sample struct {
	Shape  tensor.Shape
	Values []float64
}

// NewSample copies a tensor of floats. It throws if memory runs out.
func NewSample(t *tensor.Tensor) Sample {
	wide := model.Cast(t, tensor.Float64)
	defer wide.Release()
	values := buffer.Make[float64](wide.Count())
	copy(values, tensor.Data[float64](wide))
	return Sample{slices.Clone(t.Shape()), values}
}

// Tally sums up the runs of one output.
type Tally struct {
	// Rows counts the reference's rows along the last axis that have a top class, and Agreeing those where it was found.
	Rows, Agreeing int

	largestError, largestValue float64
}

// Add compares one run with its reference. If the shapes differ, the error is infinite and no row agrees.
func (t *Tally) Add(reference, got Sample) {
	if !slices.Equal(reference.Shape, got.Shape) {
		t.largestError = math.Inf(1)
		got.Values = nil
	}
	for i, value := range got.Values {
		want := reference.Values[i]
		t.largestError = max(t.largestError, distance(want, value))
		if isFinite(want) {
			t.largestValue = max(t.largestValue, math.Abs(want))
		}
	}
	if rank := len(reference.Shape); rank > 0 && reference.Shape[rank-1] > 1 {
		t.addRows(reference.Values, got.Values, reference.Shape[rank-1])
	}
}

func (t *Tally) addRows(reference, got []float64, classes int) {
	for start := 0; start < len(reference); start += classes {
		want := topClass(reference[start : start+classes])
		if want == noClass {
			continue
		}
		t.Rows++
		if got != nil && topClass(got[start:start+classes]) == want {
			t.Agreeing++
		}
	}
}

// RelativeError returns the largest error as a share of the reference's largest finite magnitude. It is never NaN.
func (t *Tally) RelativeError() float64 {
	if t.largestError == 0 {
		return 0
	}
	return t.largestError / t.largestValue
}

// distance is zero between two NaNs or equal infinities, and infinite between either of those and anything else.
func distance(a, b float64) float64 {
	switch {
	case a == b, math.IsNaN(a) && math.IsNaN(b):
		return 0
	case !isFinite(a) || !isFinite(b):
		return math.Inf(1)
	}
	return math.Abs(a - b)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

const noClass = -1

// topClass returns the place of the first largest score, or noClass if a score is NaN.
func topClass(scores []float64) int {
	if slices.ContainsFunc(scores, math.IsNaN) {
		return noClass
	}
	return slices.Index(scores, slices.Max(scores))
}
