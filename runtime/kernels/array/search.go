package array

import (
	"math"
	"math/bits"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	reals := op.Types{"T": tensor.Reals}
	op.Register(
		op.Def{Name: "LowerBound", Types: reals, New: newBound},
		op.Def{Name: "UpperBound", Types: reals, New: newBound},
		op.Def{Name: "Bucketize", New: newBucketize},
		op.Def{Name: "UnravelIndex", New: op.Fixed(shapeUnravelIndex, runUnravelIndex)},
	)
}

func newBound(a *op.Attrs) op.Kernel {
	upper := a.Op() == "UpperBound"
	rule := func(s *op.Shapes) {
		s.Set(0, s.Ranked(1, 2)...)
		s.Want(1, s.Ranked(0, 2)[0], unknown)
	}
	return op.Kernel{Shape: rule, Run: a.Typed("T", op.Runs{
		tensor.Float32: searchRows[float32](upper), tensor.Float64: searchRows[float64](upper),
		tensor.Int64: searchRows[int64](upper), tensor.Uint64: searchRows[uint64](upper),
	})}
}

// searchGrain returns the grain for binary searches among count elements.
func searchGrain(count int) int {
	const costPerStep = 8
	return parallel.Grain(costPerStep * bits.Len(uint(count)))
}

// search is a binary search under way: the place is among count elements from first on, or just after them.
type search struct{ first, count int }

// step has no branch on a comparison, since half of those would be mispredicted.
func (s search) step(goesOn int) search {
	return search{s.first + (s.count>>1+1)&-goesOn, (s.count - goesOn) >> 1}
}

// placeAll finds the first place at which each value can join sorted without breaking its order or, if upper, the last.
// Many searches take turns, so that none waits for its loads.
func placeAll[T tensor.Real, I int | int32](places []I, sorted, values []T, upper bool) {
	var room [32]search
	for start := 0; start < len(values); start += len(room) {
		some := values[start:min(start+len(room), len(values))]
		searches := room[:len(some)]
		for i := range searches {
			searches[i] = search{0, len(sorted)}
		}
		for range bits.Len(uint(len(sorted))) {
			if upper {
				stepToLast(searches, sorted, some)
			} else {
				stepToFirst(searches, sorted, some)
			}
		}
		for i, s := range searches {
			places[start+i] = I(s.first)
		}
	}
}

// A search that has ended reads any element, and stays.
func stepToFirst[T tensor.Real](searches []search, sorted, values []T) {
	for i, value := range values[:len(searches)] {
		s := searches[i]
		middle := sorted[min(s.first+s.count>>1, len(sorted)-1)]
		searches[i] = s.step(prim.OneIf(middle < value) & prim.OneIf(s.count > 0))
	}
}

func stepToLast[T tensor.Real](searches []search, sorted, values []T) {
	for i, value := range values[:len(searches)] {
		s := searches[i]
		middle := sorted[min(s.first+s.count>>1, len(sorted)-1)]
		searches[i] = s.step(prim.OneIf(s.count > 0) &^ prim.OneIf(value < middle))
	}
}

func searchRows[T tensor.Real](upper bool) func(*op.Call) {
	return func(c *op.Call) {
		sorted, values, length, queries := op.In[T](c, 0), op.In[T](c, 1), c.In(0).Dim(1), c.In(1).Dim(1)
		places := c.IndexRoom(len(values))
		c.Team().For(len(values), searchGrain(length), func(start, end int) {
			for start < end {
				row := start / queries
				stop := min(end, (row+1)*queries)
				placeAll(places[start:], sorted[row*length:][:length], values[start:stop], upper)
				start = stop
			}
		})
		emit.ShapedInts(c, 0, places, c.OutShape(0)...)
	}
}

func newBucketize(a *op.Attrs) op.Kernel {
	narrow := a.Floats("boundaries")
	wide := make([]float64, len(narrow))
	for i, boundary := range narrow {
		wide[i] = float64(boundary)
		if i > 0 && boundary < narrow[i-1] {
			status.Refusef("the boundaries must be sorted, and %v follows %v", boundary, narrow[i-1])
		}
	}
	run := func(c *op.Call) {
		if c.In(0).DType() == tensor.Float64 {
			bucketize(c, wide, op.In[float64](c, 0))
		} else { // Integers are rounded to the type of the boundaries.
			bucketize(c, narrow, tensor.Data[float32](c.Converted(c.In(0), tensor.Float32)))
		}
	}
	return op.Kernel{Shape: op.ShapeUnchanged, Run: run}
}

func bucketize[T tensor.Float](c *op.Call, boundaries, values []T) {
	buckets := op.Out[int32](c, 0)
	c.Team().For(len(values), searchGrain(len(boundaries)), func(start, end int) {
		placeAll(buckets[start:], boundaries, values[start:end], true)
	})
}

func shapeUnravelIndex(s *op.Shapes) {
	wantAtMostVector(s, 0)
	s.Set(0, s.Joined(s.Ranked(1, 1), s.Shape(0))...)
}

func runUnravelIndex(c *op.Call) {
	indexes, shape := c.Indexes(0), c.Ints(1)
	if slices.ContainsFunc(shape, func(size int) bool { return size <= 0 }) {
		status.Refusef("dims must be positive, got %v", shape)
	}
	if len(indexes) == 0 {
		status.Refusef("indices must not be empty")
	}
	count := productOfPositive(shape)
	if c.OutType(0) == tensor.Int32 && count > math.MaxInt32 {
		status.Refusef("dims %v have more elements than int32 can count", shape)
	}
	checkIndexes("indices", indexes, count)
	points, point := c.IndexRoom(len(shape)*len(indexes)), c.Dims(len(shape))
	for i, index := range indexes {
		tensor.Shape(shape).Unravel(point, index)
		for axis, coordinate := range point {
			points[axis*len(indexes)+i] = coordinate
		}
	}
	emit.ShapedInts(c, 0, points, c.OutShape(0)...)
}
