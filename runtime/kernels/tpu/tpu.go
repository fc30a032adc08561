// Package tpu holds the ops that run compiled programs and reshard variables for them. They keep TensorFlow's names,
// and run on the virtual CPU devices of a local service.
package tpu

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/reshard"
)

func init() {
	op.Register(
		op.Def{Name: "TPUReshardVariables", Traits: op.Mutates | op.Blocks, New: op.Fixed(keyBeforeLast(1), runReshard)},
		op.Def{Name: "TPUExecute", Traits: op.Blocks, New: newExecute},
		op.Def{Name: "TPUExecuteAndUpdateVariables", Traits: op.Mutates | op.Blocks, New: newExecute},
	)
}

// keyBeforeLast returns the shape rule of an op whose program key is followed by that many inputs. The shapes of the
// outputs are unknown, since they depend on the program.
func keyBeforeLast(after int) func(*op.Shapes) {
	return func(s *op.Shapes) {
		op.ShapesUnknown(s)
		s.Want(s.NumInputs()-1-after, 3)
	}
}

func runReshard(c *op.Call) {
	handles := make([]*resource.Handle, c.NumInputs()-2)
	for i := range handles {
		handles[i] = c.Handle(i)
	}
	key := status.Must(reshard.ParseKey(c.In(len(handles))))
	status.Check(reshard.Reshard(c.Env, handles, key, c.Handle(len(handles)+1)))
}

func newExecute(a *op.Attrs) op.Kernel {
	var bindings []reshard.Binding
	if a.Has("device_var_reads_indices") {
		_, arguments := a.Inputs("args")
		bindings = bind(a.Ints("device_var_reads_indices"), a.Ints("device_var_updates_indices"), arguments)
	}
	return op.Kernel{Shape: keyBeforeLast(0), Run: func(c *op.Call) { status.Check(reshard.Execute(c, bindings)) }}
}

// bind pairs each argument that is read from a variable with the output that updates that variable.
func bind(reads, updates []int, arguments int) []reshard.Binding {
	if len(reads) != len(updates) {
		status.Refusef("device_var_reads_indices has %d entries, and device_var_updates_indices %d", len(reads), len(updates))
	}
	bindings, read, updated := make([]reshard.Binding, len(reads)), map[int]bool{}, map[int]bool{}
	for i, argument := range reads {
		output := updates[i]
		switch {
		case argument < 0 || argument >= arguments || read[argument]:
			status.Refusef("device_var_reads_indices must be distinct places among %d args, got %v", arguments, reads)
		case output < reshard.NoUpdate || updated[output]:
			status.Refusef("device_var_updates_indices must be distinct outputs or -1, got %v", updates)
		}
		bindings[i] = reshard.Binding{Argument: argument, Output: output}
		read[argument], updated[output] = true, output != reshard.NoUpdate
	}
	return bindings
}
