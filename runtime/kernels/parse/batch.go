package parse

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

// batch is the examples of one run. They are read in two passes: the first finds and counts the wanted features, and
// the second decodes them straight into outputs of the right size.
type batch struct {
	*op.Call
	examples, names []string
	// shape is that of the serialized input: empty for a single example.
	shape tensor.Shape
}

func newBatch(c *op.Call, names []string) *batch {
	return &batch{c, op.In[string](c, 0), names, c.In(0).Shape()}
}

// fail throws an error about a feature of an example.
func (b *batch) fail(example int, key, format string, args ...any) {
	name := ""
	if example < len(b.names) {
		name = " (" + b.names[example] + ")"
	}
	status.Refusef("example %d%s, feature %q: "+format, append([]any{example, name, key}, args...)...)
}

// key is a feature that is wanted.
type key struct {
	name  string
	dtype tensor.DType
}

// scan calls found for each example and key, in parallel, with the last entry of that name in one of the example's
// maps.
func (b *batch) scan(number protowire.Number, keys []key, found func(example, k int, value string, present bool)) {
	slots, slotOf := make(map[string]int, len(keys)), make([]int, len(keys))
	for k, key := range keys {
		if _, seen := slots[key.name]; !seen {
			slots[key.name] = k
		}
		slotOf[k] = slots[key.name]
	}
	b.Team().For(len(b.examples), parallel.Grain(256*(1+len(keys))), func(start, end int) {
		values, present := make([]string, len(keys)), make([]bool, len(keys))
		note := func(name, value string) {
			if slot, wanted := slots[name]; wanted {
				values[slot], present[slot] = value, true
			}
		}
		for example := start; example < end; example++ {
			clear(values)
			clear(present)
			if err := eachEntry(b.examples[example], number, note); err != nil {
				status.Refusef("could not parse example %d, %.60q: %v", example, b.examples[example], err)
			}
			for k, slot := range slotOf {
				found(example, k, values[slot], present[slot])
			}
		}
	})
}

// read checks a Feature and counts its values.
func (b *batch) read(example int, key key, feature string) valueList {
	list, err := readFeature(feature)
	if err != nil {
		b.fail(example, key.name, "%v", err)
	}
	if list.dtype != tensor.Invalid && list.dtype != key.dtype {
		b.fail(example, key.name, "expected values of %v, got %v", key.dtype, list.dtype)
	}
	return list
}

// column is the lists of one key: one for each example or, in a feature list, for each step of each example.
type column struct {
	key
	lists []valueList
}

func (b *batch) features(keys []key) []column {
	status.Check(buffer.Check(len(keys), 32*len(b.examples)))
	columns := make([]column, len(keys))
	for k, key := range keys {
		columns[k] = column{key, make([]valueList, len(b.examples))}
	}
	b.scan(featuresField, keys, func(example, k int, feature string, _ bool) {
		columns[k].lists[example] = b.read(example, keys[k], feature)
	})
	return columns
}

// decodeInto stores list i at the offset that place gives.
func (b *batch) decodeInto(out *tensor.Tensor, lists []valueList, place func(i int) int) {
	b.Team().For(len(lists), parallel.Grain(32+8*out.Count()/max(len(lists), 1)), func(start, end int) {
		for i := start; i < end; i++ {
			lists[i].decode(out, place(i))
		}
	})
}

// emitValues makes output o all the values. It returns where each list starts, and the length of the longest.
func (b *batch) emitValues(o int, col column) (splits []int, longest int) {
	splits = make([]int, len(col.lists)+1)
	for i, list := range col.lists {
		splits[i+1], longest = splits[i]+list.count, max(longest, list.count)
	}
	b.decodeInto(b.Allocate(o, splits[len(col.lists)]), col.lists, func(i int) int { return splits[i] })
	return splits, longest
}

// emitSparse fills the three outputs of a sparse tensor. The lists lie in a grid of the given shape, and locate gives
// the position of one, of which only the last coordinates are used if the grid has fewer.
func (b *batch) emitSparse(
	indicesAt, valuesAt, shapeAt int, col column, grid tensor.Shape, locate func(list int) [2]int,
) {
	splits, longest := b.emitValues(valuesAt, col)
	indices := emit.Room[int](b.Call, indicesAt, splits[len(col.lists)], len(grid)+1)
	for i, list := range col.lists {
		position, points := locate(i), indices[splits[i]*(len(grid)+1):]
		for j := range list.count {
			switch len(grid) {
			case 0:
				points[j] = j
			case 1:
				points[2*j], points[2*j+1] = position[1], j
			default:
				points[3*j], points[3*j+1], points[3*j+2] = position[0], position[1], j
			}
		}
	}
	emit.Ints(b.Call, shapeAt, append(slices.Clip(grid), longest)...)
}

// emitExampleSplits fills an output that divides values between the examples. For a single example it is empty.
func (b *batch) emitExampleSplits(o int, splits []int) {
	if len(b.shape) == 0 {
		splits = nil
	}
	emit.Ints(b.Call, o, splits...)
}

// emitFixed makes output o a tensor with the same number of values for each example.
func (b *batch) emitFixed(o int, col column, shape tensor.Shape, fallback *tensor.Tensor) {
	size := shape.Count()
	for example, list := range col.lists {
		switch missing := list.dtype == tensor.Invalid; {
		case missing && fallback.Count() == 0:
			b.fail(example, col.name, "it is required but could not be found, and has no default")
		case !missing && list.count != size:
			b.fail(example, col.name, "the shape %v needs %d values, got %d", shape, size, list.count)
		}
	}
	out := b.Allocate(o, slices.Concat(b.shape, shape)...)
	for example, list := range col.lists {
		if list.dtype == tensor.Invalid {
			tensor.Copy(out, example*size, fallback, 0, size)
		}
	}
	b.decodeInto(out, col.lists, func(example int) int { return example * size })
}

// emitPadded makes output o a tensor with any number of rows of a shape for each example, padded to the most.
func (b *batch) emitPadded(o int, col column, row tensor.Shape, padding *tensor.Tensor) {
	size, longest := row.Count(), 0
	for example, list := range col.lists {
		if list.count > 0 && (size == 0 || list.count%size != 0) {
			b.fail(example, col.name, "%d values are not a whole number of rows of shape %v", list.count, row)
		}
		longest = max(longest, list.count)
	}
	out := b.Allocate(o, slices.Concat(b.shape, tensor.Shape{longest / max(size, 1)}, row)...)
	emit.Repeat(out, 0, out.Count(), padding)
	b.decodeInto(out, col.lists, func(example int) int { return example * longest })
}
