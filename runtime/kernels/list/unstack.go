package list

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "TensorListFromTensor", New: op.Fixed(shapeOfFromTensor, runFromTensor)},
		op.Def{Name: "TensorListScatter", New: op.Fixed(shapeOfScatter, runScatter)},
		op.Def{Name: "TensorListScatterV2", New: op.Fixed(shapeOfScatter, runScatter)},
		op.Def{Name: "TensorListScatterIntoExistingList", New: op.Fixed(shapeOfScatterInto, runScatterInto)},
		op.Def{Name: "TensorListSplit", New: op.Fixed(shapeOfSplit, runSplit)},
		op.Def{Name: "TensorListPushBackBatch", New: op.Fixed(shapeOfPushBatch, runPushBatch)},
	)
}

// rowShape returns what is known of the slices along the first axis of input i.
func rowShape(s *op.Shapes, i int) tensor.Partial {
	if !s.Partial(i).Ranked {
		return tensor.Partial{}
	}
	return tensor.Ranked(s.AtLeast(i, 1)[1:])
}

// checkOnePerRow checks that an input is a vector with an element for each row of another.
func checkOnePerRow(s *op.Shapes, vector, rowsOf int) {
	if count, shape := s.Ranked(vector, 1)[0], s.AtLeast(rowsOf, 1); !tensor.SizesMatch(count, shape[0]) {
		status.Refusef("%s has %d elements, and must have one for each row of the shape %v", s.Name(vector), count, shape)
	}
}

func shapeOfFromTensor(s *op.Shapes) {
	setList(s, elementShape(s, 1))
	merged(rowShape(s, 0), elementShape(s, 1))
}

func runFromTensor(c *op.Call) {
	l := emitList(c, c.In(0).DType(), 1)
	for i, row := range rows.Views(c, c.Own(c.In(0).Keep())) {
		l.items.set(i, row)
	}
}

func shapeOfScatter(s *op.Shapes) {
	setList(s, elementShape(s, 2))
	merged(rowShape(s, 0), elementShape(s, 2))
	checkOnePerRow(s, 1, 0)
}

func runScatter(c *op.Call) {
	l, indices, length := emitList(c, c.In(0).DType(), 2), op.In[int32](c, 1), unlimited
	if c.NumInputs() > 3 {
		length = int(op.Scalar[int32](&c.Shapes, 3))
	}
	if length < unlimited {
		status.Refusef("num_elements must be -1 or more, got %d", length)
	}
	l.items.resize(max(length, 0))
	if length != unlimited && len(indices) > 0 {
		l.checkIndex(int(slices.Max(indices)))
	}
	l.scatter(c, c.In(0), indices)
}

func (l *list) scatter(c *op.Call, from *tensor.Tensor, indices []int32) {
	if i := slices.IndexFunc(indices, func(index int32) bool { return index < 0 }); i >= 0 {
		status.Refusef("indices[%d] = %d must not be negative", i, indices[i])
	}
	for i, row := range rows.Views(c, c.Own(from.Keep())) {
		l.items.set(int(indices[i]), row)
	}
}

func shapeOfScatterInto(s *op.Shapes) {
	s.Ranked(0, 0)
	setList(s, s.Held(0))
	merged(rowShape(s, 1), s.Held(0))
	checkOnePerRow(s, 2, 1)
}

func runScatterInto(c *op.Call) {
	l := edit(c)
	l.checkElement(c.In(1).DType(), c.Shape(1)[1:])
	l.scatter(c, c.In(1), op.In[int32](c, 2))
}

func shapeOfSplit(s *op.Shapes) {
	s.Ranked(2, 1)
	row := withoutFirst(elementShape(s, 1))
	setList(s, withFirst(tensor.Unknown, row))
	merged(rowShape(s, 0), row)
}

func runSplit(c *op.Call) {
	l := emitList(c, c.In(0).DType(), 1)
	for i, part := range rows.Parts(c, c.Own(c.In(0).Keep()), op.In[int64](c, 2)) {
		l.items.set(i, part)
	}
}

func shapeOfPushBatch(s *op.Shapes) {
	s.Set(0, s.Ranked(0, 1)...)
	s.SetHeld(0, s.Held(0))
	checkOnePerRow(s, 0, 1)
}

func runPushBatch(c *op.Call) {
	lists := op.Out[tensor.Object](c, 0)
	for i, row := range rows.Views(c, c.In(1)) {
		c.Own(row)
		l := listAt(c, 0, i).clone()
		lists[i] = l
		l.push(row)
	}
}
