package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Concat", Traits: op.Rearranges, New: newConcat},
		op.Def{Name: "ConcatV2", Traits: op.Rearranges, New: newConcat},
		op.Def{Name: "Pack", Traits: op.Rearranges, New: newPack},
		op.Def{Name: "ParallelConcat", New: newParallelConcat},
	)
}

// concat says which inputs are the values and which is the axis.
type concat struct{ start, end, axis int }

func newConcat(a *op.Attrs) op.Kernel {
	var k concat
	k.start, k.end = a.Inputs("values")
	if k.start == 0 {
		k.axis = k.end
	}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

func (k concat) shape(s *op.Shapes) {
	wantOneValue(s, k.axis)
	var first tensor.Partial
	for i := k.start; i < k.end && !first.Ranked; i++ {
		first = s.Partial(i)
	}
	if !first.Ranked {
		return
	}
	rank := len(first.Dims)
	setRank(s, 0, rank)
	axis, shape := op.Axis(s.Int(k.axis), rank), s.Joined(first.Dims)
	shape[axis] = 0
	for i := k.start; i < k.end; i++ {
		for at, size := range s.Ranked(i, rank) {
			switch {
			case at == axis:
				shape[at] = op.AddSizes(shape[at], size)
			case tensor.SizesMatch(shape[at], size):
				shape[at] = max(shape[at], size)
			default:
				status.Refusef("%s has shape %v, which must match %v except on axis %d", s.Name(i), s.Partial(i), first, axis)
			}
		}
	}
	s.Set(0, shape...)
}

func (k concat) run(c *op.Call) {
	joinInputs(c, c.Inputs()[k.start:k.end], c.Int(k.axis))
}

// joinInputs fills the output with parts that lie side by side on one of its axes.
func joinInputs(c *op.Call, parts []*tensor.Tensor, axis int) {
	shape := c.OutShape(0)
	count := status.Must(shape.CheckedCount())
	for _, part := range parts {
		if part.Count() == count {
			c.Share(0, part, 0)
			return
		}
	}
	prim.Concat(c.Team(), c.Out(0), parts, shape[:op.Axis(axis, len(shape))].Count())
}

// newParallelConcat joins one row from each input into the declared shape.
func newParallelConcat(a *op.Attrs) op.Kernel {
	declared, count := a.Shape("shape"), a.Int("N")
	if !declared.Known() || len(declared.Dims) == 0 || declared.Dims[0] != count {
		status.Refusef("shape must be known in full and have a row for each of the %d values, got %v", count, declared)
	}
	rule := func(s *op.Shapes) {
		row := s.Joined([]int{1}, declared.Dims[1:])
		for i := range count {
			s.Want(i, row...)
		}
		s.Set(0, declared.Dims...)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { joinInputs(c, c.Inputs(), 0) }}
}

func newPack(a *op.Attrs) op.Kernel {
	axis := a.Int("axis")
	rule := func(s *op.Shapes) {
		part := s.Partial(0)
		for i := 1; i < s.NumInputs(); i++ {
			next := s.Partial(i)
			if part.Ranked && next.Ranked && part.Dims.Equal(next.Dims) {
				continue
			}
			merged, ok := part.Merge(next)
			if !ok {
				status.Refusef("all values must have one shape, but %s has %v and those before it have %v", s.Name(i), next, part)
			}
			part = merged
		}
		if part.Ranked {
			at := op.Axis(axis, len(part.Dims)+1)
			s.Set(0, s.Joined(part.Dims[:at], []int{s.NumInputs()}, part.Dims[at:])...)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { joinInputs(c, c.Inputs(), axis) }}
}
