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
		op.Def{Name: "SpaceToBatch", New: blocking(blocks.shapeToBatch, blocks.runToBatch)},
		op.Def{Name: "SpaceToBatchND", New: blocking(blocks.shapeToBatch, blocks.runToBatch)},
		op.Def{Name: "BatchToSpace", New: blocking(blocks.shapeToSpace, blocks.runToSpace)},
		op.Def{Name: "BatchToSpaceND", New: blocking(blocks.shapeToSpace, blocks.runToSpace)},
	)
}

// blocks describes an op that cuts the spatial axes into blocks and moves each position within a block to the batch
// axis, or back. The first input has the shape [batch, space..., rest...], and the last holds the paddings or crops.
type blocks struct {
	// square is the block shape if the attribute block_size gives it, and nil if the second input does.
	square []int
}

func blocking(rule func(blocks, *op.Shapes), run func(blocks, *op.Call)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		var b blocks
		if a.Has("block_size") {
			b.square = []int{a.Int("block_size"), a.Int("block_size")}
		}
		return op.Kernel{Shape: func(s *op.Shapes) { rule(b, s) }, Run: func(c *op.Call) { run(b, c) }}
	}
}

// read returns a copy of the input's shape, the shape of a block, and the margins, which may be unknown.
func (b blocks) read(s *op.Shapes) (shape, block tensor.Shape, before, after []int) {
	if block = b.square; block != nil {
		shape = s.Ranked(0, 4)
	} else {
		s.Ranked(1, 1)
		setRank(s, 0, len(s.Shape(0)))
		block = s.Sizes(1)
		shape = s.AtLeast(0, 1+len(block))
	}
	if !s.Running() { // The axes after the space are the same, whatever the blocks and the margins.
		s.Set(0, s.Joined(tensor.UnknownShape(1+len(block)), shape[1+len(block):])...)
	}
	if b.square == nil {
		block = s.Ints(1)
	}
	if slices.ContainsFunc(block, func(size int) bool { return size < 1 }) {
		status.Refusef("the sizes of a block must be positive, got %v", []int(block))
	}
	if last := s.NumInputs() - 1; s.Known(last) {
		before, after = margins(s, last, len(block))
	} else {
		s.Want(last, len(block), 2)
		before, after = tensor.UnknownShape(len(block)), tensor.UnknownShape(len(block))
	}
	return s.Joined(shape), block, before, after
}

func (b blocks) shapeToBatch(s *op.Shapes) {
	shape, block, before, after := b.read(s)
	for i, size := range block {
		shape[1+i] = divideSize("a padded size", op.AddSizes(shape[1+i], op.AddSizes(before[i], after[i])), size)
	}
	shape[0] = op.MultiplySizes(shape[0], productOfPositive(block))
	s.Set(0, shape...)
}

func (b blocks) shapeToSpace(s *op.Shapes) {
	shape, block, before, after := b.read(s)
	shape[0] = divideSize("the batch size", shape[0], productOfPositive(block))
	for i, size := range block {
		full, cropped := op.MultiplySizes(shape[1+i], size), op.AddSizes(before[i], after[i])
		if exceeds(cropped, full) {
			status.Refusef("cannot crop %d and %d from axis %d, whose size is %d", before[i], after[i], 1+i, full)
		}
		shape[1+i] = full - cropped
		if full == unknown || cropped == unknown {
			shape[1+i] = unknown
		}
	}
	s.Set(0, shape...)
}

// blockMover copies the elements that lie at one position in every block. In the batched tensor they make a slice of
// the shape part. Inner is the shape of that slice without its margins, and corner is where inner starts in it.
type blockMover func(part, inner tensor.Shape, corner []int, inBatch, inSpace prim.Strided)

// eachPlace calls move for each position in a block.
func (b blocks) eachPlace(c *op.Call, batched, space *tensor.Tensor, move blockMover) {
	_, block, before, _ := b.read(&c.Shapes)
	part, inner := c.Joined(batched.Shape()), c.Joined(space.Shape())
	corner, place := c.Dims(space.Rank()), c.Dims(len(block))
	part[0] = space.Dim(0)
	inBatch, inSpace, strides := whole(c, batched), whole(c, space), stridesOf(&c.Shapes, space.Shape())
	for i, size := range block {
		inSpace.Strides[1+i] *= size
	}
	for number := range block.Count() {
		status.Check(c.Team().Cancel.Err())
		block.Unravel(place, number)
		inBatch.Offset, inSpace.Offset = number*part.Count(), 0
		for i, size := range block {
			blocksBefore := func(index int) int { return (index - place[i] + size - 1) / size }
			axis := 1 + i
			corner[axis] = blocksBefore(before[i])
			inner[axis] = blocksBefore(before[i]+space.Dim(axis)) - corner[axis]
			inSpace.Offset += (corner[axis]*size + place[i] - before[i]) * strides[axis]
		}
		move(part, inner, corner, inBatch, inSpace)
	}
}

func (b blocks) runToBatch(c *op.Call) {
	if out := c.Out(0); out.Count() > 0 {
		b.eachPlace(c, out, c.In(0), func(part, inner tensor.Shape, corner []int, inBatch, inSpace prim.Strided) {
			prim.PadStrided(c.Team(), part, inBatch, inner, inSpace, nil, corner)
		})
	}
}

func (b blocks) runToSpace(c *op.Call) {
	if out := c.Out(0); out.Count() > 0 {
		b.eachPlace(c, c.In(0), out, func(_, inner tensor.Shape, corner []int, inBatch, inSpace prim.Strided) {
			for axis, index := range corner {
				inBatch.Offset += index * inBatch.Strides[axis]
			}
			prim.Copy(c.Team(), inner, inSpace, inBatch)
		})
	}
}
