package reduce

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Bincount", New: newBincount}, op.Def{Name: "DenseBincount", New: newBincount},
		op.Def{Name: "HistogramFixedWidth", New: op.Fixed(shapeHistogram, runHistogram)},
	)
}

// bincount counts the values of its input, or adds up their weights.
type bincount struct {
	// byRow gives each row of a matrix its own bins, and binary stops each count at one.
	byRow, binary bool
}

func newBincount(a *op.Attrs) op.Kernel {
	k := bincount{byRow: a.Has("binary_output")}
	k.binary = k.byRow && a.Bool("binary_output")
	return op.Kernel{Shape: k.shape, Run: a.Typed("T", op.Runs{
		tensor.Int64:   func(c *op.Call) { countBins[int64](c, k) },
		tensor.Float32: func(c *op.Call) { countBins[float32](c, k) },
		tensor.Float64: func(c *op.Call) { countBins[float64](c, k) },
	})}
}

// binsOf returns the scalar input i, which must be at least least, or Unknown.
func binsOf(s *op.Shapes, i, least int) int {
	s.Ranked(i, 0)
	if !s.Known(i) {
		return tensor.Unknown
	}
	bins := s.Int(i)
	if bins < least {
		status.Refusef("%s must be at least %d, got %d", s.Name(i), least, bins)
	}
	return bins
}

func (k bincount) shape(s *op.Shapes) {
	bins := binsOf(s, 1, 0)
	switch {
	case !k.byRow || len(s.Shape(0)) < 2:
		s.Set(0, bins)
	case len(s.Shape(0)) == 2:
		s.Set(0, s.Shape(0)[0], bins)
	default:
		status.Refusef("input must have rank 2 or less, got shape %v", s.Shape(0))
	}
	values, weights := s.Shape(0), s.Shape(2)
	if weights.Count() > 0 && (!tensor.SizesMatch(weights.Count(), values.Count()) ||
		k.byRow && !weights.Compatible(values)) {
		status.Refusef("weights must be empty or have the shape %v of %s, got %v", values, s.Name(0), weights)
	}
}

func countBins[T int64 | tensor.Float](c *op.Call, k bincount) {
	if c.In(0).DType() == tensor.Int32 {
		countValues[T, int32](c, k)
	} else {
		countValues[T, int64](c, k)
	}
}

// countValues shares out the rows of a matrix. It cuts a long vector into parts, which have bins of their own at first.
func countValues[T int64 | tensor.Float, I int32 | int64](c *op.Call, k bincount) {
	const leastPart, mostParts = 1 << 14, 16
	out, values, weights := c.Out(0), op.In[I](c, 0), op.In[T](c, 2)
	bins, parts, width, tallies := out.Dim(-1), 1, len(values), out
	if out.Rank() == 2 {
		parts, width = out.Dim(0), c.In(0).Dim(1)
	} else if shares := min(len(values)/max(leastPart, 8*bins), mostParts); shares > 1 && !k.binary {
		parts, width, tallies = shares, (len(values)+shares-1)/shares, c.Temp(out.DType(), shares, bins)
	}
	prim.Fill(c.Team(), tallies, nil)
	if len(values) == 0 {
		return
	}
	counted := tensor.Data[T](tallies)
	c.Team().For(parts, parallel.Grain(width*prim.CostScalar), func(start, end int) {
		for part := start; part < end; part++ {
			first, last := part*width, min((part+1)*width, len(values))
			bad := tally(counted[part*bins:][:bins], values[first:last], weights[min(first, len(weights)):], k.binary)
			if bad >= 0 {
				status.Refusef("%s must not be negative, but its element %d is %d", c.Name(0), first+bad, values[first+bad])
			}
		}
	})
	if tallies != out {
		prim.Fill(c.Team(), out, nil)
		totals := tensor.Data[T](out)
		for part := range parts {
			for i, count := range counted[part*bins:][:bins] {
				totals[i] += count
			}
		}
	}
}

// tally counts values in their bins. It stops at a negative one and returns its index, or else -1.
func tally[T int64 | tensor.Float, I int32 | int64](totals []T, values []I, weights []T, binary bool) int {
	if len(weights) == 0 && !binary {
		return countPlainly(totals, values)
	}
	for i, value := range values {
		switch {
		case uint(value) >= uint(len(totals)):
			if value < 0 {
				return i
			}
		case binary:
			totals[value] = 1
		default:
			totals[value] += weights[i]
		}
	}
	return -1
}

// countPlainly reads several values before it writes. Where the CPU may not guess that a load is apart from earlier
// stores, as in many virtual machines, each would otherwise wait for the one before.
func countPlainly[T int64 | tensor.Float, I int32 | int64](totals []T, values []I) int {
	i, bins := 0, uint(len(totals))
	for ; i+4 <= len(values); i += 4 {
		v := values[i : i+4]
		a, b, c, d := uint(v[0]), uint(v[1]), uint(v[2]), uint(v[3])
		if a >= bins || b >= bins || c >= bins || d >= bins {
			if bad := countEach(totals, v); bad >= 0 {
				return i + bad
			}
			continue
		}
		totals[a]++
		totals[b]++
		totals[c]++
		totals[d]++
	}
	if bad := countEach(totals, values[i:]); bad >= 0 {
		return i + bad
	}
	return -1
}

func countEach[T int64 | tensor.Float, I int32 | int64](totals []T, values []I) int {
	for i, value := range values {
		if bin := uint(value); bin < uint(len(totals)) {
			totals[bin]++
		} else if value < 0 {
			return i
		}
	}
	return -1
}

func shapeHistogram(s *op.Shapes) {
	s.Set(0, binsOf(s, 2, 1))
	if shape := s.Ranked(1, 1); !tensor.SizesMatch(shape[0], 2) {
		status.Refusef("value_range must have two elements, got shape %v", shape)
	}
}

// runHistogram puts what lies outside the range in the first and the last bin.
func runHistogram(c *op.Call) {
	bounds := tensor.Data[float64](c.Converted(c.In(1), tensor.Float64))
	low, high := bounds[0], bounds[1]
	if !(low < high) {
		status.Refusef("value_range must rise, got %v", bounds)
	}
	const leastPart, together = 1 << 14, 1024
	in, bins := c.In(0), c.OutShape(0)[0]
	parts := max(min(in.Count()/max(leastPart, 8*bins), c.Team().Size()), 1)
	counts, widen := c.Temp(tensor.Int64, parts, bins), prim.Conversion(tensor.Float64, in.DType())
	prim.Fill(c.Team(), counts, nil)
	c.Team().Tasks(parts, func(_, part int) {
		values, places := buffer.NewScratch[float64](together), make([]int64, together)
		defer values.Free()
		for at, end := part*in.Count()/parts, (part+1)*in.Count()/parts; at < end; at += together {
			some := values.Data[:min(together, end-at)]
			widen.Run(prim.SliceSpan(some), prim.Operands{prim.SpanOf(in, at, len(some))})
			if bad := placeInBins(places, some, low, high, bins); bad >= 0 {
				status.Refusef("values must not hold NaN, but element %d does", at+bad)
			}
			countPlainly(tensor.Data[int64](counts)[part*bins:][:bins], places[:len(some)])
		}
	})
	totals := c.Temp(tensor.Int64, bins)
	prim.Reduce(c.Team(), prim.OpAdd, totals, counts, []int{0})
	c.SetOut(0, c.Converted(totals, c.OutType(0)))
}

// placeInBins overwrites the values. It returns the index of the first NaN among them, or else -1.
func placeInBins(places []int64, values []float64, low, high float64, bins int) int {
	r := simd.Floats[float64]()
	if math.IsNaN(r.Greatest(values)) {
		return slices.IndexFunc(values, math.IsNaN)
	}
	r.Sub(values, values, []float64{low})
	r.Div(values, values, []float64{high/float64(bins) - low/float64(bins)})
	r.WhereGreater(values, values, []float64{0}, values, []float64{0})
	r.Min(values, values, []float64{float64(bins - 1)})
	simd.PlainConvert(places[:len(values)], values)
	return -1
}
