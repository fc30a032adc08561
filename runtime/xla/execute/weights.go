package execute

import (
	"fmt"
	"sync"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

// Constant is an array that several executables read, with the packed forms that they have made of it. Call Free once
// none of them will run again.
type Constant struct {
	Data []byte
	packings
}

// packings holds the weights that are parts of one space, by how they are read.
type packings struct {
	lock    sync.Mutex
	weights map[string]*weights
}

func (p *packings) of(key string) *weights {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.weights == nil {
		p.weights = map[string]*weights{}
	}
	if p.weights[key] == nil {
		p.weights[key] = new(weights)
	}
	return p.weights[key]
}

// Free releases the packed forms.
func (p *packings) Free() {
	for _, w := range p.weights {
		if w.plain != nil {
			w.plain.Free()
		}
		if w.winograd != nil {
			w.winograd.Free()
		}
	}
	p.weights = nil
}

// packed is a factor or a filter in at most one of two forms.
type packed struct {
	plain    *prim.Packed[float32]
	winograd *prim.WinogradFilter
}

// weights is a constant factor or filter. The first run that needs it packs it for this CPU.
type weights struct {
	lock     sync.Mutex
	isPacked bool
	packed
}

// get calls pack unless an earlier call of it has returned. Nil weights give no form.
func (w *weights) get(pack func() packed) packed {
	if w == nil {
		return packed{}
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	if !w.isPacked {
		w.packed, w.isPacked = pack(), true
	}
	return w.packed
}

// minPackedColumns keeps narrow factors unpacked: they would be mostly padding, and dot products are faster for them.
const minPackedColumns = 5

// weightsOf returns the weights of a product or a convolution, or nil if they are not to be packed. Steps that read a
// constant in the same way share them. Tile is that of Winograd's algorithm, or zero.
func (b *binder) weightsOf(s *program.Step, groups, tile int) *weights {
	o, store := s.Operands[2], &b.own
	if o.DType != tensor.Float32 || o.Dims[len(o.Dims)-1] < minPackedColumns {
		return nil
	}
	view := o.View.View
	matrix := len(o.Dims) - 2
	if s.Kernel == program.Product { // The size of the batch does not matter.
		view.Dims, view.Strides = o.Dims[matrix:], o.Strides[matrix:]
	}
	switch shared := o.Space - b.firstShared; {
	case o.Space == program.SpaceConstants:
	case shared >= 0 && shared < len(b.shared) && view.Count()*o.DType.Size() == len(b.shared[shared].Data):
		// A part of a shared constant may differ with each shape, so its packed form goes with the executable.
		store = &b.shared[shared].packings
		o.Space = 0
	case shared < 0 || shared >= len(b.shared):
		return nil
	}
	return store.of(fmt.Sprint(s.Kernel, groups, tile, o.Space, o.Offset, view))
}
