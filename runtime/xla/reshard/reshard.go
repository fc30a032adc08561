package reshard

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/service"
)

// Reshard is TPUReshardVariables: it brings the variables from the format that state names to that of key, and stores
// key in state. Nothing changes until both programs have run.
func Reshard(env *op.Env, handles []*resource.Handle, key Key, stateHandle *resource.Handle) (err error) {
	r := replica{env: env}
	defer r.end(&err)
	defer status.Catch(&err)
	status.Check(checkLocal(env, stateHandle))
	state, err := resource.GetOrCreate(stateHandle, resource.NewVariable)
	if err != nil {
		return fmt.Errorf("format_state_var: %w", err)
	}
	// Unusable variables matter only if a program is to run, and its other replicas must then be told.
	variables, unusable := usableVariables(env, handles)
	if slices.Contains(variables, state) {
		variables, unusable = nil, status.Invalidf("format_state_var is also among the variables")
	}
	locked := resource.Lock(append(variables, state)...)
	defer locked.Unlock()
	var current Key
	stored := locked.Value(state)
	if stored != nil {
		if current, err = ParseKey(stored); err != nil {
			return fmt.Errorf("format_state_var: %w", err)
		}
	}
	if current.IsDefault() && key.IsDefault() || stored != nil && current.Format == key.Format {
		return nil
	}
	var sharding *service.Executable
	if !current.IsDefault() {
		if _, err := r.plan(current, Unsharding); err != nil {
			return fmt.Errorf("leaving the present format: %w", err)
		}
	}
	if !key.IsDefault() {
		if sharding, err = r.plan(key, Sharding); err != nil {
			return fmt.Errorf("new_format_key: %w", err)
		}
	}
	if len(r.due) > 0 {
		status.Check(unusable)
		r.convert(locked, variables, sharding != nil)
	}
	locked.Set(state, key.Tensor())
	return nil
}

func usableVariables(env *op.Env, handles []*resource.Handle) ([]*resource.Variable, error) {
	if err := checkLocal(env, handles...); err != nil {
		return nil, err
	}
	variables, err := variablesOf(handles)
	if err != nil {
		return nil, err
	}
	return variables, checkDistinct(variables)
}

// convert passes the variables through the one or two programs that are due. It throws if one fails.
func (r *replica) convert(locked *resource.Locked, variables []*resource.Variable, shards bool) {
	sources := valuesOf(locked, variables)
	var between []*tensor.Tensor
	defer func() { tensor.ReleaseAll(between) }()
	if len(r.due) > 1 {
		ordinary := status.Must(r.run("variable", sources))
		var err error
		between, err = shareLeaves(ordinary, nil)
		ordinary.Close()
		status.Check(err)
		for i, t := range between {
			sources[i].Tensor = t
		}
	}
	// Only the last program may write over its arguments: nothing can fail after it.
	for i := range sources {
		sources[i].Expiring = true
	}
	result := status.Must(r.run("variable", sources))
	defer result.Close()
	tensor.ReleaseAll(between)
	if shards {
		// The new values are not pinned yet, and so settle where the old ones were.
		for _, v := range variables {
			if r.device.Lent(locked.Value(v)) {
				locked.Take(v).Release()
			}
		}
		r.device.FlushPrograms()
		_ = r.device.Compact() // Without the pages for it, the arrays stay where they are.
	}
	for i, value := range status.Must(shareLeaves(result, nil)) {
		locked.Set(variables[i], value)
	}
}
