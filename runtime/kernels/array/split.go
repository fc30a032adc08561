package array

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Split", Traits: op.Rearranges, New: splitting(shapeSplit, 1, 0)},
		op.Def{Name: "SplitV", Traits: op.Rearranges, New: splitting(shapeSplitV, 0, 2)},
		op.Def{Name: "Unpack", Traits: op.Rearranges, New: newUnpack},
	)
}

// splitting returns the New of an op that has its value and its axis among its inputs.
func splitting(rule func(*op.Shapes), value, axis int) func(*op.Attrs) op.Kernel {
	run := func(c *op.Call) { emitParts(c, c.In(value), c.Int(axis)) }
	locate := func(s *op.Shapes, output int) prim.Strided {
		view := prim.Strided{Strides: s.Shape(value).Strides()}
		along := op.Axis(s.Int(axis), len(view.Strides))
		for earlier := range output {
			view.Offset += s.OutSize(earlier, along) * view.Strides[along]
		}
		return view
	}
	return func(*op.Attrs) op.Kernel {
		return op.Kernel{Shape: rule, Run: run, Cut: &op.Cut{Input: value, Locate: locate}}
	}
}

// splitAxis returns a copy of the shape of the input that is split, and the axis.
func splitAxis(s *op.Shapes, value, axis int) (tensor.Shape, int) {
	shape := s.Shape(value)
	for o := range s.NumOutputs() {
		setRank(s, o, len(shape))
	}
	return s.Joined(shape), op.Axis(s.Int(axis), len(shape))
}

func shapeSplit(s *op.Shapes) {
	wantScalars(s, 0)
	shape, axis := splitAxis(s, 1, 0)
	shape[axis] = divideSize("the size of the axis to split", shape[axis], s.NumOutputs())
	for o := range s.NumOutputs() {
		s.Set(o, shape...)
	}
}

func shapeSplitV(s *op.Shapes) {
	s.Want(1, s.NumOutputs())
	shape, axis := splitAxis(s, 0, 2)
	sizes := tensor.UnknownShape(s.NumOutputs())
	if s.Known(1) {
		copy(sizes, s.Ints(1))
		completeSplitSizes(sizes, shape[axis])
	}
	for o, size := range sizes {
		shape[axis] = size
		s.Set(o, shape...)
	}
}

// completeSplitSizes checks that sizes add up to total, and gives what is left to the one that is -1.
func completeSplitSizes(sizes []int, total int) {
	open, sum := slices.Index(sizes, unknown), 0
	for i, size := range sizes {
		if i != open && size < 0 {
			status.Refusef("size_splits may have one -1 and no other negative size, got %v", sizes)
		}
		sum = op.AddSizes(sum, max(size, 0))
	}
	if exceeds(sum, total) || open < 0 && !tensor.SizesMatch(sum, total) {
		status.Refusef("size_splits %v do not add up to %d, the size of the axis", sizes, total)
	}
	if open >= 0 && total != unknown {
		sizes[open] = total - sum
	}
}

// emitParts divides a tensor along an axis between the outputs.
func emitParts(c *op.Call, in *tensor.Tensor, axis int) {
	plane := c.Dims(2)
	if in.Count() > 0 {
		plane[0] = in.Shape()[:op.Axis(axis, in.Rank())].Count()
	}
	rows := max(plane[0], 1)
	view := prim.Strided{Tensor: in, Strides: c.Joined([]int{in.Count() / rows, 1})}
	for o := range c.NumOutputs() {
		plane[1] = c.OutShape(o).Count() / rows
		emitView(c, o, plane, view)
		view.Offset += plane[1]
	}
}

func newUnpack(a *op.Attrs) op.Kernel {
	axis := a.Int("axis")
	rule := func(s *op.Shapes) {
		shape := s.Shape(0)
		at := op.Axis(axis, len(shape))
		if !tensor.SizesMatch(shape[at], s.NumOutputs()) {
			status.Refusef("axis %d of the shape %v must have the size num, which is %d", at, shape, s.NumOutputs())
		}
		part := s.Joined(shape[:at], shape[at+1:])
		for o := range s.NumOutputs() {
			s.Set(o, part...)
		}
	}
	locate := func(s *op.Shapes, output int) prim.Strided {
		strides := s.Shape(0).Strides()
		along := op.Axis(axis, len(strides))
		offset := output * strides[along]
		return prim.Strided{Offset: offset, Strides: slices.Delete(strides, along, along+1)}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { emitParts(c, c.In(0), axis) }, Cut: &op.Cut{Locate: locate}}
}
