package monitoring

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unsafe"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"libtfgo/internal/limits"
	"libtfgo/internal/shard"
)

func TestANameIsTakenUntilItsMetricIsDeleted(t *testing.T) {
	var r Registry
	first := Must(r.NewCounter("name", ""))
	if _, err := r.NewIntGauge("name", ""); !errors.Is(err, ErrDuplicate) {
		t.Fatalf("a second metric of that name gave %v", err)
	}
	first.Delete()
	second := Must(r.NewBoolGauge("name", ""))
	first.Delete()
	if got := r.Sources(); len(got) != 1 || got[0] != Source(second) {
		t.Errorf("the registry holds %v, want only the second metric", got)
	}
}

func TestEachCombinationOfLabelsHasOneCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counter := Must(new(Registry).NewCounter("pairs", "", "first", "second"))
		label, want := rapid.StringMatching("[ab,]{0,3}"), map[[2]string]int64{}
		for range rapid.IntRange(0, 200).Draw(t, "updates") {
			pair := [2]string{label.Draw(t, "first"), label.Draw(t, "second")}
			counter.Cell(pair[:]...).Add(1)
			want[pair]++
		}
		readings := slices.Collect(counter.Readings())
		if len(readings) != len(want) {
			t.Fatalf("%d cells, want %d", len(readings), len(want))
		}
		for _, reading := range readings {
			if count := want[[2]string(reading.LabelValues)]; reading.Int != count {
				t.Fatalf("cell %q holds %d, want %d", reading.LabelValues, reading.Int, count)
			}
		}
	})
}

func TestTextIsCopiedFromTheCaller(t *testing.T) {
	memory := []byte("a")
	view := unsafe.String(&memory[0], 1)
	gauge := Must(new(Registry).NewStringGauge(view, view, view))
	gauge.Cell(view).Store(view)
	memory[0] = 'b'
	if d := gauge.Describe(); d.Name+d.Help+d.Labels[0]+gauge.Cell("a").Load() != "aaaa" {
		t.Errorf("the gauge is %v and holds %q", d, gauge.Cell("a").Load())
	}
}

func TestACounterNeverGoesDown(t *testing.T) {
	for _, striped := range []bool{false, true} {
		var cell CounterCell
		cell.Add(5)
		if striped {
			cell.stripes.Store(new([shard.Count]stripe))
		}
		if cell.Add(-1) || !cell.Add(2) || cell.Value() != 7 {
			t.Errorf("striped %v: the count is %d, want 7", striped, cell.Value())
		}
		cell.Add(math.MaxInt64)
		cell.Add(math.MaxInt64)
		if cell.Value() != math.MaxInt64 {
			t.Errorf("striped %v: the count overflowed to %d", striped, cell.Value())
		}
	}
}

func TestBuckets(t *testing.T) {
	for _, bad := range []struct {
		scale, growth float64
		count         int
	}{
		{1, 2, 0}, {1, 2, -1}, {1, 1.0001, limits.SamplerBuckets + 1}, {0, 2, 3}, {-1, 2, 3}, {1, 1, 3}, {1, 0.5, 3},
		{math.NaN(), 2, 3}, {1, math.NaN(), 3}, {math.Inf(1), 2, 1}, {1, 2, 1025}, {5e-324, 1.1, 2},
	} {
		if buckets, err := ExponentialBuckets(bad.scale, bad.growth, bad.count); err == nil {
			t.Errorf("%v gave %d limits", bad, len(buckets.limits))
		}
	}
	if got := Must(ExponentialBuckets(math.MaxFloat64, 2, 1)).limits; len(got) != 1 {
		t.Errorf("the last limit is repeated: %v", got)
	}
	if _, err := new(Registry).NewSampler("name", "", Buckets{}); err == nil {
		t.Error("a sampler was made without buckets")
	}
}

func TestSampler(t *testing.T) {
	const most = math.MaxFloat64
	inf := math.Inf(1)
	for _, c := range []struct {
		samples []float64
		want    *Histogram
	}{
		{[]float64{math.NaN()}, &Histogram{Min: most, Max: -most, Bucket: []float64{0, 0, 0}}},
		{[]float64{-2, 1, 3, 4}, &Histogram{Min: -2, Max: 4, Num: 4, Sum: 6, SumSquares: 30, Bucket: []float64{1, 1, 2}}},
		{[]float64{most, inf},
			&Histogram{Min: most, Max: inf, Num: 2, Sum: inf, SumSquares: inf, Bucket: []float64{0, 0, 2}}},
	} {
		cell := Must(new(Registry).NewSampler("name", "", Must(ExponentialBuckets(1, 3, 2)))).Cell()
		for _, sample := range c.samples {
			cell.Add(sample)
		}
		c.want.BucketLimit = []float64{1, 3, most}
		if got := cell.Value(); !proto.Equal(got, c.want) {
			t.Errorf("%v gave %v, want %v", c.samples, got, c.want)
		}
	}
}

func TestNoUpdateIsLost(t *testing.T) {
	const threads, updates, labels = 4, 20000, 500
	var r Registry
	total, labelled := Must(r.NewCounter("total", "")), Must(r.NewCounter("labelled", "", "label"))
	sampler := Must(r.NewSampler("sampler", "", Must(ExponentialBuckets(1, 2, 3)))).Cell()
	var group sync.WaitGroup
	for range threads {
		group.Go(func() {
			for i := range updates {
				total.Cell().Add(1)
				labelled.Cell(strconv.Itoa(i % labels)).Add(1)
				sampler.Add(2)
			}
		})
	}
	group.Wait()
	if h := sampler.Value(); total.Cell().Value() != threads*updates || h.Num != threads*updates || h.Sum != 2*h.Num {
		t.Errorf("the count is %d and the histogram %v", total.Cell().Value(), h)
	}
	for reading := range labelled.Readings() {
		if reading.Int != threads*updates/labels {
			t.Fatalf("cell %v holds %d", reading.LabelValues, reading.Int)
		}
	}
}

func TestUpdatesDoNotAllocate(t *testing.T) {
	var r Registry
	counter := Must(r.NewCounter("counter", "", "first", "second"))
	sampler := Must(r.NewSampler("sampler", "", Must(ExponentialBuckets(1, 2, 3)), "label"))
	if got := testing.AllocsPerRun(100, func() { counter.Cell("a", "b").Add(1); sampler.Cell("a").Add(1) }); got != 0 {
		t.Errorf("%v allocations for each update", got)
	}
}

func BenchmarkLabelledCounter(b *testing.B) {
	counter := Must(new(Registry).NewCounter("counter", "", "label"))
	for b.Loop() {
		counter.Cell("ok").Add(1)
	}
}
