package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/points"
	"libtfgo/runtime/op"
)

func init() {
	numbers, reals := op.Types{"T": tensor.Numbers}, op.Types{"T": tensor.Reals}
	addable := op.Types{"T": tensor.Numbers | tensor.SetOf(tensor.Bool, tensor.String)}
	op.Register(
		op.Def{Name: "ScatterNd", Types: addable, New: newScatterNd},
		op.Def{Name: "ScatterNdNonAliasingAdd", Types: addable, New: tensorScatter(prim.CombineAdd, points.CheckUpdates)},
		op.Def{Name: "TensorScatterUpdate", New: tensorScatter(points.Overwrite, checkUpdates)},
		op.Def{Name: "TensorScatterAdd", Types: addable, New: tensorScatter(prim.CombineAdd, checkUpdates)},
		op.Def{Name: "TensorScatterSub", Types: numbers, New: tensorScatter(prim.CombineSub, checkUpdates)},
		op.Def{Name: "TensorScatterMin", Types: reals, New: tensorScatter(prim.CombineMin, checkUpdates)},
		op.Def{Name: "TensorScatterMax", Types: reals, New: tensorScatter(prim.CombineMax, checkUpdates)},
		op.Def{Name: "InplaceUpdate", New: rowScatter(points.Overwrite)},
		op.Def{Name: "InplaceAdd", Types: numbers, New: rowScatter(prim.CombineAdd)},
		op.Def{Name: "InplaceSub", Types: numbers, New: rowScatter(prim.CombineSub)},
	)
}

// checkUpdates is points.CheckUpdates, but also refuses indices of rank 1 unless they are empty.
func checkUpdates(s *op.Shapes, i int, target tensor.Shape) {
	if indices := s.AtLeast(i, 1); len(indices) == 1 && indices[0] > 0 {
		status.Refusef("indices must have rank 2 or more, with the coordinates on the last axis, got shape %v", indices)
	}
	points.CheckUpdates(s, i, target)
}

func newScatterNd(a *op.Attrs) op.Kernel {
	policy := points.PolicyOf(a)
	rule := func(s *op.Shapes) {
		s.Set(0, s.AsShape(2)...)
		checkUpdates(s, 0, s.AsShape(2))
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { policy.Scatter(c, zeroedOutput(c), 0, prim.CombineAdd) }}
}

func tensorScatter(how prim.Combiner, check func(*op.Shapes, int, tensor.Shape)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		policy := points.PolicyOf(a)
		rule := func(s *op.Shapes) {
			s.Same(0, 0)
			check(s, 1, s.Shape(0))
		}
		return op.Kernel{Shape: rule, Run: func(c *op.Call) { policy.Scatter(c, writableCopy(c), 1, how) }}
	}
}

// rowScatter returns the New of an op that changes rows, whose indexes wrap around. It changes its input only if
// nobody else holds that.
func rowScatter(how prim.Combiner) func(*op.Attrs) op.Kernel {
	rule := func(s *op.Shapes) {
		s.Same(0, 0)
		s.Want(2, s.Joined(s.Ranked(1, 1), s.AtLeast(0, 1)[1:])...)
	}
	return op.Fixed(rule, func(c *op.Call) {
		out := writableCopy(c)
		if out.Count() == 0 {
			return
		}
		indexes, rows := c.Indexes(1), out.Dim(0)
		for i, index := range indexes {
			indexes[i] = (index%rows + rows) % rows
		}
		points.ScatterPicks(c, out, c.In(2), prim.PickRows(out, out.Count()/rows, indexes), how)
	})
}
