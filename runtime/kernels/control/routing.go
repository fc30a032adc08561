package control

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// The executor runs Switch, Merge and the ops of loops itself. Here are their shape rules, and what they do as eager
// ops.
func init() {
	for _, prefix := range []string{"", "Ref"} {
		op.Register(
			op.Def{Name: prefix + "Switch", New: op.Fixed(switchShape, needsGraph)},
			op.Def{Name: prefix + "Merge", New: op.Fixed(mergeShape, runMerge)},
			op.Def{Name: prefix + "Enter", New: newEnter},
			op.Def{Name: prefix + "Exit", New: op.Fixed(op.ShapeUnchanged, forward)},
			op.Def{Name: prefix + "NextIteration", New: op.Fixed(op.ShapeUnchanged, forward)},
		)
	}
	op.Register(
		op.Def{Name: "_SwitchN", New: op.Fixed(switchShape, needsGraph)},
		op.Def{Name: "_EagerConst", New: op.Fixed(op.ShapeUnchanged, forward)},
		op.Def{Name: "ControlTrigger", New: op.Fixed(op.ShapesScalar, doNothing)},
		op.Def{Name: "LoopCond", New: op.Fixed(loopCondShape, forward)},
		op.Def{Name: "RefSelect", New: op.Fixed(op.ShapesUnknown, runRefSelect)},
	)
}

func needsGraph(*op.Call) {
	status.Refusef("it leaves an output without a value, so it runs only in a graph or a function")
}

func forward(c *op.Call) {
	c.SetOut(0, c.In(0))
}

func switchShape(s *op.Shapes) {
	for o := range s.NumOutputs() {
		s.Same(o, 0)
	}
	s.Ranked(1, 0)
}

func loopCondShape(s *op.Shapes) {
	s.Set(0, s.Ranked(0, 0)...)
}

func mergeShape(s *op.Shapes) {
	shape := s.Partial(0)
	for i := 1; i < s.NumInputs(); i++ {
		shape = shape.Relax(s.Partial(i))
	}
	s.SetPartial(0, shape)
	s.Set(1)
}

func runMerge(c *op.Call) {
	if c.NumInputs() > 1 {
		status.Throw(status.Errorf(status.Internal, "only one input may have a value, but all %d do", c.NumInputs()))
	}
	op.Out[int32](c, 1)[0] = 0
	forward(c)
}

// newEnter passes on the shape only of a loop constant, since any other value may change shape between iterations.
func newEnter(a *op.Attrs) op.Kernel {
	a.Ignore("frame_name", "parallel_iterations")
	if a.Bool("is_constant") {
		return op.Kernel{Shape: op.ShapeUnchanged, Run: forward}
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: forward}
}

func runRefSelect(c *op.Call) {
	index := int(op.Scalar[int32](&c.Shapes, 0))
	if index < 0 || index >= c.NumInputs()-1 {
		status.Refusef("index must be in [0, %d), got %d", c.NumInputs()-1, index)
	}
	c.SetOut(0, c.In(1+index))
}
