package lower

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// The generators are those of Salmon and others (2011), as elementwise nodes. They lay out their words as XLA does,
// so a state gives XLA's bits.

func lowerRandomBits(b *builder, in *hlo.Instruction, x []Value) []Value {
	state, shape := x[0], in.Shape.Elements[1]
	if shape.Dims.Count() == 0 {
		return append(x, b.zeros(shape)...)
	}
	generate := b.philoxBits
	if in.RngAlgorithm == hlo.RandomThreeFry {
		generate = b.threeFryBits
	}
	bits, next := generate(state.unstacked(0), shape.Dims, shape.DType.Size() == 8)
	return []Value{b.stack(0, next...), b.cast(bits, unsignedOfSize[shape.DType.Size()]).as(shape.DType)}
}

func (b *builder) halves(x Value) (low, high Value) {
	return b.cast(x, tensor.Uint32), b.cast(b.with(prim.OpShiftRight, x, 32), tensor.Uint32)
}

func (b *builder) joinHalves(low, high Value) Value {
	return b.apply(prim.OpOr, b.cast(low, tensor.Uint64), b.with(prim.OpShiftLeft, b.cast(high, tensor.Uint64), 32))
}

func (b *builder) counters(first Value, count int) Value {
	return b.apply(prim.OpAdd, first, b.iota([]int{count}, 0).unsigned())
}

func (b *builder) threeFry(key, counters Value) (x, y Value) {
	var keys [3]Value
	keys[0], keys[1] = b.halves(key)
	keys[2] = b.with(prim.OpXor, b.apply(prim.OpXor, keys[0], keys[1]), 0x1bd11bda)
	x, y = b.halves(counters)
	x, y = b.apply(prim.OpAdd, x, keys[0]), b.apply(prim.OpAdd, y, keys[1])
	for round := 1; round <= 5; round++ {
		for _, turn := range [2][4]int64{{17, 29, 16, 24}, {13, 15, 26, 6}}[round%2] {
			x = b.apply(prim.OpAdd, x, y)
			rotated := b.apply(prim.OpOr, b.with(prim.OpShiftLeft, y, turn), b.with(prim.OpShiftRight, y, 32-turn))
			y = b.apply(prim.OpXor, x, rotated)
		}
		x = b.apply(prim.OpAdd, x, keys[round%3])
		y = b.apply(prim.OpAdd, y, b.with(prim.OpAdd, keys[(round+1)%3], int64(round)))
	}
	return x, y
}

// threeFryBits lays the two words of a counter side by side along the first even axis, or else the longest.
func (b *builder) threeFryBits(state []Value, dims tensor.Shape, wide bool) (bits Value, next []Value) {
	if len(dims) == 0 {
		bits, next = b.threeFryBits(state, tensor.Shape{1}, wide)
		return bits.at(0, 0), next
	}
	axis, half := slices.IndexFunc(dims, func(size int) bool { return size%2 == 0 }), slices.Clone(dims)
	if axis < 0 {
		axis = slices.Index(dims, slices.Max(dims))
	}
	if !wide {
		half[axis] = (dims[axis] + 1) / 2
	}
	x, y := b.threeFry(state[0], b.reshape(b.counters(state[1], half.Count()), half...))
	next = []Value{state[0], b.with(prim.OpAdd, state[1], int64(half.Count()))}
	if wide {
		return b.joinHalves(x, y), next
	}
	even := slices.Clone(half)
	even[axis] *= 2
	return b.reshape(b.stack(axis+1, x, y), even...).sliced(axis, 0, dims[axis], 1), next
}

func (b *builder) philox(key, low, high Value) []Value {
	var w [4]Value
	w[0], w[1] = b.halves(low)
	w[2], w[3] = b.halves(high)
	key0, key1 := b.halves(key)
	for range 10 {
		firstLow, firstHigh := b.halves(b.with(prim.OpMul, b.cast(w[0], tensor.Uint64), 0xd2511f53))
		secondLow, secondHigh := b.halves(b.with(prim.OpMul, b.cast(w[2], tensor.Uint64), 0xcd9e8d57))
		w = [4]Value{
			b.apply(prim.OpXor, b.apply(prim.OpXor, secondHigh, w[1]), key0), secondLow,
			b.apply(prim.OpXor, b.apply(prim.OpXor, firstHigh, w[3]), key1), firstLow,
		}
		key0, key1 = b.with(prim.OpAdd, key0, 0x9e3779b9), b.with(prim.OpAdd, key1, 0xbb67ae85)
	}
	return w[:]
}

// philoxBits takes a key and a counter of 128 bits. A state of two words has the key as the counter's upper half.
func (b *builder) philoxBits(state []Value, dims tensor.Shape, wide bool) (bits Value, next []Value) {
	key, low, high := state[0], state[1], state[2%len(state)]
	carried := func(sum Value) Value {
		return b.apply(prim.OpAdd, high, b.cast(b.apply(prim.OpLess, sum, low), tensor.Uint64))
	}
	perBlock := 4
	if wide {
		perBlock = 2
	}
	blocks := (dims.Count() + perBlock - 1) / perBlock
	counters, end := b.counters(low, blocks), b.with(prim.OpAdd, low, int64(blocks))
	words := b.philox(key, counters, carried(counters))
	if wide {
		words = []Value{b.joinHalves(words[0], words[1]), b.joinHalves(words[2], words[3])}
	}
	bits = b.reshape(b.stack(1, words...), blocks*perBlock).sliced(0, 0, dims.Count(), 1)
	return b.reshape(bits, dims...), []Value{key, end, carried(end)}[:len(state)]
}
