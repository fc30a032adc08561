package stablehlo

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/mlir"
)

// site is one op, with the values of its operands.
type site struct {
	scope
	op *mlir.Operation
	attributes
	x []value
}

// resultType returns the declared type of a result.
func (s *site) resultType(i int) Type {
	if i >= len(s.op.Results) {
		status.Refusef("it has %d results, which is too few", len(s.op.Results))
	}
	return typeOf(s.op.Results[i].Type)
}

// add adds an instruction on all the operands, and returns the op's results.
func (s *site) add(message *hlo.Message, called ...*hlo.Computation) []value {
	return s.results(s.Add(message, hlo.Array(s.resultType(0).DType), s.x, called...))
}

// results takes apart the tuple of an op that has not one result.
func (s *site) results(in value) []value {
	if len(s.op.Results) == 1 {
		return []value{in}
	}
	return s.Elements(in)
}

// known returns the elements of an operand, which must follow from constants and from the shapes of the arguments.
func (s *site) known(i int) []int {
	values, ok := s.folder.Ints(s.operand(i))
	if !ok {
		status.Throw(status.Unimplementedf(
			"operand %d must be integers that follow from the shapes of the arguments, and not from their elements", i))
	}
	return values
}

// knownNumber is known for an operand that is one number.
func (s *site) knownNumber(i int) int {
	if s.operand(i).Shape.Dims.Count() != 1 {
		status.Refusef("operand %d is %v, and must be one number", i, s.x[i].Shape)
	}
	return s.known(i)[0]
}

func (s *site) operand(i int) value {
	if i < 0 || i >= len(s.x) {
		status.Refusef("it has %d operands, which does not suit it", len(s.x))
	}
	return s.x[i]
}

// computation builds a block whose arguments have the shapes that it declares. Scope says what else it can read.
func (s scope) computation(block *mlir.Block) *hlo.Computation {
	s = s.nested()
	parameters := slicex.Map(block.Arguments, func(v *mlir.Value) value { return s.Parameter(typeOf(v.Type).static()) })
	return s.Finish(s.inline(block, parameters)...)
}

func (s *site) region(i int) *hlo.Computation { return s.computation(&s.op.Regions[i]) }

// calledComputation builds the one function that a custom call names.
func (s *site) calledComputation() *hlo.Computation {
	callees := s.callees(s.op)
	if len(callees) != 1 {
		status.Refusef("it names %d functions, and must name one", len(callees))
	}
	return scope{s.refiner, s.Builder, map[*mlir.Value]value{}}.computation(callees[0].body)
}

func one(v value) []value { return []value{v} }

func isPredicate(v value) bool { return v.Shape.DType == tensor.Bool }
