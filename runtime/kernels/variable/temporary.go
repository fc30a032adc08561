package variable

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(
		op.Def{Name: "TemporaryVariable", New: newTemporary},
		op.Def{Name: "DestroyTemporaryVariable", Traits: op.Mutates, New: newDestroyTemporary},
	)
}

// newTemporary ignores the name, because the reference edge says which variable is meant.
func newTemporary(a *op.Attrs) op.Kernel {
	a.Ignore("var_name")
	dtype, shape := a.Type("dtype"), a.Shape("shape")
	return op.Kernel{Shape: op.ShapeIs(shape), Run: func(c *op.Call) {
		if !shape.Known() {
			status.Refusef("the shape of a temporary variable must be fully defined, got %v", shape)
		}
		handle, scalar := c.Env.Transient().Handle(resource.Key{Device: c.Env.Device})
		c.SetOut(0, c.Own(scalar))
		status.Must(resource.GetOrCreate(handle, resource.NewVariable)).Assign(algebra.Zeros(c.Team(), dtype, shape.Dims))
	}}
}

func newDestroyTemporary(a *op.Attrs) op.Kernel {
	name := a.String("var_name")
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		value := read(c, 0)
		if value == nil || c.Handle(0).Name != "" {
			status.Throw(status.Errorf(status.NotFound, "the temporary variable %q does not exist", name))
		}
		c.Handle(0).Destroy()
		checkDType(c.SetOut(0, value), c.OutType(0))
	}}
}
