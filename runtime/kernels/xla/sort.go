package xla

import (
	"math"
	"math/bits"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/hlo"
)

// newSort orders the last axis of all the inputs by the first, from -NaN to NaN.
func newSort(*op.Attrs) instruction {
	return instruction{add: func(s site) value {
		less := s.Nested()
		var pairs []value
		for _, x := range s.x {
			pairs = append(pairs, less.Parameter(hlo.Array(x.Shape.DType)), less.Parameter(hlo.Array(x.Shape.DType)))
		}
		s.called = []*hlo.Computation{less.Finish(less.Compare("LT", "TOTALORDER", pairs[:2]...))}
		return s.sort(len(s.x), -1)
	}}
}

func newVariadicSort(a *op.Attrs) instruction {
	a.Ignore("is_stable") // Every sort is.
	_, arrays := a.Inputs("inputs")
	return instruction{static: []int{arrays}, functions: []op.FuncRef{a.Func("comparator")}, add: func(s site) value {
		return s.sort(arrays, s.in.Int(arrays))
	}}
}

func (s site) sort(arrays, axis int) value {
	axis = op.Axis(axis, s.x[0].Shape.Rank())
	return s.on(arrays, &hlo.Message{Opcode: "sort", Dimensions: []int64{int64(axis)}})
}

// candidates has the attributes that say how many elements an ApproxTopK gives when it does not stop at k.
type candidates struct {
	k, wholeLength int
	recall         float64
}

// newApproximateTopK gives the exact answer.
func newApproximateTopK(a *op.Attrs) instruction {
	wanted := candidates{a.Int("k"), a.Int("reduction_input_size_override"), float64(a.Float("recall_target"))}
	axis, largest, stopsAtK := a.Int("reduction_dimension"), a.Bool("is_max_k"), a.Bool("aggregate_to_topk")
	if !(wanted.recall > 0 && wanted.recall <= 1) {
		status.Refusef("recall_target is %v, and must be above 0 and at most 1", wanted.recall)
	}
	return instruction{add: func(s site) value {
		shape := s.x[0].Shape
		axis, last, count := op.Axis(axis, shape.Rank()), shape.Rank()-1, wanted.k
		if !stopsAtK && count <= shape.Dims[axis] {
			count = wanted.count(shape.Dims[axis], shape.Rank())
		}
		exchanged := hlo.OtherAxes(shape.Rank())
		exchanged[axis], exchanged[last] = last, axis
		top := s.TopK(s.Transpose(s.x[0], exchanged...), count, largest)
		return s.Apply("tuple", s.Transpose(top[0], exchanged...), s.Transpose(top[1], exchanged...))
	}}
}

// count returns the size that XLA gives the result for rows of that length. XLA halves a row, in whole tiles, for as
// long as enough places remain to reach the recall. The result here is never longer than the row.
func (c candidates) count(length, rank int) int {
	tile := 128
	if rank == 1 {
		tile = 1024
	}
	switch {
	case length <= tile:
		return length
	case c.wholeLength >= 0 && c.wholeLength < length:
		status.Refusef("reduction_input_size_override is %d, which is less than the size %d", c.wholeLength, length)
	case c.recall == 1:
		return length
	case c.k == 1:
		return tile
	}
	places := int(min(max(float64(1-c.k)/math.Log(c.recall), float64(tile)), float64(length)))
	halvings := bits.Len(uint(max(c.wholeLength, length)/places)) - 1
	if halvings == 0 {
		return length
	}
	halvings = min(halvings, bits.Len(uint(length/tile-1)))
	return min(((length-1)/tile>>halvings+1)*tile, length)
}
