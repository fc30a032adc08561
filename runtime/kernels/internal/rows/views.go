package rows

import (
	"iter"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// headerSize is about what a tensor takes on the Go heap, even if it has no elements.
const headerSize = 192

// Views yields the slices along the first axis of t, without a copy. The caller takes over each. It throws.
func Views(c *op.Call, t *tensor.Tensor) iter.Seq2[int, *tensor.Tensor] {
	status.Check(buffer.Check(t.Dim(0), headerSize))
	return func(yield func(int, *tensor.Tensor) bool) {
		shape := t.Shape()[1:]
		for i, size := 0, shape.Count(); i < t.Dim(0); i++ {
			status.Check(c.Team().Cancel.Err())
			if !yield(i, t.View(i*size, shape)) {
				return
			}
		}
	}
}

// Parts is Views for runs of slices. Their lengths must add up to the size of the first axis.
func Parts(c *op.Call, t *tensor.Tensor, lengths []int64) iter.Seq2[int, *tensor.Tensor] {
	status.Check(buffer.Check(len(lengths), headerSize))
	left := int64(t.Dim(0))
	for i, length := range lengths {
		if length < 0 || length > left {
			status.Refusef("lengths[%d] = %d is not in [0, %d], which is what is left of %v", i, length, left, t)
		}
		left -= length
	}
	if left != 0 {
		status.Refusef("the lengths leave %d rows of %v unused", left, t)
	}
	return func(yield func(int, *tensor.Tensor) bool) {
		shape, offset := slices.Clone(t.Shape()), 0
		for i, length := range lengths {
			shape[0] = int(length)
			status.Check(c.Team().Cancel.Err())
			if !yield(i, t.View(offset, shape)) {
				return
			}
			offset += shape.Count()
		}
	}
}

// Stack makes output o count tensors of one shape, one after another. Where at gives nil, there are zeros.
func Stack(c *op.Call, o, count int, shape tensor.Shape, at func(i int) *tensor.Tensor) {
	out, size := c.Allocate(o, slices.Concat(tensor.Shape{count}, shape)...), shape.Count()
	if out.Count() == 0 {
		return
	}
	const costPerRow = 16
	c.Team().For(count, parallel.Grain(costPerRow+size), func(start, end int) {
		for i := start; i < end; i++ {
			if row := at(i); row != nil {
				tensor.Copy(out, i*size, row, 0, size)
			} else if bytes := out.DType().Size() * size; bytes > 0 {
				clear(out.Bytes()[i*bytes:][:bytes])
			}
		}
	})
}

// Concat makes output o the parts joined along their first axis, whose sizes are lengths. A nil part is zeros.
func Concat(c *op.Call, o int, lengths []int64, row tensor.Shape, at func(i int) *tensor.Tensor) {
	total := 0
	for i, length := range lengths {
		total += int(length)
		if length < 0 || total < 0 {
			status.Refusef("element %d cannot have %d rows", i, length)
		}
	}
	out, offset := c.Allocate(o, slices.Concat(tensor.Shape{total}, row)...), 0
	for i, length := range lengths {
		status.Check(c.Team().Cancel.Err())
		count, size := int(length)*row.Count(), out.DType().Size()
		if part := at(i); part != nil {
			tensor.Copy(out, offset, part, 0, count)
		} else {
			clear(out.Bytes()[offset*size:][:count*size])
		}
		offset += count
	}
}
