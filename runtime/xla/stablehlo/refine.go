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

// Options say what a module is refined for. Tokens are left out of the arguments and of the results.
type Options struct {
	// Arguments may be nil if the module declares all their sizes.
	Arguments []hlo.Argument
	// Platform is the index that a module for several platforms takes before its arguments, or NoPlatform.
	Platform int
	// SkipAssertions leaves the module's shape assertions unchecked.
	SkipAssertions bool
	// Evaluate computes sizes.
	Evaluate lower.Evaluator
}

// Parameters returns the types of the arguments.
func (m *Module) Parameters() (_ []Type, err error) {
	defer status.Catch(&err)
	return withoutTokens(m.declaredArguments()), nil
}

func (m *Module) declaredArguments() []Type {
	return slicex.Map(m.main.body.Arguments, func(v *mlir.Value) Type { return typeOf(v.Type) })
}

func withoutTokens(types []Type) []Type {
	return slices.DeleteFunc(slices.Clone(types), func(t Type) bool { return t.isToken })
}

// Refine returns the module with every size known, and every call inlined. Its result is the one array that the main
// function gives, or else a tuple. It throws if the module does not suit the arguments, or is malformed.
func (m *Module) Refine(options Options) *hlo.Module {
	r := &refiner{
		Module: m, skipAssertions: options.SkipAssertions, folder: lower.NewFolder(options.Evaluate),
		literals: map[int]hlo.Literal{},
	}
	b := hlo.NewBuilder("main")
	results := r.call(b, m.main, m.bind(b, options))
	returned, kept := m.main.body.Operations[len(m.main.body.Operations)-1].Operands, []value{}
	for i, result := range results {
		if !typeOf(returned[i].Type).isToken {
			kept = append(kept, result)
		}
	}
	return &hlo.Module{Entry: b.Finish(kept...)}
}

// bind returns a value for each argument of the main function: the platform index, tokens, and those that are given.
func (m *Module) bind(b *hlo.Builder, options Options) (arguments []value) {
	declared := m.declaredArguments()
	if options.Platform != NoPlatform {
		if len(declared) == 0 || !declared[0].DType.Is(tensor.Integers) || !declared[0].Shape.Admits(nil) {
			status.Refusef("a module for several platforms must take the index of one first, and this takes %v", declared)
		}
		arguments, declared = one(b.Number(declared[0].DType, float64(options.Platform))), declared[1:]
	}
	given := argumentsFor(withoutTokens(declared), options)
	for _, t := range declared {
		if t.isToken {
			arguments = append(arguments, b.Apply("after-all"))
		} else {
			arguments, given = append(arguments, b.Take(given[0])), given[1:]
		}
	}
	return arguments
}

// argumentsFor returns those of the options, if they suit the types, or else what the types themselves say.
func argumentsFor(declared []Type, options Options) []hlo.Argument {
	given := options.Arguments
	if given != nil && len(given) != len(declared) {
		status.Refusef("the module takes %d arguments, and %d are given", len(declared), len(given))
	}
	for i, t := range declared {
		switch {
		case options.Arguments == nil && !t.IsStatic():
			status.Refusef("argument %d is %v, so the shapes of the arguments must be given", i, t)
		case options.Arguments == nil:
			given = append(given, hlo.Argument{Literal: hlo.Literal{Shape: t.static()}})
		case !t.admits(given[i].Shape):
			status.Refusef("argument %d is %v, and the module takes %v", i, given[i].Shape, t)
		}
	}
	return given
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
