package array

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	shapes := op.Fixed(shapeOfShapes, runShapes)
	op.Register(
		op.Def{Name: "Shape", New: shapes},
		op.Def{Name: "ShapeN", New: shapes},
		op.Def{Name: "Size", New: measuring(tensor.Shape.Count)},
		op.Def{Name: "Rank", New: measuring(func(shape tensor.Shape) int { return len(shape) })},
		op.Def{Name: "BroadcastArgs", New: op.Fixed(shapeBroadcastArgs, runBroadcastArgs)},
		op.Def{Name: "BroadcastGradientArgs", New: op.Fixed(shapeBroadcastGradientArgs, runBroadcastGradientArgs)},
		op.Def{Name: "ConcatOffset", New: op.Fixed(shapeConcatOffset, runConcatOffset)},
	)
}

func shapeOfShapes(s *op.Shapes) {
	for i := range s.NumInputs() {
		if shape := s.Partial(i); shape.Ranked {
			s.Set(i, len(shape.Dims))
			s.SetSizes(i, shape.Dims...)
		} else {
			s.Set(i, unknown)
		}
	}
}

func runShapes(c *op.Call) {
	for i, in := range c.Inputs() {
		emit.ShapedInts(c, i, in.Shape(), in.Rank())
	}
}

// measuring returns the New of an op whose result is one number that follows from its input's shape.
func measuring(measure func(tensor.Shape) int) func(*op.Attrs) op.Kernel {
	shape := func(s *op.Shapes) {
		s.Set(0)
		s.SetSizes(0, measure(s.Shape(0)))
	}
	return op.Fixed(shape, func(c *op.Call) {
		emit.ShapedInts(c, 0, []int{measure(c.Shape(0))})
	})
}

func shapeBroadcastArgs(s *op.Shapes) {
	s.Set(0, unknown)
	sizes := s.Broadcast(s.AsShape(0), s.AsShape(1))
	s.Set(0, len(sizes))
	s.SetSizes(0, sizes...)
}

func runBroadcastArgs(c *op.Call) {
	sizes := c.Broadcast(c.Ints(0), c.Ints(1))
	emit.Ints(c, 0, sizes...)
}

func shapeBroadcastGradientArgs(s *op.Shapes) {
	s.Set(0, unknown)
	s.Set(1, unknown)
	s.Broadcast(s.AsShape(0), s.AsShape(1))
}

// runBroadcastGradientArgs lists the axes over which each operand's gradient is summed: none if the shapes are
// equal, and otherwise all on which the operand has one element.
func runBroadcastGradientArgs(c *op.Call) {
	shapes := [2][]int{c.Ints(0), c.Ints(1)}
	rank := max(len(shapes[0]), len(shapes[1]))
	if slices.Equal(shapes[0], shapes[1]) {
		rank = 0
	}
	for o, shape := range shapes {
		axes := c.IndexRoom(rank)[:0]
		for axis := range rank {
			if own := axis - rank + len(shape); own < 0 || shape[own] == 1 {
				axes = append(axes, axis)
			}
		}
		emit.Ints(c, o, axes...)
	}
}

func shapeConcatOffset(s *op.Shapes) {
	wantScalars(s, 0)
	for o := range s.NumOutputs() {
		s.Set(o, s.Ranked(o+1, 1)...)
	}
}

func runConcatOffset(c *op.Call) {
	first := c.Ints(1)
	axis, offset := op.Axis(c.Int(0), len(first)), c.Dims(len(first))
	for o := range c.NumOutputs() {
		shape := c.Ints(o + 1)
		if len(shape) != len(first) || !slices.Equal(shape[:axis], first[:axis]) ||
			!slices.Equal(shape[axis+1:], first[axis+1:]) {
			status.Refusef("%s is %v, and must equal %v except on axis %d", c.Name(o+1), shape, first, axis)
		}
		emit.Ints(c, o, offset...)
		offset[axis] += shape[axis]
	}
}
