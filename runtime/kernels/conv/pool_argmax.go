package conv

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "MaxPoolWithArgmax", New: func(a *op.Attrs) op.Kernel {
			p := readArgmaxPooling(a)
			p.ChannelTaps = 1 // This op accepts a window over the channels, and ignores it.
			run := realRuns(a, p,
				poolWithArgmax[float32], poolWithArgmax[float64], poolWithArgmax[int64], poolWithArgmax[uint64])
			return op.Kernel{Shape: p.forwardShape, Run: run}
		}},
		op.Def{Name: "MaxPoolGradWithArgmax", New: func(a *op.Attrs) op.Kernel {
			p := readArgmaxPooling(a)
			return op.Kernel{Shape: p.gradientShape, Run: bind(p, argmaxPooling.scatter)}
		}},
		op.Def{Name: "MaxPoolGradGradWithArgmax", New: func(a *op.Attrs) op.Kernel {
			p := readArgmaxPooling(a)
			return op.Kernel{Shape: p.gatherShape, Run: bind(p, argmaxPooling.gather)}
		}},
	)
}

// argmaxPooling names each greatest element by its index in its image or, with wholeBatch, in the whole input.
type argmaxPooling struct {
	*pooling
	wholeBatch bool
}

func readArgmaxPooling(a *op.Attrs) argmaxPooling {
	return argmaxPooling{readPooling(a, 2, true), a.Bool("include_batch_in_index")}
}

func (p argmaxPooling) forwardShape(s *op.Shapes) {
	if s.Running() && s.In(0).Count() == 0 {
		status.Refusef("input must not be empty, got shape %v", s.Shape(0))
	}
	p.Shape(s)
}

func poolWithArgmax[T tensor.Real](p argmaxPooling, c *op.Call) {
	indexes := c.Temp(tensor.Int64, c.OutShape(1)...)
	if in, out, places := op.In[T](c, 0), op.Out[T](c, 0), tensor.Data[int64](indexes); len(out) > 0 {
		period := len(in)
		if !p.wholeBatch {
			period /= c.In(0).Dim(0)
		}
		eachWindow(c, p.region(c, c.Shape(0)), func(w *window[T]) {
			w.findGreatest(in)
			copy(out[w.out:], w.values)
			origin := w.ins[0] - w.ins[0]%period
			for channel := range w.values {
				places[w.out+channel] = int64(w.placeOf(channel) - origin)
			}
		})
	}
	c.SetOut(1, c.Converted(indexes, c.OutType(1)))
}

// places returns the elements of argmax as indexes in the whole input.
func (p argmaxPooling) places(c *op.Call) []int {
	places, batch := c.Ints(2), c.In(0).Dim(0)
	for i, place := range places {
		size, start := c.In(0).Count()/batch, 0
		offset := i / (len(places) / batch) * size
		if p.wholeBatch {
			start, offset = offset, 0
		}
		if place < start || place >= start+size {
			status.Refusef("element %d of argmax is %d, and not in its image's range [%d, %d)", i, place, start, start+size)
		}
		places[i] += offset
	}
	return places
}

func (p argmaxPooling) scatter(c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), nil)
	prim.CombineRows(c.Team(), c.Out(0), c.In(1), 1, p.places(c), nil, prim.CombineAdd)
}

func (p argmaxPooling) gatherShape(s *op.Shapes) {
	image := s.Ranked(0, p.Rank())
	_, pooled := p.Geometry(s, image)
	expect(s, 1, image, "input")
	expect(s, 2, pooled, "output")
	s.Set(0, pooled...)
}

func (p argmaxPooling) gather(c *op.Call) {
	if out := c.Out(0); out.Count() > 0 {
		prim.Gather(c.Team(), out, c.In(1), prim.PickRows(c.In(1), 1, p.places(c)))
	}
}
