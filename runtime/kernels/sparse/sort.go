package sparse

import (
	"cmp"
	"math/bits"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// sorted returns the numbers of the points in row-major order. Equal points keep their order.
func (p *points) sorted(c *op.Call) []int {
	const minRadixCount = 256
	order := counting(c, p.count)
	compare := func(a, b int) int { return cmp.Or(slices.Compare(p.at(a), p.at(b)), a-b) }
	switch {
	case slices.IsSortedFunc(order, compare):
	case p.count < minRadixCount:
		slices.SortFunc(order, compare)
	default:
		spare := c.IndexRoom(p.count)
		for axis := p.rank - 1; axis >= 0; axis-- {
			order, spare = p.sortAxis(c, order, spare, axis)
		}
	}
	return order
}

// sortAxis is a stable radix sort of order by one coordinate. It returns first the slice that holds the result, order
// or spare, and then the other.
func (p *points) sortAxis(c *op.Call, order, spare []int, axis int) (result, other []int) {
	const digitBits = 11
	coordinates, rank := p.coordinates[axis:], p.rank
	lowest, highest := coordinates[0], coordinates[0]
	for n := range order {
		lowest, highest = min(lowest, coordinates[n*rank]), max(highest, coordinates[n*rank])
	}
	for shift := 0; shift < bits.Len(uint(highest-lowest)); shift += digitBits {
		status.Check(c.Team().Cancel.Err())
		digit := func(n int) uint { return uint(coordinates[n*rank]-lowest) >> shift % (1 << digitBits) }
		var starts [1 << digitBits]int
		for n := range order {
			starts[digit(n)]++
		}
		total := 0
		for value, count := range &starts {
			starts[value], total = total, total+count
		}
		for _, n := range order {
			start := &starts[digit(n)]
			spare[*start] = n
			*start++
		}
		order, spare = spare, order
	}
	return order, spare
}
