package compile

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// A sort finds the order of each row, and gathers every operand by it. It is always stable.

func lowerSort(b *builder, in *hlo.Instruction, x []value) []value {
	if x[0].Count() <= 1 {
		return x
	}
	axisLast := append(hlo.OtherAxes(len(x[0].Dims), in.Axes()), in.Axes()...)
	x = each(x, func(v value) value { return b.dense(v.transposed(axisLast)) })
	var distances value
	if key, descending, ok := b.sortKey(in.Called[0], x); ok {
		distances = b.fromRowStarts(b.rank(key, key.Dims[len(key.Dims)-1], descending), key.Dims)
	} else {
		comparing := b.block(func() []value {
			left, right := b.given(tensor.Int64), b.given(tensor.Int64)
			return b.inline(in.Called[0], interleave(b.elementsAt(x, left), b.elementsAt(x, right)), false)
		})
		distances = b.add(&node{kernel: kernelSort, dtype: tensor.Int64, params: x[0].Dims[len(axisLast)-1:], blocks: []*region{comparing}}, x[0].Dims...)
	}
	return each(b.elementsAt(x, distances), func(v value) value { return v.untransposed(axisLast) })
}

// elementsAt picks single elements of dense arrays.
func (b *builder) elementsAt(arrays []value, distances value) []value {
	return each(arrays, func(v value) value { return b.gather(v.with(nil, nil), distances) })
}

func interleave(left, right []value) (pairs []value) {
	for i := range left {
		pairs = append(pairs, left[i], right[i])
	}
	return pairs
}

// sortKey finds the key of a comparator that is key(left) < key(right), or the reverse. As equal nodes are made only
// once, it is enough to compare what the comparator makes of the arrays, of others, and of both.
func (b *builder) sortKey(c *hlo.Computation, arrays []value) (key value, descending, ok bool) {
	if !b.isLanewise(c) {
		return key, false, false
	}
	others := each(arrays, b.unknown)
	var sides [][]value
	for _, pair := range [][2][]value{{arrays, arrays}, {others, others}, {arrays, others}} {
		result := b.mapOver(c, interleave(pair[0], pair[1]))[0]
		if result.node.function() != fnLess || !result.isWhole() {
			return key, false, false
		}
		sides = append(sides, result.node.inputs)
	}
	key, other, mixed := sides[0][0], sides[1][0], sides[2]
	descending = mixed[0].sameAs(other) && mixed[1].sameAs(key)
	ok = key.sameAs(sides[0][1]) && (descending || mixed[0].sameAs(key) && mixed[1].sameAs(other))
	return b.reshape(key, arrays[0].Dims...), descending, ok
}

// rank returns where in its row each of the first count keys in order is.
func (b *builder) rank(keys value, count int, descending bool) value {
	direction := 0
	if descending {
		direction = 1
	}
	dims := append(slices.Clone(keys.Dims[:len(keys.Dims)-1]), count)
	return b.add(&node{kernel: kernelRank, dtype: tensor.Int64, inputs: []value{b.dense(keys)}, params: []int{count, direction}}, dims...)
}

// fromRowStarts turns places in the rows of a dense array into distances from its start.
func (b *builder) fromRowStarts(places value, dims tensor.Shape) value {
	last := len(dims) - 1
	flat := []int{dims[:last].Count(), places.Dims[last]}
	return b.reshape(b.apply(fnAdd, b.reshape(places, flat...), b.with(fnMul, b.iota(flat, 0), int64(dims[last]))), places.Dims...)
}

func lowerTopK(b *builder, in *hlo.Instruction, operands []value) []value {
	x := b.dense(operands[0])
	keys := b.totalOrder(x)
	if keys.dtype == tensor.Bool {
		keys = keys.unsigned()
	}
	places := b.rank(keys, int(in.K), in.Largest)
	return append(b.elementsAt([]value{x}, b.fromRowStarts(places, x.Dims)), b.cast(places, tensor.Int32))
}
