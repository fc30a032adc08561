package ragged

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "RaggedRange", New: func(a *op.Attrs) op.Kernel {
		return op.Kernel{Shape: shapeRange, Run: a.Typed("T", op.Runs{
			tensor.Float32: ranging(floatSteps[float32]), tensor.Float64: ranging(floatSteps[float64]),
			tensor.Int64: ranging(integerSteps),
		})}
	}})
}

// shapeRange lets a scalar stand for every row.
func shapeRange(s *op.Shapes) {
	setSplits(s, 2)
	rows, scalars := unknown, 0
	for i := range s.NumInputs() {
		if len(s.Shape(i)) == 0 {
			scalars++
			continue
		}
		s.Want(i, rows)
		rows = max(rows, s.Shape(i)[0])
	}
	if scalars == s.NumInputs() {
		rows = 1
	}
	s.Set(0, op.AddSizes(rows, 1))
}

// floatSteps returns the number of elements in a range whose delta points towards its limit, or math.MaxInt on
// overflow.
func floatSteps[T tensor.Float](start, limit, delta T) int {
	if steps := math.Ceil(math.Abs(float64((limit - start) / delta))); steps < math.MaxInt {
		return int(steps)
	}
	return math.MaxInt
}

func integerSteps(start, limit, delta int64) int {
	span, step := uint64(limit-start), uint64(delta)
	if delta < 0 {
		span, step = -span, -step
	}
	if step == 1 {
		return int(min(span, math.MaxInt))
	}
	return int(min(span/step+min(span%step, 1), math.MaxInt))
}

func ranging[T tensor.Float | int64](steps func(start, limit, delta T) int) func(*op.Call) {
	return func(c *op.Call) {
		starts, limits, deltas := op.In[T](c, 0), op.In[T](c, 1), op.In[T](c, 2)
		at := func(operand []T, row int) T { return operand[row&simd.IndexMask(operand)] }
		splits := c.ZeroedIndexes(c.OutShape(0)[0])
		for row := range splits[1:] {
			start, limit, delta, count := at(starts, row), at(limits, row), at(deltas, row), 0
			if delta == 0 {
				status.Refusef("the delta of row %d must not be zero", row)
			}
			if away := delta > 0 && limit < start || delta < 0 && limit > start; !away {
				count = steps(start, limit, delta)
			}
			if count >= math.MaxInt-splits[row] {
				status.Refusef("row %d, from %v to %v by %v, makes more than 2^63-1 elements", row, start, limit, delta)
			}
			splits[row+1] = splits[row] + count
		}
		emit.Ints(c, 0, splits...)
		values := emit.Room[T](c, 1, splits[len(splits)-1])
		rows := len(splits) - 1
		c.Team().For(rows, parallel.Grain(2*(prim.CostScalar+len(values)/max(rows, 1))), func(start, end int) {
			for row := start; row < end; row++ {
				value, delta, part := at(starts, row), at(deltas, row), values[splits[row]:splits[row+1]]
				for i := range part {
					part[i], value = value, value+delta
				}
			}
		})
	}
}
