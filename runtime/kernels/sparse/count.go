package sparse

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SparseBincount", New: bincount(sparseBatches)},
		op.Def{Name: "RaggedBincount", New: bincount(raggedBatches)},
		op.Def{Name: "DenseCountSparseOutput", New: sparseCount(denseBatches)},
		op.Def{Name: "SparseCountSparseOutput", New: sparseCount(sparseBatches)},
		op.Def{Name: "RaggedCountSparseOutput", New: sparseCount(raggedBatches)},
	)
}

// batching is one way in which the first inputs divide the values into batches, which are counted apart.
type batching struct {
	values int
	// shape checks the inputs, and returns [number of batches], or an empty shape if the values are not in batches.
	shape func(*op.Shapes) tensor.Shape
	// batches returns the batch of each value.
	batches func(*op.Call) []int
}

var denseBatches = batching{
	values: 0,
	shape: func(s *op.Shapes) tensor.Shape {
		shape := s.AtLeast(0, 1)
		if len(shape) > 2 {
			status.Refusef("values must be a vector or a matrix, got shape %v", shape)
		}
		return shape[:len(shape)-1]
	},
	batches: func(c *op.Call) []int {
		batches := c.IndexRoom(c.In(0).Count())
		for i := range batches {
			batches[i] = i / c.In(0).Dim(-1)
		}
		return batches
	},
}

var sparseBatches = batching{
	values: 1,
	shape: func(s *op.Shapes) tensor.Shape {
		partsAt(0).check(s)
		shape := s.AsShape(2)
		wantRank(s, 2, len(shape), 1)
		return shape[:min(len(shape)-1, 1)]
	},
	batches: func(c *op.Call) []int {
		e := partsAt(0).read(c)
		e.checkBounds(c)
		if e.rank == 1 {
			return c.ZeroedIndexes(e.count)
		}
		return e.rows(c)
	},
}

var raggedBatches = batching{
	values: 1,
	shape: func(s *op.Shapes) tensor.Shape {
		splits := s.Ranked(0, 1)[0]
		if splits == 0 {
			status.Refusef("splits must not be empty")
		}
		return s.Joined([]int{max(splits-1, unknown)})
	},
	batches: func(c *op.Call) []int {
		splits, batches := c.ReadIndexes(0), c.IndexRoom(c.In(1).Count())
		status.Check(rows.CheckSplits("splits", splits, len(batches)))
		for row := range splits[1:] {
			for i := splits[row]; i < splits[row+1]; i++ {
				batches[i] = row
			}
		}
		return batches
	},
}

// read returns the values, and the batch of each.
func (b batching) read(c *op.Call) (values, batches []int) {
	values = c.ReadIndexes(b.values)
	for i, value := range values {
		if value < 0 {
			status.Refusef("values must not be negative, and element %d is %d", i, value)
		}
	}
	return values, b.batches(c)
}

// tally adds each weight, from the last input, to its place in out. If there are no weights, each is 1. With binary
// set, a place gets 1 however many values fall in it. A negative place drops its weight.
func (b batching) tally(c *op.Call, out *tensor.Tensor, places []int, binary bool) {
	weights := c.In(c.NumInputs() - 1)
	if weights.Count() > 0 {
		c.Want(c.NumInputs()-1, c.Shape(b.values)...)
	}
	if weights.Count() == 0 || binary {
		weights = c.Temp(out.DType(), len(places))
		prim.Fill(c.Team(), weights, c.Own(prim.Number(out.DType(), 1)))
	}
	how := prim.CombineAdd
	if binary {
		how = prim.CombineMax
	}
	prim.CombineRows(c.Team(), zeroed(c, out), weights, 1, places, nil, how)
}

// bincount returns the New of an op with a dense result. Values that are not below the input size are dropped.
func bincount(b batching) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		binary := a.Bool("binary_output")
		sizeInput, _ := a.Inputs("size")
		rule := func(s *op.Shapes) {
			s.Ranked(sizeInput, 0)
			batches := b.shape(s)
			s.Set(0, s.Joined(batches, []int{unknown})...)
			checkSizes("size", s.Ints(sizeInput))
			s.Set(0, s.Joined(batches, s.Ints(sizeInput))...)
		}
		run := func(c *op.Call) {
			out := c.Out(0)
			values, places := b.read(c)
			bins := out.Dim(-1)
			for i, value := range values {
				places[i] = (places[i]*bins + value) | -prim.OneIf(value >= bins)
			}
			b.tally(c, out, places, binary)
		}
		return op.Kernel{Shape: rule, Run: run}
	}
}

func (b batching) shapeCounted(s *op.Shapes) {
	setSparse(s, unknown, unknown)
	setSparse(s, unknown, len(b.shape(s))+1)
}

// sparseCount returns the New of an op that lists only the values that occur.
func sparseCount(b batching) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		binary, minLength, maxLength := a.Bool("binary_output"), a.Int("minlength"), a.Int("maxlength")
		run := func(c *op.Call) {
			values, places := b.read(c)
			shape := c.Joined(b.shape(&c.Shapes), []int{max(minLength, 1)})
			if len(shape) > 1 && shape[0] == 0 {
				status.Refusef("there must be a batch to count, got values of shape %v in none", c.Shape(b.values))
			}
			pairs, last := newPoints(c, len(values), len(shape)), len(shape)-1
			for i, value := range values {
				pairs.at(i)[0] = places[i]
				pairs.at(i)[last], shape[last] = value, max(shape[last], min(value, math.MaxInt-1)+1)
			}
			if maxLength >= 0 {
				shape[last] = maxLength
			}
			order, firsts := pairs.sorted(c), c.IndexRoom(len(values))[:0]
			for start, end := range pairs.runs(order, pairs.rank) {
				place := -1
				if values[order[start]] < shape[last] {
					place, firsts = len(firsts), append(firsts, order[start])
				}
				for _, i := range order[start:end] {
					places[i] = place
				}
			}
			pairs.emit(c, firsts)
			b.tally(c, c.Allocate(1, len(firsts)), places, binary)
			emit.Ints(c, 2, shape...)
		}
		return op.Kernel{Shape: b.shapeCounted, Run: run}
	}
}
