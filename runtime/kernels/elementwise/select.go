package elementwise

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		selectV2(),
		op.Def{Name: "Select", New: newSelect},
		mapping.Shaped("ClipByValue", numbers, shapeClip, prim.OpClamp),
	)
}

// selectV2 passes an input on without a copy if a mask chooses all of it, as that of a recurrent layer mostly does.
func selectV2() op.Def {
	def := mapping.Def("SelectV2", tensor.All, prim.OpSelect)
	newPlain := def.New
	def.New = func(a *op.Attrs) op.Kernel {
		kernel := newPlain(a)
		plain := kernel.Run
		kernel.Run = func(c *op.Call) {
			if chosen := chosenWhole(c); chosen != nil {
				c.SetOut(0, chosen)
			} else {
				plain(c)
			}
		}
		return kernel
	}
	return def
}

// maxScannedMask keeps the look at a mask far cheaper than the op.
const maxScannedMask = 256

// chosenWhole returns the input of a SelectV2 that is its result, or nil.
func chosenWhole(c *op.Call) *tensor.Tensor {
	mask, chosen := op.In[bool](c, 0), c.In(2)
	if len(mask) == 0 || len(mask) > maxScannedMask || slices.Contains(mask, !mask[0]) {
		return nil
	}
	if mask[0] {
		chosen = c.In(1)
	}
	if !chosen.Shape().Equal(c.OutShape(0)) {
		return nil
	}
	return chosen
}

func newSelect(a *op.Attrs) op.Kernel {
	loop, formula := prim.OpSelect.For(a.Type("T")), mapping.FormulaOf(prim.OpSelect, a.Type("T"))
	return op.Kernel{Shape: shapeSelect, Formula: formula, Run: func(c *op.Call) {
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
