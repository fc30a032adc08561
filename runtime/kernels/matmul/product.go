// Package matmul holds the ops that multiply matrices and contract tensors.
package matmul

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

// matrix picks rows and columns of a tensor, as prim.Matrix does of a slice.
type matrix struct {
	tensor               *tensor.Tensor
	rows, cols           int
	rowStride, colStride int
}

// innermost returns the first of the matrices that the last two dimensions of t form.
func innermost(t *tensor.Tensor, transposed bool) matrix {
	rows, cols := t.Dim(-2), t.Dim(-1)
	if transposed {
		return matrix{t, cols, rows, 1, cols}
	}
	return matrix{t, rows, cols, cols, 1}
}

func elementsOf[T any](m matrix) prim.Matrix[T] {
	return prim.Matrix[T]{
		Data: tensor.Data[T](m.tensor), Rows: m.rows, Cols: m.cols, RowStride: m.rowStride, ColStride: m.colStride,
	}
}

func multiplyAs[T prim.Factor](team parallel.Team, batch prim.Batch, out, a, b matrix) {
	prim.BatchMatMul(team, batch, elementsOf[T](out), elementsOf[T](a), elementsOf[T](b))
}

// multipliers set out to a*b, all of one dtype. Unsigned integers wrap as signed ones do.
var multipliers = tensor.Table[func(team parallel.Team, batch prim.Batch, out, a, b matrix)]{
	tensor.Float32: multiplyAs[float32], tensor.Float64: multiplyAs[float64],
	tensor.Int32: multiplyAs[int32], tensor.Uint32: multiplyAs[int32],
	tensor.Int64: multiplyAs[int64], tensor.Uint64: multiplyAs[int64],
	tensor.Complex64: multiplyAs[complex64], tensor.Complex128: multiplyAs[complex128],
}

// multiply sets out to a*b, whose tensors come from factorOf.
func multiply(c *op.Call, batch prim.Batch, out, a, b matrix) {
	dtype := out.tensor.DType()
	if a.tensor.DType() == tensor.BFloat16 && b.tensor.DType() == tensor.BFloat16 {
		left, right := elementsOf[uint16](a), elementsOf[uint16](b)
		if prim.BatchMatMulPairs(c.Team(), simd.BFloatVectors(), batch, elementsOf[float32](out), left, right) {
			return
		}
	}
	a.tensor, b.tensor = c.Converted(a.tensor, dtype), c.Converted(b.tensor, dtype)
	multipliers[dtype](c.Team(), batch, out, a, b)
}

// factorOf returns an input in the working type, or as it is if the CPU may multiply it so.
func factorOf(c *op.Call, input int, working tensor.DType) *tensor.Tensor {
	t := c.In(input)
	if t.DType() == tensor.BFloat16 && working == tensor.Float32 && simd.BFloatVectors() != nil {
		return t
	}
	return c.Converted(t, working)
}

// workingType returns the dtype in which products are summed for a result of the given one.
func workingType(dtype tensor.DType) tensor.DType {
	switch {
	case multipliers[dtype] != nil:
		return dtype
	case dtype.Is(tensor.Halves):
		return tensor.Float32
	}
	return tensor.Int32
}

// inWorkingType has compute fill the op's output, through a wider tensor if its dtype has no multiplier.
func inWorkingType(c *op.Call, compute func(out *tensor.Tensor)) {
	out := c.Out(0)
	switch working := workingType(out.DType()); {
	case out.Count() == 0:
	case c.In(0).Count() == 0 || c.In(min(1, c.NumInputs()-1)).Count() == 0:
		prim.Fill(c.Team(), out, nil)
	case working == out.DType():
		compute(out)
	default:
		wide := c.Temp(working, out.Shape()...)
		compute(wide)
		prim.Convert(c.Team(), out, wide)
	}
}
