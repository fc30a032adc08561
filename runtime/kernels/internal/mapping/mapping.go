// Package mapping makes ops of the elementwise loops of package prim.
package mapping

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Loops gives the loop for each dtype of a set. Graphs also ask for other dtypes, whose loop they never run.
type Loops interface {
	For(tensor.DType) *prim.Loop
}

// Def defines an op that applies a loop to its broadcast inputs. Its dtype is the attribute T or, without one, bool.
func Def(name string, types tensor.Set, loops Loops) op.Def {
	return Shaped(name, types, op.ShapeBroadcast, loops)
}

// Shaped is Def with another shape rule.
func Shaped(name string, types tensor.Set, rule func(*op.Shapes), loops Loops) op.Def {
	return op.Def{Name: name, Types: op.Types{"T": types}, Traits: op.Elementwise, New: func(a *op.Attrs) op.Kernel {
		dtype := tensor.Bool
		if a.Has("T") {
			dtype = a.Type("T")
		}
		return op.Kernel{Shape: rule, Run: Run(loops.For(dtype)), Formula: FormulaOf(loops, dtype)}
	}}
}

// FormulaOf returns nil unless loops is, or extends, an operation of prim that has a loop for the dtype.
func FormulaOf(loops Loops, dtype tensor.DType) op.Formula {
	named, ok := loops.(interface {
		Fusible(tensor.DType) (prim.Operation, bool)
	})
	if !ok {
		return nil
	}
	operation, _ := named.Fusible(dtype)
	return op.Applying(operation, dtype)
}

var operands = [prim.MaxOperands]int{0, 1, 2, 3}

// Run returns the kernel that applies a loop to all the inputs, in place if one of them is free.
func Run(loop *prim.Loop) func(*op.Call) {
	return func(c *op.Call) {
		prim.Map(c.Team(), loop, c.OutReusing(0, operands[:loop.Arity]...), c.Inputs()...)
	}
}

// Formula holds the loops of a function that prim lacks. Halves are computed in float32, and complex64 in complex128.
type Formula struct {
	Single, Double, Complex func() *prim.Loop
}

// For implements Loops.
func (f Formula) For(dtype tensor.DType) *prim.Loop {
	switch {
	case dtype == tensor.Float64, dtype.Is(tensor.Floats) && f.Single == nil:
		return f.Double().For(dtype, tensor.Float64)
	case dtype.Is(tensor.Floats):
		return f.Single().For(dtype, tensor.Float32)
	case dtype.Is(tensor.Complexes) && f.Complex != nil:
		return f.Complex().For(dtype, tensor.Complex128)
	}
	return nil
}

// ShapesSame is the rule of an op whose inputs and first output all have one shape.
func ShapesSame(s *op.Shapes) {
	s.SetPartial(0, Common(s, 0, s.NumInputs()))
}

// Common returns the one shape that the inputs from start to end must have.
func Common(s *op.Shapes, start, end int) tensor.Partial {
	shape := s.Partial(start)
	for i := start + 1; i < end; i++ {
		next := s.Partial(i)
		if next.Ranked && shape.Ranked && next.Dims.Equal(shape.Dims) {
			continue
		}
		merged, agree := shape.Merge(next)
		if !agree {
			status.Refusef("%s and %s must have the same shape, got %v and %v", s.Name(start), s.Name(i), shape, next)
		}
		shape = merged
	}
	return shape
}

// Along returns a vector in the shape that broadcasts it along one axis of a tensor of the given rank.
func Along(c *op.Call, vector *tensor.Tensor, axis, rank int) *tensor.Tensor {
	if axis == rank-1 {
		return vector
	}
	shape := c.Dims(rank - axis)
	for i := range shape {
		shape[i] = 1
	}
	shape[0] = vector.Count()
	return c.Reshaped(vector, shape...)
}

// Conjugated returns t with its imaginary parts, if it has any, negated.
func Conjugated(c *op.Call, t *tensor.Tensor) *tensor.Tensor {
	if !t.DType().Is(tensor.Complexes) {
		return t
	}
	result := c.Temp(t.DType(), t.Shape()...)
	prim.Map(c.Team(), prim.OpConj.For(t.DType()), result, t)
	return result
}
