// Package sparse holds the ops on sparse tensors, and the ragged and dense forms of those that have them. A sparse
// tensor is three tensors: a matrix with the coordinates of each entry, a vector of their values, and the shape.
package sparse

import (
	"iter"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

const unknown = tensor.Unknown

// parts names the inputs that make up a sparse tensor.
type parts struct{ indices, values, shape int }

// partsAt returns the parts that follow one another from the given input on.
func partsAt(first int) parts { return parts{first, first + 1, first + 2} }

// check throws unless the shapes of the parts agree, and returns the number of entries and the rank.
func (p parts) check(s *op.Shapes) (count, rank int) {
	indices := s.Ranked(p.indices, 2)
	s.Want(p.values, indices[0])
	s.Want(p.shape, indices[1])
	return max(indices[0], s.Ranked(p.values, 1)[0]), max(indices[1], s.Ranked(p.shape, 1)[0])
}

// read returns the tensor, whose parts have passed check. It throws if a size is negative.
func (p parts) read(c *op.Call) *entries {
	e := &entries{pointsAt(c, p.indices), c.In(p.values), c.ReadIndexes(p.shape), p.indices}
	checkSizes(c.Name(p.shape), e.shape)
	return e
}

func checkSizes(name string, shape []int) {
	if slices.ContainsFunc(shape, func(size int) bool { return size < 0 }) {
		status.Refusef("%s must not have negative sizes, got %v", name, shape)
	}
}

// setSparse gives the shapes of the three outputs of a sparse result.
func setSparse(s *op.Shapes, count, rank int) {
	s.Set(0, count, rank)
	s.Set(1, count)
	s.Set(2, rank)
}

// points is a matrix of coordinates.
type points struct {
	// tensor holds the coordinates as int64, in any shape.
	tensor      *tensor.Tensor
	coordinates []int
	count, rank int
}

func pointsOf(c *op.Call, t *tensor.Tensor, count, rank int) points {
	t = c.Converted(t, tensor.Int64)
	return points{t, tensor.Data[int](t), count, rank}
}

func pointsAt(c *op.Call, i int) points { return pointsOf(c, c.In(i), c.In(i).Dim(0), c.In(i).Dim(1)) }

// newPoints returns points with arbitrary coordinates, which last until the kernel ends.
func newPoints(c *op.Call, count, rank int) points {
	return pointsOf(c, c.Temp(tensor.Int64, count, rank), count, rank)
}

// outputPoints allocates output o, whose coordinates are arbitrary.
func outputPoints(c *op.Call, o, count, rank int) points {
	return pointsOf(c, c.Allocate(o, count, rank), count, rank)
}

func (p *points) at(n int) []int { return p.coordinates[n*p.rank:][:p.rank] }

// emit makes output 0 the points that order lists.
func (p *points) emit(c *op.Call, order []int) {
	rows := prim.Picks{Batches: 1, Outer: 1, Limit: p.count, Width: p.rank, Indexes: order}
	prim.Gather(c.Team(), c.Allocate(0, len(order), p.rank), p.tensor, rows)
}

// runs yields the start and end of each stretch of order whose points agree on the given number of leading axes.
func (p *points) runs(order []int, axes int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(order); {
			end, first := start+1, p.at(order[start])[:axes]
			for end < len(order) && slices.Equal(p.at(order[end])[:axes], first) {
				end++
			}
			if !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// counting returns 0, 1, 2 and so on.
func counting(c *op.Call, count int) []int {
	numbers := c.IndexRoom(count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// picked returns a vector of the listed elements of t, with zeros for negative numbers.
func picked(c *op.Call, t *tensor.Tensor, elements []int) *tensor.Tensor {
	result := c.Temp(t.DType(), len(elements))
	prim.Gather(c.Team(), result, t, prim.PickRows(t, 1, elements))
	return result
}

// chained returns a vector of the elements of tensors of one dtype.
func chained(c *op.Call, tensors ...*tensor.Tensor) *tensor.Tensor {
	count := 0
	for _, t := range tensors {
		count += t.Count()
	}
	result := c.Temp(tensors[0].DType(), count)
	prim.Concat(c.Team(), result, tensors, 1)
	return result
}

// zeroed fills t with zeros and returns it.
func zeroed(c *op.Call, t *tensor.Tensor) *tensor.Tensor {
	prim.Fill(c.Team(), t, nil)
	return t
}

// wantRank throws if a sparse tensor, whose shape is input i, is known to have fewer axes.
func wantRank(s *op.Shapes, i, rank, least int) {
	if rank != unknown && rank < least {
		status.Refusef("%s must have %d or more sizes, got %d", s.Name(i), least, rank)
	}
}
