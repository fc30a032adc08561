package lower

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// Value is an array while compiling: a view of the memory of a node. Broadcasts, transposes, slices, reversals and
// most reshapes change only the view, and cost nothing when the program runs.
type Value struct {
	Node *Node
	program.View
}

// IsWhole reports whether v is all of its node's elements, in order.
func (v Value) IsWhole() bool {
	return v.Offset == 0 && v.Count() == v.Node.Count && v.DType.Size() == v.Node.DType.Size() && v.IsDense()
}

// SameAs reports whether both are the same elements of one node, in the same order.
func (v Value) SameAs(other Value) bool {
	a, b := v.Merged(), other.Merged()
	return v.Node == other.Node && a.DType == b.DType && a.Offset == b.Offset &&
		a.Dims.Equal(b.Dims) && slices.Equal(a.Strides, b.Strides)
}

// as reads the same bits as another dtype of the same size.
func (v Value) as(dtype tensor.DType) Value {
	v.DType = dtype
	return v
}

func (v Value) with(dims, strides []int) Value {
	v.Dims, v.Strides = dims, strides
	return v
}

// transposed makes axis order[i] of v the axis i.
func (v Value) transposed(order []int) Value {
	return v.with(hlo.Pick(v.Dims, order), hlo.Pick(v.Strides, order))
}

// untransposed makes axis i of v the axis order[i].
func (v Value) untransposed(order []int) Value {
	inverse := make([]int, len(order))
	for i, axis := range order {
		inverse[axis] = i
	}
	return v.transposed(inverse)
}

// broadcast lays the dimensions of v along the given axes of dims, and repeats v along the others.
func (v Value) broadcast(dims []int, axes ...int) Value {
	strides := make([]int, len(dims))
	for i, axis := range axes {
		if v.Dims[i] > 1 {
			strides[axis] = v.Strides[i]
		}
	}
	return v.with(dims, strides)
}

// filling repeats a scalar over dims, and returns any other value as it is.
func (v Value) filling(dims []int) Value {
	if len(v.Dims) > 0 {
		return v
	}
	return v.broadcast(dims)
}

// sliced takes count indexes of an axis, which are step apart.
func (v Value) sliced(axis, start, count, step int) Value {
	v = v.with(slices.Clone(v.Dims), slices.Clone(v.Strides))
	v.Dims[axis] = count
	if count > 0 {
		v.Offset += start * v.Strides[axis] * v.DType.Size()
	}
	if count > 1 {
		v.Strides[axis] *= step
	}
	return v
}

// at takes one index of an axis, and drops the axis.
func (v Value) at(axis, index int) Value {
	v = v.sliced(axis, index, 1, 1)
	return v.with(slices.Delete(v.Dims, axis, axis+1), slices.Delete(v.Strides, axis, axis+1))
}

func (v Value) reversed(axis int) Value { return v.sliced(axis, v.Dims[axis]-1, v.Dims[axis], -1) }

// reshaped gives v other dimensions, if strides can describe the result.
func (v Value) reshaped(dims []int) (_ Value, ok bool) {
	if v.Count() <= 1 {
		return v.with(dims, tensor.Shape(dims).Strides()), true
	}
	runs, strides := v.Merged(), make([]int, len(dims))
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
func each(values []Value, f func(Value) Value) []Value { return slicex.Map(values, f) }

// RepeatsEach reports whether v is all of its node's elements in order, each several times over.
func (v Value) RepeatsEach() (times int, ok bool) {
	m := v.Merged()
	times, stride := m.Innermost()
	if stride != 0 {
		return 0, false
	}
	outer := len(m.Dims) - 1
	return times, v.with(m.Dims[:outer], m.Strides[:outer]).IsWhole()
}
