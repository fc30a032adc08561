package conv

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/random"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{
			Name: "FractionalMaxPool",
			New:  newFractional(fractionalMax[float32], fractionalMax[float64], fractionalMax[int64]),
		},
		op.Def{
			Name: "FractionalAvgPool",
			New:  newFractional(fractionalMean[float32], fractionalMean[float64], fractionalMean[int64]),
		},
	)
}

// fractional cuts the rows and the columns at random into parts whose sizes differ by at most one (Graham, 2014).
type fractional struct {
	ratios                    []float32
	pseudoRandom, overlapping bool
	// fixed is the random stream that every run starts from, or nil if runs are to differ.
	fixed *random.Stream
}

func newFractional(single, double, integer func(*fractional, *op.Call)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		f := &fractional{
			ratios: a.Floats("pooling_ratio"), pseudoRandom: a.Bool("pseudo_random"), overlapping: a.Bool("overlapping"),
		}
		switch r, seed, seed2 := f.ratios, a.Int("seed"), a.Int("seed2"); {
		case len(r) != 4 || !(min(r[0], r[1], r[2], r[3]) >= 1):
			status.Refusef("pooling_ratio must hold 4 numbers of at least 1, got %v", r)
		case r[0] != 1 || r[3] != 1:
			status.Throw(status.Unimplementedf("pooling_ratio must be 1 for the batch and the channels, got %v", r))
		case a.Bool("deterministic"):
			f.fixed = new(random.NewStream(seed, seed2))
		case seed != 0 || seed2 != 0:
			status.Refusef("seed and seed2 must be 0 unless deterministic is set, got %d and %d", seed, seed2)
		}
		return op.Kernel{Shape: f.shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(f, single), tensor.Float64: bind(f, double), tensor.Int64: bind(f, integer),
		})}
	}
}

func (f *fractional) shape(s *op.Shapes) {
	image, pooled, bounds := s.Ranked(0, 4), tensor.UnknownShape(4), tensor.UnknownShape(4)
	for i, size := range image {
		if size == tensor.Unknown {
			continue
		}
		pooled[i] = size
		if f.ratios[i] != 1 {
			pooled[i] = min(int(float32(size)/f.ratios[i]), size)
		}
		bounds[i] = pooled[i] + 1
		if pooled[i] == 0 {
			status.Refusef("each size of the input %v must be at least its pooling_ratio %v", image, f.ratios)
		}
	}
	s.Set(0, pooled...)
	s.Set(1, bounds[1])
	s.Set(2, bounds[2])
}

// draw fills the outputs that hold the bounds of the parts, and returns their region.
func (f *fractional) draw(c *op.Call) region {
	stream := random.NewStream(0, 0)
	if f.fixed != nil {
		stream = *f.fixed
	}
	var bounds [2][]int
	for i := range bounds {
		bounds[i] = f.cut(&stream, c.In(0).Dim(1+i), c.OutShape(0)[1+i])
		for j, bound := range bounds[i] {
			op.Out[int64](c, 1+i)[j] = int64(bound)
		}
	}
	return partsRegion(c.Shape(0), bounds[0], bounds[1], f.overlapping)
}

// cut returns where each part starts, and then size.
func (f *fractional) cut(stream *random.Stream, size, parts int) []int {
	bounds, least, longer := buffer.Make[int](parts+1), size/parts, size%parts
	if f.pseudoRandom {
		ratio := float64(size) / float64(parts)
		shift := stream.Uniform() * min(float64(least+2)/ratio-1, float64(size+1-least)/ratio-float64(parts-1))
		for i := 1; i < parts; i++ {
			bounds[i] = int(math.Ceil(ratio*(float64(i)+shift))) - 1
		}
		bounds[parts] = size
		return bounds
	}
	extras := bounds[1:]
	for i := range longer {
		extras[i] = 1
	}
	for i, word := range stream.Words(parts) {
		other := i + int(word)%(parts-i)
		extras[i], extras[other] = extras[other], extras[i]
	}
	for i := range parts {
		bounds[i+1] += bounds[i] + least
	}
	return bounds
}

// partsRegion returns a region with a window for each pair of a part of the rows and a part of the columns. An
// overlapping window also covers the first row and column of the next part.
func partsRegion(image tensor.Shape, rows, cols []int, overlapping bool) region {
	height, width, outHeight, outWidth, extra := image[1], image[2], len(rows)-1, len(cols)-1, 0
	if overlapping {
		extra = 1
	}
	return region{image[0], image[3], outHeight * outWidth, func(pixel int, visit func(tap, inPixel int)) {
		batch, row, col := pixel/outWidth/outHeight, pixel/outWidth%outHeight, pixel%outWidth
		for y := rows[row]; y < min(rows[row+1]+extra, height); y++ {
			for x := cols[col]; x < min(cols[col+1]+extra, width); x++ {
				visit(0, (batch*height+y)*width+x)
			}
		}
	}}
}

func fractionalMax[T tensor.Real](f *fractional, c *op.Call) {
	in, out := op.In[T](c, 0), op.Out[T](c, 0)
	eachWindow(c, f.draw(c), func(w *window[T]) {
		w.findGreatest(in)
		copy(out[w.out:], w.values)
	})
}

func fractionalMean[T tensor.Real](f *fractional, c *op.Call) {
	in, out := op.In[T](c, 0), op.Out[T](c, 0)
	eachWindow(c, f.draw(c), func(w *window[T]) {
		clear(w.values)
		for _, start := range w.ins {
			w.add(w.values, w.values, w.part(in, start))
		}
		w.number[0] = T(len(w.ins))
		w.div(w.part(out, w.out), w.values, w.number)
	})
}
