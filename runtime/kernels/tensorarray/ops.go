package tensorarray

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.RegisterVersions(3,
		op.Def{Name: "TensorArraySize", New: op.Fixed(op.ShapesScalar, locked(runSize))},
		op.Def{Name: "TensorArrayClose", New: op.Fixed(op.ShapesUnknown, runClose)},
		op.Def{Name: "TensorArrayRead", New: op.Fixed(shapeOfRead, locked(runRead))},
		op.Def{Name: "TensorArrayWrite", New: op.Fixed(shapeOfWrite, locked(runWrite))},
		op.Def{Name: "TensorArrayGather", New: newGather},
		op.Def{Name: "TensorArrayScatter", New: op.Fixed(shapeOfScatter, locked(runScatter))},
		op.Def{Name: "TensorArrayConcat", New: newConcat},
		op.Def{Name: "TensorArraySplit", New: op.Fixed(shapeOfSplit, locked(runSplit))},
	)
	op.Register(
		op.Def{Name: "TensorArrayPack", New: newGather},
		op.Def{Name: "TensorArrayUnpack", New: op.Fixed(shapeOfUnpack, locked(runUnpack))},
	)
}

func runSize(c *op.Call, a *array) {
	op.Out[int32](c, 0)[0] = int32(a.size)
}

func runClose(c *op.Call) {
	a := status.Must(resource.Get[*array](inputHandle(c)))
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.clear()
}

func shapeOfRead(s *op.Shapes) {
	s.Ranked(1, 0)
	s.SetPartial(0, s.Held(0))
}

func runRead(c *op.Call, a *array) {
	a.checkDType(c.OutType(0))
	value, shape := a.take(c, c.Int(1))
	if value == nil {
		value = c.Own(algebra.Zeros(c.Team(), a.dtype, shape))
	}
	c.SetOut(0, value)
}

// setFlow gives output 0 the shape of the last input. That is the flow: a scalar whose only job is to order the ops.
func setFlow(s *op.Shapes) { s.Set(0, s.Ranked(s.NumInputs()-1, 0)...) }

func forwardFlow(c *op.Call) {
	c.SetOut(0, c.In(c.NumInputs()-1))
}

func shapeOfWrite(s *op.Shapes) {
	setFlow(s)
	s.Ranked(1, 0)
}

func runWrite(c *op.Call, a *array) {
	a.write(c, c.Int(1), c.In(2))
	forwardFlow(c)
}

func newGather(attrs *op.Attrs) op.Kernel {
	hint, packs := attrs.Shape("element_shape"), attrs.Op() == "TensorArrayPack"
	rule := func(s *op.Shapes) {
		count := tensor.Shape{tensor.Unknown}
		if !packs {
			count = s.Ranked(1, 1)
		}
		if element, _ := hint.Merge(s.Held(0)); element.Ranked {
			s.Set(0, slices.Concat(count, element.Dims)...)
		}
	}
	return op.Kernel{Shape: rule, Run: locked(func(c *op.Call, a *array) {
		a.checkDType(c.OutType(0))
		a.refine(hint)
		if packs {
			a.gather(c, a.joinedSize(), func(i int) int { return i })
			return
		}
		indices := op.In[int32](c, 1)
		a.gather(c, len(indices), func(i int) int { return int(indices[i]) })
	})}
}

// slotSize is about what a slot takes on the Go heap.
const slotSize = 128

func roomForValues(count int) []*tensor.Tensor {
	status.Check(buffer.Check(count, slotSize))
	return make([]*tensor.Tensor, count)
}

func (a *array) gather(c *op.Call, count int, indexAt func(int) int) {
	if count == 0 && !a.shape.Known() {
		status.Throw(status.Unimplementedf("gathering no elements needs a fully defined element shape, and it is %v",
			a.shape))
	}
	values, common := roomForValues(count), a.shape.Dims
	for i := range values {
		status.Check(c.Team().Cancel.Err())
		value, shape := a.take(c, indexAt(i))
		if i > 0 && !shape.Equal(common) || !a.shape.Admits(shape) {
			status.Refusef("the elements have inconsistent shapes: %v, and %v at index %d", common, shape, indexAt(i))
		}
		values[i], common = value, shape
	}
	rows.Stack(c, 0, count, common, func(i int) *tensor.Tensor { return values[i] })
}

func shapeOfScatter(s *op.Shapes) {
	setFlow(s)
	if count, value := s.Ranked(1, 1)[0], s.AtLeast(2, 1); !tensor.SizesMatch(count, value[0]) {
		status.Refusef("indices has %d elements, and must have one for each row of the shape %v", count, value)
	}
}

func runScatter(c *op.Call, a *array) {
	indices := op.In[int32](c, 1)
	a.checkDType(c.In(2).DType())
	for i, row := range rows.Views(c, c.In(2)) {
		a.write(c, int(indices[i]), c.Own(row))
	}
	forwardFlow(c)
}

// startPacked prepares for a tensor to be cut into all the elements.
func (a *array) startPacked(value *tensor.Tensor, count int) {
	a.checkDType(value.DType())
	a.reach(count)
	if a.size != count {
		status.Refusef("the array has size %d, and %v is cut into %d elements", a.size, value, count)
	}
	if !a.sums {
		a.packedSize = count
	}
}

func shapeOfUnpack(s *op.Shapes) {
	setFlow(s)
	s.AtLeast(1, 1)
}

func runUnpack(c *op.Call, a *array) {
	a.startPacked(c.In(1), c.In(1).Dim(0))
	for i, row := range rows.Views(c, c.In(1)) {
		a.write(c, i, c.Own(row))
	}
	forwardFlow(c)
}

func shapeOfSplit(s *op.Shapes) {
	s.Ranked(2, 1)
	shapeOfUnpack(s)
}

func runSplit(c *op.Call, a *array) {
	parts := rows.Parts(c, c.In(1), op.In[int64](c, 2))
	a.startPacked(c.In(1), c.In(2).Count())
	for i, part := range parts {
		a.write(c, i, c.Own(part))
	}
	forwardFlow(c)
}

func newConcat(attrs *op.Attrs) op.Kernel {
	hint := attrs.Shape("element_shape_except0")
	rule := func(s *op.Shapes) {
		s.Set(1, tensor.Unknown)
		if hint.Ranked {
			s.Set(0, slices.Concat(tensor.Shape{tensor.Unknown}, hint.Dims)...)
		}
	}
	return op.Kernel{Shape: rule, Run: locked(func(c *op.Call, a *array) { a.concat(c, hint) })}
}

func (a *array) concat(c *op.Call, row tensor.Partial) {
	a.checkDType(c.OutType(0))
	count := a.joinedSize()
	if count == 0 && !row.Known() {
		status.Throw(status.Unimplementedf(
			"concatenating no elements needs a fully defined element_shape_except0, and it is %v", row))
	}
	values, lengths := roomForValues(count), emit.Room[int64](c, 1, count)
	for i := range values {
		status.Check(c.Team().Cancel.Err())
		value, shape := a.take(c, i)
		if len(shape) == 0 || !row.Admits(shape[1:]) {
			status.Refusef("index %d has the shape %v, and must be rows of shape %v", i, shape, row)
		}
		values[i], lengths[i], row = value, int64(shape[0]), tensor.Ranked(shape[1:])
	}
	rows.Concat(c, 0, lengths, row.Dims, func(i int) *tensor.Tensor { return values[i] })
}
