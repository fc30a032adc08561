package optimize

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/fuse"
	"libtfgo/runtime/parallel"
	"libtfgo/runtime/prim"
	"libtfgo/runtime/resource"
	"libtfgo/runtime/tensor"
)

// layout says which matrix a tensor of weights is. The columns of a grouped convolution are packed group by group.
type layout struct {
	rows, cols, groups int
	transposed         bool
}

func (l layout) matrix(weights []float32) prim.Matrix[float32] {
	if l.transposed {
		return prim.MatrixOf(weights, l.rows, l.cols).T()
	}
	return prim.MatrixOf(weights, l.rows, l.cols)
}

// plainWeights are packed weights that are the resource.Form of a variable.
type plainWeights struct {
	*prim.Packed[float32]
	layout
}

// Restore implements resource.Form.
func (w plainWeights) Restore(into *tensor.Tensor) {
	w.Unpack(parallel.Team{}, w.matrix(tensor.Data[float32](into)))
}

// ownWeights are packed weights that plans share through their memo.
type ownWeights struct {
	*prim.Packed[float32]
	run runLayer
}

// Release implements Releaser.
func (w ownWeights) Release() { w.Free() }

type layerKey struct {
	weights     *tensor.Tensor
	variant     any
	scale, bias string
	activation  fuse.Activation
	slope       float32
}

func asText(values []float32) string { return string(slicex.As[byte](values)) }

// prepare finds or packs the weights, and returns what runs the layer. It throws.
func (l *layer) prepare(f *fuser) runLayer {
	if value := f.standIns[l.weights]; value != nil && l.plain != (layout{}) {
		if packed := l.stowed(f, value); packed != nil {
			return l.bind(packed, l.finish)
		}
	}
	f.standIns.fill(l.weights)
	weights, finish := l.weights.Value, l.finish
	key := layerKey{weights, l.variant, asText(finish.Scale), asText(finish.Bias), finish.Activation, finish.Slope}
	own, _ := Shared(f.Lease, key, func() (ownWeights, error) {
		packed := l.pack(f.Env.Team, tensor.Data[float32](weights))
		// Weights that could be stowed keep their scale apart, so that results do not depend on whether they are.
		if l.plain == (layout{}) || weights.Count() < minStowedElements {
			finish.FoldScale(f.Env.Team, packed)
		}
		return ownWeights{packed, l.bind(packed, finish)}, nil
	})
	return own.run
}

// stowed returns packed weights that are their variable's only copy, or nil if the tensor is needed as it is.
func (l *layer) stowed(f *fuser, s *snapshot) *prim.Packed[float32] {
	if s.stowed == nil && !s.pinned {
		if f.holders == nil {
			f.holders = s.handle.Holders()
		}
		if holders := f.holders[s.value]; s.value.OwnedBy(len(holders) + 1) {
			form := plainWeights{l.pack(f.Env.Team, tensor.Data[float32](s.value)), l.plain}
			if s.stowed = resource.Stow(s.value, holders, form); s.stowed == nil {
				form.Free()
			} else {
				s.value = nil
			}
		}
	}
	if s.stowed != nil {
		if form, _ := s.stowed.Form.(plainWeights); form.layout == l.plain {
			return form.Packed
		}
	}
	return nil
}
