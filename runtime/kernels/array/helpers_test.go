package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

// grid returns a float32 matrix of the given width.
func grid(width int, values ...float32) *tensor.Tensor {
	return Shaped(Floats(values...), len(values)/width, width)
}

// table returns an int32 matrix of the given width.
func table(width int, values ...int32) *tensor.Tensor {
	return Shaped(Ints(values...), len(values)/width, width)
}

func float(value float32) *tensor.Tensor { return tensor.Scalar(value) }
