package segment

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

// The inputs of the sparse ops and of their gradients.
const (
	dataInput = iota
	indicesInput
	idsInput
	rowsInput
)

func init() {
	for name, r := range map[string]reduction{"Sum": sum, "Mean": mean, "SqrtN": sqrtN} {
		forward := func(a *op.Attrs) op.Kernel {
			a.Ignore("sparse_gradient") // It chooses between the two gradients.
			return r.kernel(a, shapeSparse, r.runSparse)
		}
		backward := func(a *op.Attrs) op.Kernel { return r.kernel(a, shapeSparse, r.runSparseGrad) }
		name = "SparseSegment" + name
		op.Register(
			op.Def{Name: name, New: forward},
			op.Def{Name: name + "WithNumSegments", New: forward},
			op.Def{Name: name + "Grad", New: backward},
			op.Def{Name: name + "GradV2", New: backward},
		)
	}
}

// listsRows reports whether the op is a gradient that gives only the rows in use, and their indexes.
func listsRows(s *op.Shapes) bool { return s.NumOutputs() > 1 }

func shapeSparse(s *op.Shapes) {
	if indices, ids := s.Ranked(indicesInput, 1), s.Ranked(idsInput, 1); !indices.Compatible(ids) {
		status.Refusef("indices and segment_ids must have one length, got %d and %d", indices[0], ids[0])
	}
	rows := tensor.Unknown
	if s.NumInputs() > rowsInput {
		rows = segmentCount(s, rowsInput)
	}
	if listsRows(s) {
		rows = tensor.Unknown
		s.Set(1, rows)
	}
	s.Set(0, withRows(s, rows, s.AtLeast(dataInput, 1))...)
}

func (r reduction) runSparse(c *op.Call) {
	ids, segments := sortedIDs(c, idsInput)
	if c.NumInputs() > rowsInput {
		if segments > c.Int(rowsInput) {
			status.Refusef("the segment id %d is not below num_segments, which is %d", segments-1, c.Int(rowsInput))
		}
		segments = c.Int(rowsInput)
	}
	from := checkedIndexes(c, indicesInput, 0, c.In(dataInput).Dim(0))
	r.reduceRows(c, c.Allocate(0, withRows(&c.Shapes, segments, c.Shape(dataInput))...), ids, from)
}

func (r reduction) runSparseGrad(c *op.Call) {
	gradient, rows := c.In(dataInput), c.Int(rowsInput)
	var ids, to []int
	if rows > 0 {
		ids, to = checkedIndexes(c, idsInput, 0, gradient.Dim(0)), checkedIndexes(c, indicesInput, 0, rows)
	}
	if listsRows(&c.Shapes) {
		to = append(c.IndexRoom(len(to))[:0], to...)
		rows = listRows(c, to)
	}
	out := c.Allocate(0, withRows(&c.Shapes, rows, gradient.Shape())...)
	if r.divisor != nil && gradient.Count() > 0 {
		gradient = c.Temp(gradient.DType(), gradient.Shape()...)
		r.divide(c.Team(), gradient, c.In(dataInput), countRows(c, ids, gradient.Dim(0)))
	}
	prim.Fill(c.Team(), out, nil)
	prim.CombineRows(c.Team(), out, gradient, rowWidth(out), to, ids, prim.CombineAdd)
}

// listRows makes output 1 the distinct indexes in order, replaces each index by its place there, and returns how
// many there are.
func listRows(c *op.Call, indexes []int) int {
	distinct := c.IndexRoom(len(indexes))
	copy(distinct, indexes)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	for i, index := range indexes {
		indexes[i], _ = slices.BinarySearch(distinct, index)
	}
	emit.Ints(c, 1, distinct...)
	return len(distinct)
}
