package sparse

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	numbers, gradient := op.Types{"T": tensor.Numbers}, op.Fixed(shapeFillGrad, runFillGrad)
	op.Register(
		op.Def{Name: "SparseFillEmptyRows", New: op.Fixed(shapeFillSparse, runFillSparse)},
		op.Def{Name: "RaggedFillEmptyRows", New: op.Fixed(shapeFillRagged, runFillRagged)},
		op.Def{Name: "SparseFillEmptyRowsGrad", Types: numbers, New: gradient},
		op.Def{Name: "RaggedFillEmptyRowsGrad", Types: numbers, New: gradient},
	)
}

const (
	fillerInput                = 3
	emptinessOutput, mapOutput = 2, 3
)

// shapeFilled gives the shapes that the sparse and the ragged op have in common.
func shapeFilled(s *op.Shapes, count int) {
	s.Ranked(fillerInput, 0)
	s.Set(1, unknown)
	s.Set(emptinessOutput, unknown)
	s.Set(mapOutput, count)
}

func shapeFillSparse(s *op.Shapes) {
	count, rank := partsAt(0).check(s)
	wantRank(s, 2, rank, 1)
	shapeFilled(s, count)
	s.Set(0, unknown, rank)
	s.Set(emptinessOutput, s.AsShape(2)[0])
}

func shapeFillRagged(s *op.Shapes) {
	count := s.Ranked(0, 1)[0]
	s.Want(1, count)
	s.Ranked(2, 0)
	shapeFilled(s, count)
	s.Set(0, unknown)
	checkSizes("nrows", s.Ints(2))
	s.Set(emptinessOutput, s.Int(2))
}

func runFillSparse(c *op.Call) {
	e := partsAt(0).read(c)
	fillEmptyRows(c, e, e.rank)
}

// runFillRagged takes the row numbers as points of one coordinate.
func runFillRagged(c *op.Call) {
	fillEmptyRows(c, &entries{points: pointsOf(c, c.In(0), c.In(0).Count(), 1), values: c.In(1), shape: c.ReadIndexes(2)})
}

// fillEmptyRows groups the entries by row, and gives each row that has none the filler, at its start. A point of the
// result has the given shape.
func fillEmptyRows(c *op.Call, e *entries, pointShape ...int) {
	order, splits := groupByRow(c, e.rows(c), e.shape[0])
	empty, places, total := op.Out[bool](c, emptinessOutput), op.Out[int](c, mapOutput), e.count
	for row := range empty {
		empty[row] = splits[row] == splits[row+1]
		if empty[row] {
			total++
		}
	}
	if total == e.count && slices.IsSorted(order) {
		copy(places, order)
		c.SetOut(0, c.In(0))
		c.SetOut(1, e.values)
		return
	}
	sources, next := c.IndexRoom(total), 0
	for row, isEmpty := range empty {
		if isEmpty {
			sources[next], next = -1, next+1
		}
		for _, n := range order[splits[row]:splits[row+1]] {
			sources[next], places[n], next = n, next, next+1
		}
	}
	out := c.Allocate(0, c.Joined([]int{total}, pointShape)...)
	prim.Gather(c.Team(), out, e.tensor, prim.PickRows(e.tensor, e.rank, sources))
	coordinates, fillers := tensor.Data[int](out), 0
	for row, isEmpty := range empty {
		if isEmpty {
			coordinates[(splits[row]+fillers)*e.rank] = row
			fillers++
		}
	}
	values := c.Allocate(1, total)
	prim.Fill(c.Team(), values, c.In(fillerInput))
	prim.Scatter(c.Team(), values, e.values, prim.PickRows(values, 1, places))
}

func shapeFillGrad(s *op.Shapes) {
	s.Ranked(1, 1)
	s.Set(0, s.Ranked(0, 1)...)
	s.Set(1)
}

func runFillGrad(c *op.Call) {
	places, gradient := c.ReadIndexes(0), c.In(1)
	fillers := counting(c, gradient.Count())
	for i, place := range places {
		if uint(place) >= uint(len(fillers)) {
			status.Refusef("reverse_index_map[%d] is %d, which is not in the range [0, %d)", i, place, len(fillers))
		}
		fillers[place] = -1
	}
	c.SetOut(0, picked(c, gradient, places))
	prim.Reduce(c.Team(), prim.OpAdd, c.Out(1), picked(c, gradient, fillers), []int{0})
}
