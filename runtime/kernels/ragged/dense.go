package ragged

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "RaggedTensorToTensor", New: newToDense}) }

const (
	shapeInput = iota
	valuesInput
	defaultInput
	partitionsInput
)

// The ways in which a tensor can divide a level into rows.
const (
	byCount  = "FIRST_DIM_SIZE" // Only the number of outermost rows, which row ids do not tell.
	byIDs    = "VALUE_ROWIDS"
	bySplits = "ROW_SPLITS"
)

// toDense holds the kind of partition of each ragged axis, and the number of the input that partitions the first.
type toDense struct {
	kinds []string
	first int
}

func newToDense(a *op.Attrs) op.Kernel {
	given := a.Strings("row_partition_types")
	if count := a.Int("num_row_partition_tensors"); len(given) != count {
		status.Refusef("row_partition_types must name each of the %d partitions, got %q", count, given)
	}
	k := toDense{given, partitionsInput}
	if given[0] == byCount {
		k = toDense{given[1:], partitionsInput + 1}
	}
	isUnknown := func(kind string) bool { return kind != byIDs && kind != bySplits }
	if len(k.kinds) == 0 || given[0] == byIDs || slices.ContainsFunc(k.kinds, isUnknown) {
		status.Refusef("row_partition_types must be one or more of %s and %s, after %s unless the first is %[2]s, "+
			"got %[4]q", byIDs, bySplits, byCount, given)
	}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

// shape leaves unknown the sizes that were asked for as -1. A scalar -1 asks that of all.
func (k toDense) shape(s *op.Shapes) {
	if k.first > partitionsInput {
		s.Ranked(partitionsInput, 0)
	}
	for level := range k.kinds {
		s.Ranked(k.first+level, 1)
	}
	inner := s.AtLeast(valuesInput, 1)[1:]
	filler := s.Partial(defaultInput).Dims
	for own, size := range filler {
		if len(filler) > len(inner) || size != 1 && !tensor.SizesMatch(size, inner[own+len(inner)-len(filler)]) {
			status.Refusef("cannot broadcast default_value, whose shape is %v, to the shape %v of a value", filler, inner)
		}
	}
	shape := s.Joined(tensor.UnknownShape(len(k.kinds)+1), inner)
	s.Set(0, shape...)
	asked := s.Sizes(shapeInput)
	if len(s.Shape(shapeInput)) == 0 && asked[0] == unknown {
		return
	}
	if len(s.Shape(shapeInput)) != 1 || !shape.Compatible(asked) || slices.Min(asked) < unknown {
		status.Refusef("shape is %v, and the ragged tensor has the shape %v", []int(asked), shape)
	}
	s.Set(0, shape.Merge(asked)...)
}

// level is one ragged axis. It has either the row of each child, in ids, or where each row starts, in splits.
type level struct{ ids, splits []int }

func (k toDense) level(c *op.Call, number int) level {
	input := k.first + number
	partition := c.ReadIndexes(input)
	if k.kinds[number] == bySplits {
		children := c.In(valuesInput).Dim(0)
		if number+1 < len(k.kinds) {
			children = math.MaxInt
		}
		status.Check(rows.CheckOrder(c.Name(input), partition, children))
		if partition[0] != 0 {
			status.Refusef("%s must start at 0, got %d", c.Name(input), partition[0])
		}
		return level{splits: partition}
	}
	return level{ids: partition}
}

// eachRow calls visit with each row that has children, and where those start and end.
func (l level) eachRow(visit func(row, start, end int)) {
	for row := 0; row+1 < len(l.splits); row++ {
		visit(row, l.splits[row], l.splits[row+1])
	}
	for start, end := 0, 0; start < len(l.ids); start = end {
		for end < len(l.ids) && l.ids[end] == l.ids[start] {
			end++
		}
		visit(l.ids[start], start, end)
	}
}

func (l level) children() int {
	if l.splits != nil {
		return l.splits[len(l.splits)-1]
	}
	return len(l.ids)
}

func (k toDense) run(c *op.Call) {
	levels, shape, values := make([]level, len(k.kinds)), c.Joined(c.OutShape(0)), c.In(valuesInput)
	for number := range levels {
		levels[number] = k.level(c, number)
		if shape[number+1] == unknown {
			shape[number+1] = 0
			levels[number].eachRow(func(_, start, end int) { shape[number+1] = max(shape[number+1], end-start) })
		}
	}
	outermost := len(levels[0].splits) - 1
	if k.first > partitionsInput {
		outermost = c.Int(partitionsInput)
	}
	if outermost < 0 {
		status.Refusef("the number of rows must not be negative, got %d", outermost)
	}
	if shape[0] == unknown {
		shape[0] = outermost
	}
	out := c.Allocate(0, shape...)
	if out.Count() == 0 {
		return
	}
	fillWithDefault(c, out)
	width := values.Shape()[1:].Count()
	// A row's place is its number among the output's rows of the same level, or -1 if it is cut off.
	parents, placeOf := outermost, func(row int) int {
		if row >= shape[0] {
			return -1
		}
		return row
	}
	for number, l := range levels {
		var places []int
		isLast, size := number == len(levels)-1, shape[number+1]
		if !isLast {
			places = c.IndexRoom(l.children())
		} else if l.children() > values.Dim(0) {
			status.Refusef("%s has %d row ids, and there are %d values", c.Name(k.first+number), l.children(), values.Dim(0))
		}
		l.eachRow(func(row, start, end int) {
			if uint(row) >= uint(parents) {
				status.Refusef("%s has a row %d, and the level above has %d", c.Name(k.first+number), row, parents)
			}
			place, kept := placeOf(row), min(end-start, size)
			if place < 0 {
				kept = 0
			}
			if isLast && kept > 0 {
				tensor.Copy(out, place*size*width, values, start*width, kept*width)
			}
			for child := 0; !isLast && child < end-start; child++ {
				places[start+child] = place*size + child
				if child >= kept {
					places[start+child] = -1
				}
			}
		})
		parents, placeOf = len(places), func(row int) int { return places[row] }
	}
}

func fillWithDefault(c *op.Call, out *tensor.Tensor) {
	filler := c.In(defaultInput)
	strides := filler.Shape().BroadcastStrides(c.Dims(out.Rank()))
	prim.Copy(c.Team(), out.Shape(), prim.Whole(out), prim.Strided{Tensor: filler, Strides: strides})
}
