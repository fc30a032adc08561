package stablehlo

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/mlir"
)

// NoPlatform is the platform index of a module that takes none.
const NoPlatform = -1

// Lacking returns, sorted, the ops, custom calls and types of the module that are not implemented. It needs no shapes.
// If the first argument is the index of a platform, it skips the branches for the other platforms.
func (m *Module) Lacking(platform int) (_ []string, err error) {
	defer status.Catch(&err)
	s := survey{Module: m, lacking: map[string]bool{}, checked: map[*mlir.Entry]bool{}}
	known := numbers{}
	if arguments := m.main.body.Arguments; platform != NoPlatform && len(arguments) > 0 {
		known[arguments[0]] = platform
	}
	s.block(m.main.body, known, 0)
	return slices.Sorted(maps.Keys(s.lacking)), nil
}

type survey struct {
	*Module
	lacking map[string]bool
	checked map[*mlir.Entry]bool
}

// numbers has the scalar integers that are known in one call of a function.
type numbers map[*mlir.Value]int

// pass notes that each of some values equals one of others, which are known to from.
func (known numbers) pass(to []*mlir.Value, from numbers, others []*mlir.Value) {
	for i, other := range others[:min(len(to), len(others))] {
		if number, isKnown := from[other]; isKnown {
			known[to[i]] = number
		}
	}
}

// block returns the values that the block gives.
func (s *survey) block(block *mlir.Block, known numbers, depth int) (returned []*mlir.Value) {
	checkDepth(depth)
	s.checkTypes(block.Arguments)
	for _, op := range block.Operations {
		s.checkTypes(op.Results)
		if isReturn(op) {
			return op.Operands
		}
		s.operation(op, known, depth+1)
	}
	return nil
}

func (s *survey) checkTypes(values []*mlir.Value) {
	for _, v := range values {
		if v.Type.Dialect != "vhlo" || s.checked[v.Type] {
			continue
		}
		s.checked[v.Type] = true
		var lack unknownType
		if err := status.Try(func() { typeOf(v.Type) }); errors.As(err, &lack) {
			s.lacking["type "+lack.name] = true
		} else {
			status.Check(err)
		}
	}
}

func (s *survey) operation(op *mlir.Operation, known numbers, depth int) {
	kind, name := kindOf(op), unversioned(op)
	switch {
	case kind == nil:
		s.lacking[fmt.Sprintf("%.80v", op.Name)] = true
	case len(op.Operands) < kind.operands || len(op.Regions) < kind.regions:
		status.Refusef("%v has too few operands or regions", op.Name)
	case name == "custom_call":
		if target := attributesOf(op).get("call_target_name").text(); customCallOf(target) == nil {
			s.lacking[fmt.Sprintf("custom call %.200s", target)] = true
		}
	case name == "composite" && nativeFunction(attributesOf(op).get("name").text()) != nil:
		return
	case name == "convert":
		known.pass(op.Results, known, op.Operands)
	case name == "constant" && len(op.Results) == 1:
		s.noteConstant(op, known)
	case name == "case" || name == "if":
		if choice, isKnown := known[op.Operands[0]]; isKnown {
			known.pass(op.Results, known, s.block(chosenRegion(op, choice), known, depth))
			return
		}
	}
	for i := range op.Regions {
		s.block(&op.Regions[i], known, depth)
	}
	for _, callee := range s.callees(op) {
		inner := numbers{}
		if name == "call" {
			inner.pass(callee.body.Arguments, known, op.Operands)
		}
		returned := s.block(callee.body, inner, depth)
		if name == "call" {
			known.pass(op.Results, inner, returned)
		}
	}
}

func (s *survey) noteConstant(op *mlir.Operation, known numbers) {
	status.Tolerate(func() { // A type that is lacking has been noted.
		if t := typeOf(op.Results[0].Type); t.DType.Is(tensor.Integers) && t.IsStatic() && len(t.Shape.Dims) == 0 {
			for _, number := range attributesOf(op).get("value").ints() {
				known[op.Results[0]] = number
			}
		}
	})
}
