package matmul

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MatMul", New: newPlain("grad_a", "grad_b")},
		op.Def{Name: "SparseMatMul", New: newPlain("a_is_sparse", "b_is_sparse")},
		op.Def{Name: "BatchMatMul", New: newBatched(sameBatches)},
		op.Def{Name: "BatchMatMulV2", New: newBatched(broadcastBatches)},
		op.Def{Name: "BatchMatMulV3", New: newMixed},
	)
}

// batching is how the dimensions before the last two of the factors pair up.
type batching int

const (
	noBatches batching = iota
	sameBatches
	broadcastBatches
)

// product multiplies its first two inputs.
type product struct {
	transposeA, transposeB bool
	// conjugate makes a transpose an adjoint.
	conjugate bool
	batching  batching
}

func plainProduct(a *op.Attrs) product {
	return product{transposeA: a.Bool("transpose_a"), transposeB: a.Bool("transpose_b")}
}

func newPlain(hints ...string) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		a.Ignore(hints...)
		p := plainProduct(a)
		return op.Kernel{Shape: p.shape, Run: p.run}
	}
}

func batchedProduct(a *op.Attrs, batching batching) product {
	a.Ignore("grad_x", "grad_y")
	return product{transposeA: a.Bool("adj_x"), transposeB: a.Bool("adj_y"), conjugate: true, batching: batching}
}

func newBatched(batching batching) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := batchedProduct(a, batching)
		return op.Kernel{Shape: p.shape, Run: p.run}
	}
}

func matrixSize(shape tensor.Shape, transposed bool) (rows, cols int) {
	rows, cols = shape[len(shape)-2], shape[len(shape)-1]
	if transposed {
		return cols, rows
	}
	return rows, cols
}

func (p product) shape(s *op.Shapes) {
	var a, b tensor.Shape
	if p.batching == noBatches {
		a, b = s.Ranked(0, 2), s.Ranked(1, 2)
	} else {
		a, b = s.AtLeast(0, 2), s.AtLeast(1, 2)
	}
	rows, depthA := matrixSize(a, p.transposeA)
	depthB, cols := matrixSize(b, p.transposeB)
	if !tensor.SizesMatch(depthA, depthB) {
		status.Refusef("matrix sizes are incompatible: %s of shape %v gives %d columns, and %s of shape %v gives %d rows",
			s.Name(0), a, depthA, s.Name(1), b, depthB)
	}
	batchA, batchB, shape := a[:len(a)-2], b[:len(b)-2], s.Dims(max(len(a), len(b)))
	switch batch := shape[:len(shape)-2]; {
	case p.batching == broadcastBatches:
		if !op.BroadcastInto(batch, batchA, batchB) {
			status.Refusef("the batch dimensions of %v and %v do not broadcast", a, b)
		}
	case !batchA.Compatible(batchB):
		status.Refusef("the batch dimensions of %v and %v must be equal", a, b)
	case len(batch) > 0:
		copy(batch, batchA.Merge(batchB))
	}
	shape[len(shape)-2], shape[len(shape)-1] = rows, cols
	s.Set(0, shape...)
}

func (p product) run(c *op.Call) {
	inWorkingType(c, func(out *tensor.Tensor) {
		a, b := p.factor(c, 0, out.DType(), p.transposeA), p.factor(c, 1, out.DType(), p.transposeB)
		result, batch := innermost(out, false), prim.Batch{}
		switch {
		case out.Count() == result.rows*result.cols:
		case b.tensor.Count() == b.rows*b.cols && !p.transposeA: // One tall product packs b only once.
			a.rows = out.Count() / result.cols
			result.rows = a.rows
		default:
			shape := out.Shape()[:out.Rank()-2]
			batch = prim.Batch{
				Shape: shape, A: batchStrides(c, a.tensor, len(shape)),
				B: batchStrides(c, b.tensor, len(shape)), C: batchStrides(c, out, len(shape)),
			}
		}
		multiply(c, batch, result, a, b)
	})
}

func (p product) factor(c *op.Call, input int, dtype tensor.DType, transposed bool) matrix {
	t := factorOf(c, input, dtype)
	if transposed && p.conjugate {
		t = mapping.Conjugated(c, t)
	}
	return innermost(t, transposed)
}

// batchStrides returns the strides of t's matrices along a batch of the given rank, with zero where it broadcasts.
func batchStrides(c *op.Call, t *tensor.Tensor, rank int) []int {
	return t.Shape().BroadcastStrides(c.Dims(rank + 2))[:rank]
}
