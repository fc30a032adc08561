package sparse

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	reals := op.Types{"T": tensor.Reals}
	op.Register(
		op.Def{Name: "SparseAdd", Types: op.Types{"T": tensor.Numbers, "Treal": tensor.Reals},
			New: op.Fixed(shapeAdd, runAdd)},
		op.Def{Name: "SparseSparseMaximum", Types: reals, New: extreme(prim.OpMax)},
		op.Def{Name: "SparseSparseMinimum", Types: reals, New: extreme(prim.OpMin)},
		op.Def{Name: "SparseAddGrad", New: op.Fixed(shapeAddGrad, runAddGrad)},
		op.Def{Name: "SparseSliceGrad", New: op.Fixed(shapeSliceGrad, runSliceGrad)},
	)
}

// shapeUnion is the rule of an op on two sparse tensors of one shape.
func shapeUnion(s *op.Shapes) {
	_, rank := partsAt(0).check(s)
	partsAt(3).check(s)
	wantRank(s, 2, rank, 1)
	s.Want(5, rank)
	s.Set(0, unknown, rank)
	s.Set(1, unknown)
}

// union merges the points of the two operands, which are in row-major order. It applies the operation to the values
// at each point, of which one may be an implied zero. From has the entry of each operand at each point, or -1.
func union(c *op.Call, operation prim.Operation) (merged points, values *tensor.Tensor, from [2][]int) {
	a, b := partsAt(0).read(c), partsAt(3).read(c)
	if !a.shape.Equal(b.shape) {
		status.Refusef("the operands must have one shape, got %v and %v", a.shape, b.shape)
	}
	merged = newPoints(c, a.count+b.count, a.rank)
	fromA, fromB := c.IndexRoom(merged.count)[:0], c.IndexRoom(merged.count)[:0]
	for i, j := 0, 0; i < a.count || j < b.count; {
		order, point, inA, inB := 1, merged.at(len(fromA)), -1, -1
		if j == b.count {
			order = -1
		} else if i < a.count {
			order = slices.Compare(a.at(i), b.at(j))
		}
		if order <= 0 {
			copy(point, a.at(i))
			inA, i = i, i+1
		}
		if order >= 0 {
			copy(point, b.at(j))
			inB, j = j, j+1
		}
		fromA, fromB = append(fromA, inA), append(fromB, inB)
	}
	merged.count, values = len(fromA), picked(c, a.values, fromA)
	prim.Map(c.Team(), operation.For(values.DType()), values, values, picked(c, b.values, fromB))
	return merged, values, [2][]int{fromA, fromB}
}

func extreme(operation prim.Operation) func(*op.Attrs) op.Kernel {
	return op.Fixed(shapeUnion, func(c *op.Call) {
		partsAt(0).read(c).checkBounds(c)
		partsAt(3).read(c).checkBounds(c)
		merged, values, _ := union(c, operation)
		copy(outputPoints(c, 0, merged.count, merged.rank).coordinates, merged.coordinates)
		c.SetOut(1, values)
	})
}

const thresholdInput = 6

func shapeAdd(s *op.Shapes) {
	s.Ranked(thresholdInput, 0)
	s.Set(2, s.Ranked(2, 1)...)
	shapeUnion(s)
}

// runAdd drops the sums of two entries whose magnitude is below the threshold. An entry without a partner stays.
func runAdd(c *op.Call) {
	merged, sums, from := union(c, prim.OpAdd)
	magnitudes := sums
	if dtype := sums.DType(); dtype.Is(tensor.Complexes) {
		magnitudes = c.Temp(prim.OpAbs.Result(dtype), merged.count)
		prim.Map(c.Team(), prim.OpAbs.For(dtype), magnitudes, sums)
	}
	threshold := tensor.Data[float64](c.Converted(c.In(thresholdInput), tensor.Float64))[0]
	kept := c.IndexRoom(merged.count)[:0]
	for n, x := range tensor.Data[float64](c.Converted(magnitudes, tensor.Float64)) {
		if math.Abs(x) >= threshold || from[0][n] < 0 || from[1][n] < 0 {
			kept = append(kept, n)
		}
	}
	merged.emit(c, kept)
	c.SetOut(1, picked(c, sums, kept))
	c.SetOut(2, c.In(2))
}

// matches returns where each of the wanted points is among the others, or -1. Both are in row-major order.
func matches(c *op.Call, wanted, among points) []int {
	places, next := c.IndexRoom(wanted.count), 0
	for n := range places {
		for next < among.count && slices.Compare(among.at(next), wanted.at(n)) < 0 {
			next++
		}
		places[n] = -1
		if next < among.count && slices.Equal(among.at(next), wanted.at(n)) {
			places[n], next = next, next+1
		}
	}
	return places
}

func shapeAddGrad(s *op.Shapes) {
	sum := s.Ranked(3, 2)
	s.Want(0, sum[0])
	for o := range 2 {
		s.Want(1+o, unknown, sum[1])
		s.Set(o, s.Ranked(1+o, 2)[0])
	}
	if sum[1] == 0 {
		status.Refusef("sum_indices must have a column, got shape %v", sum)
	}
}

func runAddGrad(c *op.Call) {
	for o := range 2 {
		c.SetOut(o, picked(c, c.In(0), matches(c, pointsAt(c, 1+o), pointsAt(c, 3))))
	}
}

func shapeSliceGrad(s *op.Shapes) {
	whole := s.Ranked(1, 2)
	s.Want(2, whole[1])
	s.Want(3, s.Ranked(0, 1)[0], whole[1])
	if count := s.Ranked(3, 2)[0]; whole[0] != unknown && count > whole[0] {
		status.Refusef("a slice of %d entries cannot have %d", whole[0], count)
	}
	s.Set(0, whole[0])
}

// runSliceGrad assumes only that the slice has its entries in the same order as the input, which need not be sorted.
func runSliceGrad(c *op.Call) {
	whole, start, slice := pointsAt(c, 1), c.ReadIndexes(2), pointsAt(c, 3)
	places, next, moved := c.IndexRoom(whole.count), 0, c.Dims(whole.rank)
	for n := range places {
		for axis, index := range whole.at(n) {
			moved[axis] = index - start[axis]
		}
		places[n] = -1
		if next < slice.count && slices.Equal(slice.at(next), moved) {
			places[n], next = next, next+1
		}
	}
	if next < slice.count {
		status.Throw(status.Errorf(status.Internal, "output_indices[%d] = %v is not in a slice of input_indices from %v",
			next, slice.at(next), start))
	}
	c.SetOut(0, picked(c, c.In(0), places))
}
