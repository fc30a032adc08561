package reshard

import (
	"fmt"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// NoUpdate is the Output of a variable that is only read.
const NoUpdate = -1

// Binding makes one argument of a program a variable, and one of its outputs the variable's next value.
type Binding struct{ Argument, Output int }

// Execute is TPUExecuteAndUpdateVariables, and without bindings TPUExecute. The inputs of c are the arguments and
// then the key. No two bindings may have the same argument or output.
func Execute(c *op.Call, bindings []Binding) (err error) {
	r := replica{env: c.Env}
	defer r.end(&err)
	defer status.Catch(&err)
	inputs := c.Inputs()
	key := status.Must(ParseKey(inputs[len(inputs)-1]))
	program := status.Must(r.plan(key, Main))
	_, outputs := program.Leaves()
	returned := prepareResults(c, outputs, bindings)
	variables := boundVariables(c, bindings)
	locked := resource.Lock(variables...)
	defer locked.Unlock()
	values := valuesOf(locked, variables)
	sources := make([]service.Source, len(inputs)-1)
	for i := range sources {
		sources[i].Tensor = inputs[i]
	}
	for i, binding := range bindings {
		if binding.Output != NoUpdate {
			status.Check(checkUpdate(i, values[i].Tensor, outputs[binding.Output]))
			values[i].Expiring = true
		}
		sources[binding.Argument] = values[i]
	}
	result := status.Must(r.run("argument", sources))
	defer result.Close()
	shared := status.Must(shareLeaves(result, nil))
	defer tensor.ReleaseAll(shared)
	for i, binding := range bindings {
		if binding.Output != NoUpdate {
			locked.Set(variables[i], shared[binding.Output].Keep())
		}
	}
	for o, leaf := range returned {
		if copied := c.Outputs()[o]; copied != nil {
			status.Check(result.CopyLeaf(copied, leaf, outputs[leaf]))
		} else {
			c.SetOut(o, shared[leaf])
		}
	}
	return nil
}

// prepareResults returns the program's output for each of the op's. It allocates those that will be copies, as
// nothing may fail after the run.
func prepareResults(c *op.Call, outputs []hlo.Shape, bindings []Binding) (returned []int) {
	updates := make([]bool, len(outputs))
	for _, binding := range bindings {
		if binding.Output >= len(outputs) {
			status.Refusef("device_var_updates_indices has %d, and the program has %d outputs", binding.Output, len(outputs))
		}
		if binding.Output != NoUpdate {
			updates[binding.Output] = true
		}
	}
	for leaf, updated := range updates {
		if !updated {
			returned = append(returned, leaf)
		}
	}
	if len(returned) != c.NumOutputs() {
		status.Refusef("Tresults has %d types, and the program leaves %d results", c.NumOutputs(), len(returned))
	}
	for o, leaf := range returned {
		if outputs[leaf].DType != c.OutType(o) {
			status.Refusef("Tresults[%d] is %v, and the program gives %v", o, c.OutType(o), outputs[leaf])
		}
		if !outputs[leaf].Layout.IsRowMajor() {
			c.Allocate(o, outputs[leaf].Dims...)
		}
	}
	return returned
}

func boundVariables(c *op.Call, bindings []Binding) []*resource.Variable {
	handles := make([]*resource.Handle, len(bindings))
	for i, binding := range bindings {
		handles[i] = c.Handle(binding.Argument)
	}
	status.Check(checkLocal(c.Env, handles...))
	variables := status.Must(variablesOf(handles))
	var updated []*resource.Variable
	for i, binding := range bindings {
		if binding.Output != NoUpdate {
			updated = append(updated, variables[i])
		}
	}
	if err := checkDistinct(updated); err != nil {
		status.Throw(fmt.Errorf("among those that are updated, %w", err))
	}
	return variables
}
