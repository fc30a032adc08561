package segment

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	for name, r := range map[string]reduction{"Sum": sum, "Prod": product, "Min": minimum, "Max": maximum, "Mean": mean} {
		build := func(a *op.Attrs) op.Kernel { return r.kernel(a, shapeSorted, r.runSorted) }
		op.Register(op.Def{Name: "Segment" + name, Types: r.types(), New: build})
	}
}

func shapeSorted(s *op.Shapes) {
	ids, data := s.Ranked(1, 1), s.AtLeast(0, 1)
	if !tensor.SizesMatch(ids[0], data[0]) {
		status.Refusef("there must be a segment id for each of the %d rows of data, got %d", data[0], ids[0])
	}
	s.Set(0, withRows(s, tensor.Unknown, data)...)
}

// sortedIDs returns input i, whose elements must be sorted and not negative, and the number of segments.
func sortedIDs(c *op.Call, i int) (ids []int, segments int) {
	ids, previous := c.ReadIndexes(i), 0
	for at, id := range ids {
		if id < previous || id == math.MaxInt {
			status.Refusef("segment ids must be sorted and in the range [0, 2^63-1), and element %d is %d", at, id)
		}
		previous, segments = id, id+1
	}
	return ids, segments
}

func (r reduction) runSorted(c *op.Call) {
	ids, segments := sortedIDs(c, 1)
	out := c.Allocate(0, withRows(&c.Shapes, segments, c.Shape(0))...)
	if !r.picksExtreme() || out.Count() == 0 {
		r.reduceRows(c, out, ids, nil)
		return
	}
	r.pickExtremes(c, out, boundsOf(c, ids, segments))
}

// boundsOf returns where each segment starts among the sorted ids, and where the last ends.
func boundsOf(c *op.Call, ids []int, segments int) []int {
	bounds := c.IndexRoom(segments + 1)[:0]
	for i, id := range ids {
		for len(bounds) <= id {
			bounds = append(bounds, i)
		}
	}
	for len(bounds) <= segments {
		bounds = append(bounds, len(ids))
	}
	return bounds
}

// pickExtremes reduces a segment by combining the first half of its rows with the second, repeatedly, which takes a few
// long loops in place of many short ones. The halves may overlap, since repeating a row does not change a minimum or
// maximum. An empty segment gives zeros.
func (r reduction) pickExtremes(c *op.Call, out *tensor.Tensor, bounds []int) {
	const blockElements = 4096
	in, width, pick := c.In(0), rowWidth(out), prim.OpMax.For(out.DType())
	if r.how == prim.CombineMin {
		pick = prim.OpMin.For(out.DType())
	}
	block := max(blockElements/width, 1)
	rows := func(t *tensor.Tensor, first, count int) prim.Span { return prim.SpanOf(t, first*width, count*width) }
	prim.Fill(c.Team(), out, nil)
	c.Team().For(out.Dim(0), parallel.Grain(in.Count()/out.Dim(0)+width), func(start, end int) {
		partial := status.Must(tensor.New(out.DType(), tensor.Shape{block, width}))
		defer partial.Release()
		for segment := start; segment < end; segment++ {
			first, last := bounds[segment], bounds[segment+1]
			if first == last {
				continue
			}
			count := min((last-first+1)/2, block)
			held := rows(partial, 0, count)
			pick.Run(held, prim.Operands{rows(in, first, count), rows(in, last-count, count)})
			for next := first + count; next < last-count; next += count {
				pick.Run(held, prim.Operands{held, rows(in, next, count)})
			}
			for ; count > 1; count -= count / 2 {
				held = rows(partial, 0, count/2)
				pick.Run(held, prim.Operands{held, rows(partial, count-count/2, count/2)})
			}
			tensor.Copy(out, segment*width, partial, 0, width)
		}
	})
}

// sumRows is the quick way of reduceRows for sums of float32.
func sumRows(c *op.Call, out *tensor.Tensor, ids, from []int) {
	taps := tensor.Data[simd.Tap](c.Temp(tensor.Int64, len(ids)))
	for i := range taps {
		taps[i] = simd.Tap{Row: int32(i), Weight: 1}
		if from != nil {
			taps[i].Row = int32(from[i])
		}
	}
	prim.MixRows(c.Team(), out, c.In(0), rowWidth(out), taps, boundsOf(c, ids, out.Dim(0)))
}

// reduceRows fills out with the reductions of the rows of input 0 that from lists, or of all of them if it is nil.
func (r reduction) reduceRows(c *op.Call, out *tensor.Tensor, ids, from []int) {
	if out.Count() == 0 {
		return
	}
	if r.how == prim.CombineAdd && out.DType() == tensor.Float32 && rowWidth(out) > 1 && c.In(0).Dim(0) <= math.MaxInt32 {
		sumRows(c, out, ids, from)
	} else {
		prim.Fill(c.Team(), out, r.identity(c, out.DType()))
		prim.CombineSortedRows(c.Team(), out, c.In(0), rowWidth(out), ids, from, r.how)
	}
	if r.divisor != nil {
		r.divide(c.Team(), out, out, countRows(c, ids, out.Dim(0)))
	}
}
