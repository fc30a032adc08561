package execute

import (
	"fmt"
	"sync"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

// weights is a constant factor or filter. The first run that needs it packs it for this CPU.
type weights struct {
	lock   sync.Mutex
	packed *prim.Packed[float32]
}

// get calls pack unless an earlier call of it has succeeded. Nil weights give nil.
func (w *weights) get(pack func() *prim.Packed[float32]) *prim.Packed[float32] {
	if w == nil {
		return nil
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.packed == nil {
		w.packed = pack()
	}
	return w.packed
}

// minPackedColumns keeps narrow factors unpacked: they would be mostly padding, and dot products are faster for them.
const minPackedColumns = 5

// weightsOf returns the weights of a product or a convolution, or nil if they are not to be packed. Steps that read a
// constant in the same way share them.
func (b *binder) weightsOf(s *program.Step, groups int) *weights {
	o := s.Operands[2]
	if o.Space != program.SpaceConstants || o.DType != tensor.Float32 || o.Dims[len(o.Dims)-1] < minPackedColumns {
		return nil
	}
	key := fmt.Sprint(s.Kernel, groups, o.Offset, o.Dims, o.Strides)
	if b.weights[key] == nil {
		b.weights[key] = new(weights)
	}
	return b.weights[key]
}

// bindEpilogue returns a function that gives the step's epilogue with the memory of one run.
func bindEpilogue(s *program.Step) func(*frame) prim.Epilogue[float32] {
	finish := layer.Finish{Activation: s.Epilogue.Activation, Constant: s.Epilogue.Constant}
	activation := finish.Epilogue()
	return func(f *frame) prim.Epilogue[float32] {
		e, next := activation, 3
		take := func(term program.Terms) []float32 {
			if s.Epilogue.Terms&term == 0 {
				return nil
			}
			next++
			return elements[float32](f, &s.Operands[next-1])
		}
		e.Shifts, e.Scales = take(program.TermShift), take(program.TermScale)
		e.Bias, e.Residual = take(program.TermBias), take(program.TermResidual)
		return e
	}
}

// bindDenseLayer binds a float32 product.
func (b *binder) bindDenseLayer(s *program.Step) routine {
	c, batch := batchOf(s)
	left, right := &s.Operands[1], &s.Operands[2]
	var w *weights
	if matrices := (loop.View{Dims: batch.Shape, Strides: batch.B}); matrices.DistanceTo(matrices.Count()-1) == 0 {
		// The whole batch has the same right factor.
		w = b.weightsOf(s, 1)
	}
	if w == nil && s.Epilogue == (program.Epilogue{}) {
		return bindProductOf[float32](s)
	}
	epilogueIn := bindEpilogue(s)
	return func(f *frame) {
		p := prim.Product[float32]{
			C: matrixAt[float32](f, &c), A: matrixAt[float32](f, left), B: matrixAt[float32](f, right),
			Batch: batch, Epilogue: epilogueIn(f),
		}
		p.Packed = w.get(func() *prim.Packed[float32] { return prim.PackMatrix(f.team, p.B) })
		p.Run(f.team)
	}
}

// bindConvLayer binds a float32 convolution.
func (b *binder) bindConvLayer(s *program.Step, shape prim.ConvShape) routine {
	w, epilogueIn := b.weightsOf(s, shape.Groups), bindEpilogue(s)
	return func(f *frame) {
		c := convolutionIn[float32](f, s, shape)
		c.Epilogue = epilogueIn(f)
		c.Packed = w.get(func() *prim.Packed[float32] { return prim.PackFilter(f.team, shape, c.Filter) })
		c.Run(f.team)
	}
}
