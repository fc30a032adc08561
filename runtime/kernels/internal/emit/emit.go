// Package emit fills the outputs of ops whose sizes depend on the data.
package emit

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Room allocates output o and returns its elements, which are arbitrary.
func Room[T any](c *op.Call, o int, dims ...int) []T { return tensor.Data[T](c.Allocate(o, dims...)) }

// Ints makes output o, which is int32 or int64, a vector of values. It throws if one does not fit.
func Ints(c *op.Call, o int, values ...int) { ShapedInts(c, o, values, len(values)) }

// ShapedInts is Ints for an output of any shape.
func ShapedInts(c *op.Call, o int, values []int, dims ...int) {
	if c.OutType(o) == tensor.Int64 {
		copy(Room[int](c, o, dims...), values)
		return
	}
	narrow := Room[int32](c, o, dims...)
	for i, value := range values {
		narrow[i] = int32(value)
		if int(narrow[i]) != value {
			status.Refusef("%d does not fit in output %d, which is int32", value, o)
		}
	}
}

// Rows makes output o the given rows of from, which are the slices along its first dimension.
func Rows(c *op.Call, o int, from *tensor.Tensor, rows []int) {
	shape := append(tensor.Shape{len(rows)}, from.Shape()[1:]...)
	out, size := c.Allocate(o, shape...), shape[1:].Count()
	prim.Gather(c.Team(), out, from, prim.PickRows(from, size, rows))
}

// Repeat fills count elements of dst, from at on, with copies of all of pattern.
func Repeat(dst *tensor.Tensor, at, count int, pattern *tensor.Tensor) {
	done := min(pattern.Count(), count)
	for tensor.Copy(dst, at, pattern, 0, done); 0 < done && done < count; done *= 2 {
		tensor.Copy(dst, at+done, dst, at, min(done, count-done))
	}
}
