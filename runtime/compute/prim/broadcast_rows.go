package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// movesOver reports whether the result is a matrix with an operand that has one value for each row, and the rows are
// long enough for a routine that takes many. That spares writing the values out.
func movesOver(axes []mapAxis) (moves simd.Moves, suits bool) {
	if len(axes) != 2 || axes[0].size < shortRow || axes[0].size > mapBlock {
		return 0, false
	}
	for i := range MaxOperands {
		own := simd.Moves(OneIf(axes[0].strides[i] != 0))*simd.AlongRow |
			simd.Moves(OneIf(axes[1].strides[i] != 0))*simd.AcrossRows
		moves, suits = moves|own<<(2*i), suits || own == simd.AcrossRows
	}
	return moves, suits
}

func mapRows(team parallel.Team, loop *Loop, dst *tensor.Tensor, in Operands, width int, moves simd.Moves) {
	rows, grain := dst.Count()/width, parallel.Grain(width*loop.Cost)
	if rows < 2*grain { // Without the closure, which is allocated.
		loop.RunRows(wholeSpan(dst), in[0], in[1], in[2], width, moves)
		return
	}
	operands, size := in, dst.DType().Size()
	team.For(rows, grain, func(start, end int) {
		parts := operands
		for i := range loop.Arity {
			if moves>>(2*i)&simd.AcrossRows != 0 {
				perRow := parts[i].Count / rows
				parts[i] = parts[i].part(start*perRow, (end-start)*perRow, size)
			}
		}
		loop.RunRows(SpanOf(dst, start*width, (end-start)*width), parts[0], parts[1], parts[2], width, moves)
	})
}
