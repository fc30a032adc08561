package summary

import (
	"math"
	"slices"
	"sync"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// bucketLimits returns the upper bounds of the buckets, which grow by a tenth each, both ways from zero.
var bucketLimits = sync.OnceValue(func() []float64 {
	var positive, limits []float64
	for limit := 1e-12; limit < 1e20; limit *= 1.1 {
		positive = append(positive, limit)
	}
	positive = append(positive, math.MaxFloat64)
	for _, limit := range slices.Backward(positive) {
		limits = append(limits, -limit)
	}
	return append(append(limits, 0), positive...)
})

func histogram(*op.Attrs) describer {
	return func(c *op.Call, first int) []*value {
		tag, limits := op.Scalar[string](&c.Shapes, first), bucketLimits()
		h, counts := &tfpb.HistogramProto{Min: math.MaxFloat64, Max: -math.MaxFloat64}, make([]float64, len(limits))
		for _, x := range tensor.Data[float64](c.Converted(c.In(first+1), tensor.Float64)) {
			if !finite(x) {
				status.Refusef("the values of the histogram %q must be finite, got %v", tag, x)
			}
			bucket, onLimit := slices.BinarySearch(limits, x)
			if onLimit && bucket+1 < len(limits) {
				bucket++
			}
			counts[bucket]++
			h.Min, h.Max, h.Num, h.Sum, h.SumSquares = min(h.Min, x), max(h.Max, x), h.Num+1, h.Sum+x, h.SumSquares+x*x
		}
		for i, count := range counts {
			if count > 0 || i+1 == len(counts) || counts[i+1] > 0 { // A run of empty buckets is kept as its last.
				h.BucketLimit, h.Bucket = append(h.BucketLimit, limits[i]), append(h.Bucket, count)
			}
		}
		return []*value{{Tag: []byte(tag), Value: &tfpb.Summary_Value_Histo{Histo: h}}}
	}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
