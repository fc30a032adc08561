// Package ragged holds the ops that make, convert and gather ragged tensors. A ragged tensor is a dense tensor of
// values and, for each ragged axis, outermost first, the splits that divide the next level into rows.
package ragged

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

const unknown = tensor.Unknown

func init() {
	op.Register(
		op.Def{Name: "RaggedGather", New: newGather},
		op.Def{Name: "RaggedTensorToSparse", New: op.Fixed(shapeToSparse, runToSparse)},
	)
}

// checkNested checks that the first inputs are that many vectors of splits, and returns the shape of the values,
// which follow.
func checkNested(s *op.Shapes, levels int) tensor.Shape {
	for i := range levels {
		s.Ranked(i, 1)
	}
	return s.AtLeast(levels, 1)
}

// readNested returns the splits at the first inputs, each of which must pass check for the rows of the next level.
func readNested(c *op.Call, levels int, check func(name string, splits []int, count int) error) [][]int {
	nested, count := make([][]int, levels), c.In(levels).Dim(0)
	for i := levels - 1; i >= 0; i-- {
		nested[i] = c.ReadIndexes(i)
		status.Check(check(c.Name(i), nested[i], count))
		count = len(nested[i]) - 1
	}
	return nested
}

// emitUniform makes the first outputs the splits of the axes of shape after its first.
func emitUniform(c *op.Call, shape tensor.Shape) {
	for axis := 1; axis < len(shape); axis++ {
		splits := c.IndexRoom(op.AddSizes(shape[:axis].Count(), 1))
		for row := range splits {
			splits[row] = row * shape[axis]
		}
		emit.Ints(c, axis-1, splits...)
	}
}

// setSplits gives the first outputs, one for each level, the shape of a vector of unknown length.
func setSplits(s *op.Shapes, levels int) {
	for o := range levels {
		s.Set(o, unknown)
	}
}

func newGather(a *op.Attrs) op.Kernel {
	levels, outputLevels := a.Int("PARAMS_RAGGED_RANK"), a.Int("OUTPUT_RAGGED_RANK")
	rule := func(s *op.Shapes) {
		setSplits(s, outputLevels)
		s.Set(outputLevels, s.Joined([]int{unknown}, checkNested(s, levels)[1:])...)
		if want := levels + len(s.Shape(levels+1)) - 1; outputLevels != want {
			status.Refusef("OUTPUT_RAGGED_RANK must be %d for indices of shape %v, got %d",
				want, s.Shape(levels+1), outputLevels)
		}
	}
	run := func(c *op.Call) {
		nested, picks, values := readNested(c, levels, rows.CheckOrder), c.ReadIndexes(levels+1), c.In(levels)
		for i, index := range picks {
			if uint(index) >= uint(len(nested[0])-1) {
				status.Refusef("element %d of indices is %d, which is not in the range [0, %d)", i, index, len(nested[0])-1)
			}
		}
		emitUniform(c, c.Shape(levels+1))
		for level, splits := range nested {
			var own []int
			own, picks = descend(c, splits, picks, level < levels-1 || values.Count() > 0)
			if o := outputLevels - levels + level; o >= 0 { // A scalar index drops the outermost level.
				emit.Ints(c, o, own...)
			}
			if level == levels-1 {
				out := c.Allocate(outputLevels, c.Joined(own[len(own)-1:], values.Shape()[1:])...)
				prim.Gather(c.Team(), out, values, prim.PickRows(values, values.Shape()[1:].Count(), picks))
			}
		}
	}
	return op.Kernel{Shape: rule, Run: run}
}

// descend returns the splits of the picked rows and, if asked, the rows of the next level that they hold.
func descend(c *op.Call, splits, picks []int, listsChildren bool) (own, children []int) {
	own = c.IndexRoom(len(picks) + 1)
	own[0] = 0
	for i, row := range picks {
		own[i+1] = op.AddSizes(own[i], splits[row+1]-splits[row])
	}
	if listsChildren {
		children = c.IndexRoom(own[len(picks)])[:0]
		for _, row := range picks {
			for child := splits[row]; child < splits[row+1]; child++ {
				children = append(children, child)
			}
		}
	}
	return own, children
}

func shapeToSparse(s *op.Shapes) {
	s.Set(0, unknown, unknown)
	s.Set(1, unknown)
	s.Set(2, unknown)
	levels := s.NumInputs() - 1
	values := checkNested(s, levels)
	s.Set(0, values.Count(), levels+len(values))
	s.Set(1, values.Count())
	s.Set(2, levels+len(values))
}

// listPairs gives the row and the column of each value of a ragged matrix.
func listPairs(pairs [][2]int, splits []int) {
	for row, end := range splits[1:] {
		line := pairs[splits[row]:end]
		for column := range line {
			line[column] = [2]int{row, column}
		}
	}
}

func runToSparse(c *op.Call) {
	levels := c.NumInputs() - 1
	nested, values := readNested(c, levels, rows.CheckSplits), c.In(levels)
	inner, shape := values.Shape()[1:], op.Out[int](c, 2)
	shape[0] = len(nested[0]) - 1
	for level, splits := range nested {
		shape[level+1] = longestRow(splits)
	}
	copy(shape[levels+1:], inner)
	c.Share(1, values, 0)
	if len(shape) == 2 {
		listPairs(slicex.As[[2]int](op.Out[int](c, 0)), nested[0])
		return
	}
	out, point, parents := op.Out[int](c, 0), c.Dims(len(shape)), c.Dims(levels)
	for value, width := 0, inner.Count(); len(out) > 0; value++ {
		child := value
		for level := levels - 1; level >= 0; level-- {
			for child >= nested[level][parents[level]+1] {
				parents[level]++
			}
			point[level+1], child = child-nested[level][parents[level]], parents[level]
		}
		point[0] = child
		for element := range width {
			inner.Unravel(point[levels+1:], element)
			out = out[copy(out, point):]
		}
	}
}

func longestRow(splits []int) (longest int) {
	for row, end := range splits[1:] {
		longest = max(longest, end-splits[row])
	}
	return longest
}
