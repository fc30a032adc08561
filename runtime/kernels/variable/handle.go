// Package variable holds the ops that make, read and change variables. Most come in two forms, for resource variables
// and for reference variables, which differ only in how a graph types their edges.
package variable

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	isInitialized := func(a *op.Attrs) op.Kernel {
		a.Ignore("dtype")
		return op.Kernel{Shape: op.ShapesScalar, Run: runIsInitialized}
	}
	op.Register(
		op.Def{Name: "VarHandleOp", New: newVarHandle},
		op.Def{Name: "Variable", New: newReference},
		op.Def{Name: "VariableV2", New: newReference},
		op.Def{Name: "ReadVariableOp", New: op.Fixed(shapesRead, runRead)},
		op.Def{Name: "_ReadVariablesOp", New: op.Fixed(shapesRead, runRead)},
		op.Def{Name: "VariableShape", New: op.Fixed(shapeOfShape, runShape)},
		op.Def{Name: "VarIsInitializedOp", New: isInitialized},
		op.Def{Name: "IsVariableInitialized", New: isInitialized},
		op.Def{Name: "DestroyResourceOp", Traits: op.Mutates, New: newDestroy},
		op.Def{Name: "DisableCopyOnRead", New: op.Fixed(op.ShapesUnknown, runDisableCopyOnRead)},
	)
}

// unnamed is the one variable that all eager handles without a shared name refer to, as in TensorFlow.
const unnamed = "_unnamed_variable"

func newVarHandle(a *op.Attrs) op.Kernel {
	a.Ignore("debug_name", "allowed_devices")
	keyOf, dtype, shape := a.ResourceKey(), a.Type("dtype"), a.Shape("shape")
	isUnnamed := a.String("shared_name") == "" && a.Node == ""
	rule := func(s *op.Shapes) {
		s.Set(0)
		s.SetHeld(0, shape)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		key := keyOf(c)
		if isUnnamed {
			key.Name = unnamed
		}
		handle := c.Publish(key)
		if key.Name == resource.AnonymousName {
			declare(handle, dtype, tensor.Partial{})
		}
	}}
}

// declare creates a variable that has no value yet, unless the handle already names one.
func declare(handle *resource.Handle, dtype tensor.DType, shape tensor.Partial) {
	status.Must(resource.GetOrCreate(handle, func() *resource.Variable {
		return &resource.Variable{DType: dtype, Shape: shape}
	}))
}

func newReference(a *op.Attrs) op.Kernel {
	keyOf, dtype, shape := a.ResourceKey(), a.Type("dtype"), a.Shape("shape")
	if a.Op() == "Variable" && len(shape.Dims) == 0 { // The first version writes an unknown shape as a scalar.
		shape = tensor.Partial{}
	}
	return op.Kernel{Shape: op.ShapeIs(shape), Run: func(c *op.Call) { declare(c.Publish(keyOf(c)), dtype, shape) }}
}

func shapesRead(s *op.Shapes) {
	if s.NumInputs() != s.NumOutputs() {
		status.Refusef("%d dtypes were given for %d variables", s.NumOutputs(), s.NumInputs())
	}
	for i := range s.NumInputs() {
		s.SetPartial(i, s.Held(i))
	}
}

// read returns the value of the variable at input i until the kernel ends, or nil.
func read(c *op.Call, i int) *tensor.Tensor {
	if variable, err := resource.Get[*resource.Variable](c.Handle(i)); err == nil {
		if value := variable.Read(); value != nil {
			return c.Own(value)
		}
	}
	return nil
}

func throwMissing(handle *resource.Handle) {
	status.Throw(status.Errorf(status.FailedPrecondition,
		"could not find variable %v: it was never initialized, or was destroyed", handle))
}

func checkDType(value *tensor.Tensor, want tensor.DType) {
	if value.DType() != want {
		status.Refusef("the variable holds %v, and is used with the wrong dtype %v", value, want)
	}
}

func runRead(c *op.Call) {
	for i := range c.NumInputs() {
		value := read(c, i)
		if value == nil {
			throwMissing(c.Handle(i))
		}
		checkDType(c.SetOut(i, value), c.OutType(i))
	}
}

func shapeOfShape(s *op.Shapes) {
	s.Set(0, tensor.Unknown)
	if held := s.Held(0); held.Ranked {
		s.Set(0, len(held.Dims))
		s.SetSizes(0, held.Dims...)
	}
}

func runShape(c *op.Call) {
	op.Resource[*resource.Variable](c, 0).View(func(value *tensor.Tensor) {
		sizes := c.Temp(tensor.Int64, value.Rank())
		for i, size := range value.Shape() {
			if size > math.MaxInt32 && c.OutType(0) == tensor.Int32 {
				status.Refusef("the shape %v does not fit in int32", value.Shape())
			}
			tensor.Data[int64](sizes)[i] = int64(size)
		}
		prim.Convert(c.Team(), c.Allocate(0, value.Rank()), sizes)
	})
}

func runIsInitialized(c *op.Call) {
	op.Out[bool](c, 0)[0] = read(c, 0) != nil
}

func newDestroy(a *op.Attrs) op.Kernel {
	mayBeMissing := a.Bool("ignore_lookup_error")
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		if handle := c.Handle(0); !handle.Destroy() && !mayBeMissing {
			status.Throw(status.Errorf(status.NotFound, "resource %v does not exist", handle))
		}
	}}
}

// runDisableCopyOnRead only checks its input: a read never copies, because an update copies what is still being read.
func runDisableCopyOnRead(c *op.Call) {
	if _, err := resource.Get[*resource.Variable](c.Handle(0)); err != nil {
		throwMissing(c.Handle(0))
	}
}
