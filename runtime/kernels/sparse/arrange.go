package sparse

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SparseReorder", New: op.Fixed(shapeReorder, runReorder)},
		op.Def{Name: "SparseReshape", New: op.Fixed(shapeReshape, runReshape)},
		op.Def{Name: "SparseConcat", New: newConcat},
		op.Def{Name: "SparseSplit", New: op.Fixed(shapeSplit, runSplit)},
		op.Def{Name: "SparseSlice", New: op.Fixed(shapeSlice, runSlice)},
	)
}

func shapeReorder(s *op.Shapes) {
	count, rank := partsAt(0).check(s)
	s.Set(0, count, rank)
	s.Set(1, count)
}

func runReorder(c *op.Call) {
	e := partsAt(0).read(c)
	order := e.sorted(c)
	if slices.IsSorted(order) {
		c.SetOut(0, c.In(0))
		c.SetOut(1, e.values)
		return
	}
	e.emit(c, order)
	c.SetOut(1, picked(c, e.values, order))
}

func shapeReshape(s *op.Shapes) {
	indices, rank := s.Ranked(0, 2), s.Ranked(2, 1)[0]
	s.Want(1, indices[1])
	s.Set(0, indices[0], rank)
	s.Set(1, rank)
}

// completeShape fills in the size of shape that is -1, if one is, so that it has count elements.
func completeShape(shape tensor.Shape, count int) {
	open, known := slices.Index(shape, unknown), 1
	for axis, size := range shape {
		if axis == open {
			continue
		}
		if size < 0 {
			status.Refusef("new_shape may have one -1 and no other negative size, got %v", []int(shape))
		}
		known = op.MultiplySizes(known, size)
	}
	switch {
	case open < 0 && known == count:
	case open >= 0 && known > 0 && count%known == 0:
		shape[open] = count / known
	default:
		status.Refusef("cannot reshape %d elements to the shape %v", count, []int(shape))
	}
}

func runReshape(c *op.Call) {
	in, from, to := pointsAt(c, 0), tensor.Shape(c.ReadIndexes(1)), tensor.Shape(c.Indexes(2))
	count := status.Must(from.CheckedCount())
	completeShape(to, count)
	emit.Ints(c, 1, to...)
	if from.Equal(to) {
		c.SetOut(0, c.In(0))
		return
	}
	out := outputPoints(c, 0, in.count, len(to))
	if count == 0 && in.count > 0 {
		status.Refusef("the shape %v has no room for %d entries", from, in.count)
	}
	fromStrides, toStrides := from.Strides(), to.Strides()
	for n := 0; n < in.count && out.rank > 0; n++ {
		offset, point := 0, out.at(n)
		for axis, index := range in.at(n) {
			offset += index * fromStrides[axis]
		}
		for axis, stride := range toStrides {
			point[axis], offset = offset/stride, offset%stride
		}
	}
}

func newConcat(a *op.Attrs) op.Kernel {
	operands, concatDim := a.Int("N"), a.Int("concat_dim")
	operand := func(i int) parts { return parts{i, operands + i, 2*operands + i} }
	rule := func(s *op.Shapes) {
		total, rank := 0, unknown
		for i := range operands {
			s.Want(operand(i).shape, rank)
			count, own := operand(i).check(s)
			total, rank = op.AddSizes(total, count), max(rank, own)
		}
		setSparse(s, total, rank)
	}
	run := func(c *op.Call) {
		shape := c.Indexes(operand(0).shape)
		axis, all := op.Axis(concatDim, len(shape)), newPoints(c, c.OutShape(0)[0], len(shape))
		shape[axis] = 0
		rest := all.coordinates
		for i := range operands {
			e := operand(i).read(c)
			if !slices.Equal(e.shape[:axis], shape[:axis]) || !slices.Equal(e.shape[axis+1:], shape[axis+1:]) {
				status.Refusef("%s is %v, and must equal %v except on axis %d",
					c.Name(operand(i).shape), e.shape, c.Ints(operand(0).shape), axis)
			}
			for at := copy(rest, e.coordinates) - e.rank + axis; at >= 0; at -= e.rank {
				rest[at] += shape[axis]
			}
			rest, shape[axis] = rest[len(e.coordinates):], op.AddSizes(shape[axis], e.shape[axis])
		}
		order := all.sorted(c)
		all.emit(c, order)
		c.SetOut(1, picked(c, chained(c, c.Inputs()[operands:2*operands]...), order))
		emit.Ints(c, 2, shape...)
	}
	return op.Kernel{Shape: rule, Run: run}
}

// emitWindow makes the outputs at out the listed entries, with their coordinates counted from a corner.
func (e *entries) emitWindow(c *op.Call, out parts, kept, corner, shape []int) {
	moved := outputPoints(c, out.indices, len(kept), e.rank)
	for n, source := range kept {
		for axis, index := range e.at(source) {
			moved.at(n)[axis] = index - corner[axis]
		}
	}
	c.SetOut(out.values, picked(c, e.values, kept))
	emit.Ints(c, out.shape, shape...)
}

func shapeSplit(s *op.Shapes) {
	s.Ranked(0, 0)
	_, rank := partsAt(1).check(s)
	for o, pieces := 0, s.NumOutputs()/3; o < pieces; o++ {
		s.Set(o, unknown, rank)
		s.Set(pieces+o, unknown)
		s.Set(2*pieces+o, rank)
	}
}

// runSplit gives what is left over from an even split to the first pieces, one index each.
func runSplit(c *op.Call) {
	e, pieces := partsAt(1).read(c), c.NumOutputs()/3
	axis := op.Axis(c.Int(0), e.rank)
	if pieces > e.shape[axis] {
		status.Refusef("cannot split axis %d, whose size is %d, into %d pieces", axis, e.shape[axis], pieces)
	}
	e.checkBounds(c)
	size, longer, owners := e.shape[axis]/pieces, e.shape[axis]%pieces, c.IndexRoom(e.count)
	for n := range owners {
		if index := e.at(n)[axis]; index < longer*(size+1) {
			owners[n] = index / (size + 1)
		} else {
			owners[n] = (index - longer) / size
		}
	}
	order, splits := groupByRow(c, owners, pieces)
	corner, shape := c.Dims(e.rank), c.Joined(e.shape)
	for o := range pieces {
		shape[axis] = size
		if o < longer {
			shape[axis]++
		}
		e.emitWindow(c, parts{o, pieces + o, 2*pieces + o}, order[splits[o]:splits[o+1]], corner, shape)
		corner[axis] += shape[axis]
	}
}

const sliceStartInput, sliceSizeInput = 3, 4

func shapeSlice(s *op.Shapes) {
	_, rank := partsAt(0).check(s)
	s.Want(sliceStartInput, rank)
	s.Want(sliceSizeInput, rank)
	setSparse(s, unknown, rank)
}

func runSlice(c *op.Call) {
	e, starts, sizes := partsAt(0).read(c), c.ReadIndexes(sliceStartInput), c.ReadIndexes(sliceSizeInput)
	checkSizes("size", sizes)
	shape := c.Dims(e.rank)
	for axis, start := range starts {
		room := e.shape[axis] - start
		if start < 0 && room < 0 {
			room = math.MaxInt
		}
		shape[axis] = max(min(sizes[axis], room), 0)
	}
	inside := func(point []int) bool {
		for axis, index := range point {
			if index < starts[axis] || uint(index-starts[axis]) >= uint(sizes[axis]) {
				return false
			}
		}
		return true
	}
	kept := c.IndexRoom(e.count)[:0]
	for n := range e.count {
		if inside(e.at(n)) {
			kept = append(kept, n)
		}
	}
	e.emitWindow(c, partsAt(0), kept, starts, shape)
}
