package resource

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Form holds the elements of a tensor in another order, such as that of packed weights.
type Form interface {
	// Restore fills a tensor with the very bits that the form was made from.
	Restore(into *tensor.Tensor)
	Free()
}

// RowForm is a form that can give single rows of its tensor, as for embeddings that the last layer uses too.
type RowForm interface {
	// RestoreRows fills a tensor with some rows. It reports false if restoring the whole would serve better.
	RestoreRows(team parallel.Team, into *tensor.Tensor, rows []int) bool
}

// Stowed is the value of a variable that is kept only as a Form, until someone needs the tensor. It never changes.
type Stowed struct {
	DType tensor.DType
	Shape tensor.Shape
	Form  Form

	refs      atomic.Int32
	wasRead   atomic.Bool
	restoring sync.Mutex
	restored  atomic.Pointer[tensor.Tensor]
}

// Tensor returns the value, which lasts as long as s does. It throws if memory runs out.
func (s *Stowed) Tensor() *tensor.Tensor {
	if t := s.restored.Load(); t != nil {
		return t
	}
	s.restoring.Lock()
	defer s.restoring.Unlock()
	if s.restored.Load() == nil {
		s.restored.Store(s.restore())
	}
	return s.restored.Load()
}

// GatherRows fills a tensor with some rows of the value, which must be in the range. It throws if memory runs out.
func (s *Stowed) GatherRows(team parallel.Team, into *tensor.Tensor, rows []int) {
	form, hasRows := s.Form.(RowForm)
	if !hasRows || s.restored.Load() != nil || !form.RestoreRows(team, into, rows) {
		prim.Gather(team, into, s.Tensor(), prim.PickRows(s.Tensor(), s.Shape[1:].Count(), rows))
	}
}

// Borrow returns a new reference to the value, and leaves no second copy behind.
func (s *Stowed) Borrow() *tensor.Tensor {
	if t := s.restored.Load(); t != nil {
		return t.Retain()
	}
	return s.restore()
}

// read returns a new reference to the value. The first read keeps no tensor, since it may only be for a checkpoint. The
// second restores the tensor for good.
func (s *Stowed) read() *tensor.Tensor {
	if s.wasRead.Swap(true) {
		return s.Tensor().Retain()
	}
	return s.Borrow()
}

func (s *Stowed) restore() *tensor.Tensor {
	t := status.Must(tensor.New(s.DType, s.Shape))
	defer t.Release()
	s.Form.Restore(t)
	return t.Retain()
}

// Release drops a reference. S may be nil.
func (s *Stowed) Release() {
	if s != nil && s.refs.Add(-1) == 0 {
		s.Form.Free()
		s.restored.Load().Release()
	}
}

// Stow replaces value by a form of it in the variables that hold it, without changing their versions. It takes over the
// caller's reference, so that the tensor is freed. If anyone else holds the tensor, it does nothing and returns nil.
func Stow(value *tensor.Tensor, holders []*Variable, form Form) *Stowed {
	locked := Lock(holders...)
	defer locked.Unlock()
	holders = locked.variables
	if !value.OwnedBy(len(holders)+1) || slices.ContainsFunc(holders, func(v *Variable) bool { return v.value != value }) {
		return nil
	}
	s := &Stowed{DType: value.DType(), Shape: slices.Clone(value.Shape()), Form: form}
	s.refs.Store(int32(len(holders) + 1))
	for _, v := range holders {
		v.value, v.stowed = nil, s
		value.Release()
	}
	value.Release()
	return s
}

// Peek is Read, except that it does not restore a stowed value. It returns a new reference to the tensor or to the
// stowed value, or two nils.
func (v *Variable) Peek() (*tensor.Tensor, *Stowed) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	if v.stowed != nil {
		v.stowed.refs.Add(1)
	} else if v.value != nil {
		v.value.Retain()
	}
	return v.value, v.stowed
}

// ViewStowed is View for a stowed value of that dtype. For any other it reports false, and does not call look.
func (v *Variable) ViewStowed(dtype tensor.DType, look func(*Stowed)) bool {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	if v.stowed == nil || v.stowed.DType != dtype {
		return false
	}
	look(v.stowed)
	return true
}

// present returns the value without a new reference, or nil. The caller must hold the mutex, for reading or writing.
func (v *Variable) present() *tensor.Tensor {
	if v.stowed != nil {
		return v.stowed.Tensor()
	}
	return v.value
}

// unstow turns a stowed value back into a tensor, so that it can be changed.
func (v *Variable) unstow() {
	if v.stowed != nil {
		v.value = v.stowed.Tensor().Retain()
		v.stowed.Release()
		v.stowed = nil
	}
}

// Holders lists, for each tensor, the variables that hold it among those with the same manager as h. A checkpoint
// gives equal variables one tensor. The tensors are only keys: they may have been freed.
func (h *Handle) Holders() map[*tensor.Tensor][]*Variable {
	h.manager.mutex.Lock()
	handles := slices.Collect(maps.Keys(h.manager.filled))
	h.manager.mutex.Unlock()
	holders := map[*tensor.Tensor][]*Variable{}
	for _, other := range handles {
		held := other.held.Load()
		if held == nil {
			continue
		}
		if v, ok := (*held).(*Variable); ok {
			v.mutex.RLock()
			holders[v.value] = append(holders[v.value], v)
			v.mutex.RUnlock()
		}
	}
	return holders
}
