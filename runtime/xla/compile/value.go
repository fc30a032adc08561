package compile

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// view picks the elements of an array out of some memory.
type view struct {
	dtype   tensor.DType
	offset  int // In bytes.
	dims    tensor.Shape
	strides []int // In elements. Zero repeats, and a negative one reverses.
}

func denseView(dtype tensor.DType, dims ...int) view {
	return view{dtype: dtype, dims: dims, strides: tensor.Shape(dims).Strides()}
}

func (v view) count() int { return v.dims.Count() }

func (v view) bytes() int { return v.count() * v.dtype.Size() }

// merged returns the same elements in the same order, with the fewest dimensions.
func (v view) merged() view {
	m := view{dtype: v.dtype, offset: v.offset}
	for axis, size := range v.dims {
		stride := v.strides[axis]
		switch last := len(m.dims) - 1; {
		case size == 1:
		case last >= 0 && m.strides[last] == size*stride:
			m.dims[last], m.strides[last] = m.dims[last]*size, stride
		default:
			m.dims, m.strides = append(m.dims, size), append(m.strides, stride)
		}
	}
	return m
}

// isDense reports whether the elements lie together in row-major order.
func (v view) isDense() bool {
	next := 1
	for axis, size := range slices.Backward(v.dims) {
		if size != 1 && v.strides[axis] != next {
			return v.count() == 0
		}
		next *= size
	}
	return true
}

// innermost returns the size and the stride of the last dimension of a merged view.
func (v view) innermost() (size, stride int) {
	if len(v.dims) == 0 {
		return 1, 1
	}
	return v.dims[len(v.dims)-1], v.strides[len(v.dims)-1]
}

// distanceTo returns how many elements from the first one the element with that row-major index lies.
func (v *view) distanceTo(index int) (distance int) {
	for axis := len(v.dims) - 1; axis > 0; axis-- {
		index, distance = index/v.dims[axis], distance+index%v.dims[axis]*v.strides[axis]
	}
	if len(v.dims) == 0 {
		return 0
	}
	return distance + index*v.strides[0]
}

// value is an array while compiling: a view of the memory of a node. Broadcasts, transposes, slices, reversals and
// most reshapes change only the view, and cost nothing when the program runs.
type value struct {
	node *node
	view
}

// isWhole reports whether v is all of its node's elements, in order.
func (v value) isWhole() bool {
	return v.offset == 0 && v.count() == v.node.count && v.dtype.Size() == v.node.dtype.Size() && v.isDense()
}

func (v value) sameAs(other value) bool {
	a, b := v.merged(), other.merged()
	return v.node == other.node && a.dtype == b.dtype && a.offset == b.offset && a.dims.Equal(b.dims) && slices.Equal(a.strides, b.strides)
}

// as reads the same bits as another dtype of the same size.
func (v value) as(dtype tensor.DType) value {
	v.dtype = dtype
	return v
}

func (v value) with(dims, strides []int) value {
	v.dims, v.strides = dims, strides
	return v
}

// transposed makes axis order[i] of v the axis i.
func (v value) transposed(order []int) value {
	return v.with(hlo.Pick(v.dims, order), hlo.Pick(v.strides, order))
}

// untransposed makes axis i of v the axis order[i].
func (v value) untransposed(order []int) value {
	inverse := make([]int, len(order))
	for i, axis := range order {
		inverse[axis] = i
	}
	return v.transposed(inverse)
}

// broadcast lays the dimensions of v along the given axes of dims, and repeats v along the others.
func (v value) broadcast(dims []int, axes ...int) value {
	strides := make([]int, len(dims))
	for i, axis := range axes {
		if v.dims[i] > 1 {
			strides[axis] = v.strides[i]
		}
	}
	return v.with(dims, strides)
}

// filling repeats a scalar over dims, and returns any other value as it is.
func (v value) filling(dims []int) value {
	if len(v.dims) > 0 {
		return v
	}
	return v.broadcast(dims)
}

// sliced takes count indexes of an axis, which are step apart.
func (v value) sliced(axis, start, count, step int) value {
	v = v.with(slices.Clone(v.dims), slices.Clone(v.strides))
	v.dims[axis] = count
	if count > 0 {
		v.offset += start * v.strides[axis] * v.dtype.Size()
	}
	if count > 1 {
		v.strides[axis] *= step
	}
	return v
}

// at takes one index of an axis, and drops the axis.
func (v value) at(axis, index int) value {
	v = v.sliced(axis, index, 1, 1)
	return v.with(slices.Delete(v.dims, axis, axis+1), slices.Delete(v.strides, axis, axis+1))
}

func (v value) reversed(axis int) value { return v.sliced(axis, v.dims[axis]-1, v.dims[axis], -1) }

// reshaped gives v other dimensions, if strides can describe the result.
func (v value) reshaped(dims []int) (_ value, ok bool) {
	if v.count() <= 1 {
		return v.with(dims, tensor.Shape(dims).Strides()), true
	}
	runs, strides := v.merged(), make([]int, len(dims))
	run := len(runs.dims) - 1
	for axis, size := range slices.Backward(dims) {
		if runs.dims[run] == 1 && run > 0 {
			run--
		}
		if runs.dims[run]%size != 0 {
			return v, false
		}
		strides[axis] = runs.strides[run]
		runs.dims[run], runs.strides[run] = runs.dims[run]/size, runs.strides[run]*size
	}
	return v.with(dims, strides), true
}

// each returns the results of f for all the values.
//
//go:noinline
func each(values []value, f func(value) value) []value { return slicex.Map(values, f) }
