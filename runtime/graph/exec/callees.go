package exec

import (
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/optimize"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// callees gives the optimiser the functions that one plan calls. The plan's lease keeps them.
type callees struct {
	caller *Program
	lease  *weights.Lease
}

// calleesFor returns nil if functions may have nodes in other tasks.
func (p *Program) calleesFor(env *op.Env, lease *weights.Lease) optimize.Callees {
	if p.runtime.KeepsCalls || env.Functions != op.Functions(p.runtime) {
		return nil
	}
	return callees{p, lease}
}

// program returns nil for a faulty function. That is left for the run to report.
func (c callees) program(function op.FuncRef) *Program {
	program, _ := c.caller.runtime.Function(function)
	if program != nil {
		c.lease.Keep(program)
	}
	return program
}

// Body implements optimize.Callees.
func (c callees) Body(function op.FuncRef) *graph.Body {
	if program := c.program(function); program != nil {
		return program.body
	}
	return nil
}
