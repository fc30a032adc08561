package resource

import (
	"cmp"
	"slices"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// ErrUninitialized is the error for using a variable that has no value.
var ErrUninitialized = status.Errorf(status.FailedPrecondition, "attempting to use a variable that is not initialized")

// View lets look read the value, with writers kept out. Unlike Read, it never makes a writer copy the value.
// It throws ErrUninitialized if there is no value.
func (v *Variable) View(look func(value *tensor.Tensor)) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	value := v.present()
	if value == nil {
		status.Throw(ErrUninitialized)
	}
	look(value)
}

// ViewAll is View for several variables at once, which need not be distinct. Look gets their values in order.
func ViewAll(variables []*Variable, look func(values []*tensor.Tensor)) {
	locked := inLockingOrder(slices.Clone(variables))
	for _, v := range locked {
		v.mutex.RLock()
	}
	defer func() {
		for _, v := range locked {
			v.mutex.RUnlock()
		}
	}()
	values := slicex.Map(variables, (*Variable).present)
	if slices.Contains(values, nil) {
		status.Throw(ErrUninitialized)
	}
	look(values)
}

// Replace sets the value to the result of next, which is given the present value or nil, with other readers and
// writers kept out. It takes over the reference to the result. If next throws, the value stays.
func (v *Variable) Replace(next func(value *tensor.Tensor) *tensor.Tensor) {
	var dropped *tensor.Tensor
	defer func() { dropped.Release() }()
	v.announce()
	defer v.announce()
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.unstow()
	dropped = v.swap(next(v.value))
}

// Update lets change overwrite the elements of the value, with other readers and writers kept out. It throws
// ErrUninitialized if there is no value.
func (v *Variable) Update(change func(value *tensor.Tensor)) {
	UpdateAll([]*Variable{v}, func() { change(v.value) })
}

// maxUpdatedTogether covers the optimizer with the most state.
const maxUpdatedTogether = 4

// UpdateAll is Update for up to four variables at once, which need not be distinct. Change gets at their values
// through Updating.
func UpdateAll(variables []*Variable, change func()) {
	var shared [maxUpdatedTogether]*tensor.Tensor
	var room [maxUpdatedTogether]*Variable
	for _, v := range variables {
		v.announce() // The watchers let go of the value, so that it can change in place.
	}
	locked := lockAll(append(room[:0], variables...))
	defer func() {
		for _, v := range locked {
			v.mutex.Unlock()
		}
		for _, v := range locked {
			v.announce()
		}
		tensor.ReleaseAll(shared[:]) // Outside the locks: it may run a caller's deallocator.
	}()
	for i, v := range locked {
		v.unstow()
		if v.value == nil {
			status.Throw(ErrUninitialized)
		}
		if !v.value.Exclusive() {
			shared[i], v.value = v.value, status.Must(v.value.Clone())
		}
		v.version.Add(1)
	}
	change()
}

// lockAll locks each variable once, and returns the distinct ones in the same memory.
func lockAll(variables []*Variable) []*Variable {
	variables = inLockingOrder(variables)
	for _, v := range variables {
		v.mutex.Lock()
	}
	return variables
}

// inLockingOrder returns the distinct variables in the same memory. Locking in the order of addresses keeps two callers
// from waiting for each other.
func inLockingOrder(variables []*Variable) []*Variable {
	slices.SortFunc(variables, func(a, b *Variable) int {
		return cmp.Compare(uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(b)))
	})
	return slices.Compact(variables)
}

// Updating returns the value of a variable that the caller is changing within UpdateAll.
func (v *Variable) Updating() *tensor.Tensor { return v.value }
