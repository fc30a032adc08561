package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/slicing"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Slice", Traits: op.Rearranges, New: newSlice},
		op.Def{Name: "StridedSlice", Traits: op.Rearranges, New: newStridedSlice},
		op.Def{Name: "StridedSliceGrad", New: newStridedSliceGrad},
		op.Def{Name: "TensorStridedSliceUpdate", New: newStridedSliceUpdate},
	)
}

func shapeSlice(s *op.Shapes) {
	input := s.Partial(0).Dims
	if !s.Partial(0).Ranked {
		input = tensor.UnknownShape(len(s.Sizes(2)))
	}
	s.Want(1, len(input))
	s.Want(2, len(input))
	setRank(s, 0, len(input))
	sizes := s.Sizes(2)
	for _, size := range sizes {
		if size < unknown {
			status.Refusef("each size must be -1 or more, got %v", []int(sizes))
		}
	}
	s.Set(0, sizes...)
	shape, begins := s.Joined(sizes), s.Ints(1)
	for axis, begin := range begins {
		limit := input[axis]
		if begin < 0 || limit != unknown && max(sizes[axis], 0) > limit-begin {
			status.Refusef("the slice of size %v from %v does not fit in the shape %v", []int(sizes), begins, input)
		}
		if sizes[axis] == unknown && s.Known(2) && limit != unknown {
			shape[axis] = limit - begin
		}
	}
	s.Set(0, shape...)
}

func newSlice(*op.Attrs) op.Kernel {
	run := func(c *op.Call) {
		view := locateSlice(&c.Shapes, 0)
		view.Tensor = c.In(0)
		emitView(c, 0, c.OutShape(0), view)
	}
	return op.Kernel{Shape: shapeSlice, Run: run, Cut: &op.Cut{Locate: locateSlice}}
}

func locateSlice(s *op.Shapes, _ int) prim.Strided {
	view := prim.Strided{Strides: stridesOf(s, s.Shape(0))}
	for axis, begin := range s.Ints(1) {
		view.Offset += begin * view.Strides[axis]
	}
	return view
}

func newStridedSlice(a *op.Attrs) op.Kernel {
	slicer := slicing.New(a)
	rule := func(s *op.Shapes) {
		shape, _ := slicer.Resolve(s, s.Shape(0))
		s.Set(0, shape...)
	}
	run := func(c *op.Call) {
		shape, view := slicer.View(c, c.In(0))
		emitView(c, 0, shape, view)
	}
	locate := func(s *op.Shapes, _ int) prim.Strided {
		_, view := slicer.Resolve(s, s.Shape(0))
		return view
	}
	return op.Kernel{Shape: rule, Run: run, Cut: &op.Cut{Locate: locate}}
}

func newStridedSliceGrad(a *op.Attrs) op.Kernel {
	const gradient = 4
	slicer := slicing.New(a)
	rule := func(s *op.Shapes) {
		s.Set(0, s.AsShape(0)...)
		shape, _ := slicer.Resolve(s, s.AsShape(0))
		s.Want(gradient, shape...)
	}
	run := func(c *op.Call) {
		shape, view := slicer.View(c, zeroedOutput(c))
		prim.Copy(c.Team(), shape, view, whole(c, c.In(gradient)))
	}
	return op.Kernel{Shape: rule, Run: run}
}

func newStridedSliceUpdate(a *op.Attrs) op.Kernel {
	slicer := slicing.New(a)
	run := func(c *op.Call) { slicer.Assign(c, writableCopy(c), c.In(4)) }
	return op.Kernel{Shape: op.ShapeUnchanged, Run: run}
}
