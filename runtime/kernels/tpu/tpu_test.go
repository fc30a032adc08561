package tpu

import (
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/variable"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/reshard"
	"libtfgo/runtime/xla/service/servicetest"
)

func TestExecuteChecksItsBindings(t *testing.T) {
	const update = "TPUExecuteAndUpdateVariables"
	s, cache, shape := NewScript(t), reshard.NewCache(servicetest.New(1, 0)), hlo.Array(tensor.Float32, 2)
	status.Check(reshard.Attach(s.Env.Resources, cache))
	program := servicetest.Compile(cache.Service, "subtract", shape, shape, shape)
	key := status.Must(cache.Insert(program, nil, nil)).Tensor()
	variable := s.Do("VarHandleOp", Attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}, "shared_name": "v"})
	args := List{variable, Floats(1, 2)}
	bound := func(reads, updates []int, results ...tensor.DType) Attrs {
		return Attrs{"device_var_reads_indices": reads, "device_var_updates_indices": updates, "Tresults": results}
	}
	s.Fails(status.FailedPrecondition, "not initialized", update, bound([]int{0}, []int{0}), args, key)
	s.Do("AssignVariableOp", nil, variable, Floats(10, 20))
	for says, attrs := range map[string]Attrs{
		"has 1 entries":          bound([]int{0}, nil),
		"among 2 args":           bound([]int{2}, []int{0}),
		"distinct outputs":       bound([]int{0, 1}, []int{0, 0}),
		"has 1 outputs":          bound([]int{0}, []int{1}),
		"leaves 0 results":       bound([]int{0}, []int{0}, tensor.Float32),
		"Tresults[0] is int32":   bound([]int{0}, []int{-1}, tensor.Int32),
		"not hold a resource":    bound([]int{1}, []int{0}),
		"argument 0: the tensor": bound(nil, nil, tensor.Float32),
	} {
		s.Fails(status.InvalidArgument, says, update, attrs, args, key)
	}
	s.Fails(status.NotFound, "no entry", update, bound([]int{0}, []int{0}), args, reshard.Key{}.Tensor())
	s.Gives(Floats(9, 18), update, bound([]int{0}, []int{-1}, tensor.Float32), args, key)
	s.Do(update, bound([]int{0}, []int{0}), args, key)
	s.Gives(Floats(9, 18), "ReadVariableOp", Attrs{"dtype": tensor.Float32}, variable)
}

func TestExecuteAndReshard(t *testing.T) {
	s, cache, shape := NewScript(t), reshard.NewCache(servicetest.New(1, 0)), hlo.Array(tensor.Float32, 2)
	status.Check(reshard.Attach(s.Env.Resources, cache))
	// Negation stands for sharding and unsharding, so the format shows in the values.
	negate := servicetest.Compile(cache.Service, "negate", shape, shape)
	subtract := servicetest.Compile(cache.Service, "subtract", shape, shape, shape)
	key := status.Must(cache.Insert(subtract, negate, negate)).Tensor()
	oneFloat := Attrs{"Tresults": []tensor.DType{tensor.Float32}}
	s.Gives(Floats(9, 18), "TPUExecute", oneFloat, List{Floats(10, 20), Floats(1, 2)}, key)

	variable := s.Do("VarHandleOp", Attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}, "shared_name": "v"})
	state := s.Do("VarHandleOp", Attrs{"dtype": tensor.String, "shape": tensor.Partial{}, "shared_name": "state"})
	s.Do("AssignVariableOp", nil, variable, Floats(1, -2))
	s.Do("TPUReshardVariables", nil, List{variable}, key, state)
	Equal(t, Held(state), key, 0)
	Equal(t, Held(variable), Floats(-1, 2), 0)
	s.Do("TPUReshardVariables", nil, List{variable}, reshard.Key{}.Tensor(), state)
	Equal(t, Held(variable), Floats(1, -2), 0)
}
