// Package factor factors, inverts and solves matrices of float64 or complex128. It knows nothing of ops.
//
// Gonum has no complex routines, so factoring is generic code over the project's matmul. Running out of memory and
// cancellation are thrown (see status.Throw).
package factor

import (
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Work is the threads and the scratch memory for one member of a batch.
type Work[T Scalar] struct {
	team   parallel.Team
	dense  *simd.Dense[float64]
	blocks []buffer.Block
	// unused is what is left of a block that every member of the batch takes its small arrays from.
	unused []byte
	// Assembly reads these, which would otherwise be allocated for each call.
	divisor [1]float64
	factors [solvedRows]T
}

// sharedBytes is the size of the block for small arrays.
const sharedBytes = 16 << 10

// Each calls body for each member of a batch. Cost is the work for one, as parallel.Grain counts it. A large batch is
// divided between the threads. In a small one, each member uses all of them.
func Each[T Scalar](team parallel.Team, count, cost int, body func(w *Work[T], index int)) {
	inner, outer := team.Serial(), team
	if count < outer.Size() {
		inner, outer = outer, inner
	}
	outer.For(count, parallel.Grain(cost), func(start, end int) {
		w, shared := &Work[T]{team: inner, dense: simd.DenseFor[float64]()}, buffer.NewScratch[byte](sharedBytes)
		defer shared.Free()
		defer w.freeFrom(0)
		for index := start; index < end; index++ {
			w.Poll()
			w.unused = shared.Data
			body(w, index)
			w.freeFrom(0)
		}
	})
}

// Poll throws if the work has been cancelled.
func (w *Work[T]) Poll() { status.Check(w.team.Cancel.Err()) }

// ClearAbove zeroes what lies above the diagonal of a square.
func (w *Work[T]) ClearAbove(m Matrix[T]) {
	if m.Rows < minStripped { // A batch of small ones cannot afford the closure.
		m.clearAbove(0, m.Rows)
		return
	}
	w.team.For(m.Rows, parallel.Grain(m.Cols), m.clearAbove)
}

func (m Matrix[T]) clearAbove(start, end int) {
	for i := start; i < end; i++ {
		clear(m.Row(i)[i+1:])
	}
}

// freeFrom frees the scratch memory, except the first kept blocks.
func (w *Work[T]) freeFrom(kept int) {
	for _, block := range w.blocks[kept:] {
		block.Free()
	}
	w.blocks = w.blocks[:kept]
}

// Room returns count elements with arbitrary values, which are freed when this member of the batch is done.
func Room[E any, T Scalar](w *Work[T], count int) []E {
	if size := int(unsafe.Sizeof(*new(E))); count >= 0 && count <= len(w.unused)/size {
		room := slicex.As[E](w.unused[:count*size])
		w.unused = w.unused[(count*size+buffer.Alignment-1)&-buffer.Alignment:]
		return room
	}
	scratch := buffer.NewScratch[E](count)
	w.blocks = append(w.blocks, scratch.Block)
	return scratch.Data
}

// NewMatrix is Room for a matrix.
func (w *Work[T]) NewMatrix(rows, cols int) Matrix[T] {
	return MatrixOf(Room[T](w, status.Must(tensor.Shape{rows, cols}.CheckedCount())), rows, cols)
}

// Clone returns a copy of m.
func (w *Work[T]) Clone(m Matrix[T]) Matrix[T] { return w.NewMatrix(m.Rows, m.Cols).Set(m) }

// Adjoint returns a copy of the conjugate transpose of m.
func (w *Work[T]) Adjoint(m Matrix[T]) Matrix[T] { return w.NewMatrix(m.Cols, m.Rows).SetAdjoint(m) }

// CopyOf returns a copy of m, or of its adjoint.
func (w *Work[T]) CopyOf(m Matrix[T], adjoint bool) Matrix[T] {
	if adjoint {
		return w.Adjoint(m)
	}
	return w.Clone(m)
}

// Multiply sets dst to a*b, and returns it.
func (w *Work[T]) Multiply(dst, a, b Matrix[T]) Matrix[T] {
	prim.MatMul(w.team, dst.factor(), a.factor(), b.factor())
	return dst
}

// Product returns a*b.
func (w *Work[T]) Product(a, b Matrix[T]) Matrix[T] {
	return w.Multiply(w.NewMatrix(a.Rows, b.Cols), a, b)
}

func (w *Work[T]) subtractProduct(dst, a, b Matrix[T]) {
	w.Poll()
	prim.MatMulAdd(w.team, dst.factor(), a.factor(), b.factor(), -1)
}
