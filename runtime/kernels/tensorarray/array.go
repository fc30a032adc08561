// Package tensorarray holds the state that the loops of TensorFlow 1 keep for one run: tensor arrays and stacks.
package tensorarray

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/op"
)

// slot is one element of an array. It is written at most once, except in a gradient, and never after it is read.
type slot struct {
	value *tensor.Tensor
	// shape is known once the slot is written, or its counterpart in the forward array is.
	shape         tensor.Partial
	read, cleared bool
}

// array is a tensor array. Callers of its methods, other than Close, must hold its lock.
type array struct {
	dtype tensor.DType
	// identical makes the first write decide the shape of all elements.
	identical, clearsOnRead bool
	// sums makes a write add to an earlier one, as in a gradient.
	sums bool

	mutex         sync.Mutex
	shape         tensor.Partial // Of each element.
	size          int
	slots         map[int]slot
	grows, closed bool
	summed        bool
	// packedSize is how many elements the last split or unpack wrote. A gradient joins only that many.
	packedSize int
	// gradients holds the handle of a gradient array for each source. A source names one computation of gradients.
	gradients map[string]*tensor.Tensor
}

const neverPacked = -1

// Kind implements resource.Resource.
func (*array) Kind() string { return "tensor array" }

// Close implements resource.Resource.
func (a *array) Close() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.clear()
	for _, handle := range a.gradients {
		handle.Release()
	}
	a.gradients = nil
}

func (a *array) clear() {
	for _, s := range a.slots {
		s.value.Release()
	}
	a.slots, a.closed = nil, true
}

func (a *array) checkDType(dtype tensor.DType) {
	if dtype != a.dtype {
		status.Refusef("the array holds %v, and is used with the wrong dtype %v", a.dtype, dtype)
	}
}

func (a *array) checkIndex(index int) {
	if uint(index) >= uint(a.size) {
		status.Refusef("index %d is out of range for an array of size %d", index, a.size)
	}
}

// reach grows the array to a size, if it may grow.
func (a *array) reach(size int) {
	if a.grows {
		a.size = max(a.size, size)
	}
}

func (a *array) refine(shape tensor.Partial) {
	merged, agree := a.shape.Merge(shape)
	if !agree {
		status.Refusef("the shape %v is incompatible with the array's element shape %v", shape, a.shape)
	}
	a.shape = merged
}

func (a *array) write(c *op.Call, index int, value *tensor.Tensor) {
	a.checkDType(value.DType())
	a.reach(index + 1)
	a.checkIndex(index)
	shape := a.shape
	if !shape.Ranked || !shape.Dims.Equal(value.Shape()) {
		shape = tensor.Ranked(slices.Clone(value.Shape()))
		if a.identical || !a.shape.Admits(shape.Dims) {
			a.refine(shape)
		}
	}
	switch old := a.slots[index]; {
	case old.read:
		status.Refusef("cannot write to index %d, because it has already been read", index)
	case old.shape.Ranked && !a.sums:
		status.Refusef("cannot write to index %d, because it has already been written", index)
	case !old.shape.Admits(shape.Dims):
		status.Refusef("cannot add a value of shape %v to index %d, whose shape is %v", shape, index, old.shape)
	case old.value == nil:
		a.slots[index] = slot{value: value.Keep(), shape: shape}
	default:
		a.slots[index], a.summed = slot{value: algebra.Sum(c.Team(), old.value, value), shape: shape}, true
		old.value.Release()
	}
}

// take reads an element, which lasts until the kernel ends. The value is nil where it is zeros.
func (a *array) take(c *op.Call, index int) (*tensor.Tensor, tensor.Shape) {
	if !a.sums || index < 0 { // The gradient of an element past the end is zero.
		a.checkIndex(index)
	}
	s := a.slots[index]
	if s.cleared {
		status.Refusef(
			"cannot read index %d twice, because it was cleared after the first read: set clear_after_read to false", index)
	}
	value, shape := s.value, s.shape
	if !shape.Ranked {
		shape = a.shape
	}
	if !shape.Known() {
		status.Refusef("cannot read index %d as zeros: it was never written, and the element shape %v is not fully defined",
			index, shape)
	}
	if value != nil {
		c.Own(value)
		if !a.clearsOnRead {
			value.Retain()
		}
	}
	s.read = true
	if a.clearsOnRead {
		s.value, s.cleared = nil, true
	}
	a.slots[index] = s
	return value, shape.Dims
}

// joinedSize returns how many elements a pack or a concatenation takes.
func (a *array) joinedSize() int {
	if a.sums && a.packedSize != neverPacked {
		return a.packedSize
	}
	return a.size
}

// newGradient returns an array of zeros in the shapes of a's elements, after the given leading axes.
func (a *array) newGradient(leading tensor.Shape) *array {
	extended := func(shape tensor.Partial) tensor.Partial {
		if len(leading) > 0 && shape.Ranked {
			shape.Dims = slices.Concat(leading, shape.Dims)
		}
		return shape
	}
	gradient := &array{
		dtype: a.dtype, identical: a.identical, clearsOnRead: true, sums: true,
		shape: extended(a.shape), size: a.size, slots: make(map[int]slot, len(a.slots)), packedSize: a.packedSize,
	}
	for index, s := range a.slots {
		gradient.slots[index] = slot{shape: extended(s.shape)}
	}
	return gradient
}
