// Package linalg holds the ops that factor, invert and solve batches of matrices, in float64 or complex128.
package linalg

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/op"
)

// matricesAt splits the shape of input i into that of the batch and that of each matrix.
func matricesAt(s *op.Shapes, i int) (batch tensor.Shape, rows, cols int) {
	shape := s.AtLeast(i, 2)
	return slices.Clip(shape[:len(shape)-2]), shape[len(shape)-2], shape[len(shape)-1]
}

// squares is matricesAt for the first input, whose matrices must be square.
func squares(s *op.Shapes) (batch tensor.Shape, size int) {
	batch, rows, cols := matricesAt(s, 0)
	if !tensor.SizesMatch(rows, cols) {
		status.Refusef("%s must hold square matrices, got shape %v", s.Name(0), s.Shape(0))
	}
	return batch, max(rows, cols)
}

func shapeOfSquares(s *op.Shapes) {
	batch, n := squares(s)
	s.Set(0, append(batch, n, n)...)
}

// typed is the New of an op whose kernel depends on no attribute but T.
func typed(shape func(*op.Shapes), onReal, onComplex func(*op.Call)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel { return kernel(a, shape, onReal, onComplex) }
}

func kernel(a *op.Attrs, shape func(*op.Shapes), onReal, onComplex func(*op.Call)) op.Kernel {
	return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{tensor.Float64: onReal, tensor.Complex128: onComplex})}
}

// work is one member of a batch.
type work[T factor.Scalar] struct {
	*factor.Work[T]
	call  *op.Call
	index int
}

// eachMatrix allocates the outputs, and calls body for each member of a batch, unless all outputs are empty.
func eachMatrix[T factor.Scalar](c *op.Call, batch tensor.Shape, body func(work[T])) {
	elements := 0
	for o := range c.NumOutputs() {
		elements += c.Out(o).Count()
	}
	if elements == 0 {
		return
	}
	count := batch.Count()
	factor.Each(c.Team(), count, 256+32*(c.In(0).Count()+elements)/count, func(w *factor.Work[T], index int) {
		body(work[T]{w, c, index})
	})
}

func batchOf(c *op.Call, i int) tensor.Shape { return c.Shape(i)[:c.In(i).Rank()-2] }

func member[T factor.Scalar](t *tensor.Tensor, index int) factor.Matrix[T] {
	rows, cols := t.Dim(-2), t.Dim(-1)
	return factor.MatrixOf(tensor.Data[T](t)[index*rows*cols:], rows, cols)
}

func (w work[T]) in(i int) factor.Matrix[T]  { return member[T](w.call.In(i), w.index) }
func (w work[T]) out(o int) factor.Matrix[T] { return member[T](w.call.Out(o), w.index) }

// broadcastIn is in for an input whose batch broadcasts to that of output 0.
func (w work[T]) broadcastIn(i int) factor.Matrix[T] {
	var room [8]int // Keeps the strides of all but the highest ranks off the heap.
	whole := w.call.OutShape(0)
	rank := len(whole) - 2
	strides := batchOf(w.call, i).BroadcastStrides(slices.Grow(room[:0], rank)[:rank])
	index := 0
	for axis, rest := rank-1, w.index; axis >= 0; axis-- {
		index += rest % whole[axis] * strides[axis]
		rest /= whole[axis]
	}
	return member[T](w.call.In(i), index)
}

// outVector returns the member's part of an output that holds vectors.
func outVector[E any, T factor.Scalar](w work[T], o int) []E {
	length := w.call.Out(o).Dim(-1)
	return op.Out[E](w.call, o)[w.index*length:][:length]
}
