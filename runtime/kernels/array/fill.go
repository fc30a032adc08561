package array

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Fill", Traits: op.Rearranges, New: op.Fixed(shapeFill, runFill)},
		op.Def{Name: "Empty", New: newEmpty},
		op.Def{Name: "ZerosLike", Types: notResources, New: op.Fixed(op.ShapeUnchanged, runZerosLike)},
		op.Def{Name: "OnesLike", New: op.Fixed(op.ShapeUnchanged, runOnesLike)},
		op.Def{Name: "OneHot", New: newOneHot},
	)
}

func shapeFill(s *op.Shapes) {
	wantAtMostVector(s, 0)
	wantOneValue(s, 1)
	s.Set(0, sizesOf(s, 0)...)
}

func runFill(c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), c.In(1))
}

func newEmpty(a *op.Attrs) op.Kernel {
	a.Ignore("init") // The output is always zeroed, so that it never shows recycled memory.
	return op.Kernel{
		Shape: func(s *op.Shapes) { s.Set(0, s.AsShape(0)...) },
		Run:   func(c *op.Call) { zeroedOutput(c) },
	}
}

func runZerosLike(c *op.Call) {
	if c.OutType(0) == tensor.Variant {
		c.SetOut(0, c.Own(algebra.ZerosLike(c.Team(), c.In(0))))
	} else {
		prim.Fill(c.Team(), c.OutReusing(0, 0), nil)
	}
}

func runOnesLike(c *op.Call) {
	one := c.Temp(tensor.Uint8)
	one.Bytes()[0] = 1
	if dtype := c.OutType(0); dtype.Size() > 1 {
		one = c.Converted(one, dtype)
	} else {
		one = c.Own(status.Must(one.Bitcast(dtype, nil)))
	}
	prim.Fill(c.Team(), c.OutReusing(0, 0), one)
}

func newOneHot(a *op.Attrs) op.Kernel {
	axis := a.Int("axis")
	rule := func(s *op.Shapes) {
		wantScalars(s, 1, 2, 3)
		shape := s.Shape(0)
		if axis < -1 || axis > len(shape) {
			status.Refusef("axis must be -1 or in the range [0, %d], got %d", len(shape), axis)
		}
		at := op.Axis(axis, len(shape)+1)
		s.Set(0, s.Joined(shape[:at], sizesOf(s, 1), shape[at:])...)
	}
	run := func(c *op.Call) {
		out, on := c.Out(0), c.In(2)
		prim.Fill(c.Team(), out, c.In(3))
		if out.Count() == 0 {
			return
		}
		at := op.Axis(axis, out.Rank())
		indexes, depth, inner := c.Indexes(0), out.Dim(at), out.Shape()[at+1:].Count()
		for first := 0; first < len(indexes); first += inner {
			for i, index := range indexes[first : first+inner] {
				indexes[first+i] = first*depth + index*inner + i
				if uint(index) >= uint(depth) {
					indexes[first+i] = -1
				}
			}
		}
		ons := c.Temp(on.DType(), len(indexes))
		prim.Fill(c.Team(), ons, on)
		prim.Scatter(c.Team(), out, ons, prim.PickRows(out, 1, indexes))
	}
	return op.Kernel{Shape: rule, Run: run}
}
