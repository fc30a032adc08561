package elementwise

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		mapping.Def("SelectV2", tensor.All, prim.OpSelect),
		op.Def{Name: "Select", New: newSelect},
		mapping.Shaped("ClipByValue", numbers, shapeClip, prim.OpClamp),
	)
}

func newSelect(a *op.Attrs) op.Kernel {
	loop := prim.OpSelect.For(a.Type("T"))
	return op.Kernel{Shape: shapeSelect, Run: func(c *op.Call) {
		condition := c.In(0)
		switch rank := c.In(1).Rank(); {
		case condition.Rank() == 0 && tensor.Data[bool](condition)[0]:
			c.SetOut(0, c.In(1))
			return
		case condition.Rank() == 0:
			c.SetOut(0, c.In(2))
			return
		case condition.Rank() < rank:
			condition = mapping.Along(c, condition, 0, rank)
		}
		prim.Map(c.Team(), loop, c.OutReusing(0, 1, 2), condition, c.In(1), c.In(2))
	}}
}

// shapeSelect accepts a condition that is a scalar, has one value for each row, or has one for each element.
func shapeSelect(s *op.Shapes) {
	values := mapping.Common(s, 1, 3)
	s.SetPartial(0, values)
	s.SetHeld(0, s.Held(1).Relax(s.Held(2)))
	switch condition := s.Shape(0); {
	case len(condition) > 1:
		s.SetPartial(0, mapping.Common(s, 0, 3))
	case len(condition) == 1 && values.Ranked &&
		(len(values.Dims) == 0 || !tensor.SizesMatch(condition[0], values.Dims[0])):
		status.Refusef("a vector condition must have an element for each row of t, got shapes %v and %v", condition, values)
	}
}

func shapeClip(s *op.Shapes) {
	s.Same(0, 0)
	for i := 1; i <= 2; i++ {
		if bound := s.Shape(i); len(bound) > 0 && !s.Partial(0).Admits(bound) {
			status.Refusef("%s must be a scalar or have the shape %v of t, got %v", s.Name(i), s.Partial(0), bound)
		}
	}
}
