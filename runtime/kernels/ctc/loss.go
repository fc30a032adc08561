package ctc

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "CTCLoss", New: newLoss}, op.Def{Name: "CTCLossV2", New: newLoss})
}

// The inputs of the loss, after the scores.
const (
	labelIndicesInput = 1 + iota
	labelValuesInput
	lengthsInput
)

type loss struct {
	collapsesLabels, mergesRepeats, skipsLongLabels bool
	// blankFirst says whether the blank is the first class, as in CTCLossV2, or the last.
	blankFirst bool
}

func newLoss(a *op.Attrs) op.Kernel {
	l := loss{
		collapsesLabels: a.Bool("preprocess_collapse_repeated"),
		mergesRepeats:   a.Bool("ctc_merge_repeated"),
		skipsLongLabels: a.Bool("ignore_longer_outputs_than_inputs"),
		blankFirst:      a.Op() == "CTCLossV2",
	}
	return op.Kernel{Shape: shapeLoss, Run: l.run}
}

func shapeLoss(s *op.Shapes) {
	inputs, lengths := s.Ranked(0, 3), s.Ranked(lengthsInput, 1)
	indices, values := s.Ranked(labelIndicesInput, 2), s.Ranked(labelValuesInput, 1)
	switch {
	case inputs[1] == 0:
		status.Refusef("the batch must not be empty, got inputs of shape %v", inputs)
	case !tensor.SizesMatch(inputs[1], lengths[0]):
		status.Refusef("sequence_length must have an element for each of the %d sequences, got %d", inputs[1], lengths[0])
	case !indices.Compatible(tensor.Shape{values[0], 2}):
		status.Refusef("labels_indices must have a row of 2 for each of the %d labels, got shape %v", values[0], indices)
	}
	batch := max(inputs[1], lengths[0])
	s.Set(0, batch)
	s.Set(1, inputs[0], batch, inputs[2])
}

// labelsBySequence returns the labels of each sequence, from a sparse matrix in row-major order.
func labelsBySequence(c *op.Call, batch int) [][]int32 {
	places, values := op.In[int64](c, labelIndicesInput), op.In[int32](c, labelValuesInput)
	labels := buffer.Make[[]int32](batch)
	for i := range values {
		place := places[2*i:][:2]
		if slices.Min(place) < 0 || place[0] >= int64(batch) || i > 0 && slices.Compare(places[2*i-2:][:2], place) >= 0 {
			status.Refusef("labels_indices must rise and stay in a batch of %d, and row %d is %v", batch, i, place)
		}
		labels[place[0]] = values[i-len(labels[place[0]]) : i+1]
	}
	return labels
}

// states returns the labels with a blank before, between and after them: a path visits these in order.
func (l loss) states(labels []int32, classes int) []int {
	blank := classes - 1
	if l.blankFirst {
		blank = 0
	}
	states, ended := []int{blank}, false
	for i, given := range labels {
		switch label := int(given); {
		case l.collapsesLabels && i > 0 && given == labels[i-1]:
		case !l.blankFirst && label >= blank: // These pad the labels at their end.
			ended = true
		case ended || label < 0 || label == blank || label >= classes:
			status.Refusef("label %d is %d, and must be one of %d classes, not the blank %d, and not follow a blank",
				i, label, classes, blank)
		default:
			states = append(states, label, blank)
		}
	}
	return states
}

func (l loss) run(c *op.Call) {
	in, lengths := scoresOf(c), op.In[int32](c, lengthsInput)
	lattices := buffer.Make[lattice](in.batch)
	for sequence, labels := range labelsBySequence(c, in.batch) {
		steps := int(lengths[sequence])
		if steps < 0 || steps > in.steps {
			status.Refusef("sequence_length[%d] is %d, which is not in the range [0, %d]", sequence, steps, in.steps)
		}
		if len(labels) == 0 && !l.blankFirst {
			status.Refusef("sequence %d has no labels", sequence)
		}
		if len(labels) > steps {
			if !l.skipsLongLabels {
				status.Refusef(
					"sequence %d has %d labels and only %d steps; ignore_longer_outputs_than_inputs skips such sequences",
					sequence, len(labels), steps)
			}
			steps = 0
		}
		lattices[sequence] = lattice{in, sequence, steps, l.states(labels, in.classes), l.mergesRepeats}
	}
	losses, gradient := c.Temp(tensor.Float64, in.batch), c.Temp(tensor.Float64, c.Shape(0)...)
	prim.Fill(c.Team(), gradient, nil)
	c.Team().Tasks(in.batch, func(_, sequence int) {
		tensor.Data[float64](losses)[sequence] = lattices[sequence].loss(c.Team(), tensor.Data[float64](gradient))
	})
	emitFloats(c, 0, losses)
	emitFloats(c, 1, gradient)
}
