package text

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StringJoin", New: newStringJoin},
		op.Def{Name: "ReduceJoin", New: newReduceJoin},
		op.Def{Name: "UnsortedSegmentJoin", New: newSegmentJoin},
	)
}

// shapeOfJoin is the shape that all inputs but the scalars have.
func shapeOfJoin(s *op.Shapes) {
	var common tensor.Shape
	for i := range s.NumInputs() {
		switch shape := s.Shape(i); {
		case len(shape) == 0:
		case len(common) == 0:
			common = shape
		case !common.Compatible(shape):
			status.Refusef("inputs must be scalars or have one shape, got %v and %v", common, shape)
		}
	}
	s.Set(0, common...)
}

func newStringJoin(a *op.Attrs) op.Kernel {
	separator := a.String("separator")
	return op.Kernel{Shape: shapeOfJoin, Run: func(c *op.Call) {
		parts, count, size := make([][]string, c.NumInputs()), c.OutShape(0).Count(), 0
		for k := range parts {
			parts[k] = op.In[string](c, k)
			size += totalLength(parts[k])/max(len(parts[k]), 1) + len(separator)
		}
		textual.CheckSize(count, size)
		buildStrings(c, lightGrain, func(dst []byte, i int) []byte {
			for k, part := range parts {
				if k > 0 {
					dst = append(dst, separator...)
				}
				dst = append(dst, part[min(i, len(part)-1)]...)
			}
			return dst
		})
	}}
}

func appendJoined(dst []byte, texts []string, separator string) []byte {
	for i, text := range texts {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = append(dst, text...)
	}
	return dst
}

func checkJoinedSize(texts []string, separator string) {
	textual.CheckSize(1, totalLength(texts))
	textual.CheckSize(len(texts), len(separator))
}

// joinedAxes marks the axes that ReduceJoin reduces.
func joinedAxes(s *op.Shapes, rank int) []bool {
	reduced := make([]bool, rank)
	for _, axis := range s.Ints(1) {
		if axis < -rank || axis >= rank {
			status.Throw(status.Errorf(status.OutOfRange, "reduction_indices holds %d, which is not in the range [%d, %d)",
				axis, -rank, rank))
		}
		if axis = op.Axis(axis, rank); reduced[axis] {
			status.Refusef("reduction_indices %v name axis %d twice", s.Ints(1), axis)
		}
		reduced[axis] = true
	}
	return reduced
}

func newReduceJoin(a *op.Attrs) op.Kernel {
	keepDims, separator := a.Bool("keep_dims"), a.String("separator")
	shape := func(s *op.Shapes) {
		in, out := s.Shape(0), tensor.Shape{}
		for axis, reduced := range joinedAxes(s, len(in)) {
			if !reduced {
				out = append(out, in[axis])
			} else if keepDims {
				out = append(out, 1)
			}
		}
		s.Set(0, out...)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		in, axes := c.In(0), c.Ints(1)
		c.Out(0)
		if in.Count() == 0 {
			return
		}
		var order []int
		for axis, reduced := range joinedAxes(&c.Shapes, in.Rank()) {
			if !reduced {
				order = append(order, axis)
			}
		}
		for i := range axes { // The first axis that is listed varies fastest.
			order = append(order, op.Axis(axes[len(axes)-1-i], in.Rank()))
		}
		grouped := c.Temp(tensor.String, in.Count())
		prim.Transpose(c.Team(), grouped, in, order)
		texts, size := tensor.Data[string](grouped), in.Count()/c.Out(0).Count()
		checkJoinedSize(texts, separator)
		buildStrings(c, parallel.Grain(32*size), func(dst []byte, i int) []byte {
			return appendJoined(dst, texts[i*size:][:size], separator)
		})
	}}
}

func shapeOfSegmentJoin(s *op.Shapes) {
	s.Ranked(2, 0)
	in, ids, segments := s.Shape(0), s.AtLeast(1, 1), tensor.Unknown
	if len(ids) > len(in) {
		status.Throw(status.Errorf(status.OutOfRange, "segment_ids of shape %v has more dimensions than inputs of shape %v",
			ids, in))
	}
	if !ids.Compatible(in[:len(ids)]) {
		status.Refusef("the shape of segment_ids, %v, must be a prefix of that of inputs, %v", ids, in)
	}
	if s.Known(2) {
		if segments = s.Int(2); segments < 0 {
			status.Refusef("num_segments must not be negative, got %d", segments)
		}
	}
	s.Set(0, append(tensor.Shape{segments}, in[len(ids):]...)...)
}

func newSegmentJoin(a *op.Attrs) op.Kernel {
	separator := a.String("separator")
	return op.Kernel{Shape: shapeOfSegmentJoin, Run: func(c *op.Call) {
		in, ids, out := op.In[string](c, 0), c.Ints(1), c.Out(0)
		checkJoinedSize(in, separator)
		members := buffer.Make[[]int](out.Dim(0))
		for row, id := range ids {
			if id < 0 || id >= len(members) {
				status.Refusef("segment_ids[%d] = %d is not in [0, %d)", row, id, len(members))
			}
			members[id] = append(members[id], row)
		}
		width := out.Shape()[1:].Count()
		buildStrings(c, lightGrain, func(dst []byte, i int) []byte {
			for _, row := range members[i/width] {
				if len(dst) > 0 { // Leading empty strings get no separator.
					dst = append(dst, separator...)
				}
				dst = append(dst, in[row*width+i%width]...)
			}
			return dst
		})
	}}
}
