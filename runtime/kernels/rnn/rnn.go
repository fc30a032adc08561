// Package rnn holds the fused cells of recurrent networks, LSTM and GRU, and their gradients. They compute in float32.
package rnn

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

type matrix = prim.Matrix[float32]

func kernel(a *op.Attrs, rule func(*op.Shapes), run func(*op.Call)) op.Kernel {
	return op.Kernel{Shape: rule, Run: a.Typed("T", op.Runs{tensor.Float32: run})}
}

// asMatrix returns t as the rows along its last axis.
func asMatrix(t *tensor.Tensor) matrix {
	return prim.MatrixOf(tensor.Data[float32](t), t.Shape()[:t.Rank()-1].Count(), t.Dim(-1))
}

func rowOf(m matrix, row int) []float32 { return m.Data[row*m.RowStride:][:m.Cols] }

// rowsOf returns count rows of m from first on.
func rowsOf(m matrix, first, count int) matrix { return m.Block(first, 0, count, m.Cols) }

// eachRow shares out the elementwise work on the rows of a batch.
func eachRow(team parallel.Team, batch, cells int, body func(row int)) {
	const costPerCell = 32
	team.For(batch, parallel.Grain(costPerCell*cells), func(start, end int) {
		for row := start; row < end; row++ {
			body(row)
		}
	})
}

// affine sets out to the rows of x and h, side by side, times weights plus bias.
func affine(team parallel.Team, out, x, h, weights matrix, bias []float32) {
	prim.Product[float32]{
		C: out, A: x, B: rowsOf(weights, 0, x.Cols), Epilogue: prim.Epilogue[float32]{Bias: bias},
	}.Run(team)
	prim.MatMulAdd(team, out, h, rowsOf(weights, x.Cols, h.Cols), 1)
}

// zeroOutputs allocates every output and fills it with zeros.
func zeroOutputs(c *op.Call) {
	for o := range c.NumOutputs() {
		prim.Fill(c.Team(), c.Out(o), nil)
	}
}
