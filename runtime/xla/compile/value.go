package compile

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/hlo"
)

// view picks the elements of an array out of some memory.
type view struct {
	dtype  tensor.DType
	offset int // In bytes.
	loop.View
}

func denseView(dtype tensor.DType, dims ...int) view {
	return view{dtype: dtype, View: loop.View{Dims: dims, Strides: tensor.Shape(dims).Strides()}}
}

func (v view) bytes() int { return v.Count() * v.dtype.Size() }

// merged returns the same elements in the same order, with the fewest dimensions.
func (v view) merged() view {
	v.View = v.Merged()
	return v
}

// value is an array while compiling: a view of the memory of a node. Broadcasts, transposes, slices, reversals and
// most reshapes change only the view, and cost nothing when the program runs.
type value struct {
	node *node
	view
}

// isWhole reports whether v is all of its node's elements, in order.
func (v value) isWhole() bool {
	return v.offset == 0 && v.Count() == v.node.count && v.dtype.Size() == v.node.dtype.Size() && v.IsDense()
}

func (v value) sameAs(other value) bool {
	a, b := v.merged(), other.merged()
	return v.node == other.node && a.dtype == b.dtype && a.offset == b.offset && a.Dims.Equal(b.Dims) && slices.Equal(a.Strides, b.Strides)
}

// as reads the same bits as another dtype of the same size.
func (v value) as(dtype tensor.DType) value {
	v.dtype = dtype
	return v
}

func (v value) with(dims, strides []int) value {
	v.Dims, v.Strides = dims, strides
	return v
}

// transposed makes axis order[i] of v the axis i.
func (v value) transposed(order []int) value {
	return v.with(hlo.Pick(v.Dims, order), hlo.Pick(v.Strides, order))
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
		if v.Dims[i] > 1 {
			strides[axis] = v.Strides[i]
		}
	}
	return v.with(dims, strides)
}

// filling repeats a scalar over dims, and returns any other value as it is.
func (v value) filling(dims []int) value {
	if len(v.Dims) > 0 {
		return v
	}
	return v.broadcast(dims)
}

// sliced takes count indexes of an axis, which are step apart.
func (v value) sliced(axis, start, count, step int) value {
	v = v.with(slices.Clone(v.Dims), slices.Clone(v.Strides))
	v.Dims[axis] = count
	if count > 0 {
		v.offset += start * v.Strides[axis] * v.dtype.Size()
	}
	if count > 1 {
		v.Strides[axis] *= step
	}
	return v
}

// at takes one index of an axis, and drops the axis.
func (v value) at(axis, index int) value {
	v = v.sliced(axis, index, 1, 1)
	return v.with(slices.Delete(v.Dims, axis, axis+1), slices.Delete(v.Strides, axis, axis+1))
}

func (v value) reversed(axis int) value { return v.sliced(axis, v.Dims[axis]-1, v.Dims[axis], -1) }

// reshaped gives v other dimensions, if strides can describe the result.
func (v value) reshaped(dims []int) (_ value, ok bool) {
	if v.Count() <= 1 {
		return v.with(dims, tensor.Shape(dims).Strides()), true
	}
	runs, strides := v.merged(), make([]int, len(dims))
	run := len(runs.Dims) - 1
	for axis, size := range slices.Backward(dims) {
		if runs.Dims[run] == 1 && run > 0 {
			run--
		}
		if runs.Dims[run]%size != 0 {
			return v, false
		}
		strides[axis] = runs.Strides[run]
		runs.Dims[run], runs.Strides[run] = runs.Dims[run]/size, runs.Strides[run]*size
	}
	return v.with(dims, strides), true
}

// each returns the results of f for all the values.
//
//go:noinline
func each(values []value, f func(value) value) []value { return slicex.Map(values, f) }
