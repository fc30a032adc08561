package op

import (
	"errors"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Static is what a graph knows of a tensor before it runs.
type Static struct {
	Shape tensor.Partial
	// Value is the tensor itself, if it is a constant.
	Value *tensor.Tensor
	// Sizes holds the elements of an integer scalar or vector that was computed from shapes. Some may be Unknown.
	Sizes tensor.Partial
	// Held is the shape of the variable that a resource names, or of the elements of a tensor list.
	Held tensor.Partial
}

// Shapes is what a shape rule reads and writes. When an op runs, all is known. When a graph is built, sizes may be
// tensor.Unknown, and a getter that has no answer ends the rule: the outputs keep what has been set so far. So set
// what can be known first, and compare sizes with tensor.SizesMatch.
//
// Getters throw INVALID_ARGUMENT, with the input's name, if the input breaks the rule that they state. What they
// return must not be changed or kept.
type Shapes struct {
	instance *Instance
	inputs   []*tensor.Tensor // When running.
	static   []Static         // When building a graph.
	outputs  []Static
	ints     []int // Backs the shapes and integers of one call.
}

// ErrNotKnown is thrown by a shape rule that needs what only a run will tell. It ends the rule without an error.
var ErrNotKnown = errors.New("not known before the graph runs")

// Infer applies the shape rule to what is known of the inputs. The results own no tensors.
func (in *Instance) Infer(inputs []Static) ([]Static, error) {
	s := Shapes{instance: in, static: append([]Static{}, inputs...), outputs: make([]Static, len(in.Outputs))}
	err := status.Try(func() { in.kernel.Shape(&s) })
	if errors.Is(err, ErrNotKnown) {
		err = nil
	}
	return s.outputs, err
}

// Running reports whether the inputs are actual tensors.
func (s *Shapes) Running() bool { return s.static == nil }

// NumInputs returns the number of input tensors.
func (s *Shapes) NumInputs() int { return len(s.instance.Inputs) }

// NumOutputs returns the number of output tensors.
func (s *Shapes) NumOutputs() int { return len(s.outputs) }

// Name returns the signature's name for input i, for messages.
func (s *Shapes) Name(i int) string { return s.instance.argName(s.instance.Signature.InputArg, i) }

// Partial returns what is known of the shape of input i. A running op knows nothing of a reference variable, so
// a rule reads one with Partial, Ranked or Same, which never end it.
func (s *Shapes) Partial(i int) tensor.Partial {
	switch {
	case !s.Running():
		return s.static[i].Shape
	case s.instance.Inputs[i].IsRef():
		return tensor.Partial{}
	}
	return tensor.Ranked(s.inputs[i].Shape())
}

// Shape returns the shape of input i, or ends the rule if its rank is unknown.
func (s *Shapes) Shape(i int) tensor.Shape {
	shape := s.Partial(i)
	if !shape.Ranked {
		status.Throw(ErrNotKnown)
	}
	return shape.Dims
}

// Ranked returns the shape of input i, which must have the given rank.
func (s *Shapes) Ranked(i, rank int) tensor.Shape {
	shape := s.Partial(i)
	if !shape.Ranked {
		return tensor.UnknownShape(rank)
	}
	if len(shape.Dims) != rank {
		status.Refusef("%s must have rank %d, got shape %v", s.Name(i), rank, shape)
	}
	return shape.Dims
}

// AtLeast returns the shape of input i, which must have at least the given rank. It ends the rule if the rank is
// unknown.
func (s *Shapes) AtLeast(i, rank int) tensor.Shape {
	shape := s.Shape(i)
	if len(shape) < rank {
		status.Refusef("%s must have rank %d or more, got shape %v", s.Name(i), rank, shape)
	}
	return shape
}

// Known reports whether the values of input i are known.
func (s *Shapes) Known(i int) bool { return s.Running() || s.static[i].Value != nil }

// In returns input i, or ends the rule if its values are unknown.
func (s *Shapes) In(i int) *tensor.Tensor {
	if s.Running() {
		return s.inputs[i]
	}
	if s.static[i].Value == nil {
		status.Throw(ErrNotKnown)
	}
	return s.static[i].Value
}

// Ints returns the elements of the integer input i, or ends the rule if they are unknown.
func (s *Shapes) Ints(i int) []int {
	start := len(s.ints)
	s.ints = s.In(i).AppendInts(s.ints)
	return slices.Clip(s.ints[start:])
}

// Int returns the one element of the integer input i, or ends the rule if it is unknown. Use Ranked as well if the
// input must be a scalar.
func (s *Shapes) Int(i int) int {
	if s.In(i).Count() != 1 {
		status.Refusef("%s must hold one number, got shape %v", s.Name(i), s.Shape(i))
	}
	return s.Ints(i)[0]
}

// Sizes returns the elements of the integer input i, with Unknown in place of those that are not known. It ends the
// rule if even their number is unknown. Known elements are not checked, and may be negative.
func (s *Shapes) Sizes(i int) tensor.Shape {
	if s.Known(i) {
		return s.Ints(i)
	}
	if sizes := s.static[i].Sizes; sizes.Ranked {
		return sizes.Dims
	}
	count := s.Shape(i).Count()
	if count == tensor.Unknown || count > limits.Rank {
		status.Throw(ErrNotKnown)
	}
	return tensor.UnknownShape(count)
}

// AsShape is Sizes for a vector that is a shape: no known element may be negative.
func (s *Shapes) AsShape(i int) tensor.Shape {
	s.Ranked(i, 1)
	sizes := s.Sizes(i)
	if s.Known(i) && slices.ContainsFunc(sizes, func(size int) bool { return size < 0 }) {
		status.Refusef("%s must not have negative sizes, got %v", s.Name(i), []int(sizes))
	}
	return sizes
}

// Held returns the shape of what the resource or list at input i holds. A running op knows nothing of it.
func (s *Shapes) Held(i int) tensor.Partial {
	if s.Running() {
		return tensor.Partial{}
	}
	return s.static[i].Held
}

// Dims returns room for a shape, filled with zeros, without allocating in the steady state.
func (s *Shapes) Dims(rank int) tensor.Shape {
	start := len(s.ints)
	for range rank { // For a few sizes, loops are quicker than the calls that clear and copy.
		s.ints = append(s.ints, 0)
	}
	return slices.Clip(s.ints[start:])
}

// Set gives the shape of output o. Sizes that depend on the data are Unknown.
func (s *Shapes) Set(o int, dims ...int) {
	kept := s.Dims(len(dims))
	for i, size := range dims { //nolint:staticcheck // See Dims.
		kept[i] = size
	}
	s.outputs[o].Shape = tensor.Ranked(kept)
}

// SetPartial gives what is known of the shape of output o.
func (s *Shapes) SetPartial(o int, shape tensor.Partial) {
	s.outputs[o].Shape = shape
	if shape.Ranked {
		s.Set(o, shape.Dims...)
	}
}

// SetHeld gives the shape of what the resource or list at output o holds.
func (s *Shapes) SetHeld(o int, shape tensor.Partial) { s.outputs[o].Held = shape }

// SetSizes gives the elements of output o, for ops that turn a shape into a tensor.
func (s *Shapes) SetSizes(o int, sizes ...int) {
	if !s.Running() {
		s.outputs[o].Sizes = tensor.Ranked(slices.Clone(sizes))
	}
}

// Same gives output o the shape of input i, and of what it holds.
func (s *Shapes) Same(o, i int) {
	s.SetPartial(o, s.Partial(i))
	s.SetHeld(o, s.Held(i))
}
