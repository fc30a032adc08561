// Package classes numbers the distinct elements of a tensor, so that ops can compare integers whatever the dtype.
package classes

import (
	"math"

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
		return OfKeys(c, floatKeys(c, tensor.Data[float64](c.Converted(t, tensor.Float64))))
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
		return OfKeys(c, keys)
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

// floatKeys returns integers that are equal where the floats are.
func floatKeys(c *op.Call, values []float64) []int {
	const quietNaN = 0x7ff8 << 48
	keys := c.IndexRoom(len(values))
	for i, value := range values {
		keys[i] = int(math.Float64bits(value))
		if value == 0 {
			keys[i] = 0
		} else if math.IsNaN(value) {
			keys[i] = quietNaN + i
		}
	}
	return keys
}

// OfKeys is Of for a slice.
func OfKeys[K Key](c *op.Call, keys []K) []int {
	const pollEvery, expected = 1 << 16, 1 << 12
	classes, seen := c.IndexRoom(len(keys)), NewIndex[K]()
	seen.Reserve(min(len(keys), expected))
	for start := 0; start < len(keys); start += pollEvery {
		status.Check(c.Team().Cancel.Err())
		seen.Add(keys[start:min(start+pollEvery, len(keys))], classes[start:])
	}
	return classes
}
