package arena

import (
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// loan is the pin that one tensor holds.
type loan struct {
	block *Block
	data  unsafe.Pointer
}

// Lend returns a tensor over the block, which it must fill. The tensor holds one pin, and no op writes to it.
func (b *Block) Lend(dtype tensor.DType, shape tensor.Shape) *tensor.Tensor {
	a, l := b.arena, &loan{b, b.Pin()}
	var t *tensor.Tensor
	t = status.Must(tensor.Wrap(dtype, shape, l.data, shape.Count()*dtype.Size(), func() {
		a.mutex.Lock()
		if a.lent[t] == l { // The header has been recycled by now, perhaps for another loan.
			delete(a.lent, t)
		}
		a.mutex.Unlock()
		b.Unpin()
	}))
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.lent == nil {
		a.lent = map[*tensor.Tensor]*loan{}
	}
	a.lent[t] = l
	return t
}

// Lender returns the block that has lent t, without a new reference, or nil.
func (a *Arena) Lender(t *tensor.Tensor) *Block {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if l := a.lent[t]; l != nil && l.data == t.Pointer() {
		return l.block
	}
	return nil
}
