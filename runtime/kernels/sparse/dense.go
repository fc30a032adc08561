package sparse

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	numbers := op.Types{"T": tensor.Numbers}
	op.Register(
		op.Def{Name: "SparseToDense", New: newToDense},
		op.Def{Name: "SparseTensorDenseAdd", Types: numbers, New: op.Fixed(shapeDenseAdd, runDenseAdd)},
		op.Def{Name: "SparseDenseCwiseAdd", Types: numbers, New: withDense(prim.OpAdd)},
		op.Def{Name: "SparseDenseCwiseMul", Types: numbers, New: withDense(prim.OpMul)},
		op.Def{Name: "SparseDenseCwiseDiv", Types: numbers, New: withDense(prim.OpDiv)},
	)
}

// looseIndices returns the number of points and their rank for SparseToDense, which takes a scalar or a vector too.
func looseIndices(s *op.Shapes) (count, rank int) {
	shape := s.Joined(s.Shape(0), []int{1, 1})
	if len(s.Shape(0)) > 2 {
		status.Refusef("sparse_indices must be a scalar, a vector or a matrix, got shape %v", s.Shape(0))
	}
	return shape[0], shape[1]
}

func newToDense(a *op.Attrs) op.Kernel {
	const shapeInput, valuesInput, defaultInput = 1, 2, 3
	validates := a.Bool("validate_indices")
	rule := func(s *op.Shapes) {
		s.Ranked(defaultInput, 0)
		s.Set(0, s.AsShape(shapeInput)...)
		count, rank := looseIndices(s)
		s.Want(shapeInput, rank)
		if len(s.Shape(valuesInput)) > 0 {
			s.Want(valuesInput, count)
		}
	}
	run := func(c *op.Call) {
		count, rank := looseIndices(&c.Shapes)
		out := c.Out(0)
		e := entries{points: pointsOf(c, c.In(0), count, rank), values: c.In(valuesInput), shape: out.Shape()}
		offsets := e.offsets(c, e.shape.Strides())
		if validates && !rising(offsets) {
			e.checkOrder(c)
		}
		if e.values.Rank() == 0 {
			e.values = c.Temp(out.DType(), count)
			prim.Fill(c.Team(), e.values, c.In(valuesInput))
		}
		prim.Fill(c.Team(), out, c.In(defaultInput))
		prim.Scatter(c.Team(), out, e.values, prim.PickRows(out, 1, offsets))
	}
	return op.Kernel{Shape: rule, Run: run}
}

// denseInput is the dense operand that follows a sparse one.
const denseInput = 3

func shapeDenseAdd(s *op.Shapes) {
	s.Same(0, denseInput)
	partsAt(0).check(s)
	s.Want(denseInput, s.AsShape(2)...)
}

func runDenseAdd(c *op.Call) {
	e, dense := partsAt(0).read(c), c.In(denseInput)
	offsets, out := e.offsets(c, e.shape.Strides()), c.OutReusing(0, denseInput)
	if out.Pointer() != dense.Pointer() {
		prim.Copy(c.Team(), dense.Shape(), prim.Whole(out), prim.Whole(dense))
	}
	prim.CombineRows(c.Team(), out, e.values, 1, offsets, nil, prim.CombineAdd)
}

// withDense returns the New of an op that combines each entry with the same element of a broadcast dense tensor.
func withDense(operation prim.Operation) func(*op.Attrs) op.Kernel {
	rule := func(s *op.Shapes) {
		count, _ := partsAt(0).check(s)
		s.Set(0, count)
	}
	return op.Fixed(rule, func(c *op.Call) {
		e, dense := partsAt(0).read(c), c.In(denseInput)
		for own, size := range dense.Shape() {
			axis := own + e.rank - dense.Rank()
			if axis < 0 || size != 1 && size != e.shape[axis] {
				status.Refusef("cannot broadcast the dense shape %v to the sparse shape %v", dense.Shape(), e.shape)
			}
		}
		strides := dense.Shape().BroadcastStrides(c.Dims(e.rank))
		prim.Map(c.Team(), operation.For(dense.DType()), c.Out(0), e.values, picked(c, dense, e.offsets(c, strides)))
	})
}
