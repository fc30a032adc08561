package execute

import (
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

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
		w = b.weightsOf(s, 1, 0)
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
		p.Packed = w.get(func() packed { return packed{plain: prim.PackMatrix(f.team, p.B)} }).plain
		p.Run(f.team)
	}
}

// bindConvLayer binds a float32 convolution. Winograd's algorithm may decline a filter or an image.
func (b *binder) bindConvLayer(s *program.Step, shape prim.ConvShape) routine {
	plain, epilogueIn := b.weightsOf(s, shape.Groups, 0), bindEpilogue(s)
	var transformed *weights
	tile := shape.WinogradTile()
	if tile > 0 {
		transformed = b.weightsOf(s, shape.Groups, tile)
	}
	return func(f *frame) {
		c := convolutionIn[float32](f, s, shape)
		c.Epilogue = epilogueIn(f)
		form := transformed.get(func() packed { return packed{winograd: prim.PackWinograd(f.team, shape, c.Filter, tile)} })
		if form.winograd != nil && form.winograd.Run(f.team, c) {
			return
		}
		c.Packed = plain.get(func() packed { return packed{plain: prim.PackFilter(f.team, shape, c.Filter)} }).plain
		c.Run(f.team)
	}
}
