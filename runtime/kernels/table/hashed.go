package table

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/classes"
	"libtfgo/runtime/op"
)

const (
	// lookupCost is the time to find one key, as parallel.Grain counts it.
	lookupCost = 64
	// entrySize is about what an entry takes on the Go heap.
	entrySize = 64
)

// hashed is a store whose entries have no gaps. They are in the order of insertion, except that the last entry takes
// the place of one that is removed.
type hashed[K key] struct {
	*schema
	rows   classes.Index[K]
	values *tensor.Tensor // A matrix with room for more rows, or nil.
}

func newHashed(s *schema) store {
	var empty store = &hashed[int64]{schema: s}
	if s.keyType == tensor.String {
		empty = &hashed[string]{schema: s}
	}
	empty.free()
	return empty
}

// newValues returns a matrix of zeros for tensor.Overwrite.
func (s *schema) newValues(c *op.Call, rows int) *tensor.Tensor {
	return algebra.Zeros(c.Team(), s.valueType, tensor.Shape{rows, s.valueShape.Count()})
}

// emitValues makes output 1 a copy of the first rows of values.
func emitValues(c *op.Call, values *tensor.Tensor, dims ...int) {
	if out := c.Allocate(1, dims...); out.Count() > 0 {
		tensor.Copy(out, 0, values, 0, out.Count())
		out.Seal()
	}
}

func (h *hashed[K]) size() int { return len(h.rows.Keys) }

func (h *hashed[K]) free() {
	h.values.Release()
	h.rows, h.values = classes.NewIndex[K](), nil
}

func (h *hashed[K]) find(c *op.Call, given *tensor.Tensor, rows []int) *tensor.Tensor {
	keys := keysOf[K](c, given)
	c.Team().For(len(keys), parallel.Grain(lookupCost), func(start, end int) {
		h.rows.Find(keys[start:end], rows[start:end])
	})
	return h.values
}

func (h *hashed[K]) reserve(c *op.Call, count int) {
	status.Check(buffer.Check(count, entrySize))
	h.rows.Reserve(count)
	if h.values != nil && count <= h.values.Dim(0) {
		return
	}
	values := h.newValues(c, max(count, 2*h.size()))
	if h.values != nil {
		tensor.Overwrite(values, 0, h.values, 0, h.size()*values.Dim(1))
	}
	h.values.Release()
	h.values = values
}

func (h *hashed[K]) insert(c *op.Call, given, values *tensor.Tensor) {
	keys, width := keysOf[K](c, given), h.valueShape.Count()
	h.reserve(c, h.size()+len(keys))
	const together = 1 << 10
	room := c.IndexRoom(min(together, len(keys)))
	for start := 0; start < len(keys); start += together {
		status.Check(c.Team().Cancel.Err())
		some, filled := keys[start:min(start+together, len(keys))], h.size()
		h.rows.Add(some, room)
		for i, row := range room[:len(some)] {
			if row < filled && h.flavor == immutable && !sameElement(h.values, row, values, start+i) {
				status.Throw(status.Errorf(status.FailedPrecondition,
					"the key %#v has different values, the second at position %d", some[i], start+i))
			}
			tensor.Overwrite(h.values, row*width, values, (start+i)*width, width)
			filled = max(filled, row+1)
		}
	}
}

func sameElement(a *tensor.Tensor, i int, b *tensor.Tensor, j int) bool {
	switch size := a.DType().Size(); {
	case size > 0:
		return bytes.Equal(a.Bytes()[i*size:][:size], b.Bytes()[j*size:][:size])
	case a.DType() == tensor.String:
		return tensor.Data[string](a)[i] == tensor.Data[string](b)[j]
	}
	return tensor.Data[tensor.Object](a)[i] == tensor.Data[tensor.Object](b)[j]
}

func (h *hashed[K]) remove(c *op.Call, given *tensor.Tensor) {
	zeros := c.Own(h.newValues(c, 1))
	for _, key := range keysOf[K](c, given) {
		if row, width := h.rows.Remove(key), zeros.Count(); row >= 0 {
			tensor.Overwrite(h.values, row*width, h.values, h.size()*width, width)
			tensor.Overwrite(h.values, h.size()*width, zeros, 0, width)
		}
	}
}

func (h *hashed[K]) export(c *op.Call) {
	emitKeys(c, h.rows.Keys, h.size())
	emitValues(c, h.values, slices.Concat(tensor.Shape{h.size()}, h.valueShape)...)
}

func (h *hashed[K]) load(c *op.Call, keys, values *tensor.Tensor) {
	h.free()
	h.insert(c, keys, values)
}
