package stablehlo

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/mlir"
)

func call(s *site) []value { return s.call(s.Builder, s.callees(s.op)[0], s.x) }

// composite calls the decomposition, unless the compiler has the function itself.
func composite(s *site) []value {
	if translate := nativeFunction(s.get("name").text()); translate != nil {
		return translate(s, s.get("composite_attributes").fields())
	}
	return call(s)
}

func tuple(s *site) []value { return one(s.Apply("tuple", s.x...)) }

func tupleElement(s *site) []value { return one(s.Element(s.x[0], int(s.get("index").integer()))) }

func token(s *site) []value { return one(s.Apply("after-all")) }

// while leaves out of the state what the body passes on unchanged. That is read from outside, and so may be a constant.
func while(s *site) []value {
	test, body := &s.op.Regions[0], &s.op.Regions[1]
	if len(body.Operations) == 0 || len(body.Arguments) != len(s.x) ||
		len(body.Operations[len(body.Operations)-1].Operands) != len(s.x) {
		status.Refusef("its body must take and give %d values", len(s.x))
	}
	var changing []int
	for i, next := range body.Operations[len(body.Operations)-1].Operands {
		if next != body.Arguments[i] {
			changing = append(changing, i)
		}
	}
	stateOf := func(b *hlo.Builder, all []value) value {
		state := make([]value, len(changing))
		for k, i := range changing {
			state[k] = all[i]
		}
		return b.Apply("tuple", state...)
	}
	allOf := func(b *hlo.Builder, state value) []value {
		all := slices.Clone(s.x)
		for k, i := range changing {
			all[i] = b.Element(state, k)
		}
		return all
	}
	initial := stateOf(s.Builder, s.x)
	build := func(block *mlir.Block) (*hlo.Builder, []value) {
		inner := s.nested()
		return inner.Builder, inner.inline(block, allOf(inner.Builder, inner.Parameter(initial.Shape)))
	}
	testing, verdict := build(test)
	stepping, next := build(body)
	called := []*hlo.Computation{stepping.Finish(stateOf(stepping, next)), testing.Finish(verdict...)}
	return allOf(s.Builder, s.Add(s.message(), hlo.Shape{}, one(initial), called...))
}

// nested starts a computation that can read the values of s.
func (s scope) nested() scope {
	s.Builder = s.Nested()
	return s
}

// chosenRegion returns the region of an if or a case that runs for a value of its operand.
func chosenRegion(op *mlir.Operation, choice int) *mlir.Block {
	if unversioned(op) == "if" {
		choice = 1 - choice
	}
	return &op.Regions[min(uint(choice), uint(len(op.Regions)-1))]
}

// branch does not look at the regions that cannot run, which may be for other platforms.
func branch(s *site) []value {
	choice := s.x[0]
	if isPredicate(choice) != (unversioned(s.op) == "if") {
		status.Refusef("it cannot choose by %v", choice.Shape)
	}
	if known, ok := s.folder.Ints(choice); ok && len(known) == 1 {
		return s.inline(chosenRegion(s.op, known[0]), nil)
	}
	operands, nothing := one(choice), s.Apply("tuple")
	var branches []*hlo.Computation
	for i := range s.op.Regions {
		inner := s.nested()
		inner.Parameter(nothing.Shape)
		operands, branches = append(operands, nothing), append(branches, inner.Finish(inner.inline(&s.op.Regions[i], nil)...))
	}
	return s.results(s.Add(&hlo.Message{Opcode: "conditional"}, branches[0].Root.Shape, operands, branches...))
}
