// Package classes numbers the distinct elements of a tensor, so that ops can compare integers whatever the dtype.
package classes

import (
	"math/bits"
	"math/rand/v2"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Types is the dtypes whose elements have classes.
const Types = tensor.Numbers | 1<<tensor.Bool | 1<<tensor.String

// Of returns a number for each element of t, equal for equal elements. Numbers are given out in order from 0, and
// each NaN gets its own.
func Of(c *op.Call, t *tensor.Tensor) []int {
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		return OfKeys(c, tensor.Data[string](t))
	case dtype.Is(tensor.Floats):
		return OfKeys(c, tensor.Data[float64](c.Converted(t, tensor.Float64)))
	case dtype.Is(tensor.Complexes):
		return OfKeys(c, tensor.Data[complex128](c.Converted(t, tensor.Complex128)))
	case dtype == tensor.Bool:
		t = c.Own(status.Must(t.Bitcast(tensor.Uint8, t.Shape())))
	}
	return ofInts(c, t.AppendInts(c.IndexRoom(t.Count())[:0]))
}

// ofInts replaces each key by its class. If the keys span a small range they index a table, which is faster than
// hashing.
func ofInts(c *op.Call, keys []int) []int {
	const maxSlotsPerKey = 8
	if len(keys) == 0 {
		return keys
	}
	lowest, highest := keys[0], keys[0]
	for _, key := range keys {
		lowest, highest = min(lowest, key), max(highest, key)
	}
	if uint(highest-lowest) >= uint(maxSlotsPerKey*len(keys)) {
		return ofScatteredInts(c, keys)
	}
	seen, count := c.ZeroedIndexes(highest-lowest+1), 0
	for i, key := range keys {
		slot := &seen[key-lowest]
		if *slot == 0 {
			count++
			*slot = count
		}
		keys[i] = *slot - 1
	}
	return keys
}

// ofScatteredInts is ofInts by an open hash table. Its multiplier is random, so that no input is slow every time.
func ofScatteredInts(c *op.Call, keys []int) []int {
	sizeBits := bits.Len(uint(len(keys) + len(keys)/2))
	// A slot holds a class plus one, or zero if it is free.
	slots, distinct := c.ZeroedIndexes(1<<sizeBits), c.IndexRoom(len(keys))[:0]
	multiplier := rand.Uint64() | 1
	for i, key := range keys {
		high, low := bits.Mul64(uint64(key), multiplier)
		at := int((high ^ low) * goldenRatio >> (64 - sizeBits))
		for slots[at] != 0 && distinct[slots[at]-1] != key {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			distinct = append(distinct, key)
			slots[at] = len(distinct)
		}
		keys[i] = slots[at] - 1
	}
	return keys
}

// goldenRatio spreads the low bits of what it multiplies over the high ones.
const goldenRatio = 0x9e3779b97f4a7c15

// OfKeys is Of for a slice.
func OfKeys[K comparable](c *op.Call, keys []K) []int {
	const pollEvery = 1 << 16
	classes, seen := c.IndexRoom(len(keys)), map[K]int{}
	for i, key := range keys {
		if i%pollEvery == 0 {
			status.Check(c.Team().Cancel.Err())
		}
		class, ok := seen[key]
		if !ok {
			class = len(seen)
			seen[key] = class
		}
		classes[i] = class
	}
	return classes
}
