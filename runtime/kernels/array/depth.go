package array

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SpaceToDepth", New: newSpaceToDepth},
		op.Def{Name: "DepthToSpace", New: newDepthToSpace},
	)
}

// depthLayout says where a data format has its axes. The width is the axis after the height.
type depthLayout struct {
	rank, height, depth int
	// toDepth reorders the axes of an image whose height and width are each split into blocks and places in a block.
	toDepth []int
}

var depthLayouts = map[string]depthLayout{
	"NHWC":        {4, 1, 3, []int{0, 1, 3, 2, 4, 5}},
	"NCHW":        {4, 2, 1, []int{0, 3, 5, 1, 2, 4}},
	"NCHW_VECT_C": {5, 2, 1, []int{0, 3, 5, 1, 2, 4, 6}},
}

// split returns the shape of an image with its height and width each as two axes.
func (l depthLayout) split(c *op.Call, image tensor.Shape, block int) tensor.Shape {
	height, width := image[l.height], image[l.height+1]
	return c.Joined(image[:l.height], []int{height / block, block, width / block, block}, image[l.height+2:])
}

func newSpaceToDepth(a *op.Attrs) op.Kernel {
	l, block := depthLayouts[a.String("data_format")], a.Int("block_size")
	rule := func(s *op.Shapes) {
		shape := s.Joined(s.Ranked(0, l.rank))
		shape[l.height] = divideSize("the height", shape[l.height], block)
		shape[l.height+1] = divideSize("the width", shape[l.height+1], block)
		shape[l.depth] = op.MultiplySizes(shape[l.depth], op.MultiplySizes(block, block))
		s.Set(0, shape...)
	}
	run := func(c *op.Call) {
		emitTransposed(c, c.In(0), l.split(c, c.Shape(0), block), l.toDepth)
	}
	return op.Kernel{Shape: rule, Run: run}
}

func newDepthToSpace(a *op.Attrs) op.Kernel {
	l, block := depthLayouts[a.String("data_format")], a.Int("block_size")
	toSpace := make([]int, len(l.toDepth))
	invert(toSpace, l.toDepth)
	rule := func(s *op.Shapes) {
		shape := s.Joined(s.Ranked(0, l.rank))
		shape[l.depth] = divideSize("the depth", shape[l.depth], op.MultiplySizes(block, block))
		shape[l.height] = op.MultiplySizes(shape[l.height], block)
		shape[l.height+1] = op.MultiplySizes(shape[l.height+1], block)
		s.Set(0, shape...)
	}
	run := func(c *op.Call) {
		deep, _ := permuted(c, nil, l.split(c, c.OutShape(0), block), l.toDepth)
		emitTransposed(c, c.In(0), deep, toSpace)
	}
	return op.Kernel{Shape: rule, Run: run}
}
