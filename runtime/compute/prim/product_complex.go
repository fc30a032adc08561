package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
)

// multiplyComplex makes a real product of twice the depth and width. Rows of a and c are read as pairs of reals, and
// each element x+iy of b becomes the block [x y; -y x].
func multiplyComplex[R float32 | float64, T any](
	team parallel.Team, batch Batch, c, a, b Matrix[T], scale float64, add bool,
) {
	const itemCost, itemsPerThread = 1024, 4
	if c.span() == 0 {
		return
	}
	if batch.count() == 1 && !add && a.Cols > 0 && a.Rows <= maxFewComplexRows && b.byRows() {
		multiplyFewComplexRows(team, matrixAs[[2]R](c), matrixAs[[2]R](a), matrixAs[[2]R](b), scale)
		return
	}
	outer, inner := team.Serial(), team
	if batch.count() >= itemsPerThread*team.Size() {
		outer, inner = inner, outer
	}
	outer.For(batch.count(), parallel.Grain(itemCost+c.span()*a.Cols), func(start, end int) {
		if c.Rows*c.Cols*a.Cols <= maxTinyComplex {
			multiplyTinyComplex(batch, start, end, matrixAs[[2]R](c), matrixAs[[2]R](a), matrixAs[[2]R](b), R(scale), add)
		} else {
			multiplyComplexItems[R](inner, batch, start, end, c, a, b, scale, add)
		}
	})
}

// maxTinyComplex multiplications take less time than preparing a real product would.
const maxTinyComplex = 256

func multiplyTinyComplex[R float32 | float64](batch Batch, start, end int, c, a, b Matrix[[2]R], scale R, add bool) {
	if scale == 0 {
		scale = 1
	}
	for item := start; item < end; item++ {
		inA, inB, inC := batch.offsets(item)
		for i := range c.Rows {
			for j := range c.Cols {
				var re, im R
				for k := range a.Cols {
					x, y := a.Data[inA+i*a.RowStride+k*a.ColStride], b.Data[inB+k*b.RowStride+j*b.ColStride]
					re, im = re+(x[0]*y[0]-x[1]*y[1]), im+(x[0]*y[1]+x[1]*y[0])
				}
				out := &c.Data[inC+i*c.RowStride+j]
				if add {
					*out = [2]R{out[0] + scale*re, out[1] + scale*im}
				} else {
					*out = [2]R{scale * re, scale * im}
				}
			}
		}
	}
}

func multiplyComplexItems[R float32 | float64, T any](
	team parallel.Team, batch Batch, start, end int, c, a, b Matrix[T], scale float64, add bool,
) {
	blocks := buffer.NewScratch[R](4 * b.Rows * b.Cols)
	defer blocks.Free()
	var rows buffer.Scratch[T]
	if !a.byRows() {
		rows = buffer.NewScratch[T](a.Rows * a.Cols)
		defer rows.Free()
	}
	expanded := -1
	for item := start; item < end; item++ {
		inA, inB, inC := batch.offsets(item)
		left, out := a, c
		left.Data, out.Data = a.Data[inA:], c.Data[inC:]
		if !a.byRows() {
			team.For(a.Rows, max(parallel.Grain(4*a.Cols), 8), func(start, end int) {
				gatherRows(rows.Data[start*a.Cols:], a.Cols, left.Block(start, 0, end-start, a.Cols))
			})
			left = MatrixOf(rows.Data, a.Rows, a.Cols)
		}
		if inB != expanded {
			expandComplex(team, blocks.Data, Matrix[[2]R]{
				slicex.As[[2]R](b.Data[inB:]), b.Rows, b.Cols, b.RowStride, b.ColStride,
			})
			expanded = inB
		}
		right := MatrixOf(blocks.Data, 2*b.Rows, 2*b.Cols)
		multiplyAs[R](team, Batch{}, partsOf[R](out), partsOf[R](left), right, scale, add)
	}
}

func expandComplex[R float32 | float64](team parallel.Team, blocks []R, b Matrix[[2]R]) {
	team.For(b.Rows, parallel.Grain(16*b.Cols), func(start, end int) {
		for k := start; k < end; k++ {
			upper, lower := blocks[4*k*b.Cols:], blocks[(4*k+2)*b.Cols:]
			for j := range b.Cols {
				z := b.Data[k*b.RowStride+j*b.ColStride]
				upper[2*j], upper[2*j+1], lower[2*j], lower[2*j+1] = z[0], z[1], -z[1], z[0]
			}
		}
	})
}

// partsOf reads the complex numbers of a matrix, whose rows lie together, as pairs of reals.
func partsOf[R, T any](m Matrix[T]) Matrix[R] {
	return Matrix[R]{slicex.As[R](m.Data), m.Rows, 2 * m.Cols, 2 * m.RowStride, 1}
}

// maxFewComplexRows do not repay expanding b.
const maxFewComplexRows = 32

// multiplyFewComplexRows multiplies b by the real parts of a and by the imaginary ones, and then joins the two.
func multiplyFewComplexRows[R float32 | float64](team parallel.Team, c, a, b Matrix[[2]R], scale float64) {
	memory := buffer.NewScratch[R](2 * a.Rows * (a.Cols + 2*c.Cols))
	defer memory.Free()
	left := MatrixOf(memory.Data, 2*a.Rows, a.Cols)
	products := MatrixOf(memory.Data[left.span():], 2*a.Rows, 2*c.Cols)
	for i := range a.Rows {
		for k := range a.Cols {
			z := a.Data[i*a.RowStride+k*a.ColStride]
			left.Data[2*i*a.Cols+k], left.Data[(2*i+1)*a.Cols+k] = z[0], z[1]
		}
	}
	multiplyAs[R](team, Batch{}, products, left, partsOf[R](b), scale, false)
	pairs := slicex.As[[2]R](products.Data)
	for i := range c.Rows {
		byReal, byImaginary := pairs[2*i*c.Cols:], pairs[(2*i+1)*c.Cols:]
		for j := range c.Cols {
			c.Data[i*c.RowStride+j] = [2]R{byReal[j][0] - byImaginary[j][1], byReal[j][1] + byImaginary[j][0]}
		}
	}
}
