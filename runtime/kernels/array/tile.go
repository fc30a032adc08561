package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Tile", Traits: op.Rearranges, New: op.Fixed(shapeTile, runTile)},
		op.Def{Name: "BroadcastTo", Traits: op.Rearranges, New: op.Fixed(shapeBroadcastTo, runBroadcastTo)},
	)
}

func shapeTile(s *op.Shapes) {
	if input := s.Partial(0); input.Ranked {
		s.Want(1, len(input.Dims))
		setRank(s, 0, len(input.Dims))
	}
	multiples := s.AsShape(1)
	shape := s.Joined(s.Ranked(0, len(multiples)))
	for axis, multiple := range multiples {
		shape[axis] = op.MultiplySizes(shape[axis], multiple)
	}
	s.Set(0, shape...)
}

func runTile(c *op.Call) {
	in := whole(c, c.In(0))
	shape, strides := c.Dims(2*len(in.Strides)), c.Dims(2*len(in.Strides))
	for axis, multiple := range c.Ints(1) {
		shape[2*axis], shape[2*axis+1], strides[2*axis+1] = multiple, in.Tensor.Dim(axis), in.Strides[axis]
	}
	emitView(c, 0, shape, prim.Strided{Tensor: in.Tensor, Strides: strides})
}

func shapeBroadcastTo(s *op.Shapes) {
	shape, input := s.Joined(s.AsShape(1)), s.Partial(0).Dims
	for own, size := range input {
		axis := own + len(shape) - len(input)
		if axis < 0 || size != 1 && !tensor.SizesMatch(size, shape[axis]) {
			status.Refusef("cannot broadcast the shape %v to %v", input, s.AsShape(1))
		}
		if size != 1 {
			shape[axis] = max(shape[axis], size)
		}
	}
	s.Set(0, shape...)
}

func runBroadcastTo(c *op.Call) {
	in, shape := c.In(0), c.OutShape(0)
	emitView(c, 0, shape, prim.Strided{Tensor: in, Strides: in.Shape().BroadcastStrides(c.Dims(len(shape)))})
}
