package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// maxTinyProducts is the most multiplications that take less time than preparing a tile does.
const maxTinyProducts = 128

// suitsTiny reports whether a batch has many tiny products, which cannot be stacked into one since B varies.
func suitsTiny[T any](batch *Batch, c, a Matrix[T]) bool {
	last := len(batch.Shape) - 1
	return last >= 0 && batch.Shape[last] > 1 && batch.B[last] != 0 && a.Cols > 0 && c.span() > 0 &&
		max(c.Rows, c.Cols, a.Cols) <= maxTinyProducts && c.Rows*c.Cols*a.Cols <= maxTinyProducts
}

// multiplyTiny is BatchMatMul in scalars, for a c whose rows lie together.
func multiplyTiny[T simd.Factor](team parallel.Team, batch Batch, c, a, b Matrix[T]) {
	last := len(batch.Shape) - 1
	line := batch.Shape[last]
	team.For(batch.count(), parallel.Grain((c.Rows*c.Cols*a.Cols+16)*CostScalar), func(item, end int) {
		for item < end {
			inA, inB, inC := batch.offsets(item)
			for stop := min(end, (item/line+1)*line); item < stop; item++ {
				multiplyOneTiny(&c, &a, &b, inC, inA, inB)
				inA, inB, inC = inA+batch.A[last], inB+batch.B[last], inC+batch.C[last]
			}
		}
	})
}

func multiplyOneTiny[T simd.Factor](c, a, b *Matrix[T], inC, inA, inB int) {
	const together = 4
	for i := range c.Rows {
		out, row, j := c.Data[inC+i*c.RowStride:][:c.Cols], a.Data[inA+i*a.RowStride:], 0
		for ; j+together <= len(out) && b.ColStride == 1; j += together {
			var first, second, third, fourth T
			for k := range a.Cols {
				x, y := row[k*a.ColStride], (*[together]T)(b.Data[inB+k*b.RowStride+j:])
				first, second, third, fourth = first+x*y[0], second+x*y[1], third+x*y[2], fourth+x*y[3]
			}
			*(*[together]T)(out[j:]) = [together]T{first, second, third, fourth}
		}
		for ; j < len(out); j++ {
			var sum T
			for k := range a.Cols {
				sum += row[k*a.ColStride] * b.Data[inB+k*b.RowStride+j*b.ColStride]
			}
			out[j] = sum
		}
	}
}
