package tensorarray

import (
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	for _, version := range []string{"", "V2"} {
		op.Register(
			op.Def{Name: "Stack" + version, New: newStack},
			op.Def{Name: "StackPush" + version, New: newPush},
			op.Def{Name: "StackPop" + version, New: op.Fixed(op.ShapesUnknown, onStack(runPop))},
			op.Def{Name: "StackClose" + version, New: op.Fixed(op.ShapesUnknown, runCloseStack)},
		)
	}
}

// stack keeps the values of a loop's steps for the loop that computes its gradient.
type stack struct {
	dtype tensor.DType
	limit int // Negative for none.

	mutex  sync.Mutex
	values []*tensor.Tensor
	closed bool
}

// Kind implements resource.Resource.
func (*stack) Kind() string { return "stack" }

// Close implements resource.Resource.
func (s *stack) Close() {
	s.mutex.Lock()
	values := s.values
	s.values, s.closed = nil, true
	s.mutex.Unlock()
	tensor.ReleaseAll(values)
}

func (s *stack) checkDType(dtype tensor.DType) {
	if dtype != s.dtype {
		status.Refusef("the stack holds %v, and is used with the wrong dtype %v", s.dtype, dtype)
	}
}

func onStack(run func(*op.Call, *stack)) func(*op.Call) {
	return func(c *op.Call) {
		s := op.Resource[*stack](c, 0)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.closed {
			status.Refusef("the stack has already been closed")
		}
		run(c, s)
	}
}

func newStack(a *op.Attrs) op.Kernel {
	a.Ignore("stack_name")
	dtype := a.Type("elem_type")
	rule := func(s *op.Shapes) {
		s.SetHandle(0)
		if s.NumInputs() > 0 {
			s.Ranked(0, 0)
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		s := &stack{dtype: dtype, limit: -1}
		if c.NumInputs() > 0 {
			s.limit = c.Int(0)
		}
		emitHandle(c, c.Own(create(c, s)))
	}}
}

func newPush(a *op.Attrs) op.Kernel {
	a.Ignore("swap_memory") // It moves values from a GPU to the host.
	return op.Kernel{Shape: func(s *op.Shapes) { s.Same(0, 1) }, Run: onStack(func(c *op.Call, s *stack) {
		s.checkDType(c.In(1).DType())
		if len(s.values) == s.limit {
			status.Refusef("the stack overflowed its max_size of %d", s.limit)
		}
		s.values = append(s.values, c.SetOut(0, c.In(1)).Keep())
	})}
}

func runPop(c *op.Call, s *stack) {
	last := len(s.values) - 1
	s.checkDType(c.OutType(0))
	if last < 0 {
		status.Refusef("cannot pop from an empty stack")
	}
	c.SetOut(0, c.Own(s.values[last]))
	s.values = s.values[:last]
}

func runCloseStack(c *op.Call) {
	op.Resource[*stack](c, 0).Close()
}
