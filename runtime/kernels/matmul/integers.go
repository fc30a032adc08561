package matmul

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/exact"
	"libtfgo/runtime/op"
)

// newMixed returns BatchMatMulV3. Where that makes int32 of narrower integers, as in a model that Keras has quantized,
// it runs on narrow tiles.
func newMixed(a *op.Attrs) op.Kernel {
	p, left, right := batchedProduct(a, broadcastBatches), a.Type("Ta"), a.Type("Tb")
	narrow := []tensor.DType{tensor.Int8, tensor.Uint8, tensor.Int16}
	bothNarrow := slices.Contains(narrow, left) && slices.Contains(narrow, right)
	if a.Type("Tout") != tensor.Int32 || p.transposeA || !bothNarrow {
		return op.Kernel{Shape: p.shape, Run: p.run}
	}
	packing := &op.Packing{
		Weights: 1,
		Pack: func(team parallel.Team, inputs []*tensor.Tensor) *prim.Narrow {
			b := inputs[1]
			if b.Rank() < 2 || b.Count() != b.Dim(-1)*b.Dim(-2) {
				return nil
			}
			return exact.Pack(team, exact.Tiles(left == tensor.Int8 && right == tensor.Int8), b, p.transposeB, 0)
		},
		Run: func(c *op.Call, weights *prim.Narrow) {
			if out := op.Out[int32](c, 0); len(out) > 0 {
				exact.Multiply(c, out, c.In(0), 0, weights)
			}
		},
	}
	return op.Kernel{Shape: p.shape, Run: packing.Or(p.run, exact.RepaysPacking), Packing: packing}
}
