package resource

import (
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Variable is a tensor that can be replaced or changed. A value that has been read never changes: an update copies
// it first if anyone else still holds it. The zero Variable is uninitialized.
type Variable struct {
	// DType and Shape are what the variable was declared to hold, if anything. They never change.
	DType tensor.DType
	Shape tensor.Partial

	mutex sync.RWMutex
	// At most one of value and stowed is set.
	value   *tensor.Tensor
	stowed  *Stowed
	closed  bool
	version atomic.Uint64
	// layout grows when the dtype or the shape of the value changes.
	layout   atomic.Uint64
	watchers watchers
}

// NewVariable returns an uninitialized variable.
func NewVariable() *Variable { return new(Variable) }

// Kind implements Resource.
func (*Variable) Kind() string { return "variable" }

// Close implements Resource.
func (v *Variable) Close() {
	v.mutex.Lock()
	value := v.swap(nil)
	v.closed = true
	v.mutex.Unlock()
	v.announce()
	value.Release()
}

// Version returns a number that grows with every change.
func (v *Variable) Version() uint64 { return v.version.Load() }

// LayoutVersion returns a number that grows whenever the value gets another dtype or shape.
func (v *Variable) LayoutVersion() uint64 { return v.layout.Load() }

// Layout returns the dtype and the shape of the value. The dtype is Invalid if there is none.
func (v *Variable) Layout() (tensor.DType, tensor.Shape) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	dtype, shape := v.presentLayout()
	return dtype, slices.Clone(shape)
}

func (v *Variable) presentLayout() (tensor.DType, tensor.Shape) {
	switch {
	case v.stowed != nil:
		return v.stowed.DType, v.stowed.Shape
	case v.value != nil:
		return v.value.DType(), v.value.Shape()
	}
	return tensor.Invalid, nil
}

// Read returns a new reference to the value, or nil if there is none. It throws if memory runs out.
func (v *Variable) Read() *tensor.Tensor {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	switch {
	case v.stowed != nil:
		return v.stowed.read()
	case v.value != nil:
		return v.value.Retain()
	}
	return nil
}

// swap stores a value, and returns the reference that the caller must release: the old value or, if the variable is
// closed, the new one. The caller must hold the mutex.
func (v *Variable) swap(value *tensor.Tensor) *tensor.Tensor {
	v.version.Add(1)
	if v.closed {
		return value
	}
	dtype, shape := v.presentLayout()
	if value == nil || value.DType() != dtype || !value.Shape().Equal(shape) {
		v.layout.Add(1)
	}
	dropped := v.value
	v.stowed.Release()
	v.value, v.stowed = value, nil
	return dropped
}

// Assign replaces the value, and takes over the caller's reference to it.
func (v *Variable) Assign(value *tensor.Tensor) {
	v.mutex.Lock()
	value = v.swap(value)
	v.mutex.Unlock()
	v.announce()
	value.Release() // Outside the lock: it may run a caller's deallocator.
}

// ReadRef returns a new reference to the value of the reference variable that an edge carries. Such an edge holds a
// resource scalar, whatever its dtype says. The value of a reference to a table or a queue is its container and name.
func ReadRef(ref *tensor.Tensor) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	h := tensor.Data[tensor.Object](ref)[0].(*Handle)
	if variable, err := Get[*Variable](h); err == nil {
		if value := variable.Read(); value != nil {
			return value, nil
		}
	} else if h.held.Load() != nil {
		return tensor.Vector(h.Container, h.Name), nil
	}
	return nil, status.Errorf(status.FailedPrecondition, "attempting to use the uninitialized variable %v", h)
}
