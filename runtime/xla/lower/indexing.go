package lower

import (
	"math"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// All indexing comes down to a window and a list of int64 distances, in elements, by which it is moved. Elementwise
// nodes compute the distances.

// gather returns the window as it is at each distance. The dimensions of the distances come first.
func (b *builder) gather(window, distances Value) Value {
	n := &Node{Kernel: program.Gather, DType: window.DType, Inputs: []Value{window, b.dense(distances)}}
	return b.add(n, slices.Concat(distances.Dims, window.Dims)...)
}

// scatter returns x with the updates combined into it by f, or with OpCopy written over it. The dimensions of the
// updates are those of the distances, and then those of a window that has the given strides in a row-major x.
// A negative distance is skipped.
func (b *builder) scatter(x Value, strides []int, distances, updates Value, f prim.Operation) Value {
	if updates.Count() == 0 {
		return x
	}
	window := program.View{DType: x.DType, View: loop.View{Dims: updates.Dims[len(distances.Dims):], Strides: strides}}
	return b.add(&Node{
		Kernel: program.Scatter, DType: x.DType, Inputs: []Value{x, b.dense(distances), b.dense(updates)},
		Places: []program.View{window}, Params: []int{program.NumberOf(f)},
	}, x.Dims...)
}

// scatterWith is scatter for several arrays and any computation.
func (b *builder) scatterWith(
	c *hlo.Computation, arrays []Value, strides []int, distances Value, updates []Value,
) []Value {
	if updates[0].Count() == 0 {
		return arrays
	}
	if f, ok := b.recognise(c); ok && (f == prim.OpCopy || f.For(arrays[0].DType) != nil) {
		return []Value{b.scatter(arrays[0], strides, distances, updates[0], f)}
	}
	window := updates[0].Dims[len(distances.Dims):]
	distances, updates = b.dense(distances), each(updates, b.dense)
	return b.repeat(distances.Count(), arrays, func(i Value, state []Value) []Value {
		distance := b.gather(distances.with(nil, nil), i)
		inside, start := b.with(prim.OpMax, distance, 0), b.with(prim.OpMul, i, int64(window.Count()))
		combined := b.mapOver(c, slices.Concat(
			each(state, func(v Value) Value { return b.gather(v.with(window, strides), inside) }),
			each(updates, func(v Value) Value { return b.gather(v.with(window, window.Strides()), start) })))
		for k, v := range state {
			combined[k] = b.scatter(v, strides, distance, combined[k], prim.OpCopy)
		}
		return combined
	})
}

// wideIndex converts to int64. What is too large for that stays too large.
func (b *builder) wideIndex(index Value) Value {
	if index.DType == tensor.Uint64 {
		index = b.with(prim.OpMin, index, math.MaxInt64)
	}
	return b.cast(index, tensor.Int64)
}

// locate returns the distance to the window that has the given sizes and starts, once it is moved to fit into x.
func (b *builder) locate(x program.View, sizes, axes []int, starts []Value) Value {
	var total []Value
	for i, axis := range axes {
		if room := x.Dims[axis] - sizes[axis]; room > 0 {
			distance := b.with(prim.OpMin, b.with(prim.OpMax, b.wideIndex(starts[i]), 0), int64(room))
			if x.Strides[axis] != 1 {
				distance = b.with(prim.OpMul, distance, int64(x.Strides[axis]))
			}
			if total = append(total, distance); len(total) == 2 {
				total = []Value{b.apply(prim.OpAdd, total...)}
			}
		}
	}
	if total == nil {
		return b.index(0)
	}
	return total[0]
}

// unstacked returns the arrays at each index of an axis.
func (v Value) unstacked(axis int) []Value {
	parts := make([]Value, v.Dims[axis])
	for i := range parts {
		parts[i] = v.at(axis, i)
	}
	return parts
}

// locateSlice is locate for the start indexes of a dynamic slice or update.
func (b *builder) locateSlice(x program.View, sizes []int, starts []Value) Value {
	if len(starts) == 1 && len(starts[0].Dims) == 1 {
		starts = starts[0].unstacked(0)
	}
	return b.locate(x, sizes, hlo.OtherAxes(len(sizes)), starts)
}

func lowerDynamicSlice(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.gather(x[0].with(in.Shape.Dims, x[0].Strides), b.locateSlice(x[0].View, in.Shape.Dims, x[1:]))
}

func lowerDynamicUpdate(b *builder, _ *hlo.Instruction, x []Value) Value {
	array, update := program.DenseView(x[0].DType, x[0].Dims...), x[1]
	if update.Dims.Equal(array.Dims) {
		return update
	}
	return b.scatter(x[0], array.Strides, b.locateSlice(array, update.Dims, x[2:]), update, prim.OpCopy)
}

// startsOf returns where the windows of a gather or scatter start along some axes, as arrays of the dimensions points.
func (b *builder) startsOf(n hlo.Indexing, indexes Value) (points, axes []int, starts []Value) {
	others := hlo.OtherAxes(len(indexes.Dims), []int{n.VectorAxis})
	points, starts = hlo.Pick(indexes.Dims, others), []Value{indexes}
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

func lowerGather(b *builder, in *hlo.Instruction, operands []Value) Value {
	x, n, sizes := operands[0], in.Indexing(), hlo.Ints(in.GatherSliceSizes)
	if slices.Contains(sizes, 0) {
		return b.zeros(in.Shape)[0]
	}
	points, axes, starts := b.startsOf(n, operands[1])
	window := x.with(hlo.Pick(sizes, n.KeptAxes), hlo.Pick(x.Strides, n.KeptAxes))
	distances := b.locate(x.View, sizes, axes, starts).filling(points)
	return b.gather(window, distances).untransposed(pointsFirst(n, in.Shape.Rank()))
}

func lowerScatter(b *builder, in *hlo.Instruction, operands []Value) []Value {
	count, n := len(operands)/2, in.Indexing()
	arrays, updates := operands[:count], operands[count+1:]
	x := program.DenseView(arrays[0].DType, arrays[0].Dims...)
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
		fits := b.with(prim.OpLessEqual, b.wideIndex(starts[i]).unsigned(), int64(x.Dims[axis]-sizes[axis]))
		distances = b.choose(fits, distances, b.index(-1))
	}
	updates = each(updates, func(v Value) Value { return v.transposed(pointsFirst(n, len(v.Dims))) })
	return b.scatterWith(in.Called[0], arrays, hlo.Pick(x.Strides, n.KeptAxes), distances, updates)
}
