// Package xla has the ops that go through the compiler: XlaCallModule, which holds a model from JAX, and the ops that
// stand for one instruction of XLA each.
package xla

import (
	"encoding/binary"
	"slices"
	"strconv"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/jit"
)

// compiled is an op that is compiled for the shapes of each call.
type compiled struct {
	// static lists the integer inputs whose elements the module depends on, and functions those that it holds.
	static    []int
	functions []op.FuncRef
	// build returns the module. The environment is nil while a graph is being built.
	build func(s *op.Shapes, env *op.Env, arguments []hlo.Argument) *hlo.Module
	// declared, unless it is nil, has the shapes that the attributes promise for the outputs.
	declared []tensor.Partial

	identity func() op.Identity
}

func (k *compiled) kernel(a *op.Attrs) op.Kernel {
	k.identity = a.Identity()
	return op.Kernel{Shape: k.shape, Run: k.run, Binding: &op.Binding{Identity: k.identity, Bind: k.bind}}
}

// shape leaves the checks of a run to the compiler, which makes them once for each set of shapes.
func (k *compiled) shape(s *op.Shapes) {
	for o, shape := range k.declared {
		s.SetPartial(o, shape)
	}
	for _, i := range k.static {
		if s.Known(i) && s.In(i).Count() > limits.XLAListLength {
			status.Refusef("%s has %d elements, and at most %d are allowed", s.Name(i), s.In(i).Count(), limits.XLAListLength)
		}
	}
	if s.Running() || k.declared != nil {
		return
	}
	for o, result := range k.build(s, nil, argumentsOf(s, nil)).Entry.Root.Shape.Leaves() {
		s.Set(o, result.Dims...)
	}
}

// argumentsOf describes the inputs. Fixed may be nil. It ends a shape rule unless all the sizes are known.
func argumentsOf(s *op.Shapes, fixed []*tensor.Tensor) []hlo.Argument {
	arguments := make([]hlo.Argument, s.NumInputs())
	for i := range arguments {
		if !s.Partial(i).Known() || !s.InputType(i).Is(hlo.ElementTypes) {
			status.Throw(op.ErrNotKnown)
		}
		arguments[i].Shape = hlo.Array(s.InputType(i), slices.Clone(s.Shape(i))...)
		if fixed != nil && fixed[i] != nil {
			arguments[i].IsConstant, arguments[i].Data, arguments[i].Name = true, fixed[i].Bytes(), "input "+strconv.Itoa(i)
		}
	}
	return arguments
}

// run keeps its executables with the context or the session. While a graph is built there is none.
func (k *compiled) run(c *op.Call) {
	if c.Env.Resources != nil {
		k.runWith(c, cacheOf(c.Env.Resources, k.identity()), nil)
		return
	}
	var cache jit.Cache
	defer cache.Release()
	k.runWith(c, &cache, nil)
}

func (k *compiled) runWith(c *op.Call, cache *jit.Cache, fixed []*tensor.Tensor) {
	call := jit.Call{Team: c.Team(), Variant: k.variant(c)}
	for i, input := range c.Inputs() {
		if fixed == nil || fixed[i] == nil {
			call.Arguments = append(call.Arguments, input)
		}
	}
	call.Build = func() *hlo.Module {
		module := k.build(&c.Shapes, c.Env, argumentsOf(&c.Shapes, fixed))
		k.checkResults(c, module.Entry.Root.Shape.Leaves())
		return module
	}
	call.Allocate = func(o int, shape hlo.Shape) *tensor.Tensor { return c.Allocate(o, shape.Dims...) }
	cache.Run(call)
}

// variant returns all that the module depends on, beyond the attributes and the shapes.
func (k *compiled) variant(c *op.Call) (variant []byte) {
	for _, i := range k.static {
		variant = append(variant, c.In(i).Bytes()...)
	}
	for _, function := range k.functions {
		source := functionBytes(c.Env, function)
		variant = append(binary.AppendUvarint(variant, uint64(len(source))), source...)
	}
	return variant
}

func (k *compiled) checkResults(c *op.Call, results []hlo.Shape) {
	if len(results) != c.NumOutputs() {
		status.Refusef("the module gives %d results, and the op has %d outputs", len(results), c.NumOutputs())
	}
	for o, result := range results {
		if result.DType != c.OutType(o) {
			status.Refusef("result %d of the module is %v, and the output is %v", o, result, c.OutType(o))
		}
		if k.declared != nil && !k.declared[o].Admits(result.Dims) {
			status.Refusef("result %d of the module is %v, and Sout has the shape %v", o, result, k.declared[o])
		}
	}
}

// bound is an op with its weights, and the executables that have built those in.
type bound struct {
	*compiled
	fixed []*tensor.Tensor
	cache jit.Cache
}

func (k *compiled) bind(fixed []*tensor.Tensor) op.Bound {
	for _, t := range fixed {
		if t != nil {
			t.Retain()
		}
	}
	return &bound{compiled: k, fixed: fixed}
}

// Run implements op.Bound.
func (b *bound) Run(c *op.Call) { b.runWith(c, &b.cache, b.fixed) }

// Release implements op.Bound.
func (b *bound) Release() {
	b.cache.Release()
	tensor.ReleaseAll(b.fixed)
}
