// Package control has the ops that give a graph its structure: constants, placeholders, calls, branches and loops.
package control

import (
	"libtfgo/runtime/op"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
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

func doNothing(*op.Call) error { return nil }

// newConst serves eager calls. An executor decodes a graph's constants once, by itself.
func newConst(a *op.Attrs) (op.Kernel, error) {
	value, dtype := a.Tensor("value"), a.Type("dtype")
	if got := tensor.DType(value.GetDtype()); got != dtype {
		return op.Kernel{}, status.Invalidf("dtype is %v, but value is a tensor of %v", dtype, got)
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) error {
		c.SetOut(0, c.Own(status.Must(tensor.FromProto(value))))
		return nil
	}}, nil
}

func newPlaceholder(a *op.Attrs) (op.Kernel, error) {
	shape, dtype := a.Shape("shape"), a.Type("dtype")
	return op.Kernel{Shape: op.ShapeIs(shape), Run: func(*op.Call) error {
		return status.Invalidf("you must feed a value for this placeholder, of dtype %v and shape %v", dtype, shape)
	}}, nil
}

// newFakeParam stands in for the output of a branch that is never read. Unknown sizes become zero.
func newFakeParam(a *op.Attrs) (op.Kernel, error) {
	dims := make([]int, 0)
	for _, size := range a.Shape("shape").Dims {
		dims = append(dims, max(size, 0))
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) error {
		if out := c.Allocate(0, dims...); out.DType().Size() > 0 {
			clear(out.Bytes())
		}
		return nil
	}}, nil
}

func newDeviceIndex(a *op.Attrs) (op.Kernel, error) {
	var index int32
	for _, name := range a.Strings("device_names") {
		if name == "CPU" {
			break
		}
		index++
	}
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) error {
		op.Out[int32](c, 0)[0] = index
		return nil
	}}, nil
}
