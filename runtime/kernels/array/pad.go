package array

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	pad := op.Fixed(shapePad, runPad)
	op.Register(
		op.Def{Name: "Pad", New: pad},
		op.Def{Name: "PadV2", New: pad},
		op.Def{Name: "MirrorPadGrad", Types: op.Types{"T": tensor.Numbers}, New: newMirrorPadGrad},
		op.Def{Name: "MirrorPad", New: newMirrorPad},
	)
}

// margins returns the two columns of input i, a matrix with a row for each of count axes. None may be negative.
func margins(s *op.Shapes, i, count int) (before, after []int) {
	s.Want(i, count, 2)
	pairs := s.Ints(i)
	wantNotNegative(s, i, pairs)
	before, after = s.Dims(count), s.Dims(count)
	for axis := range count {
		before[axis], after[axis] = pairs[2*axis], pairs[2*axis+1]
	}
	return before, after
}

// paddings returns a copy of the shape of the first input, and its margins, which are the second.
func paddings(s *op.Shapes) (shape tensor.Shape, before, after []int) {
	rank := s.Ranked(1, 2)[0]
	if rank == unknown || rank > limits.Rank || s.Partial(0).Ranked {
		rank = len(s.Shape(0))
	}
	setRank(s, 0, rank)
	before, after = margins(s, 1, rank)
	return s.Joined(s.Ranked(0, rank)), before, after
}

func shapePad(s *op.Shapes) {
	if s.NumInputs() > 2 {
		wantScalars(s, 2)
	}
	shape, before, after := paddings(s)
	for axis, size := range shape {
		shape[axis] = op.AddSizes(size, op.AddSizes(before[axis], after[axis]))
	}
	s.Set(0, shape...)
}

func runPad(c *op.Call) {
	shape, before, _ := paddings(&c.Shapes)
	if shape.Equal(c.OutShape(0)) {
		runShare(c)
		return
	}
	var value *tensor.Tensor
	if c.NumInputs() > 2 {
		value = c.In(2)
	}
	prim.Pad(c.Team(), c.Out(0), c.In(0), value, before)
}

// mirror is how many elements at an edge a reflection leaves out: one for REFLECT, and none for SYMMETRIC.
type mirror int

func mirrorOf(a *op.Attrs) mirror {
	if a.String("mode") == "REFLECT" {
		return 1
	}
	return 0
}

func (m mirror) check(axis, size, before, after int) {
	if size != unknown && max(before, after) > size-int(m) {
		status.Refusef("the paddings %d and %d are too wide to mirror axis %d, whose size is %d", before, after, axis, size)
	}
}

func newMirrorPad(a *op.Attrs) op.Kernel {
	m := mirrorOf(a)
	rule := func(s *op.Shapes) {
		shape, before, after := paddings(s)
		for axis, size := range shape {
			m.check(axis, size, before[axis], after[axis])
		}
		shapePad(s)
	}
	return op.Kernel{Shape: rule, Run: m.pad}
}

// pad places the input, and then grows it by its own reflections, the innermost axis first.
func (m mirror) pad(c *op.Call) {
	filled, before, after := paddings(&c.Shapes)
	if filled.Equal(c.OutShape(0)) {
		runShare(c)
		return
	}
	corner := whole(c, c.Out(0))
	for axis, margin := range before {
		corner.Offset += margin * corner.Strides[axis]
	}
	prim.Copy(c.Team(), filled, corner, whole(c, c.In(0)))
	for axis, stride := range slices.Backward(corner.Strides) {
		size, backwards := filled[axis], c.Joined(corner.Strides)
		backwards[axis] = -stride
		reflect := func(count, to, from int) {
			filled[axis] = count
			dst := prim.Strided{Tensor: corner.Tensor, Offset: corner.Offset + to*stride, Strides: corner.Strides}
			src := prim.Strided{Tensor: corner.Tensor, Offset: corner.Offset + from*stride, Strides: backwards}
			prim.Copy(c.Team(), filled, dst, src)
		}
		reflect(before[axis], -before[axis], before[axis]-1+int(m))
		reflect(after[axis], size, size-1-int(m))
		filled[axis] = corner.Tensor.Dim(axis)
		corner.Offset -= before[axis] * stride
	}
}

func newMirrorPadGrad(a *op.Attrs) op.Kernel {
	m := mirrorOf(a)
	rule := func(s *op.Shapes) {
		shape, before, after := paddings(s)
		for axis, size := range shape {
			if size == unknown {
				continue
			}
			shape[axis] = size - op.AddSizes(before[axis], after[axis])
			if shape[axis] < 0 {
				status.Refusef("the paddings %d and %d are wider than axis %d, whose size is %d",
					before[axis], after[axis], axis, size)
			}
			m.check(axis, shape[axis], before[axis], after[axis])
		}
		s.Set(0, shape...)
	}
	return op.Kernel{Shape: rule, Run: m.fold}
}

// fold adds each reflection to the elements that it reflects, an axis at a time.
func (m mirror) fold(c *op.Call) {
	shape, before, _ := paddings(&c.Shapes)
	padded := c.In(0)
	for axis, size := range c.OutShape(0) {
		if size == shape[axis] || padded.Count() == 0 {
			continue
		}
		sources := c.IndexRoom(shape[axis])
		for i := range sources {
			sources[i] = i - before[axis]
			switch {
			case sources[i] < 0:
				sources[i] = int(m) - 1 - sources[i]
			case sources[i] >= size:
				sources[i] = 2*size - 1 - int(m) - sources[i]
			}
		}
		shape[axis] = size
		folded := c.Temp(padded.DType(), shape...)
		prim.Fill(c.Team(), folded, nil)
		picks := prim.Picks{
			Batches: 1, Outer: shape[:axis].Count(), Limit: size, Width: shape[axis+1:].Count(), Indexes: sources,
		}
		prim.ScatterCombine(c.Team(), folded, padded, picks, prim.CombineAdd)
		padded = folded
	}
	c.Share(0, padded, 0)
}
