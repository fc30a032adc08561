package lower

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// A sort finds the order of each row, and gathers every operand by it. It is always stable.

func lowerSort(b *builder, in *hlo.Instruction, x []Value) []Value {
	if x[0].Count() <= 1 {
		return x
	}
	axisLast := append(hlo.OtherAxes(len(x[0].Dims), in.Axes()), in.Axes()...)
	x = each(x, func(v Value) Value { return b.dense(v.transposed(axisLast)) })
	var distances Value
	if key, descending, ok := b.sortKey(in.Called[0], x); ok {
		distances = b.fromRowStarts(b.rank(key, key.Dims[len(key.Dims)-1], descending), key.Dims)
	} else {
		comparing := b.block(func() []Value {
			left, right := b.given(tensor.Int64), b.given(tensor.Int64)
			return b.inline(in.Called[0], interleave(b.elementsAt(x, left), b.elementsAt(x, right)), false)
		})
		rowLength := x[0].Dims[len(axisLast)-1:]
		n := &Node{Kernel: program.Sort, DType: tensor.Int64, Params: rowLength, Blocks: []*Region{comparing}}
		distances = b.add(n, x[0].Dims...)
	}
	return each(b.elementsAt(x, distances), func(v Value) Value { return v.untransposed(axisLast) })
}

// elementsAt picks single elements of dense arrays.
func (b *builder) elementsAt(arrays []Value, distances Value) []Value {
	return each(arrays, func(v Value) Value { return b.gather(v.with(nil, nil), distances) })
}

func interleave(left, right []Value) (pairs []Value) {
	for i := range left {
		pairs = append(pairs, left[i], right[i])
	}
	return pairs
}

// sortKey finds the key of a comparator that is key(left) < key(right), or the reverse. As equal nodes are made only
// once, it is enough to compare what the comparator makes of the arrays, of others, and of both.
func (b *builder) sortKey(c *hlo.Computation, arrays []Value) (key Value, descending, ok bool) {
	if !b.isLanewise(c) {
		return key, false, false
	}
	others := each(arrays, b.unknown)
	var sides [][]Value
	for _, pair := range [][2][]Value{{arrays, arrays}, {others, others}, {arrays, others}} {
		result := b.mapOver(c, interleave(pair[0], pair[1]))[0]
		if !result.Node.applies(prim.OpLess) || !result.IsWhole() {
			return key, false, false
		}
		sides = append(sides, result.Node.Inputs)
	}
	key, other, mixed := sides[0][0], sides[1][0], sides[2]
	descending = mixed[0].SameAs(other) && mixed[1].SameAs(key)
	ok = key.SameAs(sides[0][1]) && (descending || mixed[0].SameAs(key) && mixed[1].SameAs(other))
	return b.reshape(key, arrays[0].Dims...), descending, ok
}

// rank returns where in its row each of the first count keys in order is.
func (b *builder) rank(keys Value, count int, descending bool) Value {
	direction := 0
	if descending {
		direction = 1
	}
	dims := append(slices.Clone(keys.Dims[:len(keys.Dims)-1]), count)
	n := &Node{Kernel: program.Rank, DType: tensor.Int64, Inputs: []Value{b.dense(keys)}, Params: []int{count, direction}}
	return b.add(n, dims...)
}

// fromRowStarts turns places in the rows of a dense array into distances from its start.
func (b *builder) fromRowStarts(places Value, dims tensor.Shape) Value {
	last := len(dims) - 1
	flat := []int{dims[:last].Count(), places.Dims[last]}
	starts := b.with(prim.OpMul, b.iota(flat, 0), int64(dims[last]))
	return b.reshape(b.apply(prim.OpAdd, b.reshape(places, flat...), starts), places.Dims...)
}

func lowerTopK(b *builder, in *hlo.Instruction, operands []Value) []Value {
	x := b.dense(operands[0])
	keys := b.totalOrder(x)
	if keys.DType == tensor.Bool {
		keys = keys.unsigned()
	}
	places := b.rank(keys, int(in.K), in.Largest)
	return append(b.elementsAt([]Value{x}, b.fromRowStarts(places, x.Dims)), b.cast(places, tensor.Int32))
}
