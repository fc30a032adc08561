package compile

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/hlo"
)

// combiner joins elements, and is taken to be associative.
type combiner struct {
	// known is the function that join applies to its one pair of arrays, or fnNone.
	known function
	join  func(left, right []value) []value
}

func (b *builder) combinerOf(c *hlo.Computation) combiner {
	if f, _ := b.recognise(c); f != fnNone {
		return combiner{f, func(left, right []value) []value { return []value{b.apply(f, left[0], right[0])} }}
	}
	return combiner{join: func(left, right []value) []value { return b.mapOver(c, slices.Concat(left, right)) }}
}

// recognise reports whether c is one commutative function of its two parameters or, as fnNone, returns the second.
func (b *builder) recognise(c *hlo.Computation) (_ function, ok bool) {
	if len(c.Parameters) != 2 || !b.isLanewise(c) {
		return fnNone, false
	}
	pair := each(b.zeros(hlo.Tuple(c.ParameterShapes()...)), b.unknown)
	result := b.inline(c, pair, false)[0]
	if result.sameAs(pair[1]) {
		return fnNone, true
	}
	dtype, candidates := result.dtype, []function{fnAdd, fnMul, fnMin, fnMax, fnAnd, fnOr, fnXor}
	if dtype == tensor.Bool {
		candidates = candidates[4:]
	}
	for _, f := range candidates {
		if f.loop(widened(dtype)) != nil &&
			(result.sameAs(b.apply(f, pair[0], pair[1])) || result.sameAs(b.apply(f, pair[1], pair[0]))) {
			return f, true
		}
	}
	return fnNone, false
}

// accumulating returns v in the dtype in which it is combined.
func (b *builder) accumulating(c combiner, values []value) []value {
	if c.known == fnNone {
		return values
	}
	return each(values, b.widen)
}

func (b *builder) castTo(shape hlo.Shape, values []value) []value {
	results := make([]value, len(values))
	for i, leaf := range shape.Leaves() {
		results[i] = b.cast(values[i], leaf.DType)
	}
	return results
}

func lowerReduce(b *builder, in *hlo.Instruction, x []value) []value {
	c, count := b.combinerOf(in.Called[0]), len(x)/2
	x = b.accumulating(c, x)
	totals := each(x[count:], func(v value) value { return v.filling(in.Shape.Leaves()[0].Dims) })
	if x[0].Count() > 0 {
		totals = c.join(totals, b.reduce(c, x[:count], slices.Sorted(slices.Values(in.Axes()))))
	}
	return b.castTo(in.Shape, totals)
}

// reduce joins the elements along some axes, in rising order, of arrays that are not empty.
func (b *builder) reduce(c combiner, arrays []value, axes []int) []value {
	x := arrays[0]
	kept := hlo.OtherAxes(len(x.Dims), axes)
	dims := tensor.Shape(hlo.Pick(x.Dims, kept))
	length := x.Count() / dims.Count()
	if join := c.known.loop(x.dtype); length == 1 || join == nil || !join.Folds() {
		return b.reduceInPairs(c, each(arrays, func(v value) value {
			return b.reshape(v.transposed(slices.Concat(axes, kept)), append([]int{length}, dims...)...)
		}))
	}
	trailing := x.Dims[axes[0]:].Count() == length
	if _, stride := x.merged().Innermost(); !trailing || length > loop.MaxRow || stride == 0 || isLargeTranspose(x.view) {
		n := &node{kernel: kernelReduce, dtype: x.dtype, inputs: []value{b.dense(x)}, params: append([]int{int(c.known)}, axes...)}
		return []value{b.add(n, dims...)}
	}
	return []value{b.add(&node{kernel: kernelFold, dtype: x.dtype, inputs: []value{x}, params: []int{int(c.known)}}, dims...)}
}

// reduceInPairs halves the first axis again and again. It joins only neighbours, so the order of elements is kept.
func (b *builder) reduceInPairs(c combiner, arrays []value) []value {
	var leftOver [][]value
	for length := arrays[0].Dims[0]; ; length /= 2 {
		if length%2 == 1 {
			leftOver = append(leftOver, each(arrays, func(v value) value { return v.at(0, length-1) }))
		}
		if length == 1 {
			break
		}
		arrays = c.join(slicedAll(arrays, 0, 0, length/2, 2), slicedAll(arrays, 0, 1, length/2, 2))
	}
	total := leftOver[0]
	for _, earlier := range leftOver[1:] {
		total = c.join(earlier, total)
	}
	return total
}

func slicedAll(arrays []value, axis, start, count, step int) []value {
	return each(arrays, func(v value) value { return v.sliced(axis, start, count, step) })
}
