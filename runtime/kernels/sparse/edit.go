package sparse

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/classes"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "EditDistance", Types: op.Types{"T": classes.Types}, New: newEditDistance})
}

func shapeEditDistance(s *op.Shapes) {
	_, rank := partsAt(0).check(s)
	partsAt(3).check(s)
	wantRank(s, 2, rank, 2)
	s.Want(5, rank)
	hypothesis, truth := s.AsShape(2), s.AsShape(5)
	if len(hypothesis) != len(truth) || len(truth) == 0 {
		status.Refusef("the hypothesis and the truth must have one rank, got shapes %v and %v", hypothesis, truth)
	}
	shape := s.Dims(len(truth) - 1)
	for axis := range shape {
		shape[axis] = max(hypothesis[axis], truth[axis])
		if min(hypothesis[axis], truth[axis]) == unknown {
			shape[axis] = unknown
		}
	}
	s.Set(0, shape...)
}

// sequences holds the symbols of each row of a sparse tensor.
type sequences struct{ symbols, splits []int }

// sequencesOf groups the symbols, one for each entry of e, into rows that lie in the given shape.
func sequencesOf(c *op.Call, e *entries, symbols []int, shape tensor.Shape) sequences {
	e.shape = c.Joined(shape, []int{math.MaxInt})
	order, splits := groupByRow(c, e.offsets(c, append(shape.Strides(), 0)), shape.Count())
	for i, n := range order {
		order[i] = symbols[n]
	}
	return sequences{order, splits}
}

func (s sequences) at(row int) []int { return s.symbols[s.splits[row]:s.splits[row+1]] }

func newEditDistance(a *op.Attrs) op.Kernel {
	normalizes := a.Bool("normalize")
	run := func(c *op.Call) {
		first, second, distances := partsAt(0).read(c), partsAt(3).read(c), op.Out[float32](c, 0)
		if len(distances) == 0 {
			status.Refusef("there is no sequence to compare in the shapes %v and %v", first.shape, second.shape)
		}
		symbols := classes.Of(c, chained(c, first.values, second.values))
		hypotheses := sequencesOf(c, first, symbols[:first.count], c.OutShape(0))
		truths := sequencesOf(c, second, symbols[first.count:], c.OutShape(0))
		const costPerCell = 4
		cells := (1 + first.count/len(distances)) * (1 + second.count/len(distances))
		c.Team().For(len(distances), parallel.Grain(costPerCell*cells), func(start, end int) {
			for row := start; row < end; row++ {
				distances[row] = float32(levenshtein(c.Team(), hypotheses.at(row), truths.at(row)))
				if normalizes && distances[row] > 0 {
					distances[row] /= float32(len(truths.at(row)))
				}
			}
		})
	}
	return op.Kernel{Shape: shapeEditDistance, Run: run}
}

// levenshtein returns the fewest insertions, deletions and substitutions that turn a into b.
func levenshtein(team parallel.Team, a, b []int) int {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 {
		return len(a)
	}
	scratch := buffer.NewScratch[int](len(b))
	defer scratch.Free()
	costs := scratch.Data[:len(b)] // costs[j] is the distance from the part of a read so far to b[:j+1].
	for j := range costs {
		costs[j] = j + 1
	}
	for i, symbol := range a {
		status.Check(team.Cancel.Err())
		diagonal, left := i, i+1
		for j, above := range costs {
			if symbol != b[j] {
				diagonal++
			}
			left = min(diagonal, above+1, left+1)
			costs[j], diagonal = left, above
		}
	}
	return costs[len(b)-1]
}
