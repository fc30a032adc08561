package optimize

import (
	"slices"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/resource"
	"libtfgo/runtime/tensor"
)

// minStowedElements is the size from which packed weights take the place of their variable's tensor.
const minStowedElements = 64 << 10

// snapshot is the value that a variable had when the plan was made. It holds either value or stowed.
type snapshot struct {
	handle *resource.Handle
	dtype  tensor.DType
	shape  tensor.Shape
	value  *tensor.Tensor
	stowed *resource.Stowed
	// pinned is set once the plan refers to the tensor.
	pinned bool
}

// takeSnapshot returns nil for a variable without a value.
func takeSnapshot(handle *resource.Handle, variable *resource.Variable) *snapshot {
	switch value, stowed := variable.Peek(); {
	case value != nil:
		return &snapshot{handle: handle, dtype: value.DType(), shape: slices.Clone(value.Shape()), value: value}
	case stowed != nil:
		return &snapshot{handle: handle, dtype: stowed.DType, shape: stowed.Shape, stowed: stowed}
	}
	return nil
}

// Release implements Releaser.
func (s *snapshot) Release() {
	s.value.Release()
	s.stowed.Release()
}

func (s *snapshot) tensor() *tensor.Tensor {
	if s.stowed != nil {
		return s.stowed.Tensor()
	}
	return s.value
}

// standIns are constants that have a shape but as yet no value, since a layer may need it only in its packed form.
type standIns map[*graph.Node]*snapshot

// constant emits a constant for a snapshot, which is a stand-in if it could be large weights.
func (s standIns) constant(name string, value *snapshot, emit func(*graph.Node)) graph.Output {
	n := graph.NewUnfilledConst(name, value.dtype, value.shape)
	if s[n] = value; value.dtype != tensor.Float32 || value.shape.Count() < minStowedElements {
		s.fill(n)
	}
	emit(n)
	return n.Out(0)
}

// fill gives a node its value, if it is a stand-in.
func (s standIns) fill(n *graph.Node) {
	if value := s[n]; value != nil {
		n.Value, value.pinned = value.tensor(), true
		n.Static = []op.Static{{Shape: n.Static[0].Shape, Value: n.Value}}
		delete(s, n)
	}
}

// fillInputs fills the stand-ins that n reads, unless it may become a layer that has one as its weights.
func (s standIns) fillInputs(n *graph.Node) {
	if len(n.Inputs) == 2 && n.Inputs[0].Node.Role != graph.Const && is(n, "MatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum", "Conv2D") {
		return
	}
	for _, input := range n.Inputs {
		s.fill(input.Node)
	}
}

// valueOf returns the value of a constant or a stand-in, during a run.
func (s standIns) valueOf(n *graph.Node) *tensor.Tensor {
	if value := s[n]; value != nil {
		return value.tensor()
	}
	return n.Value
}
