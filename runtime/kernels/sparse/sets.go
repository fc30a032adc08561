package sparse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SetSize", New: newSetSize},
		op.Def{Name: "DenseToDenseSetOperation", New: setOperation(operand{0, false}, operand{1, false})},
		op.Def{Name: "DenseToSparseSetOperation", New: setOperation(operand{0, false}, operand{1, true})},
		op.Def{Name: "SparseToSparseSetOperation", New: setOperation(operand{0, true}, operand{3, true})},
	)
}

// operand is a tensor of sets, dense or sparse, whose members lie along its last axis.
type operand struct {
	input  int
	sparse bool
}

// check throws unless the operand is well formed, and returns its rank.
func (o operand) check(s *op.Shapes) int {
	if o.sparse {
		_, rank := partsAt(o.input).check(s)
		wantRank(s, o.input+2, rank, 2)
		return rank
	}
	if !s.Partial(o.input).Ranked {
		return unknown
	}
	return len(s.AtLeast(o.input, 2))
}

// read returns the members, the number of the set that each is in, and the shape in which the sets lie.
func (o operand) read(c *op.Call, validates bool) (members *tensor.Tensor, sets []int, shape tensor.Shape) {
	if o.sparse {
		e := partsAt(o.input).read(c)
		status.Must(e.shape.CheckedCount())
		if validates {
			e.checkOrder(c)
		}
		shape = e.shape[:e.rank-1]
		return e.values, e.offsets(c, append(shape.Strides(), 0)), shape
	}
	members = c.In(o.input)
	sets = c.IndexRoom(members.Count())
	for i := range sets {
		sets[i] = i / members.Dim(-1)
	}
	return members, sets, members.Shape()[:members.Rank()-1]
}

// member is one element of a set. Its source is its place among the elements of all operands.
type member struct{ set, source int }

// sortMembers returns the elements in the order of their sets and then of their values, and a function that compares
// two in that order.
func sortMembers(c *op.Call, values *tensor.Tensor, sets ...[]int) ([]member, func(a, b member) int) {
	members := buffer.Make[member](values.Count())[:0]
	for _, numbers := range sets {
		members = mergeMembers(members, numbers)
	}
	var compare func(a, b member) int
	if values.DType() == tensor.String {
		compare = memberOrder(tensor.Data[string](values))
	} else {
		compare = memberOrder(tensor.Data[int](c.Converted(values, tensor.Int64)))
	}
	status.Check(c.Team().Cancel.Err())
	if !slices.IsSortedFunc(members, func(a, b member) int { return a.set - b.set }) {
		slices.SortFunc(members, compare)
		return members, compare
	}
	for rest := members; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].set == rest[0].set {
			count++
		}
		slices.SortFunc(rest[:count], compare)
		rest = rest[count:]
	}
	return members, compare
}

// mergeMembers adds the elements of an operand, given their sets. If both are in the order of the sets, as they usually
// are, so is the result.
func mergeMembers(members []member, sets []int) []member {
	first, earlier := len(members), len(members)
	members = members[:first+len(sets)]
	for i, set := range slices.Backward(sets) {
		for ; earlier > 0 && members[earlier-1].set > set; earlier-- {
			members[earlier+i] = members[earlier-1]
		}
		members[earlier+i] = member{set, first + i}
	}
	return members
}

func memberOrder[T int | string](values []T) func(a, b member) int {
	return func(a, b member) int {
		if a.set != b.set {
			return a.set - b.set
		}
		return cmp.Compare(values[a.source], values[b.source])
	}
}

func newSetSize(a *op.Attrs) op.Kernel {
	validates, only := a.Bool("validate_indices"), operand{0, true}
	rule := func(s *op.Shapes) {
		only.check(s)
		shape := s.AsShape(2)
		s.Set(0, shape[:max(len(shape)-1, 0)]...)
	}
	run := func(c *op.Call) {
		values, sets, _ := only.read(c, validates)
		members, compare := sortMembers(c, values, sets)
		sizes := tensor.Data[int32](zeroed(c, c.Out(0)))
		for i, m := range members {
			if i == 0 || compare(members[i-1], m) != 0 {
				sizes[m.set]++
			}
		}
	}
	return op.Kernel{Shape: rule, Run: run}
}

// setRules say whether a value is in the result, given whether it is in each operand.
var setRules = map[string]func(inA, inB bool) bool{
	"a-b":          func(_, inB bool) bool { return !inB },
	"b-a":          func(inA, _ bool) bool { return !inA },
	"intersection": func(inA, inB bool) bool { return inA && inB },
	"union":        func(_, _ bool) bool { return true },
}

func setOperation(first, second operand) func(*op.Attrs) op.Kernel {
	rule := func(s *op.Shapes) {
		rank, other := first.check(s), second.check(s)
		if !tensor.SizesMatch(rank, other) {
			status.Refusef("the two tensors of sets must have one rank, got %d and %d", rank, other)
		}
		setSparse(s, unknown, max(rank, other))
	}
	return func(a *op.Attrs) op.Kernel {
		keeps, validates := setRules[strings.ToLower(a.String("set_operation"))], a.Bool("validate_indices")
		if keeps == nil {
			status.Refusef("set_operation is %q, and must be one of %q",
				a.String("set_operation"), slices.Sorted(maps.Keys(setRules)))
		}
		run := func(c *op.Call) {
			valuesA, setsA, shape := first.read(c, validates)
			valuesB, setsB, other := second.read(c, validates)
			if !shape.Equal(other) {
				status.Refusef("the shapes must be equal but for the last axis, and start with %v and %v", shape, other)
			}
			values := chained(c, valuesA, valuesB)
			members, compare := sortMembers(c, values, setsA, setsB)
			kept := members[:0]
			for start, end := 0, 0; start < len(members); start = end {
				inA, inB := false, false
				for ; end < len(members) && compare(members[start], members[end]) == 0; end++ {
					inA, inB = inA || members[end].source < len(setsA), inB || members[end].source >= len(setsA)
				}
				if keeps(inA, inB) {
					kept = append(kept, members[start])
				}
			}
			emitSets(c, kept, values, shape)
		}
		return op.Kernel{Shape: rule, Run: run}
	}
}

// emitSets makes the outputs a sparse tensor of the sorted members, whose sets lie in the given shape.
func emitSets(c *op.Call, members []member, values *tensor.Tensor, shape tensor.Shape) {
	out, sources, place, largest := outputPoints(c, 0, len(members), len(shape)+1), c.IndexRoom(len(members)), 0, 0
	for n, m := range members {
		if n > 0 && m.set != members[n-1].set {
			place = 0
		}
		shape.Unravel(out.at(n), m.set)
		out.at(n)[len(shape)], sources[n] = place, m.source
		place++
		largest = max(largest, place)
	}
	c.SetOut(1, picked(c, values, sources))
	emit.Ints(c, 2, c.Joined(shape, []int{largest})...)
}
