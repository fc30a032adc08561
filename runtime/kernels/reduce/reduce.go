// Package reduce holds the ops that fold, scan, rank or count the elements of a tensor.
package reduce

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		folding("Sum", tensor.Numbers, prim.OpAdd), folding("Prod", tensor.Numbers, prim.OpMul),
		folding("Min", tensor.Reals, prim.OpMin), folding("Max", tensor.Reals, prim.OpMax),
		folding("All", tensor.All, prim.OpAnd), folding("Any", tensor.All, prim.OpOr),
		reduction("Mean", tensor.Numbers, mean, averageFormula),
		reduction("EuclideanNorm", tensor.Numbers, euclideanNorm, nil),
		op.Def{Name: "L2Loss", New: func(a *op.Attrs) op.Kernel {
			run := a.Typed("T", op.Runs{tensor.Float32: runL2Loss[float32], tensor.Float64: runL2Loss[float64]})
			return op.Kernel{Shape: op.ShapesScalar, Run: run}
		}},
	)
}

// reduction defines an op that folds the axes that its second input lists. Its formula is for float32 and float64.
func reduction(name string, types tensor.Set, fold func(c *op.Call, axes []int), formula op.Formula) op.Def {
	return op.Def{Name: name, Types: op.Types{"T": types}, Traits: op.Reduces, New: func(a *op.Attrs) op.Kernel {
		keep := a.Bool("keep_dims")
		kernel := op.Kernel{
			Shape: func(s *op.Shapes) { shapeReduced(s, keep) },
			Run:   func(c *op.Call) { fold(c, listedAxes(&c.Shapes)) },
		}
		if a.Has("T") && a.Type("T").Is(tensor.Floats&^tensor.Halves) {
			kernel.Formula = formula
		}
		return kernel
	}}
}

func averageFormula(b *loop.Builder, inputs []loop.Value) loop.Value { return b.Average(inputs[0]) }

func listedAxes(s *op.Shapes) []int {
	rank := len(s.Shape(0))
	if count := s.In(1).Count(); count > rank {
		status.Refusef("reduction_indices lists %d axes, but the input has the shape %v", count, s.Shape(0))
	}
	axes := s.Dims(rank)[:0]
	for _, axis := range s.Ints(1) {
		if axis = op.Axis(axis, rank); slices.Contains(axes, axis) {
			status.Refusef("reduction_indices lists axis %d twice", axis)
		}
		axes = append(axes, axis)
	}
	return axes
}

func shapeReduced(s *op.Shapes, keep bool) {
	shape := s.Shape(0)
	if !s.Known(1) {
		if keep {
			s.Set(0, tensor.UnknownShape(len(shape))...)
		} else if count := s.Shape(1).Count(); count != tensor.Unknown && count <= len(shape) {
			s.Set(0, tensor.UnknownShape(len(shape)-count)...)
		}
		return
	}
	axes, left := listedAxes(s), s.Dims(len(shape))[:0]
	for axis, size := range shape {
		if !slices.Contains(axes, axis) {
			left = append(left, size)
		} else if keep {
			left = append(left, 1)
		}
	}
	s.Set(0, left...)
}

// forwarded makes the input the output, and reports true, if each result is the reduction of just one element.
func forwarded(c *op.Call) bool {
	same := c.In(0).Count() == c.OutShape(0).Count()
	if same {
		c.Share(0, c.In(0), 0)
	}
	return same
}

func folding(name string, types tensor.Set, operation prim.Operation) op.Def {
	fold := func(c *op.Call, axes []int) {
		if !forwarded(c) {
			prim.Reduce(c.Team(), operation, c.Out(0), c.In(0), axes)
		}
	}
	return reduction(name, types, fold, func(b *loop.Builder, inputs []loop.Value) loop.Value {
		return b.Fold(operation, b.DType(inputs[0]), inputs[0])
	})
}

func mean(c *op.Call, axes []int) {
	if !forwarded(c) {
		prim.Mean(c.Team(), c.Out(0), c.In(0), axes)
	}
}

func euclideanNorm(c *op.Call, axes []int) {
	x, team := c.In(0), c.Team()
	if x.DType().Is(tensor.Halves) {
		x = c.Converted(x, tensor.Float32)
	}
	squares := c.Temp(prim.OpAbs.Result(x.DType()), x.Shape()...)
	if x.DType().Is(tensor.Complexes) {
		prim.Map(team, prim.OpAbs.For(x.DType()), squares, x)
		x = squares
	}
	prim.Map(team, prim.OpSquare.For(x.DType()), squares, x)
	sums := c.Temp(x.DType(), c.OutShape(0)...)
	prim.Reduce(team, prim.OpAdd, sums, squares, axes)
	if x.DType().Is(tensor.Integers) {
		sums = c.Converted(sums, tensor.Float64)
	}
	prim.Map(team, prim.OpSqrt.For(sums.DType()), sums, sums)
	c.SetOut(0, c.Converted(sums, c.OutType(0)))
}

func runL2Loss[T tensor.Float](c *op.Call) {
	const piece = 4096
	x, r := op.In[T](c, 0), simd.Floats[T]()
	sums := c.Temp(c.OutType(0), (len(x)+piece-1)/piece)
	c.Team().For(sums.Count(), parallel.Grain(piece), func(start, end int) {
		for i := start; i < end; i++ {
			tensor.Data[T](sums)[i] = r.SumSquares(x[i*piece:min((i+1)*piece, len(x))]) / 2
		}
	})
	prim.Reduce(c.Team(), prim.OpAdd, c.Out(0), sums, []int{0})
}
