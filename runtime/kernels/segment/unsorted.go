package segment

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	for name, r := range map[string]reduction{"Sum": sum, "Prod": product, "Min": minimum, "Max": maximum} {
		build := func(a *op.Attrs) op.Kernel { return r.kernel(a, shapeUnsorted, r.runUnsorted) }
		op.Register(
			op.Def{Name: "UnsortedSegment" + name, Types: r.types(), New: build},
			// These promise sorted ids, and are otherwise the same, in their empty segments too.
			op.Def{Name: "Segment" + name + "V2", Types: r.types(), New: build},
		)
	}
}

func shapeUnsorted(s *op.Shapes) {
	segments, data, ids := segmentCount(s, 2), s.Shape(0), s.Shape(1)
	if len(data) < len(ids) || !data[:len(ids)].Compatible(ids) {
		status.Refusef("the shape %v of data must start with the shape %v of segment_ids", data, ids)
	}
	s.Set(0, append(tensor.Shape{segments}, data[len(ids):]...)...)
}

func (r reduction) runUnsorted(c *op.Call) {
	out := c.Out(0)
	prim.Fill(c.Team(), out, r.identity(c, out.DType()))
	if c.In(0).Count() > 0 {
		ids := checkedIndexes(c, 1, math.MinInt, out.Dim(0)) // A negative id drops its row.
		prim.CombineRows(c.Team(), out, c.In(0), rowWidth(out), ids, nil, r.how)
	}
}
