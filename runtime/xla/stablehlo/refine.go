package stablehlo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/mlir"
)

// Argument is what is known of one before the call. A constant one has its elements, and gets no parameter.
type Argument struct {
	hlo.Literal
	IsConstant bool
}

// Options say what a module is refined for. Tokens are left out of the arguments and of the results.
type Options struct {
	// Arguments may be nil if the module declares all their sizes.
	Arguments []Argument
	// SkipAssertions leaves the module's shape assertions unchecked.
	SkipAssertions bool
	// Evaluate computes sizes.
	Evaluate lower.Evaluator
}

// Parameters returns the types of the arguments. It throws if one is not implemented.
func (m *Module) Parameters() []Type {
	types := slicex.Map(m.main.body.Arguments, func(v *mlir.Value) Type { return typeOf(v.Type) })
	return slices.DeleteFunc(types, func(t Type) bool { return t.isToken })
}

// Refine returns the module with every size known, and every call inlined. Its result is the one array that the main
// function gives, or else a tuple. It throws if the module does not suit the arguments, or is malformed.
func (m *Module) Refine(options Options) *hlo.Module {
	r := &refiner{
		Module: m, skipAssertions: options.SkipAssertions, folder: lower.NewFolder(options.Evaluate),
		literals: map[int]hlo.Literal{},
	}
	b := hlo.NewBuilder("main")
	results := r.call(b, m.main, m.bind(b, options.Arguments))
	returned, kept := m.main.body.Operations[len(m.main.body.Operations)-1].Operands, []value{}
	for i, result := range results {
		if !typeOf(returned[i].Type).isToken {
			kept = append(kept, result)
		}
	}
	return &hlo.Module{Entry: b.Finish(kept...)}
}

// bind returns a value for each argument of the main function.
func (m *Module) bind(b *hlo.Builder, given []Argument) (arguments []value) {
	declared := m.Parameters()
	for i := 0; given == nil && i < len(declared); i++ {
		if !declared[i].IsStatic() {
			status.Refusef("argument %d is %v, so the shapes of the arguments must be given", i, declared[i])
		}
	}
	if given == nil {
		given = slicex.Map(declared, func(t Type) Argument { return Argument{Literal: hlo.Literal{Shape: t.static()}} })
	}
	if len(given) != len(declared) {
		status.Refusef("the module takes %d arguments, and %d are given", len(declared), len(given))
	}
	next := 0
	for _, parameter := range m.main.body.Arguments {
		if typeOf(parameter.Type).isToken {
			arguments = append(arguments, b.Apply("after-all"))
			continue
		}
		argument := given[next]
		if !declared[next].admits(argument.Shape) {
			status.Refusef("argument %d is %v, and the module takes %v", next, argument.Shape, declared[next])
		}
		if argument.IsConstant {
			arguments = append(arguments, b.Constant(argument.Literal))
		} else {
			arguments = append(arguments, b.Parameter(argument.Shape))
		}
		next++
	}
	return arguments
}

type value = *hlo.Instruction

// refiner is the state of one Refine.
type refiner struct {
	*Module
	skipAssertions bool
	folder         *lower.Folder
	// literals has the constants that have been read, by the index of their attribute.
	literals map[int]hlo.Literal
	depth    int
}

// scope is a place in one call of a function. The regions of the function share its values.
type scope struct {
	*refiner
	*hlo.Builder
	values map[*mlir.Value]value
}

func (r *refiner) call(b *hlo.Builder, f *function, arguments []value) []value {
	return scope{r, b, map[*mlir.Value]value{}}.inline(f.body, arguments)
}

// inline adds the ops of a block to the current computation, and returns what the block does.
func (s scope) inline(block *mlir.Block, arguments []value) []value {
	s.depth++
	defer func() { s.depth-- }()
	checkDepth(s.depth)
	s.define("argument", block.Arguments, arguments)
	for i, op := range block.Operations {
		operands := slicex.Map(op.Operands, func(v *mlir.Value) value { return s.values[v] })
		if slices.Contains(operands, nil) {
			status.Refusef("%.80v reads a value from outside its function", op.Name)
		}
		if isReturn(op) && i == len(block.Operations)-1 {
			return operands
		}
		if err := status.Try(func() { s.translate(op, operands) }); err != nil {
			status.Throw(blame(op, err))
		}
	}
	status.Refusef("a block does not end in a return")
	return nil
}

func isReturn(op *mlir.Operation) bool {
	return *op.Name == mlir.Name{Dialect: "vhlo", Operation: "return_v1"} ||
		*op.Name == mlir.Name{Dialect: "sdy", Operation: "return"}
}

// define gives the results of an op, or the arguments of a block, their values.
func (s scope) define(role string, declared []*mlir.Value, values []value) {
	if len(values) != len(declared) {
		status.Refusef("%d %ss are declared, and there are %d", len(declared), role, len(values))
	}
	for i, v := range values {
		if !admits(declared[i].Type, v.Shape) {
			s.mismatch(role, i, declared[i].Type, v.Shape)
		}
		s.values[declared[i]] = v
	}
}

func (s scope) mismatch(role string, i int, declared *mlir.Entry, shape hlo.Shape) {
	if declared.Dialect != "vhlo" {
		status.Throw(status.Unimplementedf("%s %d, which is %v, is cut up for more than one device", role, i, shape))
	}
	status.Refusef("%s %d is declared as %v, and is %v", role, i, typeOf(declared), shape)
}

func (s scope) translate(op *mlir.Operation, operands []value) {
	kind := kindOf(op)
	if kind == nil {
		status.Throw(explained{s.lacks(op)})
	}
	if len(operands) < kind.operands || len(op.Regions) < kind.regions {
		status.Refusef("it has %d operands and %d regions, which is too few", len(operands), len(op.Regions))
	}
	s.Name = cmp.Or(placeOf(op), op.Operation)
	s.define("result", op.Results, kind.translate(&site{s, op, attributesOf(op), operands}))
}

// explained is an error that already says which op it is about.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// blame names the innermost op that has failed.
func blame(op *mlir.Operation, err error) error {
	if errors.As(err, new(explained)) {
		return err
	}
	place := ""
	status.Tolerate(func() { place = placeOf(op) })
	if place != "" {
		place = fmt.Sprintf(" at %.200q", place)
	}
	return explained{fmt.Errorf("%.80v%s: %w", op.Name, place, err)}
}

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
