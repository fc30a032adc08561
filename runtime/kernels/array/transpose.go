package array

import (
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Transpose", New: op.Fixed(shapeTranspose, runTranspose)},
		op.Def{Name: "ConjugateTranspose", New: op.Fixed(shapeTranspose, runConjugateTranspose)},
		op.Def{Name: "InvertPermutation", New: op.Fixed(shapeInvertPermutation, runInvertPermutation)},
	)
}

// transposeOrder returns the permutation, with negative axes counted from the end.
func transposeOrder(s *op.Shapes) []int {
	order := s.Joined(s.Ints(1))
	for i, axis := range order {
		order[i] = op.Axis(axis, len(order))
	}
	return order
}

func shapeTranspose(s *op.Shapes) {
	rank := s.Ranked(1, 1)[0]
	if rank == unknown || s.Partial(0).Ranked {
		rank = len(s.Shape(0))
	}
	if rank > limits.Rank {
		status.Refusef("perm has %d axes, and the limit is %d", rank, limits.Rank)
	}
	s.Want(1, rank)
	setRank(s, 0, rank)
	input, shape := s.Ranked(0, rank), s.Dims(rank)
	order := transposeOrder(s)
	invert(s.Dims(rank), order)
	for i, axis := range order {
		shape[i] = input[axis]
	}
	s.Set(0, shape...)
}

func runTranspose(c *op.Call) {
	emitTransposed(c, c.In(0), c.Shape(0), transposeOrder(&c.Shapes))
}

// emitTransposed makes the output the elements of t, seen in the given shape, with axis order[i] in place i.
func emitTransposed(c *op.Call, t *tensor.Tensor, shape tensor.Shape, order []int) {
	transposed, view := permuted(c, t, shape, order)
	emitView(c, 0, transposed, view)
}

func permuted(c *op.Call, t *tensor.Tensor, shape tensor.Shape, order []int) (tensor.Shape, prim.Strided) {
	own, sizes, strides := stridesOf(&c.Shapes, shape), c.Dims(len(order)), c.Dims(len(order))
	for i, axis := range order {
		sizes[i], strides[i] = shape[axis], own[axis]
	}
	return sizes, prim.Strided{Tensor: t, Strides: strides}
}

func runConjugateTranspose(c *op.Call) {
	if !c.OutType(0).Is(tensor.Complexes) {
		runTranspose(c)
		return
	}
	prim.Transpose(c.Team(), c.Out(0), c.In(0), transposeOrder(&c.Shapes))
	prim.Map(c.Team(), prim.OpConj.For(c.OutType(0)), c.Out(0), c.Out(0))
}

// invert fills inverse with the place of each number in order. It throws unless order is a permutation.
func invert(inverse, order []int) {
	for i := range inverse {
		inverse[i] = -1
	}
	for i, value := range order {
		if value < 0 || value >= len(order) {
			status.Refusef("element %d of the permutation is %d, which is not in the range [0, %d)", i, value, len(order))
		}
		if inverse[value] >= 0 {
			status.Refusef("the permutation has %d twice", value)
		}
		inverse[value] = i
	}
}

func shapeInvertPermutation(s *op.Shapes) {
	s.Set(0, s.Ranked(0, 1)...)
}

func runInvertPermutation(c *op.Call) {
	inverse := c.IndexRoom(c.In(0).Count())
	invert(inverse, c.Indexes(0))
	emit.Ints(c, 0, inverse...)
}
