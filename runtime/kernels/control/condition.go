package control

import (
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
	op.Out[bool](c, 0)[0] = op.Truth(in)
}
