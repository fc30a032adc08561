package image

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

// filter is a sparse matrix that resamples one axis: pixel i of the result is the sum of taps[bounds[i]:bounds[i+1]].
type filter struct {
	sources int
	taps    []simd.Tap
	bounds  []int
}

// newFilter makes a filter of count pixels, calling add to append the taps of each. It expects about total taps.
func newFilter(sources, count, total int, add func(taps []simd.Tap, i int) []simd.Tap) filter {
	f := filter{sources, buffer.Make[simd.Tap](total)[:0], buffer.Make[int](count + 1)}
	for i := range count {
		f.taps = add(f.taps, i)
		f.bounds[i+1] = len(f.taps)
	}
	return f
}

// transposed returns the filter that carries gradients back through f.
func (f filter) transposed() filter {
	count := len(f.bounds) - 1
	taps, bounds := buffer.Make[simd.Tap](len(f.taps)), buffer.Make[int](f.sources+2)
	for _, tap := range f.taps {
		bounds[int(tap.Row)+2]++
	}
	for i := range f.sources {
		bounds[i+2] += bounds[i+1]
	}
	next := bounds[1:]
	for i := range count {
		for _, tap := range f.taps[f.bounds[i]:f.bounds[i+1]] {
			taps[next[tap.Row]] = simd.Tap{Row: int32(i), Weight: tap.Weight}
			next[tap.Row]++
		}
	}
	return filter{count, taps, bounds[:f.sources+1]}
}

// apply resamples the middle axis of src, seen as [outer, sources, inner].
func (f filter) apply(c *op.Call, dst, src []float32, inner int) {
	count := len(f.bounds) - 1
	cost := (len(f.taps)/count + 1) * (inner/4 + 4)
	forRows(c.Team(), len(dst)/(count*inner), count, cost, func(outer, start, end int) {
		plane := src[outer*f.sources*inner:][:f.sources*inner]
		simd.MixRows(dst[(outer*count+start)*inner:], plane, inner, f.taps, f.bounds[start:end+1])
	})
}

// columnCost is how much slower it is to filter across than down, since a pixel's channels seldom fill a vector.
const columnCost = 4

// applyFilters fills the images in out from those at input 0, filtering first along the axis that leaves less work.
func applyFilters(c *op.Call, out *tensor.Tensor, rows, columns filter) {
	dst, src := tensor.Data[float32](out), floatsAt(c, 0)
	count, height, width, channels := out.Dim(0), out.Dim(1), out.Dim(2), out.Dim(3)
	down, across := float64(len(rows.taps)+height), columnCost*float64(len(columns.taps)+width)
	if down*float64(columns.sources-width) <= across*float64(rows.sources-height) {
		half := tensor.Data[float32](c.Temp(tensor.Float32, count, height, columns.sources, channels))
		rows.apply(c, half, src, columns.sources*channels)
		columns.apply(c, dst, half, channels)
		return
	}
	half := tensor.Data[float32](c.Temp(tensor.Float32, count, rows.sources, width, channels))
	columns.apply(c, half, src, channels)
	rows.apply(c, dst, half, width*channels)
}

// normalize scales the weights to a sum of one. It reports false, and does nothing, if they all but cancel.
func normalize(taps []simd.Tap) bool {
	const negligible = 1000 * 0x1p-126
	var total float32
	for _, tap := range taps {
		total += tap.Weight
	}
	if abs(total) < negligible {
		return false
	}
	for i := range taps {
		taps[i].Weight *= 1 / total
	}
	return true
}

func linearFilter(a resizing.Axis) filter {
	return newFilter(a.Original, a.Resized, 2*a.Resized, func(taps []simd.Tap, i int) []simd.Tap {
		place := resizing.Between(a.Position(i), a.Original)
		return append(taps,
			simd.Tap{Row: place.Low, Weight: 1 - place.Fraction}, simd.Tap{Row: place.High, Weight: place.Fraction})
	})
}

// cubic is Keys' convolution kernel with the given slope at distance 1.
func cubic(distance, slope float64) float64 {
	switch {
	case distance <= 1:
		return ((slope+2)*distance-(slope+3))*distance*distance + 1
	case distance < 2:
		return (((distance-5)*distance+8)*distance - 4) * slope
	}
	return 0
}

// cubicFilter leaves out the pixels beyond the edge if the grid has half-pixel centres, and otherwise repeats the edge.
func cubicFilter(a resizing.Axis) filter {
	const steps = 1024 // TensorFlow rounds positions to this fraction of a pixel.
	slope := -0.75
	if a.HalfPixel {
		slope = -0.5
	}
	return newFilter(a.Original, a.Resized, 4*a.Resized, func(taps []simd.Tap, i int) []simd.Tap {
		position := float64(a.Position(i))
		below := math.Floor(position)
		fraction := math.RoundToEven((position-below)*steps) / steps
		for offset := -1; offset <= 2; offset++ {
			source := int(below) + offset
			tap := simd.Tap{Row: int32(min(max(source, 0), a.Original-1))}
			if !a.HalfPixel || int(tap.Row) == source {
				tap.Weight = float32(cubic(math.Abs(float64(offset)-fraction), slope))
			}
			taps = append(taps, tap)
		}
		if a.HalfPixel {
			normalize(taps[len(taps)-4:])
		}
		return taps
	})
}

// areaFilter weighs each original pixel by the share of the resized one that it covers.
func areaFilter(a resizing.Axis) filter {
	return newFilter(a.Original, a.Resized, a.Original+2*a.Resized, func(taps []simd.Tap, i int) []simd.Tap {
		from, to := a.Position(i), a.Position(i+1)
		first := int(from)
		for source := first; source < max(int(ceil(to)), first+1); source++ {
			covered := float32(min(float64(to), float64(source+1)) - max(float64(from), float64(source)))
			if float32(source) < from && float32(source+1) > to {
				covered = a.Scale
			}
			taps = append(taps, simd.Tap{Row: int32(min(source, a.Original-1)), Weight: covered / a.Scale})
		}
		return taps
	})
}
