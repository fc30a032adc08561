package list

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "EmptyTensorList", New: withElementType(shapeOfNew, runEmpty)},
		op.Def{Name: "TensorListReserve", New: withElementType(shapeOfNew, runReserve)},
		op.Def{Name: "TensorListResize", New: op.Fixed(shapeOfResize, runResize)},
		op.Def{Name: "TensorListLength", New: op.Fixed(shapeOfQuery, runLength)},
		op.Def{Name: "TensorListElementShape", New: op.Fixed(shapeOfRead, runElementShape)},
		op.Def{Name: "TensorListPushBack", New: op.Fixed(shapeOfStore, runPush)},
		op.Def{Name: "TensorListPopBack", New: op.Fixed(shapeOfPop, runPop)},
		op.Def{Name: "TensorListGetItem", New: op.Fixed(shapeOfGet, runGet)},
		op.Def{Name: "TensorListSetItem", New: newSet},
	)
}

func shapeOfNew(s *op.Shapes) {
	s.Ranked(1, 0)
	setList(s, elementShape(s, 0))
}

// emitList makes output 0 an empty list whose element shape is input i.
func emitList(c *op.Call, dtype tensor.DType, i int) *list {
	return emitVariant(c, &list{dtype: dtype, shape: kept(elementShape(&c.Shapes, i)), limit: unlimited})
}

func nonNegative(c *op.Call, i int) int {
	value := c.Int(i)
	if value < 0 {
		status.Refusef("%s must not be negative, got %d", c.Name(i), value)
	}
	return value
}

func runEmpty(c *op.Call, dtype tensor.DType) {
	emitList(c, dtype, 0).limit = c.Int(1)
}

func runReserve(c *op.Call, dtype tensor.DType) {
	emitList(c, dtype, 0).items.resize(nonNegative(c, 1))
}

func shapeOfResize(s *op.Shapes) {
	s.Ranked(0, 0)
	s.Ranked(1, 0)
	setList(s, s.Held(0))
}

func runResize(c *op.Call) {
	edit(c).items.resize(nonNegative(c, 1))
}

// shapeOfQuery is the rule of an op that gives a scalar fact about one variant.
func shapeOfQuery(s *op.Shapes) {
	s.Ranked(0, 0)
	op.ShapesScalar(s)
}

func runLength(c *op.Call) {
	length := listAt(c, 0, 0).items.length
	if length > math.MaxInt32 {
		status.Refusef("the list's length %d does not fit in int32", length)
	}
	op.Out[int32](c, 0)[0] = int32(length)
}

// shapeOfRead is the rule of an op that reads one variant, and whose output's shape is not known until it runs. That
// includes TensorListElementShape: a graph may know more about the elements than the list itself records.
func shapeOfRead(s *op.Shapes) {
	s.Ranked(0, 0)
}

func runElementShape(c *op.Call) {
	if shape := listAt(c, 0, 0).shape; shape.Ranked {
		emit.Ints(c, 0, shape.Dims...)
	} else {
		c.SetOut(0, c.Converted(c.Own(tensor.Scalar[int64](-1)), c.OutType(0)))
	}
}

// shapeOfStore is the rule of an op whose last input becomes an element.
func shapeOfStore(s *op.Shapes) {
	s.Ranked(0, 0)
	setList(s, s.Held(0))
	if !s.Running() {
		merged(s.Held(0), s.Partial(s.NumInputs()-1))
	}
}

func runPush(c *op.Call) {
	l := edit(c)
	if l.limit != unlimited && l.items.length >= l.limit {
		status.Refusef("cannot push onto a full list: max_num_elements is %d", l.limit)
	}
	l.push(c.In(1))
}

// setElement gives output o the shape of an element of the list at input 0. The last input is a hint of that shape.
func setElement(s *op.Shapes, o int) {
	s.Ranked(0, 0)
	if !s.Running() {
		s.SetPartial(o, merged(s.Held(0), elementShape(s, s.NumInputs()-1)))
	}
}

func shapeOfPop(s *op.Shapes) {
	setList(s, s.Held(0))
	setElement(s, 1)
}

func runPop(c *op.Call) {
	l := edit(c).checkDType(c.OutType(1))
	last := l.items.length - 1
	if last < 0 {
		status.Refusef("cannot pop from an empty list")
	}
	item := l.items.at(last)
	if item == nil {
		item = c.Own(algebra.Zeros(c.Team(), l.dtype, definite(merged(l.shape, elementShape(&c.Shapes, 1)))))
	}
	c.SetOut(1, item)
	l.items.resize(last)
}

func shapeOfGet(s *op.Shapes) {
	setElement(s, 0)
}

func runGet(c *op.Call) {
	l, index := listAt(c, 0, 0).checkDType(c.OutType(0)), c.Int(1)
	l.checkIndex(index)
	item := l.items.at(index)
	if item == nil {
		shape := merged(l.shape, elementShape(&c.Shapes, 2))
		if !shape.Known() {
			shape = l.commonShape(shape)
		}
		item = c.Own(algebra.Zeros(c.Team(), l.dtype, definite(shape)))
	}
	c.SetOut(0, item)
}

// commonShape merges a shape with that of each element that is set.
func (l *list) commonShape(shape tensor.Partial) tensor.Partial {
	for _, item := range l.items.all() {
		shape = merged(shape, tensor.Ranked(item.Shape()))
	}
	return shape
}

func newSet(a *op.Attrs) op.Kernel {
	grows := a.Bool("resize_if_index_out_of_bounds")
	return op.Kernel{Shape: shapeOfStore, Run: func(c *op.Call) {
		l, index, item := edit(c), c.Int(1), c.In(2)
		l.checkElement(item.DType(), item.Shape())
		if !grows || index < 0 {
			l.checkIndex(index)
		}
		l.items.set(index, item.Keep())
	}}
}
