package tensor

// Rider is state that is attached to a tensor until the tensor is freed, such as its copies in other tasks. A tensor
// with a rider is never overwritten.
type Rider interface{ Release() }

// Rider returns the rider of t. If there is none and create is not nil, the result of create becomes the rider.
func (t *Tensor) Rider(create func() Rider) Rider {
	for {
		if rider := t.rider.Load(); rider != nil {
			return *rider
		} else if create == nil {
			return nil
		}
		t.rider.CompareAndSwap(nil, new(create()))
	}
}

// DropRider releases the rider, if there is one.
func (t *Tensor) DropRider() {
	if t.rider.Load() != nil {
		t.dropRider()
	}
}

func (t *Tensor) dropRider() {
	if rider := t.rider.Swap(nil); rider != nil {
		(*rider).Release()
	}
}
