package sparse

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	numbers, reals := op.Types{"T": tensor.Numbers}, op.Types{"T": tensor.Reals}
	op.Register(
		op.Def{Name: "SparseReduceSum", Types: numbers, New: reducing(prim.CombineAdd)},
		op.Def{Name: "SparseReduceSumSparse", Types: numbers, New: reducing(prim.CombineAdd)},
		op.Def{Name: "SparseReduceMax", Types: reals, New: reducing(prim.CombineMax)},
		op.Def{Name: "SparseReduceMaxSparse", Types: reals, New: reducing(prim.CombineMax)},
		op.Def{Name: "SparseSoftmax", New: op.Fixed(shapeSoftmax, runSoftmax)},
	)
}

const axesInput = 3

// reduction combines the stored entries only, not the implied zeros. An op with one output gives a dense result.
type reduction struct {
	how       prim.Combiner
	keepsDims bool
}

func reducing(how prim.Combiner) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		r := reduction{how, a.Bool("keep_dims")}
		run := r.run
		if how == prim.CombineAdd && a.Type("T").Is(tensor.Halves) {
			run = a.Typed("T", op.Runs{tensor.Float32: run})
		}
		return op.Kernel{Shape: r.shape, Run: run}
	}
}

// result returns the reduced shape and, for each of its axes, the axis of the input that it comes from, or -1.
func (r reduction) result(s *op.Shapes) (shape tensor.Shape, sources []int) {
	input := s.AsShape(2)
	reduced := s.Dims(len(input))
	for _, axis := range s.Ints(axesInput) {
		reduced[op.Axis(axis, len(input))] = 1
	}
	shape, sources = s.Dims(len(input))[:0], s.Dims(len(input))[:0]
	for axis, size := range input {
		if reduced[axis] == 0 {
			shape, sources = append(shape, size), append(sources, axis)
		} else if r.keepsDims {
			shape, sources = append(shape, 1), append(sources, -1)
		}
	}
	return shape, sources
}

func (r reduction) shape(s *op.Shapes) {
	partsAt(0).check(s)
	if axes := s.Partial(axesInput); len(axes.Dims) > 1 {
		status.Refusef("reduction_axes must be a scalar or a vector, got shape %v", axes)
	}
	if s.NumOutputs() == 1 {
		shape, _ := r.result(s)
		s.Set(0, shape...)
		return
	}
	setSparse(s, unknown, unknown)
	shape, _ := r.result(s)
	setSparse(s, unknown, len(shape))
}

func (r reduction) run(c *op.Call) {
	e := partsAt(0).read(c)
	shape, sources := r.result(&c.Shapes)
	places := newPoints(c, e.count, len(shape))
	for n := range e.count {
		from, to := e.at(n), places.at(n)
		for axis, source := range sources {
			to[axis] = 0
			if source >= 0 {
				to[axis] = from[source]
			}
		}
	}
	if c.NumOutputs() == 1 {
		e.points, e.shape = places, shape
		out := zeroed(c, c.Out(0))
		r.combine(c, out, e.values, e.offsets(c, shape.Strides()))
		return
	}
	order, groups := places.sorted(c), c.IndexRoom(e.count)
	firsts := c.IndexRoom(e.count)[:0]
	for start, end := range places.runs(order, places.rank) {
		for _, n := range order[start:end] {
			groups[n] = len(firsts)
		}
		firsts = append(firsts, order[start])
	}
	places.emit(c, firsts)
	r.combine(c, zeroed(c, c.Allocate(1, len(firsts))), e.values, groups)
	emit.Ints(c, 2, shape...)
}

// combine reduces each value into its place in out, which starts as zeros.
func (r reduction) combine(c *op.Call, out, values *tensor.Tensor, places []int) {
	if r.how == prim.CombineMax { // Start from one of each group's values, as its maximum may be below zero.
		prim.Scatter(c.Team(), out, values, prim.PickRows(out, 1, places))
	}
	prim.CombineRows(c.Team(), out, values, 1, places, nil, r.how)
}

func shapeSoftmax(s *op.Shapes) {
	count, rank := partsAt(0).check(s)
	wantRank(s, 2, rank, 2)
	s.Set(0, count)
}

// runSoftmax gives its results in the row-major order of the points, whatever their order in the input.
func runSoftmax(c *op.Call) {
	e := partsAt(0).read(c)
	order, values := e.sorted(c), e.values
	if !slices.IsSorted(order) {
		values = picked(c, values, order)
	}
	out := c.Out(0)
	for start, end := range e.runs(order, e.rank-1) {
		softmaxRun(c, out, values, start, end)
	}
}

func softmaxRun(c *op.Call, out, values *tensor.Tensor, start, end int) {
	to, from := out.View(start, tensor.Shape{end - start}), values.View(start, tensor.Shape{end - start})
	defer to.Release()
	defer from.Release()
	prim.Softmax(c.Team(), to, from)
}
