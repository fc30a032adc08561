// Package algebra gives tensors of any dtype a zero and a sum, which gradients need even of lists and optionals.
package algebra

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Variant is an element of a variant tensor that gradients can flow through. Its methods return new objects, and throw.
type Variant interface {
	tensor.Object
	// ZerosLike returns the zero of the same kind and shape.
	ZerosLike(walk *Walk) tensor.Object
	// Plus returns the sum with another object of the same kind.
	Plus(walk *Walk, other tensor.Object) tensor.Object
}

// filled returns a new tensor, which is freed if fill throws.
func filled(dtype tensor.DType, shape tensor.Shape, fill func(*tensor.Tensor)) *tensor.Tensor {
	t := status.Must(tensor.New(dtype, shape))
	err := status.Try(func() { fill(t) })
	t.Seal()
	if err != nil {
		t.Release()
		status.Throw(err)
	}
	return t
}

func variantAt(t *tensor.Tensor, i int) Variant {
	variant, ok := tensor.Data[tensor.Object](t)[i].(Variant)
	if !ok {
		status.Refusef("element %d of %v is of a kind that has no zero and no sum", i, t)
	}
	return variant
}

// Zeros returns a new tensor of zeros, empty strings or empty variants. It throws.
func Zeros(team parallel.Team, dtype tensor.DType, shape tensor.Shape) *tensor.Tensor {
	return filled(dtype, shape, func(zeros *tensor.Tensor) { prim.Fill(team, zeros, nil) })
}

// ZerosLike is Zeros, except that each variant keeps its kind and shape.
func ZerosLike(team parallel.Team, t *tensor.Tensor) *tensor.Tensor {
	return (&Walk{team: team}).ZerosLike(t)
}

// Sum returns a new tensor that holds a+b, which must agree in dtype and shape. An empty variant counts as zero.
// It throws.
func Sum(team parallel.Team, a, b *tensor.Tensor) *tensor.Tensor {
	return (&Walk{team: team}).Sum(a, b)
}

// Walk is one ZerosLike or Sum, on its way through nested variants. It remembers its results, so that a part which
// the operands share is computed once, and is shared in the result too. Without that, the work could double at each
// level of nesting.
type Walk struct {
	team parallel.Team
	// results has the sum for a pair of objects, and the zero for an object and nil.
	results map[[2]tensor.Object]tensor.Object
}

func (w *Walk) once(x, y tensor.Object, compute func() tensor.Object) tensor.Object {
	operands := [2]tensor.Object{x, y}
	if result := w.results[operands]; result != nil {
		return result
	}
	status.Check(w.team.Cancel.Err())
	result := compute()
	if w.results == nil {
		w.results = map[[2]tensor.Object]tensor.Object{}
	}
	w.results[operands] = result
	return result
}

// ZerosLike is the function of that name, for a tensor within a variant.
func (w *Walk) ZerosLike(t *tensor.Tensor) *tensor.Tensor {
	if t.DType() != tensor.Variant {
		return Zeros(w.team, t.DType(), t.Shape())
	}
	return filled(tensor.Variant, t.Shape(), func(result *tensor.Tensor) {
		zeros := tensor.Data[tensor.Object](result)
		for i, object := range tensor.Data[tensor.Object](t) {
			if object != nil {
				zeros[i] = w.once(object, nil, func() tensor.Object { return variantAt(t, i).ZerosLike(w) })
			}
		}
	})
}

// Sum is the function of that name, for tensors within variants.
func (w *Walk) Sum(a, b *tensor.Tensor) *tensor.Tensor {
	if a.DType() != b.DType() || !a.Shape().Equal(b.Shape()) {
		status.Refusef("cannot add %v and %v", a, b)
	}
	if a.DType().Is(tensor.Numbers) {
		add := prim.OpAdd.For(a.DType())
		return filled(a.DType(), a.Shape(), func(sum *tensor.Tensor) { prim.Map(w.team, add, sum, a, b) })
	}
	if a.DType() != tensor.Variant {
		status.Refusef("cannot add tensors of %v", a.DType())
	}
	return filled(tensor.Variant, a.Shape(), func(sum *tensor.Tensor) {
		sums := tensor.Data[tensor.Object](sum)
		for i, x := range tensor.Data[tensor.Object](a) {
			switch y := tensor.Data[tensor.Object](b)[i]; {
			case x == nil:
				sums[i] = y
			case y == nil:
				sums[i] = x
			default:
				sums[i] = w.once(x, y, func() tensor.Object { return variantAt(a, i).Plus(w, y) })
			}
		}
	})
}
