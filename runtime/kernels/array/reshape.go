package array

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Reshape", Traits: op.Rearranges, New: op.Fixed(shapeReshape, runShare)},
		op.Def{Name: "ExpandDims", Traits: op.Rearranges, New: op.Fixed(shapeExpandDims, runShare)},
		op.Def{Name: "Squeeze", Traits: op.Rearranges, New: newSqueeze},
		op.Def{Name: "Bitcast", New: newBitcast},
	)
}

func runShare(c *op.Call) {
	c.Share(0, c.In(0), 0)
}

func shapeReshape(s *op.Shapes) {
	wantAtMostVector(s, 1)
	input, sizes := s.Partial(0), s.Sizes(1)
	shape, open, opens := s.Joined(sizes), 0, 0
	for axis, size := range sizes {
		if size < unknown {
			status.Refusef("size %d of the shape %v is negative", axis, []int(sizes))
		} else if size == unknown {
			open, opens = axis, opens+1
		}
	}
	if opens > 1 && s.Known(1) {
		status.Refusef("only one size may be -1, got %v", []int(sizes))
	}
	empty := slices.Contains(sizes, 0)
	// If another size is zero, the element count says nothing of an unknown size. Only a literal -1 is then inferred.
	if opens == 1 && input.Known() && (!empty || s.Known(1)) {
		shape[open] = input.Dims.Count()
		if empty {
			shape[open] = productOfPositive(input.Dims)
		}
		shape[open] /= productOfPositive(sizes)
	}
	if input.Known() && shape.Known() && status.Must(shape.CheckedCount()) != input.Dims.Count() {
		status.Refusef("cannot reshape %d elements to the shape %v", input.Dims.Count(), []int(sizes))
	}
	s.Set(0, shape...)
}

func productOfPositive(sizes []int) int {
	product := 1
	for _, size := range sizes {
		product = op.MultiplySizes(product, max(size, 1))
	}
	return product
}

func shapeExpandDims(s *op.Shapes) {
	shape := s.Shape(0)
	setRank(s, 0, len(shape)+1)
	axis := op.Axis(s.Int(1), len(shape)+1)
	s.Set(0, s.Joined(shape[:axis], []int{1}, shape[axis:])...)
}

func newSqueeze(a *op.Attrs) op.Kernel {
	axes := a.Ints("squeeze_dims")
	rule := func(s *op.Shapes) {
		input := s.Shape(0)
		if len(axes) == 0 {
			if input.Known() {
				s.Set(0, slices.DeleteFunc(s.Joined(input), func(size int) bool { return size == 1 })...)
			}
			return
		}
		const dropped = unknown - 1
		shape := s.Joined(input)
		for _, axis := range axes {
			if axis = op.Axis(axis, len(input)); !tensor.SizesMatch(input[axis], 1) {
				status.Refusef("cannot squeeze axis %d, whose size is %d and not 1", axis, input[axis])
			}
			shape[axis] = dropped
		}
		s.Set(0, slices.DeleteFunc(shape, func(size int) bool { return size == dropped })...)
	}
	return op.Kernel{Shape: rule, Run: runShare}
}

func newBitcast(a *op.Attrs) op.Kernel {
	from, to := a.Type("T"), a.Type("type")
	rule := func(s *op.Shapes) {
		shape := s.Shape(0)
		switch last := len(shape) - 1; {
		case from.Size() > to.Size():
			shape = s.Joined(shape, []int{from.Size() / to.Size()})
		case from.Size() == to.Size():
		case last < 0 || !tensor.SizesMatch(shape[last], to.Size()/from.Size()):
			status.Refusef("to bitcast %v to %v, the last size must be %d, got shape %v", from, to, to.Size()/from.Size(), shape)
		default:
			shape = shape[:last]
		}
		s.Set(0, shape...)
	}
	run := func(c *op.Call) {
		if in := c.In(0); uintptr(in.Pointer())%uintptr(to.Size()) != 0 { // A slice may be misaligned for the new dtype.
			copy(c.Out(0).Bytes(), in.Bytes())
		} else {
			c.SetOut(0, c.Own(status.Must(in.Bitcast(to, c.OutShape(0)))))
		}
	}
	return op.Kernel{Shape: rule, Run: run}
}
