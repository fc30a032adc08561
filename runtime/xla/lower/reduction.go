package lower

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// combiner joins elements, and is taken to be associative.
type combiner struct {
	// known is the operation that join applies to its one pair of arrays. It is OpCopy if join does anything else.
	known prim.Operation
	join  func(left, right []Value) []Value
}

func (b *builder) combinerOf(c *hlo.Computation) combiner {
	if f, _ := b.recognise(c); f != prim.OpCopy {
		return combiner{f, func(left, right []Value) []Value { return []Value{b.apply(f, left[0], right[0])} }}
	}
	return combiner{join: func(left, right []Value) []Value { return b.mapOver(c, slices.Concat(left, right)) }}
}

// recognise reports whether c is one commutative operation on its two parameters, or returns the second (OpCopy).
func (b *builder) recognise(c *hlo.Computation) (_ prim.Operation, ok bool) {
	if len(c.Parameters) != 2 || !b.isLanewise(c) {
		return prim.OpCopy, false
	}
	pair := each(b.zeros(hlo.Tuple(c.ParameterShapes()...)), b.unknown)
	result := b.inline(c, pair, false)[0]
	if result.SameAs(pair[1]) {
		return prim.OpCopy, true
	}
	dtype := result.DType
	candidates := []prim.Operation{prim.OpAdd, prim.OpMul, prim.OpMin, prim.OpMax, prim.OpAnd, prim.OpOr, prim.OpXor}
	if dtype == tensor.Bool {
		candidates = candidates[4:]
	}
	for _, f := range candidates {
		if f.For(widened(dtype)) != nil &&
			(result.SameAs(b.apply(f, pair[0], pair[1])) || result.SameAs(b.apply(f, pair[1], pair[0]))) {
			return f, true
		}
	}
	return prim.OpCopy, false
}

// accumulating returns the values in the dtype in which they are combined.
func (b *builder) accumulating(c combiner, values []Value) []Value {
	if c.known == prim.OpCopy {
		return values
	}
	return each(values, b.widen)
}

func (b *builder) castTo(shape hlo.Shape, values []Value) []Value {
	results := make([]Value, len(values))
	for i, leaf := range shape.Leaves() {
		results[i] = b.cast(values[i], leaf.DType)
	}
	return results
}

func lowerReduce(b *builder, in *hlo.Instruction, x []Value) []Value {
	c, count := b.combinerOf(in.Called[0]), len(x)/2
	x = b.accumulating(c, x)
	totals := each(x[count:], func(v Value) Value { return v.filling(in.Shape.Leaves()[0].Dims) })
	if x[0].Count() > 0 {
		totals = c.join(totals, b.reduce(c, x[:count], slices.Sorted(slices.Values(in.Axes()))))
	}
	return b.castTo(in.Shape, totals)
}

// reduce joins the elements along some axes, in rising order, of arrays that are not empty.
func (b *builder) reduce(c combiner, arrays []Value, axes []int) []Value {
	x := arrays[0]
	kept := hlo.OtherAxes(len(x.Dims), axes)
	dims := tensor.Shape(hlo.Pick(x.Dims, kept))
	length := x.Count() / dims.Count()
	if join := c.known.For(x.DType); length == 1 || c.known == prim.OpCopy || join == nil || !join.Folds() {
		return b.reduceInPairs(c, each(arrays, func(v Value) Value {
			return b.reshape(v.transposed(slices.Concat(axes, kept)), append([]int{length}, dims...)...)
		}))
	}
	trailing := x.Dims[axes[0]:].Count() == length
	if _, stride := x.Merged().Innermost(); !trailing || length > loop.MaxRow || stride == 0 || isLargeTranspose(x.View) {
		n := &Node{
			Kernel: program.Reduce, DType: x.DType, Inputs: []Value{b.dense(x)},
			Params: append([]int{program.NumberOf(c.known)}, axes...),
		}
		return []Value{b.add(n, dims...)}
	}
	return []Value{
		b.add(&Node{Kernel: Fold, DType: x.DType, Inputs: []Value{x}, Params: []int{program.NumberOf(c.known)}}, dims...),
	}
}

// reduceInPairs halves the first axis again and again. It joins only neighbours, so the order of elements is kept.
func (b *builder) reduceInPairs(c combiner, arrays []Value) []Value {
	var leftOver [][]Value
	for length := arrays[0].Dims[0]; ; length /= 2 {
		if length%2 == 1 {
			leftOver = append(leftOver, each(arrays, func(v Value) Value { return v.at(0, length-1) }))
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

func slicedAll(arrays []Value, axis, start, count, step int) []Value {
	return each(arrays, func(v Value) Value { return v.sliced(axis, start, count, step) })
}
