// Package exact multiplies small whole numbers exactly, on narrow tiles. The sums are int32, and wrap.
package exact

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

// RepaysPacking reports whether the first output has enough rows to pack the weights for just one call.
func RepaysPacking(c *op.Call) bool {
	const minRows = 8
	out := c.Out(0)
	return out.Count() > 0 && out.Count() >= minRows*out.Dim(-1)
}

// Tiles returns the fastest for numbers that fit int16 or, if areBytes, int8. It returns nil if there are none.
func Tiles(areBytes bool) *simd.Narrow {
	if areBytes {
		if tiles := simd.NarrowFor(simd.Int8); tiles != nil && !tiles.PairsSaturate {
			return tiles
		}
	}
	return simd.NarrowFor(simd.Int16)
}

// Pack packs weights plus an offset. Their last axis has the columns or, if they are transposed, the depth. It returns
// nil if they are empty or too deep, or there are no tiles.
func Pack(team parallel.Team, tiles *simd.Narrow, weights *tensor.Tensor, transposed bool, offset int) *prim.Narrow {
	if tiles == nil || weights.Count() == 0 {
		return nil
	}
	matrix := prim.MatrixOf[float32](nil, weights.Count()/weights.Dim(-1), weights.Dim(-1))
	if transposed {
		matrix = matrix.T()
	}
	if matrix.Rows > prim.MaxNarrowDepth {
		return nil
	}
	floats := status.Must(tensor.New(tensor.Float32, weights.Shape()))
	defer floats.Release()
	prim.Convert(team, floats, weights)
	matrix.Data = tensor.Data[float32](floats)
	return prim.PackIntegers(team, tiles, matrix, float32(offset))
}

func floatsOf(c *op.Call, t *tensor.Tensor) []float32 {
	return tensor.Data[float32](c.Converted(t, tensor.Float32))
}

// Multiply fills out, which is not empty, with the product of the rows of a plus an offset, and the weights.
func Multiply(c *op.Call, out []int32, a *tensor.Tensor, offset int, weights *prim.Narrow) {
	depth, cols := weights.Size()
	prim.Product[float32]{
		C:      prim.MatrixOf(slicex.As[float32](out), len(out)/cols, cols),
		A:      prim.MatrixOf(floatsOf(c, a), len(out)/cols, depth),
		Narrow: weights.WithLeftOffset(float32(offset)),
	}.Run(c.Team())
}

// Convolve is Multiply for a convolution that suits the tiles. Its padding adds nothing.
func Convolve(c *op.Call, shape prim.ConvShape, out []int32, images *tensor.Tensor, offset int, weights *prim.Narrow) {
	conv := prim.Conv[float32]{ConvShape: shape, Out: slicex.As[float32](out), In: floatsOf(c, images)}
	weights.WithLeftOffset(float32(offset)).Convolve(c.Team(), conv)
}
