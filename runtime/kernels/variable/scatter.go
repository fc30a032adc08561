package variable

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/points"
	"libtfgo/runtime/op"
)

func init() {
	for _, family := range []struct {
		name         string
		how          prim.Combiner
		rows, points tensor.Set // The dtypes of the scatter by rows, and by coordinates.
	}{
		{"Update", points.Overwrite, tensor.All, tensor.All},
		{"Add", prim.CombineAdd, tensor.Numbers, tensor.Numbers | tensor.SetOf(tensor.Bool)},
		{"Sub", prim.CombineSub, tensor.Numbers, tensor.Numbers},
		{"Min", prim.CombineMin, tensor.Reals, tensor.Reals},
		{"Max", prim.CombineMax, tensor.Reals, tensor.Reals},
		{"Mul", prim.CombineMul, tensor.Numbers, 0},
		{"Div", prim.CombineDiv, tensor.Numbers, 0},
	} {
		registerUpdate("ResourceScatter"+family.name, "Scatter"+family.name, family.rows, newScatter(family.how))
		if family.points != 0 {
			registerUpdate("ResourceScatterNd"+family.name, "ScatterNd"+family.name, family.points, newScatterNd(family.how))
		}
	}
}

func checkRowUpdates(s *op.Shapes, variable tensor.Shape) {
	if len(variable) == 0 {
		status.Refusef("the variable must have rank 1 or more, got a scalar")
	}
	if updates, want := s.Shape(2), s.Joined(s.Shape(1), variable[1:]); len(updates) > 0 && !updates.Compatible(want) {
		status.Refusef("for indices %v into a variable %v, updates must be a scalar or have shape %v, got %v",
			s.Shape(1), variable, want, updates)
	}
}

func newScatter(how prim.Combiner) func(*op.Attrs) update {
	change := func(c *op.Call, value *tensor.Tensor) {
		rows, updates, width := checkedRows(c, value.Dim(0)), c.In(2), value.Shape()[1:].Count()
		if how == prim.CombineDiv && updates.DType().Is(tensor.Integers) && holdsZero(updates) {
			status.Refusef("updates must not contain 0, as integers are divided by them")
		}
		if updates.Rank() == 0 {
			updates = c.Temp(updates.DType(), len(rows), width)
			prim.Fill(c.Team(), updates, c.In(2))
		}
		if updates.Count() > 0 {
			points.ScatterPicks(c, value, updates, prim.PickRows(value, width, rows), how)
		}
	}
	return func(*op.Attrs) update { return update{checkRowUpdates, change} }
}

func holdsZero(integers *tensor.Tensor) bool {
	zero := make([]byte, integers.DType().Size())
	for element := range slices.Chunk(integers.Bytes(), len(zero)) {
		if bytes.Equal(element, zero) {
			return true
		}
	}
	return false
}

func newScatterNd(how prim.Combiner) func(*op.Attrs) update {
	return func(a *op.Attrs) update {
		policy := points.PolicyOf(a)
		return update{
			check:  func(s *op.Shapes, variable tensor.Shape) { points.CheckUpdates(s, 1, variable) },
			change: func(c *op.Call, value *tensor.Tensor) { policy.Scatter(c, value, 1, how) },
		}
	}
}
