package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/points"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Gather", Traits: op.Rearranges, New: newGather},
		op.Def{Name: "GatherV2", Traits: op.Rearranges, New: newGather},
		op.Def{Name: "GatherNd", New: newGatherNd},
	)
}

type gather struct{ batchDims int }

func newGather(a *op.Attrs) op.Kernel {
	var k gather
	a.Ignore("validate_indices") // Indexes are always checked.
	if a.Has("batch_dims") {
		k.batchDims = a.Int("batch_dims")
	}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

// batchRank returns how many leading axes the params and the indices share.
func (k gather) batchRank(indices tensor.Shape) int {
	if k.batchDims < -len(indices) || k.batchDims > len(indices) {
		status.Refusef("batch_dims must be in the range [%d, %d], got %d", -len(indices), len(indices), k.batchDims)
	}
	if k.batchDims < 0 {
		return k.batchDims + len(indices)
	}
	return k.batchDims
}

func gatherAxis(s *op.Shapes) int {
	if s.NumInputs() < 3 {
		return 0
	}
	wantScalars(s, 2)
	return op.Axis(s.Int(2), len(s.Shape(0)))
}

func (k gather) shape(s *op.Shapes) {
	params, indices := s.AtLeast(0, 1), s.Shape(1)
	batch := k.batchRank(indices)
	setRank(s, 0, len(params)-1+len(indices)-batch)
	axis := gatherAxis(s)
	if axis < batch {
		status.Refusef("batch_dims is %d, and must not be above the axis, which is %d", batch, axis)
	}
	if !params[:batch].Compatible(indices[:batch]) {
		status.Refusef("the first %d sizes of params and indices must be equal, got shapes %v and %v", batch, params, indices)
	}
	s.Set(0, s.Joined(params[:axis], indices[batch:], params[axis+1:])...)
}

func (k gather) run(c *op.Call) {
	params, batch, axis := c.Shape(0), k.batchRank(c.Shape(1)), gatherAxis(&c.Shapes)
	if c.Out(0).Count() == 0 {
		return
	}
	const manyIndexes = 256
	picks := prim.Picks{
		Batches: params[:batch].Count(), Outer: params[batch:axis].Count(),
		Limit: params[axis], Width: params[axis+1:].Count(),
	}
	if c.In(1).Count() >= manyIndexes && gatherUnchecked(c, picks) {
		return
	}
	picks.Indexes = c.ReadIndexes(1)
	checkIndexes("indices", picks.Indexes, picks.Limit)
	prim.Gather(c.Team(), c.Out(0), c.In(0), picks)
}

// gatherUnchecked spares the indexes a pass of their own. It reports false if it cannot, or one is out of range.
func gatherUnchecked(c *op.Call, picks prim.Picks) bool {
	return prim.GatherWords(c.Team(), c.Out(0), c.In(0), c.In(1), picks) ||
		picks.Batches*picks.Outer == 1 && prim.GatherRows(c.Team(), c.Out(0), c.In(0), c.In(1))
}

// checkIndexes throws unless every index is in the range [0, limit).
func checkIndexes(name string, indexes []int, limit int) {
	for i, index := range indexes {
		if uint(index) >= uint(limit) {
			status.Refusef("element %d of %s is %d, which is not in the range [0, %d)", i, name, index, limit)
		}
	}
}

func newGatherNd(a *op.Attrs) op.Kernel {
	policy := points.PolicyOf(a)
	rule := func(s *op.Shapes) { points.SetGathered(s, s.Shape(0)) }
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { policy.Gather(c, c.In(0)) }}
}
