package optest

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// checkReuse runs an op without state again, on copies of its inputs that it is free to overwrite. The results must be
// the same, which also shows up an output that was left partly unwritten.
func checkReuse(t TB, env *op.Env, instance *op.Instance, inputs, outputs List) {
	t.Helper()
	isObject := func(dtype tensor.DType) bool { return dtype.IsRef() || dtype.Is(tensor.Objects) }
	if mayVary(instance.Signature) || slices.ContainsFunc(slices.Concat(instance.Inputs, instance.Outputs), isObject) {
		return
	}
	copies, again := make(List, len(inputs)), make(List, len(outputs))
	for i, input := range inputs {
		clone, err := input.Clone()
		if err != nil {
			t.Fatalf("%v", err)
		}
		copies[i] = clone
	}
	defer tensor.ReleaseAll(again)
	if err := new(op.Call).Run(instance, env, copies, again); err != nil {
		if status.CodeOf(err) != status.Cancelled {
			t.Errorf("on inputs of its own, %v", err)
		}
		return
	}
	for o, output := range outputs {
		if !output.Shape().Equal(again[o].Shape()) || !bytes.Equal(output.Bytes(), again[o].Bytes()) {
			t.Errorf("output %d of %s differs when the op runs again on inputs of its own", o, instance.Signature.Name)
		}
	}
}

// mayVary reports whether an op has state, calls a function or, as glimpses do, adds noise without declaring state.
func mayVary(signature *op.Signature) bool {
	for _, def := range signature.Attr {
		if def.Type == "func" || def.Type == "list(func)" || def.Name == "noise" || def.Name == "pseudo_random" {
			return true
		}
	}
	for _, arg := range signature.InputArg {
		if arg.Name == "handle" { // Old tensor arrays are named by plain strings.
			return true
		}
	}
	return signature.IsStateful || signature.IsFunction
}
