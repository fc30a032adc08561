package array

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Reverse", Traits: op.Rearranges, New: reversing(flaggedAxes)},
		op.Def{Name: "ReverseV2", Traits: op.Rearranges, New: reversing(listedAxes)},
		op.Def{Name: "ReverseSequence", New: newReverseSequence},
		op.Def{Name: "Roll", New: op.Fixed(shapeRoll, runRoll)},
	)
}

func flaggedAxes(s *op.Shapes, rank int) []int {
	s.Want(1, rank)
	axes := s.Dims(rank)[:0]
	for axis, flagged := range tensor.Data[bool](s.In(1)) {
		if flagged {
			axes = append(axes, axis)
		}
	}
	return axes
}

func listedAxes(s *op.Shapes, rank int) []int {
	s.Ranked(1, 1)
	axes := s.Joined(s.Ints(1))
	for i, axis := range axes {
		axes[i] = op.Axis(axis, rank)
		if slices.Contains(axes[:i], axes[i]) {
			status.Refusef("axis %d is listed twice", axes[i])
		}
	}
	return axes
}

// reversing returns the New of an op that reverses the axes that its second input names. A scalar ignores them.
func reversing(axesOf func(s *op.Shapes, rank int) []int) func(*op.Attrs) op.Kernel {
	rule := func(s *op.Shapes) {
		s.Same(0, 0)
		if rank := len(s.Shape(0)); rank > 0 {
			axesOf(s, rank)
		}
	}
	return op.Fixed(rule, func(c *op.Call) {
		shape, view := c.Shape(0), whole(c, c.In(0))
		if len(shape) == 0 {
			runShare(c)
			return
		}
		for _, axis := range axesOf(&c.Shapes, len(shape)) {
			view.Offset += (shape[axis] - 1) * view.Strides[axis]
			view.Strides[axis] = -view.Strides[axis]
		}
		emitView(c, 0, shape, view)
	})
}

type reverseSequence struct{ batchAxis, timeAxis int }

func newReverseSequence(a *op.Attrs) op.Kernel {
	k := reverseSequence{a.Int("batch_dim"), a.Int("seq_dim")}
	if k.batchAxis < 0 || k.timeAxis < 0 || k.batchAxis == k.timeAxis {
		status.Refusef("batch_dim and seq_dim must differ and not be negative, got %d and %d", k.batchAxis, k.timeAxis)
	}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

func (k reverseSequence) shape(s *op.Shapes) {
	s.Same(0, 0)
	shape := s.Shape(0)
	op.Axis(k.timeAxis, len(shape))
	s.Want(1, shape[op.Axis(k.batchAxis, len(shape))])
	shape = s.Joined(shape)
	shape[k.batchAxis] = max(shape[k.batchAxis], s.Ranked(1, 1)[0])
	s.Set(0, shape...)
}

func (k reverseSequence) run(c *op.Call) {
	in, out, lengths := c.In(0), c.Out(0), c.Indexes(1)
	steps := in.Dim(k.timeAxis)
	for i, length := range lengths {
		if length < 0 || length > steps {
			status.Refusef("seq_lengths[%d] is %d, which is not in the range [0, %d]", i, length, steps)
		}
	}
	if in.Count() == 0 {
		return
	}
	forwards, backwards := stridesOf(&c.Shapes, in.Shape()), stridesOf(&c.Shapes, in.Shape())
	step := forwards[k.timeAxis]
	backwards[k.timeAxis] = -step
	c.Team().For(len(lengths), parallel.Grain(in.Count()/len(lengths)), func(start, end int) {
		part := slices.Clone(in.Shape())
		part[k.batchAxis] = 1
		move := func(count, to, from int, strides []int) {
			part[k.timeAxis] = count
			dst := prim.Strided{Tensor: out, Offset: to, Strides: forwards}
			prim.Copy(c.Team().Serial(), part, dst, prim.Strided{Tensor: in, Offset: from, Strides: strides})
		}
		for batch := start; batch < end; batch++ {
			first, length := batch*forwards[k.batchAxis], lengths[batch]
			move(length, first, first+(length-1)*step, backwards)
			move(steps-length, first+length*step, first+length*step, forwards)
		}
	})
}

func shapeRoll(s *op.Shapes) {
	s.Same(0, 0)
	s.AtLeast(0, 1)
	wantAtMostVector(s, 1)
	s.Want(2, s.Shape(1)...)
}

func runRoll(c *op.Call) {
	shape, amounts := c.Shape(0), c.Indexes(1)
	shifts := c.Dims(len(shape))
	for i, axis := range c.Indexes(2) {
		axis = op.Axis(axis, len(shape))
		size := max(shape[axis], 1)
		shifts[axis] = ((shifts[axis]+amounts[i]%size)%size + size) % size
	}
	if c.In(0).Count() == 0 || slices.Max(shifts) == 0 {
		runShare(c)
		return
	}
	rollBlock(c.Team(), c.Joined(shape), shifts, 0, whole(c, c.Out(0)), whole(c, c.In(0)))
}

// rollBlock swaps the two parts of a block on each axis from the given one on.
func rollBlock(team parallel.Team, block tensor.Shape, shifts []int, axis int, dst, src prim.Strided) {
	for axis < len(block) && shifts[axis] == 0 {
		axis++
	}
	if axis == len(block) {
		status.Check(team.Cancel.Err())
		prim.Copy(team, block, dst, src)
		return
	}
	size, shift := block[axis], shifts[axis]
	to, from := dst, src
	to.Offset += shift * dst.Strides[axis]
	from.Offset += (size - shift) * src.Strides[axis]
	block[axis] = size - shift
	rollBlock(team, block, shifts, axis+1, to, src)
	block[axis] = shift
	rollBlock(team, block, shifts, axis+1, dst, from)
	block[axis] = size
}
