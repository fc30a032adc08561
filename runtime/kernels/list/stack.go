package list

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "TensorListStack", New: newStack},
		op.Def{Name: "TensorListGather", New: op.Fixed(shapeOfGather, runGather)},
		op.Def{Name: "TensorListConcat", New: newConcat},
		op.Def{Name: "TensorListConcatV2", New: newConcat},
		op.Def{Name: "TensorListConcatLists", New: withElementType(shapeOfConcatLists, runConcatLists)},
	)
}

// setStacked gives output 0 the shape of count elements of the list at input 0. The last input is a hint of their
// shape.
func setStacked(s *op.Shapes, count int) {
	s.Ranked(0, 0)
	if !s.Running() {
		s.SetPartial(0, withFirst(count, merged(s.Held(0), elementShape(s, s.NumInputs()-1))))
	}
}

func newStack(a *op.Attrs) op.Kernel {
	count := a.Int("num_elements")
	rule := func(s *op.Shapes) { setStacked(s, max(count, tensor.Unknown)) }
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		l := listAt(c, 0, 0).checkDType(c.OutType(0))
		if !tensor.SizesMatch(count, l.items.length) {
			status.Refusef("num_elements is %d, and the list has %d elements", count, l.items.length)
		}
		rows.Stack(c, 0, l.items.length, definite(l.commonShape(merged(l.shape, elementShape(&c.Shapes, 1)))), l.items.at)
	}}
}

func shapeOfGather(s *op.Shapes) {
	count := tensor.Unknown
	if indices := s.Partial(1); indices.Ranked {
		count = indices.Dims.Count()
	}
	setStacked(s, count)
}

func runGather(c *op.Call) {
	l, indices := listAt(c, 0, 0).checkDType(c.OutType(0)), op.In[int32](c, 1)
	at := func(i int) *tensor.Tensor { return l.items.at(int(indices[i])) }
	shape := merged(l.shape, elementShape(&c.Shapes, 2))
	for i, index := range indices {
		l.checkIndex(int(index))
		if at(i) != nil {
			shape = merged(shape, tensor.Ranked(at(i).Shape()))
		}
	}
	rows.Stack(c, 0, len(indices), definite(shape), at)
}

func newConcat(a *op.Attrs) op.Kernel {
	var declared tensor.Partial
	if a.Has("element_shape") {
		declared = a.Shape("element_shape")
	}
	// The first version never takes the size of the first axis from a hint.
	hint := func(s *op.Shapes, held tensor.Partial) tensor.Partial {
		if s.NumInputs() == 1 {
			return withFirst(tensor.Unknown, merged(withoutFirst(held), withoutFirst(declared)))
		}
		return merged(held, elementShape(s, 1))
	}
	rule := func(s *op.Shapes) {
		s.Ranked(0, 0)
		s.Set(1, tensor.Unknown)
		s.SetPartial(0, withFirst(tensor.Unknown, withoutFirst(hint(s, s.Held(0)))))
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		l := listAt(c, 0, 0).checkDType(c.OutType(0))
		l.concat(c, hint(&c.Shapes, l.shape))
	}}
}

func (l *list) concat(c *op.Call, element tensor.Partial) {
	row := withoutFirst(element)
	for _, item := range l.items.all() {
		row = merged(row, withoutFirst(tensor.Ranked(item.Shape())))
	}
	var leading []int64
	if c.NumInputs() > 2 {
		leading = op.In[int64](c, 2)
	}
	shape, usual := definite(row), l.usualLength(element)
	lengths := emit.Room[int64](c, 1, l.items.length)
	for i := range lengths {
		switch item := l.items.at(i); {
		case item != nil:
			lengths[i] = int64(item.Dim(0))
		case i < len(leading):
			lengths[i] = leading[i]
		case usual != tensor.Unknown:
			lengths[i] = int64(usual)
		default:
			status.Refusef("element %d is not set, and neither the element shape %v nor leading_dims gives its length",
				i, element)
		}
	}
	rows.Concat(c, 0, lengths, shape, l.items.at)
}

// usualLength returns the size of the first axis that is declared, or that all set elements have, or Unknown.
func (l *list) usualLength(element tensor.Partial) int {
	for _, shape := range [...]tensor.Partial{element, l.shape} {
		if shape.Ranked && shape.Dims[0] != tensor.Unknown {
			return shape.Dims[0]
		}
	}
	length := tensor.Unknown
	for _, item := range l.items.all() {
		if !tensor.SizesMatch(length, item.Dim(0)) {
			return tensor.Unknown
		}
		length = item.Dim(0)
	}
	return length
}

func shapeOfConcatLists(s *op.Shapes) {
	shape, agree := s.Partial(0).Merge(s.Partial(1))
	if !agree {
		status.Refusef("the tensors of lists must have one shape, got %v and %v", s.Partial(0), s.Partial(1))
	}
	s.SetPartial(0, shape)
	s.SetHeld(0, s.Held(0).Relax(s.Held(1)))
}

func runConcatLists(c *op.Call, dtype tensor.DType) {
	lists := op.Out[tensor.Object](c, 0)
	for i := range lists {
		front, back := listAt(c, 0, i).checkDType(dtype), listAt(c, 1, i).checkDType(dtype)
		if front.shape.Ranked != back.shape.Ranked || !front.shape.Dims.Equal(back.shape.Dims) {
			status.Refusef("the lists at %d must have identical element shapes, got %v and %v", i, front.shape, back.shape)
		}
		length := front.items.length + back.items.length
		if length > math.MaxInt32 {
			status.Refusef("the joined list would have %d elements, which does not fit in int32", length)
		}
		joined := front.clone()
		lists[i] = joined
		joined.items.resize(length)
		for j, item := range back.items.all() {
			joined.items.set(front.items.length+j, item.Retain())
		}
	}
}
