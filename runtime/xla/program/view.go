package program

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
)

// View picks the elements of an array out of some memory.
type View struct {
	DType  tensor.DType
	Offset int // In bytes.
	loop.View
}

// DenseView returns the view of a row-major array at the start of its memory.
func DenseView(dtype tensor.DType, dims ...int) View {
	return View{DType: dtype, View: loop.View{Dims: dims, Strides: tensor.Shape(dims).Strides()}}
}

// Bytes returns the size of the elements, were they to lie together.
func (v View) Bytes() int { return v.Count() * v.DType.Size() }

// Merged returns the same elements in the same order, with the fewest dimensions.
func (v View) Merged() View {
	v.View = v.View.Merged()
	return v
}
