package sparse

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// entries is a sparse tensor. Nothing is known of its coordinates until they are checked.
type entries struct {
	points
	values *tensor.Tensor
	shape  tensor.Shape
	// input is where the coordinates came from, for messages.
	input int
}

func (e *entries) throwOutside(c *op.Call, n int) {
	status.Refusef("%s[%d] = %v is outside the shape %v", c.Name(e.input), n, e.at(n), []int(e.shape))
}

// checkBounds throws if a point is outside the shape.
func (e *entries) checkBounds(c *op.Call) {
	coordinates, rank := e.coordinates, e.rank
	for axis, size := range e.shape {
		for at := axis; at < len(coordinates); at += rank {
			if uint(coordinates[at]) >= uint(size) {
				e.throwOutside(c, at/rank)
			}
		}
	}
}

// checkOrder throws unless the points are distinct and in row-major order.
func (e *entries) checkOrder(c *op.Call) {
	for n := 1; n < e.count; n++ {
		switch slices.Compare(e.at(n-1), e.at(n)) {
		case 0:
			status.Refusef("%s[%d] = %v is repeated", c.Name(e.input), n, e.at(n))
		case 1:
			status.Refusef("%s[%d] = %v is out of order; SparseReorder sorts indices", c.Name(e.input), n, e.at(n))
		}
	}
}

// offsets returns the place of each point in a tensor with the given strides. It throws if one is outside the shape.
func (e *entries) offsets(c *op.Call, strides []int) []int {
	offsets, coordinates, rank := c.ZeroedIndexes(e.count), e.coordinates, e.rank
	for axis, size := range e.shape {
		stride := strides[axis]
		for n := range offsets {
			index := coordinates[n*rank+axis]
			if uint(index) >= uint(size) {
				e.throwOutside(c, n)
			}
			offsets[n] += index * stride
		}
	}
	return offsets
}

// rising reports whether each number is above the one before it.
func rising(numbers []int) bool {
	for i := 1; i < len(numbers); i++ {
		if numbers[i] <= numbers[i-1] {
			return false
		}
	}
	return true
}

// rows returns the first coordinate of each point. It throws if one is outside the shape, whose rank must not be 0.
func (e *entries) rows(c *op.Call) []int {
	rows := c.IndexRoom(e.count)
	for n := range rows {
		rows[n] = e.coordinates[n*e.rank]
		if uint(rows[n]) >= uint(e.shape[0]) {
			e.throwOutside(c, n)
		}
	}
	return rows
}

// groupByRow returns the entries sorted by their rows, which are below count, and where each row starts among them.
// The entries of a row keep their order.
func groupByRow(c *op.Call, rows []int, count int) (order, splits []int) {
	if slices.IsSorted(rows) {
		splits = c.IndexRoom(op.AddSizes(count, 1))
		for i := range splits {
			splits[i] = len(rows)
		}
		for n, row := range slices.Backward(rows) {
			splits[row] = n
		}
		for row := count - 1; row >= 0; row-- {
			splits[row] = min(splits[row], splits[row+1])
		}
		return counting(c, len(rows)), splits
	}
	order, splits = c.IndexRoom(len(rows)), c.ZeroedIndexes(op.AddSizes(count, 2))
	for _, row := range rows {
		splits[row+2]++
	}
	total := 0
	for row, size := range splits {
		total += size
		splits[row] = total
	}
	for n, row := range rows {
		order[splits[row+1]] = n
		splits[row+1]++
	}
	return order, splits[:count+1]
}
