package rnn

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "GRUBlockCell", New: op.Fixed(shapeGRU, runGRU)},
		op.Def{Name: "GRUBlockCellGrad", New: op.Fixed(shapeGRUGrad, runGRUGrad)},
	)
}

// The inputs of the cell, and those that its gradient adds. The gates are reset and update, side by side.
const (
	gruX = iota
	gruPrevious
	gruGateWeights
	gruCandidateWeights
	gruGateBias
	gruCandidateBias
	gruReset
	gruUpdate
	gruCandidate
	gruSlope
)

// checkGRU returns the sizes of the batch, the input and the state.
func checkGRU(s *op.Shapes) (batch, inputs, cells int) {
	x, previous := s.Ranked(gruX, 2), s.Ranked(gruPrevious, 2)
	batch, inputs, cells = max(x[0], previous[0]), x[1], previous[1]
	s.Want(gruX, batch, inputs)
	s.Want(gruPrevious, batch, cells)
	s.Want(gruGateWeights, op.AddSizes(inputs, cells), op.MultiplySizes(2, cells))
	s.Want(gruCandidateWeights, op.AddSizes(inputs, cells), cells)
	s.Want(gruGateBias, op.MultiplySizes(2, cells))
	s.Want(gruCandidateBias, cells)
	for i := gruReset; i < s.NumInputs(); i++ {
		s.Want(i, batch, cells)
	}
	return batch, inputs, cells
}

func shapeGRU(s *op.Shapes) {
	batch, _, cells := checkGRU(s)
	for o := range s.NumOutputs() {
		s.Set(o, batch, cells)
	}
}

func runGRU(c *op.Call) {
	x, previous, vector := asMatrix(c.In(gruX)), asMatrix(c.In(gruPrevious)), simd.Floats[float32]()
	reset, update, candidate, state := asMatrix(c.Out(0)), asMatrix(c.Out(1)), asMatrix(c.Out(2)), asMatrix(c.Out(3))
	if len(state.Data) == 0 {
		return
	}
	batch, cells := state.Rows, state.Cols
	gates := asMatrix(c.Temp(tensor.Float32, batch, 2*cells))
	affine(c.Team(), gates, x, previous, asMatrix(c.In(gruGateWeights)), op.In[float32](c, gruGateBias))
	eachRow(c.Team(), batch, cells, func(row int) {
		vector.Sigmoid(rowOf(reset, row), rowOf(gates, row)[:cells])
		vector.Sigmoid(rowOf(update, row), rowOf(gates, row)[cells:])
		vector.Mul(rowOf(state, row), rowOf(previous, row), rowOf(reset, row))
	})
	affine(c.Team(), candidate, x, state, asMatrix(c.In(gruCandidateWeights)), op.In[float32](c, gruCandidateBias))
	eachRow(c.Team(), batch, cells, func(row int) {
		next, proposed := rowOf(state, row), rowOf(candidate, row)
		vector.Tanh(proposed, proposed)
		vector.Sub(next, rowOf(previous, row), proposed)
		vector.MulAdd(next, next, rowOf(update, row), proposed)
	})
}

func shapeGRUGrad(s *op.Shapes) {
	batch, inputs, cells := checkGRU(s)
	s.Set(0, batch, inputs)
	s.Set(1, batch, cells)
	s.Set(2, batch, cells)
	s.Set(3, batch, op.MultiplySizes(2, cells))
}

// runGRUGrad computes the gradients of the input, of the previous state, and of the candidate and the gates before
// their activations.
func runGRUGrad(c *op.Call) {
	dX, dPrevious, dCandidate, dGates := asMatrix(c.Out(0)), asMatrix(c.Out(1)), asMatrix(c.Out(2)), asMatrix(c.Out(3))
	if len(dPrevious.Data) == 0 {
		zeroOutputs(c)
		return
	}
	batch, inputs, cells := dX.Rows, dX.Cols, dPrevious.Cols
	previous, slope := op.In[float32](c, gruPrevious), op.In[float32](c, gruSlope)
	reset, update, candidate := op.In[float32](c, gruReset), op.In[float32](c, gruUpdate), op.In[float32](c, gruCandidate)
	gateWeights, candidateWeights := asMatrix(c.In(gruGateWeights)), asMatrix(c.In(gruCandidateWeights))
	for i, u := range update {
		dCandidate.Data[i] = slope[i] * (1 - u) * (1 - candidate[i]*candidate[i])
	}
	prim.MatMul(c.Team(), dPrevious, dCandidate, rowsOf(candidateWeights, inputs, cells).T())
	eachRow(c.Team(), batch, cells, func(row int) {
		gates := rowOf(dGates, row)
		for cell := range cells {
			i := row*cells + cell
			r, u, dKept := reset[i], update[i], dPrevious.Data[i]
			gates[cell] = dKept * previous[i] * r * (1 - r)
			gates[cells+cell] = slope[i] * (previous[i] - candidate[i]) * u * (1 - u)
			dPrevious.Data[i] = dKept*r + slope[i]*u
		}
	})
	prim.MatMulAdd(c.Team(), dPrevious, dGates, rowsOf(gateWeights, inputs, cells).T(), 1)
	prim.MatMul(c.Team(), dX, dCandidate, rowsOf(candidateWeights, 0, inputs).T())
	prim.MatMulAdd(c.Team(), dX, dGates, rowsOf(gateWeights, 0, inputs).T(), 1)
}
