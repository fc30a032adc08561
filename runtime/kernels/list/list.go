// Package list holds the variants that loops and conditionals pass around as values: tensor lists, optionals and maps.
package list

import (
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/op"
)

const unlimited = -1

// list is a sequence of tensors of one dtype. An unset element reads as zeros.
type list struct {
	refs  atomic.Int32
	dtype tensor.DType
	shape tensor.Partial // Of each element.
	limit int            // On the length, for TensorListPushBack.
	items sequence
}

// Retain implements tensor.Object.
func (l *list) Retain() { l.refs.Add(1) }

// Release implements tensor.Object.
func (l *list) Release() {
	if l.refs.Add(-1) == 0 {
		l.items.resize(0)
	}
}

// Depth is that of tensor.Nesting.
func (l *list) Depth() int { return l.items.Depth() }

// admit releases an item and throws, if it is nested too deep to be held.
func admit(holder *tensor.Nesting, item *tensor.Tensor) {
	if err := holder.Admit(item); err != nil {
		item.Release()
		status.Throw(err)
	}
}

func (l *list) clone() *list {
	return &list{dtype: l.dtype, shape: l.shape, limit: l.limit, items: l.items.clone()}
}

// built returns l, which is new, after fill has run. If that throws, the elements are freed.
func (l *list) built(fill func()) *list {
	if err := status.Try(fill); err != nil {
		l.items.resize(0)
		status.Throw(err)
	}
	return l
}

// ZerosLike implements algebra.Variant.
func (l *list) ZerosLike(walk *algebra.Walk) tensor.Object {
	zeros := &list{dtype: l.dtype, shape: l.shape, limit: unlimited, items: sequence{length: l.items.length}}
	return zeros.built(func() {
		var zero *tensor.Tensor
		for i, item := range l.items.all() {
			if zero != nil && l.dtype != tensor.Variant && zero.Shape().Equal(item.Shape()) {
				zero.Retain()
			} else {
				zero = walk.ZerosLike(item)
			}
			zeros.items.set(i, zero)
		}
	})
}

// Plus implements algebra.Variant.
func (l *list) Plus(walk *algebra.Walk, object tensor.Object) tensor.Object {
	other, ok := object.(*list)
	if !ok {
		status.Refusef("cannot add a tensor list and another kind of variant")
	}
	shape, agree := l.shape.Merge(other.shape)
	if !agree || l.dtype != other.dtype || l.items.length != other.items.length {
		status.Refusef("cannot add a list of %d elements %v%v and a list of %d elements %v%v",
			l.items.length, l.dtype, l.shape, other.items.length, other.dtype, other.shape)
	}
	sum := l.clone()
	sum.shape, sum.limit = shape, unlimited
	return sum.built(func() {
		sum.items.merge(&other.items, walk.Sum)
	})
}

func (l *list) checkDType(dtype tensor.DType) *list {
	if l.dtype != dtype {
		status.Refusef("the list holds %v, and is used with the wrong dtype %v", l.dtype, dtype)
	}
	return l
}

func (l *list) checkElement(dtype tensor.DType, shape tensor.Shape) {
	if !l.checkDType(dtype).shape.Admits(shape) {
		status.Refusef("an element of shape %v is incompatible with the list's element shape %v", shape, l.shape)
	}
}

func (l *list) checkIndex(index int) {
	if uint(index) >= uint(l.items.length) {
		status.Refusef("index %d is out of range for a list of %d elements", index, l.items.length)
	}
}

func (l *list) push(item *tensor.Tensor) {
	l.checkElement(item.DType(), item.Shape())
	l.items.set(l.items.length, item.Keep())
}

// variantAt returns element i of an input, which must be a V. Kind names that in messages.
func variantAt[V tensor.Object](c *op.Call, input, i int, kind string) V {
	variant, ok := op.In[tensor.Object](c, input)[i].(V)
	if !ok {
		status.Refusef("%s does not hold a %s", c.Name(input), kind)
	}
	return variant
}

func listAt(c *op.Call, input, i int) *list { return variantAt[*list](c, input, i, "tensor list") }

// emitVariant makes output 0 a scalar that holds a new object.
func emitVariant[V tensor.Object](c *op.Call, variant V) V {
	c.SetOut(0, c.Own(tensor.OfObject(tensor.Variant, variant)))
	return variant
}

// edit makes output 0 the list at input 0, and returns it to be changed. It is a copy if anyone else holds the list.
func edit(c *op.Call) *list {
	l := listAt(c, 0, 0)
	if c.In(0).Exclusive() && l.refs.Load() == 1 {
		c.SetOut(0, c.In(0))
		return l
	}
	return emitVariant(c, l.clone())
}

// withElementType is op.Fixed for an op whose run needs the attribute element_dtype.
func withElementType(rule func(*op.Shapes), run func(*op.Call, tensor.DType)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		dtype := a.Type("element_dtype")
		return op.Kernel{Shape: rule, Run: func(c *op.Call) { run(c, dtype) }}
	}
}
