package compile

import (
	"math"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/hlo"
)

// All indexing comes down to a window and a list of int64 distances, in elements, by which it is moved. Elementwise
// nodes compute the distances.

// gather returns the window as it is at each distance. The dimensions of the distances come first.
func (b *builder) gather(window, distances value) value {
	n := &node{kernel: kernelGather, dtype: window.dtype, inputs: []value{window, b.dense(distances)}}
	return b.add(n, slices.Concat(distances.Dims, window.Dims)...)
}

// scatter returns x with the updates combined into it by f, or with fnNone written over it. The dimensions of the
// updates are those of the distances, and then those of a window that has the given strides in a row-major x.
// A negative distance is skipped.
func (b *builder) scatter(x value, strides []int, distances, updates value, f function) value {
	if updates.Count() == 0 {
		return x
	}
	window := view{dtype: x.dtype, View: loop.View{Dims: updates.Dims[len(distances.Dims):], Strides: strides}}
	return b.add(&node{
		kernel: kernelScatter, dtype: x.dtype, inputs: []value{x, b.dense(distances), b.dense(updates)},
		places: []view{window}, params: []int{int(f)},
	}, x.Dims...)
}

// scatterWith is scatter for several arrays and any computation.
func (b *builder) scatterWith(c *hlo.Computation, arrays []value, strides []int, distances value, updates []value) []value {
	if updates[0].Count() == 0 {
		return arrays
	}
	if f, ok := b.recognise(c); ok && (f == fnNone || f.loop(arrays[0].dtype) != nil) {
		return []value{b.scatter(arrays[0], strides, distances, updates[0], f)}
	}
	window := updates[0].Dims[len(distances.Dims):]
	distances, updates = b.dense(distances), each(updates, b.dense)
	return b.repeat(distances.Count(), arrays, func(i value, state []value) []value {
		distance := b.gather(distances.with(nil, nil), i)
		inside, start := b.with(fnMax, distance, 0), b.with(fnMul, i, int64(window.Count()))
		combined := b.mapOver(c, slices.Concat(
			each(state, func(v value) value { return b.gather(v.with(window, strides), inside) }),
			each(updates, func(v value) value { return b.gather(v.with(window, window.Strides()), start) })))
		for k, v := range state {
			combined[k] = b.scatter(v, strides, distance, combined[k], fnNone)
		}
		return combined
	})
}

// wideIndex converts to int64. What is too large for that stays too large.
func (b *builder) wideIndex(index value) value {
	if index.dtype == tensor.Uint64 {
		index = b.with(fnMin, index, math.MaxInt64)
	}
	return b.cast(index, tensor.Int64)
}

// locate returns the distance to the window that has the given sizes and starts, once it is moved to fit into x.
func (b *builder) locate(x view, sizes, axes []int, starts []value) value {
	var total []value
	for i, axis := range axes {
		if room := x.Dims[axis] - sizes[axis]; room > 0 {
			distance := b.with(fnMin, b.with(fnMax, b.wideIndex(starts[i]), 0), int64(room))
			if x.Strides[axis] != 1 {
				distance = b.with(fnMul, distance, int64(x.Strides[axis]))
			}
			if total = append(total, distance); len(total) == 2 {
				total = []value{b.apply(fnAdd, total...)}
			}
		}
	}
	if total == nil {
		return b.index(0)
	}
	return total[0]
}

// unstacked returns the arrays at each index of an axis.
func (v value) unstacked(axis int) []value {
	parts := make([]value, v.Dims[axis])
	for i := range parts {
		parts[i] = v.at(axis, i)
	}
	return parts
}

// locateSlice is locate for the start indexes of a dynamic slice or update.
func (b *builder) locateSlice(x view, sizes []int, starts []value) value {
	if len(starts) == 1 && len(starts[0].Dims) == 1 {
		starts = starts[0].unstacked(0)
	}
	return b.locate(x, sizes, hlo.OtherAxes(len(sizes)), starts)
}

func lowerDynamicSlice(b *builder, in *hlo.Instruction, x []value) value {
	return b.gather(x[0].with(in.Shape.Dims, x[0].Strides), b.locateSlice(x[0].view, in.Shape.Dims, x[1:]))
}

func lowerDynamicUpdate(b *builder, _ *hlo.Instruction, x []value) value {
	array, update := denseView(x[0].dtype, x[0].Dims...), x[1]
	if update.Dims.Equal(array.Dims) {
		return update
	}
	return b.scatter(x[0], array.Strides, b.locateSlice(array, update.Dims, x[2:]), update, fnNone)
}

// startsOf returns where the windows of a gather or scatter start along some axes, as arrays of the dimensions points.
func (b *builder) startsOf(n hlo.Indexing, indexes value) (points, axes []int, starts []value) {
	others := hlo.OtherAxes(len(indexes.Dims), []int{n.VectorAxis})
	points, starts = hlo.Pick(indexes.Dims, others), []value{indexes}
	if n.VectorAxis < len(indexes.Dims) {
		starts = indexes.unstacked(n.VectorAxis)
	}
	for _, axis := range n.IndexBatchAxes {
		starts = append(starts, b.iota(points, slices.Index(others, axis)))
	}
	return points, slices.Concat(n.StartAxes, n.BatchAxes), starts
}

func pointsFirst(n hlo.Indexing, rank int) []int {
	return append(hlo.OtherAxes(rank, n.WindowAxes), n.WindowAxes...)
}

func lowerGather(b *builder, in *hlo.Instruction, operands []value) value {
	x, n, sizes := operands[0], in.Indexing(), hlo.Ints(in.GatherSliceSizes)
	if slices.Contains(sizes, 0) {
		return b.zeros(in.Shape)[0]
	}
	points, axes, starts := b.startsOf(n, operands[1])
	window := x.with(hlo.Pick(sizes, n.KeptAxes), hlo.Pick(x.Strides, n.KeptAxes))
	return b.gather(window, b.locate(x.view, sizes, axes, starts).filling(points)).untransposed(pointsFirst(n, in.Shape.Rank()))
}

func lowerScatter(b *builder, in *hlo.Instruction, operands []value) []value {
	count, n := len(operands)/2, in.Indexing()
	arrays, updates := operands[:count], operands[count+1:]
	x := denseView(arrays[0].dtype, arrays[0].Dims...)
	if x.Count() == 0 {
		return arrays
	}
	sizes := slices.Repeat([]int{1}, len(x.Dims))
	for i, axis := range n.KeptAxes {
		sizes[axis] = updates[0].Dims[n.WindowAxes[i]]
	}
	points, axes, starts := b.startsOf(n, operands[count])
	distances := b.locate(x, sizes, axes, starts).filling(points)
	for i, axis := range n.StartAxes {
		fits := b.with(fnLessEqual, b.wideIndex(starts[i]).unsigned(), int64(x.Dims[axis]-sizes[axis]))
		distances = b.choose(fits, distances, b.index(-1))
	}
	updates = each(updates, func(v value) value { return v.transposed(pointsFirst(n, len(v.Dims))) })
	return b.scatterWith(in.Called[0], arrays, hlo.Pick(x.Strides, n.KeptAxes), distances, updates)
}
