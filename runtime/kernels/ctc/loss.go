package ctc

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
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

// lattice is all the ways in which the steps of one sequence can spell its labels.
type lattice struct {
	in              scores
	sequence, steps int
	states          []int
	mergesRepeats   bool
}

// stays reports whether a path may be in a state for several steps. The even states are blanks.
func (l lattice) stays(state int) bool { return l.mergesRepeats || state%2 == 0 }

// skipsTo reports whether a path may come to a state without the blank before it.
func (l lattice) skipsTo(state int) bool {
	return state%2 == 1 && state > 1 && state < len(l.states) && (!l.mergesRepeats || l.states[state] != l.states[state-2])
}

// loss returns minus the logarithm of the probability of the labels, and fills in the sequence's part of the gradient.
func (l lattice) loss(team parallel.Team, gradient []float64) float64 {
	if l.steps == 0 {
		return 0
	}
	width := len(l.states)
	scratch := buffer.NewScratch[float64](l.steps*(width+1) + width)
	defer scratch.Free()
	norms, ahead := scratch.Data[:l.steps], scratch.Data[l.steps*(width+1):]
	behind := scratch.Data[l.steps:][:l.steps*width]
	for step := range l.steps {
		status.Check(team.Cancel.Err())
		logits := l.in.row(step, l.sequence)
		norms[step] = logSum(logits)
		for state, class := range l.states {
			behind[step*width+state] = l.arrive(behind, step, state) + logits[class] - norms[step]
		}
	}
	total := impossible
	for state := range ahead {
		ahead[state] = impossible
		if state >= width-2 {
			ahead[state], total = 0, logAdd(total, behind[(l.steps-1)*width+state])
		}
	}
	for step, norm := range slices.Backward(norms) {
		status.Check(team.Cancel.Err())
		logits, slopes := l.in.row(step, l.sequence), gradient[l.in.at(step, l.sequence):]
		for class, logit := range logits {
			slopes[class] = math.Exp(logit - norm)
		}
		for state, class := range l.states {
			if total != impossible {
				slopes[class] -= math.Exp(behind[step*width+state] + ahead[state] - total)
			}
			ahead[state] += logits[class] - norm
		}
		for state := range ahead {
			ahead[state] = l.leave(ahead, state)
		}
	}
	return -total
}

// arrive returns the log probability of the paths that can enter a state at a step, given those of the steps before.
func (l lattice) arrive(behind []float64, step, state int) float64 {
	total := impossible
	if step == 0 {
		if state < 2 {
			total = 0
		}
		return total
	}
	previous := behind[(step-1)*len(l.states):]
	if l.stays(state) {
		total = previous[state]
	}
	if state > 0 {
		total = logAdd(total, previous[state-1])
	}
	if l.skipsTo(state) {
		total = logAdd(total, previous[state-2])
	}
	return total
}

// leave returns the log probability of the paths from a state to the end, given those from the next step.
func (l lattice) leave(next []float64, state int) float64 {
	total := impossible
	if l.stays(state) {
		total = next[state]
	}
	if state+1 < len(next) {
		total = logAdd(total, next[state+1])
	}
	if l.skipsTo(state + 2) {
		total = logAdd(total, next[state+2])
	}
	return total
}
