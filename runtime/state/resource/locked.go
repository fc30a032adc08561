package resource

import (
	"slices"

	"libtfgo/runtime/base/tensor"
)

// Locked is any number of variables that are read and replaced at one instant.
type Locked struct {
	variables []*Variable
	changed   []*Variable
	dropped   []*tensor.Tensor
}

// Lock keeps other readers and writers from the variables, which need not be distinct, until Unlock.
func Lock(variables ...*Variable) *Locked {
	return &Locked{variables: lockAll(slices.Clone(variables))}
}

// Value returns the value of one of the variables without a new reference, or nil if it has none.
func (*Locked) Value(v *Variable) *tensor.Tensor { return v.present() }

// Set replaces the value of one of the variables, and takes over the reference.
func (l *Locked) Set(v *Variable, value *tensor.Tensor) {
	l.changed = append(l.changed, v)
	l.dropped = append(l.dropped, v.swap(value))
}

// Take empties one of the variables, and hands over the reference to its value. Set must follow.
func (*Locked) Take(v *Variable) *tensor.Tensor {
	v.unstow()
	value := v.value
	v.value = nil
	return value
}

// Unlock releases the variables, and tells the watchers of those that have changed.
func (l *Locked) Unlock() {
	for _, v := range l.variables {
		v.mutex.Unlock()
	}
	for _, v := range l.changed {
		v.announce()
	}
	tensor.ReleaseAll(l.dropped) // Outside the locks: it may run a caller's deallocator.
}
