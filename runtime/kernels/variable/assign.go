package variable

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/slicing"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(
		op.Def{Name: "AssignVariableOp", Traits: op.Mutates, New: newAssign},
		op.Def{Name: "Assign", Traits: op.Mutates, New: newAssign},
	)
	registerUpdate("AssignAddVariableOp", "AssignAdd", tensor.Numbers, newAccumulate(prim.OpAdd))
	registerUpdate("AssignSubVariableOp", "AssignSub", tensor.Numbers, newAccumulate(prim.OpSub))
	registerUpdate("ResourceStridedSliceAssign", "StridedSliceAssign", tensor.All, newSliceAssign)
	op.Register(
		op.Def{Name: "ResourceCountUpTo", Traits: op.Mutates, New: newCountUpTo},
		op.Def{Name: "CountUpTo", Traits: op.Mutates, New: newCountUpTo},
	)
}

// update is an op that changes the elements of the variable at input 0.
type update struct {
	// check compares the variable's shape with the other inputs. Sizes may be unknown.
	check func(s *op.Shapes, variable tensor.Shape)
	// change overwrites the value, which has passed check and has the dtype of the last input.
	change func(c *op.Call, value *tensor.Tensor)
}

// registerUpdate registers an update under two names: for resource variables, and for reference variables.
func registerUpdate(resourceName, referenceName string, dtypes tensor.Set, build func(*op.Attrs) update) {
	for _, name := range []string{resourceName, referenceName} {
		op.Register(op.Def{Name: name, Types: op.Types{"T": dtypes, "dtype": dtypes}, Traits: op.Mutates,
			New: func(a *op.Attrs) op.Kernel {
				a.Ignore("use_locking") // An update always holds the variable's lock.
				u := build(a)
				return op.Kernel{Shape: u.rule, Run: u.run}
			}})
	}
}

// variableShape returns what a graph knows of the variable at input 0. Only a reference form has an output.
func variableShape(s *op.Shapes) tensor.Partial {
	if s.NumOutputs() > 0 {
		return s.Partial(0)
	}
	return s.Held(0)
}

// forwardReference hands the variable on, if the op is a reference form.
func forwardReference(c *op.Call) {
	if c.NumOutputs() > 0 {
		c.SetOut(0, c.In(0))
	}
}

func (u update) rule(s *op.Shapes) {
	if s.NumOutputs() > 0 {
		s.Same(0, 0)
	}
	if shape := variableShape(s); shape.Ranked {
		u.check(s, shape.Dims)
	}
}

func (u update) run(c *op.Call) {
	forwardReference(c)
	variable, dtype := op.Resource[*resource.Variable](c, 0), c.In(c.NumInputs()-1).DType()
	change := func(value *tensor.Tensor) {
		checkDType(value, dtype)
		u.check(&c.Shapes, value.Shape())
		u.change(c, value)
	}
	if !dtype.Is(tensor.Objects) {
		variable.Update(change)
		return
	}
	// A tensor retains its objects once, when it is sealed. So objects are changed in a new tensor, not in place.
	variable.Replace(func(old *tensor.Tensor) *tensor.Tensor {
		if old == nil {
			status.Throw(resource.ErrUninitialized)
		}
		value := c.Temp(old.DType(), old.Shape()...)
		tensor.Copy(value, 0, old, 0, old.Count())
		defer value.Seal() // The new value must retain the objects before the old one is released.
		change(value)
		return value.Retain()
	})
}

func checkSameShape(s *op.Shapes, variable tensor.Shape) {
	if !s.Partial(1).Admits(variable) {
		status.Refusef("the variable has the shape %v and the value %v; the shapes must be equal", variable, s.Partial(1))
	}
}

func newAccumulate(operation prim.Operation) func(*op.Attrs) update {
	return func(*op.Attrs) update {
		return update{checkSameShape, func(c *op.Call, value *tensor.Tensor) {
			prim.Map(c.Team(), operation.For(value.DType()), value, value, c.In(1))
		}}
	}
}

func newAssign(a *op.Attrs) op.Kernel {
	a.Ignore("use_locking")
	validate := a.Bool("validate_shape")
	rule := func(s *op.Shapes) {
		shape, variable := s.Partial(1), variableShape(s)
		if validate && variable.Ranked {
			checkSameShape(s, variable.Dims)
			shape, _ = shape.Merge(variable)
		}
		if s.NumOutputs() > 0 {
			s.SetPartial(0, shape)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) { runAssign(c, validate) }}
}

func runAssign(c *op.Call, validate bool) {
	forwardReference(c)
	variable, value := status.Must(resource.GetOrCreate(c.Handle(0), resource.NewVariable)), c.In(1)
	// The reference form copies a shared value, because a caller may refill the buffer that it fed.
	if c.NumOutputs() > 0 && !value.Exclusive() {
		value = c.Own(status.Must(value.Clone()))
	}
	value = c.Own(value.Keep())
	variable.Replace(func(old *tensor.Tensor) *tensor.Tensor {
		dtype, shape := variable.DType, variable.Shape
		if old != nil {
			dtype, shape = old.DType(), tensor.Ranked(old.Shape())
		}
		if dtype != tensor.Invalid && dtype != value.DType() {
			status.Refusef("the variable holds %v, and is assigned the wrong dtype %v", dtype, value.DType())
		}
		if validate && shape.Ranked {
			checkSameShape(&c.Shapes, shape.Dims)
		}
		return value.Retain()
	})
}

func newSliceAssign(a *op.Attrs) update {
	slicer := slicing.New(a)
	return update{
		check:  func(*op.Shapes, tensor.Shape) {},
		change: func(c *op.Call, value *tensor.Tensor) { slicer.Assign(c, value, c.In(4)) },
	}
}

func newCountUpTo(a *op.Attrs) op.Kernel {
	limit := a.Int("limit")
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		op.Resource[*resource.Variable](c, 0).Update(func(value *tensor.Tensor) {
			checkDType(value, c.OutType(0))
			if value.Rank() != 0 {
				status.Refusef("the counter must be a scalar, got shape %v", value.Shape())
			}
			count := value.AppendInts(nil)[0]
			if count >= limit {
				status.Throw(status.Errorf(status.OutOfRange, "the counter has reached its limit of %d", limit))
			}
			tensor.Copy(c.Out(0), 0, value, 0, 1)
			prim.Convert(c.Team(), value, c.Own(tensor.Scalar(int64(count+1))))
		})
	}}
}
