// Package ctc holds the loss and the decoders of connectionist temporal classification, which labels a sequence
// without knowing at which step each label falls. A class called the blank stands for no label.
package ctc

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// impossible is the logarithm of the probability zero.
var impossible = math.Inf(-1)

// logAdd returns the logarithm of the sum of two probabilities, given their logarithms.
func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if b == impossible {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

// logSum is logAdd for one term or more.
func logSum(terms []float64) float64 {
	largest, total := slices.Max(terms), 0.0
	for _, term := range terms {
		total += math.Exp(term - largest)
	}
	return largest + math.Log(total)
}

// scores is the first input of every op here: a logit for each step, sequence and class.
type scores struct {
	logits                []float64
	steps, batch, classes int
}

func scoresOf(c *op.Call) scores {
	in := c.In(0)
	if in.Count() == 0 {
		status.Refusef("inputs must have a step, a sequence and a class, got shape %v", in.Shape())
	}
	return scores{tensor.Data[float64](c.Converted(in, tensor.Float64)), in.Dim(0), in.Dim(1), in.Dim(2)}
}

// at returns where the classes of one step of one sequence start.
func (s scores) at(step, sequence int) int { return (step*s.batch + sequence) * s.classes }

func (s scores) row(step, sequence int) []float64 { return s.logits[s.at(step, sequence):][:s.classes] }

// emitFloats makes output o the float64 tensor t, in the output's dtype.
func emitFloats(c *op.Call, o int, t *tensor.Tensor) { c.SetOut(o, c.Converted(t, c.OutType(o))) }
