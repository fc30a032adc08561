package rnn

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	sequence := func(a *op.Attrs) op.Kernel {
		l := lstmOf(a)
		return kernel(a, l.shapeSequenceGrad, l.runSequenceGrad)
	}
	op.Register(
		op.Def{Name: "LSTMBlockCellGrad", New: func(a *op.Attrs) op.Kernel {
			l := lstmOf(a)
			return kernel(a, l.shapeCellGrad, l.runCellGrad)
		}},
		op.Def{Name: "BlockLSTMGrad", New: sequence},
		op.Def{Name: "BlockLSTMGradV2", New: sequence},
	)
}

// checkGrad is check for the gradients, whose further inputs all have the shape of the states.
func (l lstm) checkGrad(s *op.Shapes) tensor.Shape {
	states := l.check(s)
	for i := l.first + lstmSaved; i < s.NumInputs(); i++ {
		s.Want(i, states...)
	}
	return states
}

func (l lstm) shapeCellGrad(s *op.Shapes) {
	states := l.checkGrad(s)
	s.Set(0, states...)
	s.Set(1, states[0], op.MultiplySizes(4, states[1]))
	for i := range 3 {
		s.Set(2+i, s.Ranked(lstmInputPeephole+i, 1)...)
	}
}

// shapeSequenceGrad gives each output the shape of the input, from x to the bias, whose gradient it is.
func (l lstm) shapeSequenceGrad(s *op.Shapes) {
	l.checkGrad(s)
	for o := range s.NumOutputs() {
		s.Same(o, l.first+o)
	}
}

// backward propagates gradients through a sequence, from its last step to its first.
type backward struct {
	lstm
	// saved holds the outputs of the forward op. cellSlope and outputSlope are the given gradients of two of them.
	saved                  [squashedCell + 1]matrix
	cellSlope, outputSlope matrix
	peep, dPeep            peepholes
	// dCell and dOutput are what the later steps add to the gradients of this step's states. They start as zeros.
	dCell, dOutput matrix
}

func (l lstm) backward(c *op.Call, dCell, dOutput matrix, dPeep peepholes) *backward {
	b := &backward{
		lstm: l, dCell: dCell, dOutput: dOutput,
		peep: peepholesOf(c.Inputs()[l.first+lstmInputPeephole:]...), dPeep: dPeep,
	}
	for o := range b.saved {
		b.saved[o] = l.matrix(c, lstmSaved+o)
	}
	b.cellSlope, b.outputSlope = asMatrix(c.In(c.NumInputs()-2)), asMatrix(c.In(c.NumInputs()-1))
	return b
}

// step fills dGates for the step whose rows start at first, and turns dCell into the gradient of the previous cell
// state. As in TensorFlow, it ignores the clipping of the state.
func (b *backward) step(c *op.Call, first int, dGates, previous matrix) {
	eachRow(c.Team(), dGates.Rows, previous.Cols, func(row int) {
		saved := func(o int) []float32 { return rowOf(b.saved[o], first+row) }
		inputs, forgets, outputs := saved(inputGate), saved(forgetGate), saved(outputGate)
		proposals, squashed := saved(candidate), saved(squashedCell)
		cellSlope, outputSlope := rowOf(b.cellSlope, first+row), rowOf(b.outputSlope, first+row)
		before, dCell, dOutput := rowOf(previous, row), rowOf(b.dCell, row), rowOf(b.dOutput, row)
		dInput, dProposed, dForget, dOutputGate := b.blocks(rowOf(dGates, row))
		for n, i := range inputs {
			f, o, dh := forgets[n], outputs[n], outputSlope[n]+dOutput[n]
			dOutputGate[n] = o * (1 - o) * dh * squashed[n]
			dc := (1-squashed[n]*squashed[n])*dh*o + cellSlope[n] + dCell[n]
			if b.peeps {
				dc += dOutputGate[n] * b.peep.output[n]
			}
			dInput[n], dForget[n] = i*(1-i)*dc*proposals[n], f*(1-f)*dc*before[n]
			dProposed[n], dCell[n] = (1-proposals[n]*proposals[n])*dc*i, dc*f
		}
	})
	vector := simd.Floats[float32]()
	for row := 0; b.peeps && row < dGates.Rows; row++ {
		dInput, _, dForget, dOutputGate := b.blocks(rowOf(dGates, row))
		before, dCell := rowOf(previous, row), rowOf(b.dCell, row)
		vector.MulAdd(dCell, dInput, b.peep.input, dCell)
		vector.MulAdd(dCell, dForget, b.peep.forget, dCell)
		vector.MulAdd(b.dPeep.input, dInput, before, b.dPeep.input)
		vector.MulAdd(b.dPeep.forget, dForget, before, b.dPeep.forget)
		vector.MulAdd(b.dPeep.output, dOutputGate, rowOf(b.saved[cellState], first+row), b.dPeep.output)
	}
}

func (l lstm) runCellGrad(c *op.Call) {
	zeroOutputs(c)
	if c.Out(0).Count() > 0 {
		nothingLater := c.Temp(tensor.Float32, c.OutShape(0)...)
		prim.Fill(c.Team(), nothingLater, nil)
		b := l.backward(c, asMatrix(c.Out(0)), asMatrix(nothingLater), peepholesOf(c.Out(2), c.Out(3), c.Out(4)))
		b.step(c, 0, asMatrix(c.Out(1)), l.matrix(c, lstmPreviousCell))
	}
}

// runSequenceGrad keeps the gradients of the gates of all steps, so that those of x and the weights can be computed in
// a few large products.
func (l lstm) runSequenceGrad(c *op.Call) {
	steps, x, weights, firstCell := l.steps(c), l.matrix(c, lstmX), l.matrix(c, lstmWeights), l.matrix(c, lstmPreviousCell)
	zeroOutputs(c)
	if steps == 0 || len(firstCell.Data) == 0 {
		return
	}
	team, batch, cells := c.Team(), firstCell.Rows, firstCell.Cols
	b := l.backward(c, asMatrix(c.Out(lstmPreviousCell)), asMatrix(c.Out(lstmPreviousOutput)),
		peepholesOf(c.Out(lstmInputPeephole), c.Out(lstmForgetPeephole), c.Out(lstmOutputPeephole)))
	allGates := c.Temp(tensor.Float32, steps*batch, 4*cells)
	dGates, recurrent := asMatrix(allGates), prim.PackMatrix(team, rowsOf(weights, x.Cols, cells).T())
	defer recurrent.Free()
	for first := dGates.Rows - batch; first >= 0; first -= batch {
		status.Check(team.Cancel.Err())
		previous := firstCell
		if first > 0 {
			previous = rowsOf(b.saved[cellState], first-batch, batch)
		}
		b.step(c, first, rowsOf(dGates, first, batch), previous)
		prim.Product[float32]{C: b.dOutput, A: rowsOf(dGates, first, batch), Packed: recurrent}.Run(team)
	}
	dWeights, later := asMatrix(c.Out(lstmWeights)), dGates.Rows-batch
	prim.MatMul(team, rowsOf(asMatrix(c.Out(lstmX)), 0, dGates.Rows), dGates, rowsOf(weights, 0, x.Cols).T())
	prim.MatMul(team, rowsOf(dWeights, 0, x.Cols), rowsOf(x, 0, dGates.Rows).T(), dGates)
	prim.MatMul(team, rowsOf(dWeights, x.Cols, cells), l.matrix(c, lstmPreviousOutput).T(), rowsOf(dGates, 0, batch))
	prim.MatMulAdd(team, rowsOf(dWeights, x.Cols, cells),
		rowsOf(l.matrix(c, lstmSaved+cellOutput), 0, later).T(), rowsOf(dGates, batch, later), 1)
	prim.Reduce(team, prim.OpAdd, c.Out(lstmBias), allGates, []int{0})
}
