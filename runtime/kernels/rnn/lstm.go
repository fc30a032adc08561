package rnn

import (
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	for _, name := range []string{"LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"} {
		op.Register(op.Def{Name: name, New: newLSTM})
	}
}

// The inputs of every LSTM op, counted from x. An op on a whole sequence has one more before x: the sequence's length.
const (
	lstmX = iota
	lstmPreviousCell
	lstmPreviousOutput
	lstmWeights
	lstmInputPeephole
	lstmForgetPeephole
	lstmOutputPeephole
	lstmBias
	// lstmSaved is the first of a gradient's further inputs, which are the outputs of the forward op.
	lstmSaved
)

// The outputs of the forward ops.
const (
	inputGate = iota
	cellState
	forgetGate
	outputGate
	candidate
	squashedCell
	cellOutput
	numLSTMOutputs
)

// lstm is a cell, or a sequence of them. The weights have a block of columns for each gate: the input gate's first,
// the output gate's last.
type lstm struct {
	// first is the number of the input x: 1 for a sequence, and 0 for one cell.
	first                       int
	candidateBlock, forgetBlock int
	peeps                       bool
	// Each of these is one number, or nil where it would have no effect.
	forgetBias, lowestCell, highestCell []float32
}

func lstmOf(a *op.Attrs) lstm {
	l := lstm{candidateBlock: 1, forgetBlock: 2, peeps: a.Bool("use_peephole")}
	l.first, _ = a.Inputs("x")
	if strings.HasSuffix(a.Op(), "V2") {
		l.candidateBlock, l.forgetBlock = 2, 1
	}
	return l
}

func newLSTM(a *op.Attrs) op.Kernel {
	l := lstmOf(a)
	if clip := a.Float("cell_clip"); clip > 0 {
		l.lowestCell, l.highestCell = []float32{-clip}, []float32{clip}
	}
	if a.Has("forget_bias") {
		l.forgetBias = []float32{a.Float("forget_bias")}
	}
	return kernel(a, l.shape, l.run)
}

// check returns the shape of the states of all steps.
func (l lstm) check(s *op.Shapes) tensor.Shape {
	if l.first > 0 {
		s.Ranked(0, 0)
	}
	x, previous := s.Ranked(l.first+lstmX, l.first+2), s.Ranked(l.first+lstmPreviousCell, 2)
	batch, inputs, cells := x[l.first], x[l.first+1], previous[1]
	if bias := s.Ranked(l.first+lstmBias, 1)[0]; cells == tensor.Unknown && bias != tensor.Unknown {
		cells = bias / 4
	}
	s.Want(l.first+lstmPreviousCell, batch, cells)
	s.Want(l.first+lstmPreviousOutput, batch, cells)
	s.Want(l.first+lstmWeights, op.AddSizes(inputs, cells), op.MultiplySizes(4, cells))
	for i := lstmInputPeephole; i <= lstmOutputPeephole; i++ {
		s.Ranked(l.first+i, 1)
		if l.peeps {
			s.Want(l.first+i, cells)
		}
	}
	s.Want(l.first+lstmBias, op.MultiplySizes(4, cells))
	return s.Joined(x[:l.first], []int{max(batch, previous[0]), cells})
}

func (l lstm) shape(s *op.Shapes) {
	states := l.check(s)
	for o := range s.NumOutputs() {
		s.Set(o, states...)
	}
}

// steps returns how many steps are run. The results of any later ones are zeros.
func (l lstm) steps(c *op.Call) int {
	if l.first == 0 {
		return 1
	}
	steps, limit := c.Int(0), c.In(l.first+lstmX).Dim(0)
	if steps < 0 || steps > limit {
		status.Refusef("seq_len_max is %d, which is not in the range [0, %d]", steps, limit)
	}
	return steps
}

func (l lstm) matrix(c *op.Call, input int) matrix { return asMatrix(c.In(l.first + input)) }

// peepholes holds the weights by which each gate sees the cell state.
type peepholes struct{ input, forget, output []float32 }

func peepholesOf(tensors ...*tensor.Tensor) peepholes {
	return peepholes{tensor.Data[float32](tensors[0]), tensor.Data[float32](tensors[1]), tensor.Data[float32](tensors[2])}
}

// run multiplies the inputs of all steps by their weights at once. Each step then adds only the product of the previous
// output.
func (l lstm) run(c *op.Call) {
	steps, x, weights := l.steps(c), l.matrix(c, lstmX), l.matrix(c, lstmWeights)
	cell, output := l.matrix(c, lstmPreviousCell), l.matrix(c, lstmPreviousOutput)
	batch, cells := cell.Rows, cell.Cols
	var outs [numLSTMOutputs]matrix
	for o := range outs {
		outs[o] = asMatrix(c.Out(o))
		clear(outs[o].Data[steps*len(cell.Data):])
	}
	if steps == 0 || len(cell.Data) == 0 {
		return
	}
	gates := asMatrix(c.Temp(tensor.Float32, steps*batch, 4*cells))
	peep := peepholesOf(c.Inputs()[l.first+lstmInputPeephole:]...)
	biased := prim.Epilogue[float32]{Bias: op.In[float32](c, l.first+lstmBias)}
	prim.Product[float32]{
		C: gates, A: rowsOf(x, 0, gates.Rows), B: rowsOf(weights, 0, x.Cols), Epilogue: biased,
	}.Run(c.Team())
	recurrence := prim.Product[float32]{B: rowsOf(weights, x.Cols, cells)}
	if steps > 1 {
		recurrence.Packed = prim.PackMatrix(c.Team(), recurrence.B)
		defer recurrence.Packed.Free()
	}
	for first := 0; first < gates.Rows; first += batch {
		status.Check(c.Team().Cancel.Err())
		recurrence.C, recurrence.A = rowsOf(gates, first, batch), output
		recurrence.Residual = recurrence.C.Data
		recurrence.Run(c.Team())
		eachRow(c.Team(), batch, cells, func(row int) {
			var rows [numLSTMOutputs][]float32
			for o := range rows {
				rows[o] = rowOf(outs[o], first+row)
			}
			l.activate(&rows, rowOf(gates, first+row), rowOf(cell, row), peep)
		})
		cell, output = rowsOf(outs[cellState], first, batch), rowsOf(outs[cellOutput], first, batch)
	}
}

// blocks splits a row of gates into the columns of each of the four.
func (l lstm) blocks(gates []float32) (input, proposed, forget, output []float32) {
	cells := len(gates) / 4
	return gates[:cells], gates[l.candidateBlock*cells:][:cells], gates[l.forgetBlock*cells:][:cells], gates[3*cells:]
}

// activate turns the sums of one row of gates into a row of each output.
func (l lstm) activate(out *[numLSTMOutputs][]float32, gates, previous []float32, peep peepholes) {
	vector, cell := simd.Floats[float32](), out[cellState]
	input, proposed, forget, output := l.blocks(gates)
	if l.forgetBias != nil {
		vector.Add(forget, forget, l.forgetBias)
	}
	if l.peeps {
		vector.MulAdd(input, previous, peep.input, input)
		vector.MulAdd(forget, previous, peep.forget, forget)
	}
	vector.Sigmoid(out[inputGate], input)
	vector.Sigmoid(out[forgetGate], forget)
	vector.Tanh(out[candidate], proposed)
	vector.Mul(cell, out[forgetGate], previous)
	vector.MulAdd(cell, out[inputGate], out[candidate], cell)
	if l.highestCell != nil {
		vector.Clamp(cell, cell, l.lowestCell, l.highestCell)
	}
	if l.peeps {
		vector.MulAdd(output, cell, peep.output, output)
	}
	vector.Tanh(out[squashedCell], cell)
	vector.Sigmoid(out[outputGate], output)
	vector.Mul(out[cellOutput], out[outputGate], out[squashedCell])
}
