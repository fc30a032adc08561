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
	inputs := c.Inputs()
	key, err := ParseKey(inputs[len(inputs)-1])
	if err != nil {
		return err
	}
	r := replica{env: c.Env}
	defer r.end(&err)
	program, err := r.plan(key, Main)
	if err != nil {
		return err
	}
	_, outputs := program.Leaves()
	returned, err := prepareResults(c, outputs, bindings)
	if err != nil {
		return err
	}
	variables, err := boundVariables(c, bindings)
	if err != nil {
		return err
	}
	locked := resource.Lock(variables...)
	defer locked.Unlock()
	values, err := valuesOf(locked, variables)
	if err != nil {
		return err
	}
	sources := make([]service.Source, len(inputs)-1)
	for i := range sources {
		sources[i].Tensor = inputs[i]
	}
	for i, binding := range bindings {
		if binding.Output != NoUpdate {
			if err := checkUpdate(i, values[i].Tensor, outputs[binding.Output]); err != nil {
				return err
			}
			values[i].Expiring = true
		}
		sources[binding.Argument] = values[i]
	}
	result, err := r.run("argument", sources)
	if err != nil {
		return err
	}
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
func prepareResults(c *op.Call, outputs []hlo.Shape, bindings []Binding) (returned []int, err error) {
	updates := make([]bool, len(outputs))
	for _, binding := range bindings {
		if binding.Output >= len(outputs) {
			return nil, status.Invalidf("device_var_updates_indices has %d, and the program has %d outputs", binding.Output, len(outputs))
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
		return nil, status.Invalidf("Tresults has %d types, and the program leaves %d results", c.NumOutputs(), len(returned))
	}
	for o, leaf := range returned {
		if outputs[leaf].DType != c.OutType(o) {
			return nil, status.Invalidf("Tresults[%d] is %v, and the program gives %v", o, c.OutType(o), outputs[leaf])
		}
		if !outputs[leaf].Layout.IsRowMajor() {
			c.Allocate(o, outputs[leaf].Dims...)
		}
	}
	return returned, nil
}

func boundVariables(c *op.Call, bindings []Binding) ([]*resource.Variable, error) {
	handles := make([]*resource.Handle, len(bindings))
	for i, binding := range bindings {
		handles[i] = c.Handle(binding.Argument)
	}
	if err := checkLocal(c.Env, handles...); err != nil {
		return nil, err
	}
	variables, err := variablesOf(handles)
	if err != nil {
		return nil, err
	}
	var updated []*resource.Variable
	for i, binding := range bindings {
		if binding.Output != NoUpdate {
			updated = append(updated, variables[i])
		}
	}
	if err := checkDistinct(updated); err != nil {
		return nil, fmt.Errorf("among those that are updated, %w", err)
	}
	return variables, nil
}
