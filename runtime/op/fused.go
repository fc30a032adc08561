package op

import (
	"strconv"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
)

// NewFused returns an op that the optimiser has made by fusing several. It is not registered, and has no attributes.
func NewFused(name, node string, inputs, outputs []tensor.DType, kernel Kernel) *Instance {
	args := func(prefix string, types []tensor.DType) (defs []*tfpb.OpDef_ArgDef) {
		for i, dtype := range types {
			defs = append(defs, &tfpb.OpDef_ArgDef{Name: prefix + strconv.Itoa(i), Type: tfpb.DataType(dtype)})
		}
		return defs
	}
	signature := &Signature{OpDef: &tfpb.OpDef{
		Name: name, InputArg: args("input", inputs), OutputArg: args("output", outputs),
	}}
	return &Instance{Signature: signature, Node: node, Inputs: inputs, Outputs: outputs, kernel: kernel}
}

// Formula returns the formula of the instance's kernel, or nil.
func (in *Instance) Formula() Formula { return in.kernel.Formula }
