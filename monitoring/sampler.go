package monitoring

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
)

// Histogram is the value of a sampler's cell.
type Histogram = tfpb.HistogramProto

// Buckets are the rising upper limits of a histogram's buckets. The last is the largest float64.
type Buckets struct{ limits []float64 }

// ExponentialBuckets returns the count limits scale, scale*growth, scale*growth², ..., and a last bucket for the rest.
func ExponentialBuckets(scale, growth float64, count int) (Buckets, error) {
	if count < 1 || count > limits.SamplerBuckets {
		return Buckets{}, fmt.Errorf("the bucket count must be from 1 to %d, not %d", limits.SamplerBuckets, count)
	}
	if !(scale > 0 && growth > 1) {
		return Buckets{}, fmt.Errorf("buckets need a scale above 0 and a growth factor above 1, not %g and %g", scale, growth)
	}
	limits := make([]float64, count, count+1)
	for i, limit := 0, scale; i < count; i, limit = i+1, limit*growth {
		if math.IsInf(limit, 0) || i > 0 && limit == limits[i-1] {
			return Buckets{}, fmt.Errorf("limit %d of buckets with scale %g and growth factor %g does not fit a double",
				i, scale, growth)
		}
		limits[i] = limit
	}
	if limits[count-1] < math.MaxFloat64 {
		limits = append(limits, math.MaxFloat64)
	}
	return Buckets{limits}, nil
}

// Sampler is a metric whose cells are histograms.
type Sampler = Metric[SamplerCell]

// NewSampler registers a sampler.
func (r *Registry) NewSampler(name, help string, buckets Buckets, labels ...string) (*Sampler, error) {
	if len(buckets.limits) == 0 {
		return nil, errors.New("a sampler needs buckets")
	}
	prepare := func(c *SamplerCell) {
		c.limits, c.counts = buckets.limits, make([]bucketCounts, len(buckets.limits))
		c.least.bits.Store(math.Float64bits(math.MaxFloat64))
		c.greatest.bits.Store(math.Float64bits(-math.MaxFloat64))
	}
	return newMetric(r, Description{name, help, KindSampler, labels}, prepare, (*SamplerCell).read)
}

// SamplerCell is one histogram.
type SamplerCell struct {
	limits                           []float64
	counts                           []bucketCounts
	least, greatest, sum, sumSquares atomicFloat
}

// bucketCounts keeps apart the samples that equal the limit: TensorFlow has them in the next bucket, and Prometheus in
// this.
type bucketCounts struct{ below, onLimit atomic.Uint64 }

// Add counts a sample in the first bucket whose limit is above it. For NaN it changes nothing and returns false.
func (c *SamplerCell) Add(sample float64) bool {
	if math.IsNaN(sample) {
		return false
	}
	c.least.update(func(old float64) float64 { return min(old, sample) })
	c.greatest.update(func(old float64) float64 { return max(old, sample) })
	c.sum.update(func(old float64) float64 { return old + sample })
	c.sumSquares.update(func(old float64) float64 { return old + float64(sample*sample) })
	bucket, onLimit := slices.BinarySearch(c.limits, sample)
	if last := len(c.counts) - 1; onLimit && bucket < last {
		c.counts[bucket].onLimit.Add(1)
	} else {
		c.counts[min(bucket, last)].below.Add(1)
	}
	return true
}

// Value returns the histogram. Num always equals the total of the buckets. The sums and extremes cover every sample
// counted there, and may cover samples that other threads are still adding.
func (c *SamplerCell) Value() *Histogram { return c.read().Histogram }

func (c *SamplerCell) read() Reading {
	h := &Histogram{BucketLimit: slices.Clone(c.limits), Bucket: make([]float64, len(c.counts))}
	atMost := make([]uint64, len(c.counts))
	var total, carried uint64
	for i := range c.counts {
		below, onLimit := c.counts[i].below.Load(), c.counts[i].onLimit.Load()
		total += below + onLimit
		h.Bucket[i], atMost[i], carried = float64(carried+below), total, onLimit
	}
	h.Num, h.Sum, h.SumSquares = float64(total), c.sum.load(), c.sumSquares.load()
	h.Min, h.Max = c.least.load(), c.greatest.load()
	return Reading{Histogram: h, AtMost: atMost}
}

type atomicFloat struct{ bits atomic.Uint64 }

func (f *atomicFloat) load() float64 { return math.Float64frombits(f.bits.Load()) }

func (f *atomicFloat) update(next func(old float64) float64) {
	for {
		old := f.bits.Load()
		if bits := math.Float64bits(next(math.Float64frombits(old))); bits == old || f.bits.CompareAndSwap(old, bits) {
			return
		}
	}
}
