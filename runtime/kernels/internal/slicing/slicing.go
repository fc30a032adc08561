// Package slicing reads the index expressions of StridedSlice and its relatives.
package slicing

import (
	"math/bits"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Slicer reads an index expression, such as x[1, ::-1, ..., newaxis], as the ops of the StridedSlice family take it.
// Each item of the expression is an element of inputs 1 to 3 and a bit of each mask.
type Slicer struct{ openBegin, openEnd, ellipsis, newAxis, shrink uint32 }

const (
	sliceBegin = 1 + iota
	sliceEnd
	sliceStrides

	maxSliceItems = 31
)

// New reads the attributes begin_mask, end_mask, ellipsis_mask, new_axis_mask and shrink_axis_mask.
func New(a *op.Attrs) Slicer {
	mask := func(name string) uint32 { return uint32(a.Int(name + "_mask")) }
	return Slicer{mask("begin"), mask("end"), mask("ellipsis"), mask("new_axis"), mask("shrink_axis")}
}

// Resolve returns the shape of the slice of a tensor of the given shape, or throws. When the op runs, it also returns
// where the slice's elements are, without the tensor.
func (k Slicer) Resolve(s *op.Shapes, input tensor.Shape) (tensor.Shape, prim.Strided) {
	items := k.countItems(s)
	used := uint32(1)<<items - 1
	ellipsis := k.ellipsis & used
	newAxes := k.newAxis & used &^ ellipsis
	skipped := len(input) - items + bits.OnesCount32(newAxes|ellipsis)
	if skipped < 0 {
		status.Refusef("%d indexes are too many for the shape %v", len(input)-skipped, input)
	}
	if ellipsis == 0 {
		ellipsis = 1 << items
	}
	begins, ends, steps := sliceBounds(s, sliceBegin), sliceBounds(s, sliceEnd), sliceBounds(s, sliceStrides)
	shape, view := s.Dims(len(input) + items)[:0], prim.Strided{Strides: s.Dims(len(input) + items)[:0]}
	axis := 0
	stride := func() int { return input[axis+1:].Count() }
	keep := func(size, stride int) { shape, view.Strides = append(shape, size), append(view.Strides, stride) }
	for item := range items + 1 {
		switch bit := uint32(1) << item; {
		case ellipsis&bit != 0:
			for end := axis + skipped; axis < end; axis++ {
				keep(input[axis], stride())
			}
		case item == items:
		case newAxes&bit != 0:
			keep(1, 0)
		case k.shrink&bit != 0:
			view.Offset += sliceIndex(input[axis], axis, begins.at(item), steps.at(item)) * stride()
			axis++
		default:
			begin, end, step := begins.at(item), ends.at(item), steps.at(item)
			begin.open, end.open = k.openBegin&bit != 0, k.openEnd&bit != 0
			first, count := sliceRange(input[axis], axis, begin, end, step)
			view.Offset += first * stride()
			keep(count, step.value*stride())
			axis++
		}
	}
	return shape, view
}

func (k Slicer) countItems(s *op.Shapes) int {
	items := tensor.Unknown
	for i := sliceBegin; i <= sliceStrides; i++ {
		count := s.Ranked(i, 1)[0]
		if !tensor.SizesMatch(items, count) {
			status.Refusef("begin, end and strides must have one length, got %d and %d", items, count)
		}
		items = max(items, count)
	}
	switch {
	case items == tensor.Unknown:
		status.Throw(op.ErrNotKnown)
	case items > maxSliceItems:
		status.Refusef("a slice has %d indexes, and the limit is %d", items, maxSliceItems)
	case bits.OnesCount32(k.ellipsis) > 1:
		status.Refusef("a slice may have one ellipsis, and ellipsis_mask is %#b", k.ellipsis)
	}
	return items
}

// bound is a begin, an end or a step. An open one was left out, and its value does not count.
type bound struct {
	value       int
	known, open bool
}

// bounds holds the values of one input, or is nil if they are not known.
type bounds []int

func sliceBounds(s *op.Shapes, i int) bounds {
	if !s.Known(i) {
		return nil
	}
	return s.Ints(i)
}

func (b bounds) at(item int) bound {
	if b == nil {
		return bound{}
	}
	return bound{value: b[item], known: true}
}

// sliceIndex returns the one index that an item picks on an axis of the given size.
func sliceIndex(size, axis int, index, step bound) int {
	if step.known && step.value <= 0 {
		status.Refusef("the stride of the single index on axis %d must be positive, got %d", axis, step.value)
	}
	if size != tensor.Unknown && index.known && (index.value < -size || index.value >= size) {
		status.Refusef("index %d is out of bounds for axis %d, whose size is %d", index.value, axis, size)
	}
	if index.value < 0 {
		return index.value + size
	}
	return index.value
}

// sliceRange returns the first index that an item picks on an axis of the given size, and how many it picks.
func sliceRange(size, axis int, begin, end, step bound) (first, count int) {
	if step.known && step.value == 0 {
		status.Refusef("the stride on axis %d must not be zero", axis)
	}
	if size == tensor.Unknown || !step.known || !begin.known && !begin.open || !end.known && !end.open {
		return 0, tensor.Unknown
	}
	from, to := 0, size
	if step.value < 0 {
		from, to = size-1, -1
	}
	place := func(b bound, open int) int {
		if b.open {
			return open
		}
		if b.value < 0 {
			b.value += size
		}
		return min(max(b.value, min(from, to)), max(from, to))
	}
	first = place(begin, from)
	span := place(end, to) - first
	if span == 0 || (span < 0) != (step.value < 0) {
		return 0, 0
	}
	count = span / step.value
	if span%step.value != 0 {
		count++
	}
	return first, count
}

// View returns the shape and the elements of the slice of t.
func (k Slicer) View(c *op.Call, t *tensor.Tensor) (tensor.Shape, prim.Strided) {
	shape, view := k.Resolve(&c.Shapes, t.Shape())
	view.Tensor = t
	return shape, view
}

// Assign overwrites the slice of dst with value, which is broadcast to it.
func (k Slicer) Assign(c *op.Call, dst, value *tensor.Tensor) {
	shape, view := k.View(c, dst)
	if slices.Contains(shape, 0) {
		return
	}
	for own, size := range value.Shape() {
		axis := own + len(shape) - value.Rank()
		if size != 1 && (axis < 0 || size != shape[axis]) {
			status.Refusef("cannot broadcast a value of shape %v to a slice of shape %v", value.Shape(), shape)
		}
	}
	strides := value.Shape().BroadcastStrides(c.Dims(len(shape)))
	prim.Copy(c.Team(), shape, view, prim.Strided{Tensor: value, Strides: strides})
}
