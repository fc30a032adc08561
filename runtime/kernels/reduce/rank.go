package reduce

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		locating("ArgMin", prim.OpMin), locating("ArgMax", prim.OpMax),
		op.Def{Name: "TopK", New: newTopK}, op.Def{Name: "TopKV2", New: newTopK},
		op.Def{Name: "NthElement", New: newNthElement},
		op.Def{Name: "InTopK", New: newInTopK}, op.Def{Name: "InTopKV2", New: newInTopK},
	)
}

func locating(name string, operation prim.Operation) op.Def {
	run := func(c *op.Call) {
		places := c.Temp(tensor.Int64, c.OutShape(0)...)
		prim.LocateExtreme(c.Team(), operation, places, c.In(0), op.Axis(c.Int(1), c.In(0).Rank()))
		c.SetOut(0, c.Converted(places, c.OutType(0)))
	}
	return op.Def{Name: name, Types: op.Types{"T": tensor.Reals | 1<<tensor.Bool}, New: op.Fixed(shapeLocated, run)}
}

func shapeLocated(s *op.Shapes) {
	s.Ranked(1, 0)
	shape := s.AtLeast(0, 1)
	if !s.Known(1) {
		s.Set(0, tensor.UnknownShape(len(shape)-1)...)
		return
	}
	axis := op.Axis(s.Int(1), len(shape))
	if s.Running() && shape[axis] == 0 {
		status.Refusef("axis %d of the shape %v is empty", axis, shape)
	}
	s.Set(0, s.Joined(shape[:axis], shape[axis+1:])...)
}

// countOf returns a function that reads k: from an attribute in old versions of an op, and from an input in new ones.
func countOf(a *op.Attrs, input int) func(*op.Shapes) (k int, known bool) {
	if a.Has("k") {
		k := a.Int("k")
		return func(*op.Shapes) (int, bool) { return k, true }
	}
	return func(s *op.Shapes) (int, bool) {
		s.Ranked(input, 0)
		if !s.Known(input) {
			return tensor.Unknown, false
		}
		return s.Int(input), true
	}
}

// greatestIndex is the most that each narrow dtype of indexes can hold.
var greatestIndex = tensor.Table[int]{
	tensor.Int16: math.MaxInt16, tensor.Int32: math.MaxInt32, tensor.Int64: math.MaxInt64,
}

func newTopK(a *op.Attrs) op.Kernel {
	a.Ignore("sorted") // A sorted answer suits both values.
	count := countOf(a, 1)
	rule := func(s *op.Shapes) {
		k, known := count(s)
		shape := s.AtLeast(0, 1)
		last := len(shape) - 1
		if known && (k < 0 || k > shape[last] && shape[last] != tensor.Unknown) {
			status.Refusef("k is %d, and must be from 0 to the last size of the input's shape %v", k, shape)
		}
		picked := s.Joined(shape[:last], []int{k})
		s.Set(0, picked...)
		s.Set(1, picked...)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		if length := c.In(0).Dim(-1); length-1 > greatestIndex[c.OutType(1)] {
			status.Refusef("the indexes of rows of %d elements do not fit in %v", length, c.OutType(1))
		}
		values, indexes := c.Out(0), c.Temp(tensor.Int64, c.OutShape(1)...)
		prim.Rank(c.Team(), values, indexes, c.In(0), prim.Ranking{Take: values.Dim(-1), Descending: true})
		c.SetOut(1, c.Converted(indexes, c.OutType(1)))
	}}
}

func newNthElement(a *op.Attrs) op.Kernel {
	descending := a.Bool("reverse")
	rule := func(s *op.Shapes) {
		s.Ranked(1, 0)
		shape := s.AtLeast(0, 1)
		last := len(shape) - 1
		s.Set(0, shape[:last]...)
		if n := s.Int(1); n < 0 || n >= shape[last] && shape[last] != tensor.Unknown {
			status.Refusef("n is %d, and must be an index of the last axis of the input's shape %v", n, shape)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		prim.Rank(c.Team(), c.Out(0), nil, c.In(0), prim.Ranking{Skip: c.Int(1), Take: 1, Descending: descending})
	}}
}

func newInTopK(a *op.Attrs) op.Kernel {
	count := countOf(a, 2)
	rule := func(s *op.Shapes) {
		count(s)
		predictions, targets := s.Ranked(0, 2), s.Ranked(1, 1)
		if !tensor.SizesMatch(predictions[0], targets[0]) {
			status.Refusef("targets must have an element for each row of predictions, got shapes %v and %v",
				targets, predictions)
		}
		s.Set(0, max(predictions[0], targets[0]))
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		k, _ := count(&c.Shapes)
		predictions, classes, targets, hits := op.In[float32](c, 0), c.In(0).Dim(1), c.Indexes(1), op.Out[bool](c, 0)
		c.Team().For(len(targets), parallel.Grain(classes), func(start, end int) {
			for row := start; row < end; row++ {
				hits[row] = inTop(predictions[row*classes:][:classes], targets[row], k)
			}
		})
	}}
}

// inTop reports whether the target's score is among the k highest. Ties count in its favour, and the answer is false if
// any score is not finite.
func inTop(scores []float32, target, k int) bool {
	const countable = 1 << 24
	if target < 0 || target >= len(scores) {
		return false
	}
	better := 0.0
	for part := range slices.Chunk(scores, countable) {
		better += float64(simd.Floats[float32]().CountAbove(part, scores[target:target+1]))
	}
	return better < float64(k)
}
