package control

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	for _, prefix := range []string{"", "Stateless"} {
		op.Register(
			op.Def{Name: prefix + "If", New: newIf},
			op.Def{Name: prefix + "Case", New: newCase},
			op.Def{Name: prefix + "While", New: newWhile},
		)
	}
	op.Register(
		op.Def{Name: "PartitionedCall", New: newCall},
		op.Def{Name: "StatefulPartitionedCall", New: newCall},
		op.Def{Name: "For", New: newFor},
	)
}

func newCall(a *op.Attrs) op.Kernel {
	a.Ignore("config", "config_proto", "executor_type")
	return op.Kernel{Shape: op.ShapesUnknown, Run: a.Func("f").Run}
}

// recordedShapes is the rule of an op with the attribute output_shapes. It is a hint, which a run does not check.
func recordedShapes(a *op.Attrs) func(*op.Shapes) {
	shapes := a.Shapes("output_shapes")
	return func(s *op.Shapes) {
		if !s.Running() && len(shapes) == s.NumOutputs() {
			for o, shape := range shapes {
				s.SetPartial(o, shape)
			}
		}
	}
}

// runBranch passes all inputs but the first to a function.
func runBranch(c *op.Call, branch op.FuncRef) {
	c.Return(c.Env.Functions.Call(c.Env, branch, c.TakeInputs(1)))
}

func newIf(a *op.Attrs) op.Kernel {
	then, otherwise := a.Func("then_branch"), a.Func("else_branch")
	return op.Kernel{Shape: recordedShapes(a), Run: func(c *op.Call) {
		if op.Truth(c.In(0)) {
			runBranch(c, then)
		} else {
			runBranch(c, otherwise)
		}
	}}
}

func newCase(a *op.Attrs) op.Kernel {
	branches := a.Funcs("branches")
	return op.Kernel{Shape: recordedShapes(a), Run: func(c *op.Call) {
		index := int(op.Scalar[int32](&c.Shapes, 0))
		if index < 0 || index >= len(branches) {
			index = len(branches) - 1
		}
		runBranch(c, branches[index])
	}}
}

func newWhile(a *op.Attrs) op.Kernel {
	a.Ignore("parallel_iterations")
	cond, body := a.Func("cond"), a.Func("body")
	return op.Kernel{Shape: recordedShapes(a), Run: func(c *op.Call) {
		// The loop owns its variables, so that the body can change a list or a tensor in place.
		variables := c.TakeInputs(0)
		defer func() { tensor.ReleaseAll(variables) }()
		shared := make([]*tensor.Tensor, 0, len(variables))
		for {
			shared = shared[:0]
			for _, variable := range variables {
				shared = append(shared, variable.Retain())
			}
			if !holds(c.Env, cond, shared) {
				final := variables
				variables = nil
				c.Return(final, nil)
				return
			}
			variables = status.Must(c.Env.Functions.Call(c.Env, body, variables))
		}
	}}
}

func holds(env *op.Env, cond op.FuncRef, args []*tensor.Tensor) bool {
	results := status.Must(env.Functions.Call(env, cond, args))
	defer tensor.ReleaseAll(results)
	if len(results) != 1 {
		status.Refusef("the condition %q must return one tensor, but returns %d", cond.Name, len(results))
	}
	return op.Truth(results[0])
}

func newFor(a *op.Attrs) op.Kernel {
	body := a.Func("body")
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		start, limit, delta := op.Scalar[int32](&c.Shapes, 0), op.Scalar[int32](&c.Shapes, 1), op.Scalar[int32](&c.Shapes, 2)
		if start < limit && delta <= 0 || start > limit && delta >= 0 {
			status.Refusef("steps of %d never lead from %d to %d", delta, start, limit)
		}
		variables := c.TakeInputs(3)
		for i := int64(start); delta > 0 && i < int64(limit) || delta < 0 && i > int64(limit); i += int64(delta) {
			args := append([]*tensor.Tensor{tensor.Scalar(int32(i))}, variables...) //nolint:gosec // Between two int32s.
			variables = status.Must(c.Env.Functions.Call(c.Env, body, args))
		}
		c.Return(variables, nil)
	}}
}
