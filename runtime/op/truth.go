package op

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Truth reads a condition: a scalar is true unless it is zero or an empty string, and any other tensor unless it is
// empty.
func Truth(t *tensor.Tensor) bool {
	switch {
	case t.Rank() > 0:
		return t.Count() > 0
	case t.DType() == tensor.Bool:
		return tensor.Data[bool](t)[0]
	case t.DType() == tensor.String:
		return tensor.Data[string](t)[0] != ""
	case t.DType() == tensor.Float32:
		return tensor.Data[float32](t)[0] != 0
	case t.DType() == tensor.Float64:
		return tensor.Data[float64](t)[0] != 0
	case t.DType().Is(tensor.Integers):
		return slices.ContainsFunc(t.Bytes(), func(b byte) bool { return b != 0 })
	}
	status.Refusef("a condition cannot be %v", t)
	return false
}
