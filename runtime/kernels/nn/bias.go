// Package nn holds the layers of neural networks that need no matrix product: biases, normalisations, softmax and
// its losses.
package nn

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	numbers := op.Types{"T": tensor.Numbers}
	op.Register(
		op.Def{Name: "BiasAdd", Types: numbers, New: newBiasAdd}, op.Def{Name: "BiasAddV1", Types: numbers, New: newBiasAdd},
		op.Def{Name: "BiasAddGrad", Types: numbers, New: newBiasAddGrad},
	)
}

// layout says which axis of a batch holds the channels.
type layout struct{ channelsFirst bool }

func layoutOf(a *op.Attrs) layout {
	return layout{a.Has("data_format") && a.String("data_format")[1] == 'C'}
}

func (l layout) axis(rank int) int {
	if l.channelsFirst {
		return 1
	}
	return rank - 1
}

func (l layout) channels(shape tensor.Shape) int { return shape[l.axis(len(shape))] }

// along shapes a vector with an element for each channel so that it broadcasts over batch.
func (l layout) along(c *op.Call, vector, batch *tensor.Tensor) *tensor.Tensor {
	return mapping.Along(c, vector, l.axis(batch.Rank()), batch.Rank())
}

// otherAxes lists all axes but that of the channels.
func (l layout) otherAxes(c *op.Call, rank int) []int {
	axes := c.Dims(rank)[:0]
	for axis := range rank {
		if axis != l.axis(rank) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// perChannel checks that input i is a vector of so many channels, and returns what is then known of their number.
func perChannel(s *op.Shapes, i, channels int) int {
	length := s.Ranked(i, 1)[0]
	if !tensor.SizesMatch(length, channels) {
		status.Refusef("%s must have an element for each of the %d channels, got %d", s.Name(i), channels, length)
	}
	return max(length, channels)
}

func newBiasAdd(a *op.Attrs) op.Kernel {
	l, add := layoutOf(a), prim.OpAdd.For(a.Type("T"))
	rule := func(s *op.Shapes) {
		s.Ranked(1, 1)
		value := s.AtLeast(0, 2)
		shape := s.Dims(len(value))
		copy(shape, value)
		shape[l.axis(len(shape))] = perChannel(s, 1, l.channels(value))
		s.Set(0, shape...)
	}
	kernel := op.Kernel{Shape: rule, Run: func(c *op.Call) {
		prim.Map(c.Team(), add, c.OutReusing(0, 0), c.In(0), l.along(c, c.In(1), c.In(0)))
	}}
	if !l.channelsFirst {
		kernel.Formula = op.Applying(prim.OpAdd, a.Type("T"))
	}
	return kernel
}

func newBiasAddGrad(a *op.Attrs) op.Kernel {
	l := layoutOf(a)
	rule := func(s *op.Shapes) {
		s.Set(0, tensor.Unknown)
		s.Set(0, l.channels(s.AtLeast(0, 2)))
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		prim.Reduce(c.Team(), prim.OpAdd, c.Out(0), c.In(0), l.otherAxes(c, c.In(0).Rank()))
	}}
}
