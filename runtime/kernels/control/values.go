// Package control has the ops that give a graph its structure: constants, placeholders, calls, branches and loops.
package control

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Const", New: newConst},
		op.Def{Name: "HostConst", New: newConst},
		op.Def{Name: "Placeholder", New: newPlaceholder},
		op.Def{Name: "PlaceholderV2", New: newPlaceholder},
		op.Def{Name: "NoOp", New: op.Fixed(op.ShapesScalar, doNothing)},
		op.Def{Name: "FakeParam", New: newFakeParam},
		op.Def{Name: "DeviceIndex", New: newDeviceIndex},
	)
}

func doNothing(*op.Call) {}

// newConst serves eager calls. An executor decodes a graph's constants once, by itself.
func newConst(a *op.Attrs) op.Kernel {
	value, dtype := a.Tensor("value"), a.Type("dtype")
	if got := tensor.DType(value.GetDtype()); got != dtype {
		status.Refusef("dtype is %v, but value is a tensor of %v", dtype, got)
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		c.SetOut(0, c.Own(status.Must(tensor.FromProto(value))))
	}}
}

func newPlaceholder(a *op.Attrs) op.Kernel {
	shape, dtype := a.Shape("shape"), a.Type("dtype")
	return op.Kernel{Shape: op.ShapeIs(shape), Run: func(*op.Call) {
		status.Refusef("you must feed a value for this placeholder, of dtype %v and shape %v", dtype, shape)
	}}
}

// newFakeParam stands in for the output of a branch that is never read. Unknown sizes become zero.
func newFakeParam(a *op.Attrs) op.Kernel {
	dims := make([]int, 0)
	for _, size := range a.Shape("shape").Dims {
		dims = append(dims, max(size, 0))
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		if out := c.Allocate(0, dims...); out.DType().Size() > 0 {
			clear(out.Bytes())
		}
	}}
}

func newDeviceIndex(a *op.Attrs) op.Kernel {
	var index int32
	for _, name := range a.Strings("device_names") {
		if name == "CPU" {
			break
		}
		index++
	}
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		op.Out[int32](c, 0)[0] = index
	}}
}
