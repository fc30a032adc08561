package loop

import (
	"slices"

	"libtfgo/runtime/base/tensor"
)

// View picks the elements of an array out of some memory.
type View struct {
	Dims tensor.Shape
	// Strides are in elements. Zero repeats, and a negative one reverses.
	Strides []int
}

// Whole returns the view of all the elements of a tensor.
func Whole(shape tensor.Shape) View { return View{shape, shape.Strides()} }

// broadcastStrides returns the strides for a shape of some rank to which v broadcasts.
func (v View) broadcastStrides(rank int) []int {
	strides := make([]int, rank)
	for back := 1; back <= min(len(v.Dims), rank); back++ {
		if axis := len(v.Dims) - back; v.Dims[axis] != 1 {
			strides[rank-back] = v.Strides[axis]
		}
	}
	return strides
}

// Count returns the number of elements.
func (v View) Count() int { return v.Dims.Count() }

// Merged returns the same elements in the same order, with the fewest dimensions.
func (v View) Merged() (m View) {
	for axis, size := range v.Dims {
		stride := v.Strides[axis]
		switch last := len(m.Dims) - 1; {
		case size == 1:
		case last >= 0 && m.Strides[last] == size*stride:
			m.Dims[last], m.Strides[last] = m.Dims[last]*size, stride
		default:
			m.Dims, m.Strides = append(m.Dims, size), append(m.Strides, stride)
		}
	}
	return m
}

// IsDense reports whether the elements lie together in row-major order.
func (v View) IsDense() bool {
	next := 1
	for axis, size := range slices.Backward(v.Dims) {
		if size != 1 && v.Strides[axis] != next {
			return v.Count() == 0
		}
		next *= size
	}
	return true
}

// Innermost returns the size and the stride of the last dimension of a merged view.
func (v View) Innermost() (size, stride int) {
	if len(v.Dims) == 0 {
		return 1, 1
	}
	return v.Dims[len(v.Dims)-1], v.Strides[len(v.Dims)-1]
}

// DistanceTo returns how many elements from the first one the element with that row-major index lies.
func (v *View) DistanceTo(index int) (distance int) {
	for axis := len(v.Dims) - 1; axis > 0; axis-- {
		distance += index % v.Dims[axis] * v.Strides[axis]
		index /= v.Dims[axis]
	}
	if len(v.Dims) == 0 {
		return 0
	}
	return distance + index*v.Strides[0]
}
