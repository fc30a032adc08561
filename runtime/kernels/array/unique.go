package array

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/classes"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	types := op.Types{"T": tensor.Reals | tensor.SetOf(tensor.Bool, tensor.String)}
	unique := op.Fixed(shapeUnique, runUnique)
	op.Register(
		op.Def{Name: "Unique", Types: types, New: unique},
		op.Def{Name: "UniqueV2", Types: types, New: unique},
		op.Def{Name: "UniqueWithCounts", Types: types, New: unique},
		op.Def{Name: "UniqueWithCountsV2", Types: types, New: unique},
		op.Def{Name: "ListDiff", Types: types, New: op.Fixed(shapeListDiff, runListDiff)},
	)
}

// classifySlices returns a number for each slice of t along the axis of picks, equal for equal slices.
func classifySlices(c *op.Call, t *tensor.Tensor, picks prim.Picks) []int {
	if t.Count() == 0 {
		numbers := c.IndexRoom(picks.Limit)
		clear(numbers)
		return numbers
	}
	numbers := classes.Of(c, t)
	if len(numbers) == picks.Limit {
		return numbers
	}
	elements, bySlice := c.Temp(tensor.Int64, picks.Outer, picks.Limit, picks.Width), c.Temp(tensor.Int64, len(numbers))
	copy(tensor.Data[int](elements), numbers)
	prim.Transpose(c.Team(), bySlice, elements, []int{1, 0, 2})
	keys, all := tensor.Data[string](c.Temp(tensor.String, picks.Limit)), string(bySlice.Bytes())
	length := len(all) / len(keys)
	for i := range keys {
		keys[i] = all[i*length:][:length]
	}
	return classes.OfKeys(c, keys)
}

// uniqueAxis returns the axis whose slices are compared. Without one, the input must be a vector.
func uniqueAxis(s *op.Shapes) (shape tensor.Shape, axis int) {
	if s.NumInputs() > 1 {
		s.Ranked(1, 1)
		setRank(s, 0, len(s.Shape(0)))
		if s.In(1).Count() > 0 {
			return s.Shape(0), op.Axis(s.Int(1), len(s.Shape(0)))
		}
	}
	return s.Ranked(0, 1), 0
}

func shapeUnique(s *op.Shapes) {
	for o := 1; o < s.NumOutputs(); o++ {
		s.Set(o, unknown)
	}
	shape, axis := uniqueAxis(s)
	s.Set(0, s.Joined(shape[:axis], []int{unknown}, shape[axis+1:])...)
	s.Set(1, shape[axis])
}

func runUnique(c *op.Call) {
	shape, axis := uniqueAxis(&c.Shapes)
	picks := prim.Picks{Batches: 1, Outer: shape[:axis].Count(), Limit: shape[axis], Width: shape[axis+1:].Count()}
	numbers := classifySlices(c, c.In(0), picks)
	firsts, counts := c.IndexRoom(len(numbers))[:0], c.IndexRoom(len(numbers))[:0]
	for i, class := range numbers {
		if class == len(firsts) {
			firsts, counts = append(firsts, i), append(counts, 0)
		}
		counts[class]++
	}
	picks.Indexes = firsts
	prim.Gather(c.Team(), c.Allocate(0, c.Joined(shape[:axis], []int{len(firsts)}, shape[axis+1:])...), c.In(0), picks)
	emit.Ints(c, 1, numbers...)
	if c.NumOutputs() > 2 {
		emit.Ints(c, 2, counts...)
	}
}

func shapeListDiff(s *op.Shapes) {
	for i := range 2 {
		s.Ranked(i, 1)
		s.Set(i, unknown)
	}
}

func runListDiff(c *op.Call) {
	x, y := c.In(0), c.In(1)
	both := c.Temp(x.DType(), y.Count()+x.Count())
	prim.Concat(c.Team(), both, []*tensor.Tensor{y, x}, 1)
	numbers, lastOfY := classes.Of(c, both), -1
	for _, class := range numbers[:y.Count()] {
		lastOfY = max(lastOfY, class)
	}
	kept := c.IndexRoom(x.Count())[:0]
	for i, class := range numbers[y.Count():] {
		if class > lastOfY {
			kept = append(kept, i)
		}
	}
	prim.Gather(c.Team(), c.Allocate(0, len(kept)), x, prim.PickRows(x, 1, kept))
	emit.Ints(c, 1, kept...)
}
