package op

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// maxInlineIndexes is how many indexes a Call keeps room for between runs.
const maxInlineIndexes = 256

// IndexRoom returns count integers with arbitrary values, which last until the kernel ends.
func (c *Call) IndexRoom(count int) []int {
	if count <= maxInlineIndexes {
		return c.Dims(count)
	}
	return tensor.Data[int](c.Temp(tensor.Int64, count))
}

// Indexes returns a copy of the integer input i, which the kernel may change. Unlike Ints, it suits inputs of any size.
func (c *Call) Indexes(i int) []int {
	in := c.In(i)
	if in.Count() <= maxInlineIndexes || !in.DType().Is(tensor.Integers) {
		return in.AppendInts(c.IndexRoom(in.Count())[:0])
	}
	wide := c.Temp(tensor.Int64, in.Shape()...)
	prim.Convert(c.Team(), wide, in)
	return tensor.Data[int](wide)
}

// ZeroedIndexes is IndexRoom, filled with zeros.
func (c *Call) ZeroedIndexes(count int) []int {
	room := c.IndexRoom(count)
	clear(room)
	return room
}

// ReadIndexes is Indexes for a kernel that does not change the result. It makes no copy of an int64 input.
func (c *Call) ReadIndexes(i int) []int {
	if in := c.In(i); in.DType() == tensor.Int64 {
		return tensor.Data[int](in)
	}
	return c.Indexes(i)
}
