package control

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "ToBool", New: op.Fixed(op.ShapesScalar, runToBool)})
}

// truthful is the set of dtypes that ToBool accepts for a scalar.
const truthful = tensor.Floats&^tensor.Halves | tensor.Signed | 1<<tensor.Uint8 | 1<<tensor.Bool | 1<<tensor.String

func runToBool(c *op.Call) {
	in := c.In(0)
	if in.Rank() == 0 && !in.DType().Is(truthful) {
		status.Refusef("a %v scalar cannot be a condition; the dtypes that can are %v", in.DType(), truthful)
	}
	op.Out[bool](c, 0)[0] = truth(in)
}

// truth reads a condition: a scalar is true unless it is zero or an empty string, and any other tensor unless it is
// empty.
func truth(t *tensor.Tensor) bool {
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
