package variable

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/points"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(op.Def{Name: "ResourceGather", New: newGather}, op.Def{Name: "ResourceGatherNd", New: newGatherNd})
}

// gatherKernel builds an op that copies part of a variable. A shape rule cannot see the variable during a run, so the
// kernel applies rule again to its actual shape.
func gatherKernel(rule func(s *op.Shapes, variable tensor.Shape), gather func(*op.Call, *tensor.Tensor)) op.Kernel {
	shape := func(s *op.Shapes) {
		if held := s.Held(0); held.Ranked {
			rule(s, held.Dims)
		}
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		op.Resource[*resource.Variable](c, 0).View(func(value *tensor.Tensor) {
			checkDType(value, c.OutType(0))
			rule(&c.Shapes, value.Shape())
			defer c.Out(0).Seal() // The output must retain the objects before the variable can change.
			gather(c, value)
		})
	}}
}

// checkedRows returns the elements of input 1, which must be below limit.
func checkedRows(c *op.Call, limit int) []int {
	rows := c.Indexes(1)
	for i, row := range rows {
		if uint(row) >= uint(limit) {
			status.Refusef("indices[%d] = %d is not in [0, %d)", i, row, limit)
		}
	}
	return rows
}

func newGather(a *op.Attrs) op.Kernel {
	a.Ignore("validate_indices")
	batchDims := a.Int("batch_dims")
	if batchDims < 0 {
		status.Refusef("batch_dims must not be negative, got %d", batchDims)
	}
	rule := func(s *op.Shapes, variable tensor.Shape) {
		if len(variable) <= batchDims {
			status.Refusef("the variable must have rank %d or more, got shape %v", batchDims+1, variable)
		}
		indices := s.Shape(1)
		if len(indices) < batchDims || !variable[:batchDims].Compatible(indices[:batchDims]) {
			status.Refusef("the first %d dimensions of the variable %v and the indices %v must be equal",
				batchDims, variable, indices)
		}
		s.Set(0, s.Joined(indices, variable[batchDims+1:])...)
	}
	kernel := gatherKernel(rule, func(c *op.Call, value *tensor.Tensor) {
		shape := value.Shape()
		prim.Gather(c.Team(), c.Out(0), value, prim.Picks{
			Batches: shape[:batchDims].Count(), Outer: 1, Limit: shape[batchDims],
			Width: shape[batchDims+1:].Count(), Indexes: checkedRows(c, shape[batchDims]),
		})
	})
	fromTensor := kernel.Run
	kernel.Run = func(c *op.Call) {
		fromStowed := func(value *resource.Stowed) {
			rule(&c.Shapes, value.Shape)
			value.GatherRows(c.Team(), c.Out(0), checkedRows(c, value.Shape[0]))
		}
		if batchDims > 0 || !op.Resource[*resource.Variable](c, 0).ViewStowed(c.OutType(0), fromStowed) {
			fromTensor(c)
		}
	}
	return kernel
}

func newGatherNd(*op.Attrs) op.Kernel {
	return gatherKernel(points.SetGathered, points.Policy{}.Gather)
}
