package linalg

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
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

// work is the threads and the memory for one member of a batch.
type work[T scalar] struct {
	call   *op.Call
	index  int
	team   parallel.Team
	blocks []buffer.Block
}

// eachMatrix allocates the outputs, and calls body for each member of a batch, unless all outputs are empty.
// A large batch is divided between the threads. In a small one, each matrix product uses all of them.
func eachMatrix[T scalar](c *op.Call, batch tensor.Shape, body func(*work[T])) {
	elements := 0
	for o := range c.NumOutputs() {
		elements += c.Out(o).Count()
	}
	if elements == 0 {
		return
	}
	count, inner, outer := batch.Count(), c.Team().Serial(), c.Team()
	if count < outer.Size() {
		inner, outer = outer, inner
	}
	outer.For(count, parallel.Grain(256+32*(c.In(0).Count()+elements)/count), func(start, end int) {
		w := &work[T]{call: c, team: inner}
		defer w.freeFrom(0)
		for w.index = start; w.index < end; w.index++ {
			w.poll()
			body(w)
			w.freeFrom(0)
		}
	})
}

func batchOf(c *op.Call, i int) tensor.Shape { return c.Shape(i)[:c.In(i).Rank()-2] }

func (w *work[T]) poll() { status.Check(w.team.Cancel.Err()) }

// freeFrom frees the scratch memory, except the first kept blocks.
func (w *work[T]) freeFrom(kept int) {
	for _, block := range w.blocks[kept:] {
		block.Free()
	}
	w.blocks = w.blocks[:kept]
}

// room returns count elements with arbitrary values, which are freed when this member of the batch is done.
func room[E any, T scalar](w *work[T], count int) []E {
	scratch := buffer.NewScratch[E](count)
	w.blocks = append(w.blocks, scratch.Block)
	return scratch.Data
}

func (w *work[T]) matrix(rows, cols int) matrix[T] {
	return matrix[T]{room[T](w, status.Must(tensor.Shape{rows, cols}.CheckedCount())), rows, cols, cols}
}

func (w *work[T]) clone(m matrix[T]) matrix[T]   { return w.matrix(m.rows, m.cols).set(m) }
func (w *work[T]) adjoint(m matrix[T]) matrix[T] { return w.matrix(m.cols, m.rows).setAdjoint(m) }

// copyOf returns a copy of m, or of its adjoint.
func (w *work[T]) copyOf(m matrix[T], adjoint bool) matrix[T] {
	if adjoint {
		return w.adjoint(m)
	}
	return w.clone(m)
}

func member[T scalar](t *tensor.Tensor, index int) matrix[T] {
	rows, cols := t.Dim(-2), t.Dim(-1)
	return matrix[T]{tensor.Data[T](t)[index*rows*cols:][:rows*cols], rows, cols, cols}
}

func (w *work[T]) in(i int) matrix[T]  { return member[T](w.call.In(i), w.index) }
func (w *work[T]) out(o int) matrix[T] { return member[T](w.call.Out(o), w.index) }

// broadcastIn is in for an input whose batch broadcasts to that of output 0.
func (w *work[T]) broadcastIn(i int) matrix[T] {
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
func outVector[E any, T scalar](w *work[T], o int) []E {
	length := w.call.Out(o).Dim(-1)
	return op.Out[E](w.call, o)[w.index*length:][:length]
}

// multiply sets dst to a*b, and returns it.
func (w *work[T]) multiply(dst, a, b matrix[T]) matrix[T] {
	prim.MatMul(w.team, dst.factor(), a.factor(), b.factor())
	return dst
}

func (w *work[T]) product(a, b matrix[T]) matrix[T] {
	return w.multiply(w.matrix(a.rows, b.cols), a, b)
}

func (w *work[T]) subtractProduct(dst, a, b matrix[T]) {
	w.poll()
	prim.MatMulAdd(w.team, dst.factor(), a.factor(), b.factor(), -1)
}
