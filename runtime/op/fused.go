package op

import (
	"strconv"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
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

// Hidden returns the instance that uses RunHidden, if the kernel has that.
func (in *Instance) Hidden() *Instance {
	other := *in
	if in.kernel.RunHidden != nil {
		other.kernel.Run = in.kernel.RunHidden
	}
	return &other
}

// Cut describes an op whose outputs are evenly spaced elements of one input.
type Cut struct {
	Input int
	// Locate returns the offset of an output, and a stride for each of its axes. The shape rule has run, on known shapes.
	Locate func(s *Shapes, output int) prim.Strided
}

// Cut returns that of the instance's kernel, or nil.
func (in *Instance) Cut() *Cut { return in.kernel.Cut }

// Locate applies the Cut, given the shapes of all the inputs and the values of the others. It throws if they are wrong.
func (in *Instance) Locate(inputs []Static, output int) prim.Strided {
	s := Shapes{instance: in, static: inputs, outputs: make([]Static, len(in.Outputs))}
	in.kernel.Shape(&s)
	return in.kernel.Cut.Locate(&s, output)
}

// OutSize returns the size along an axis that the shape rule has given to an output.
func (s *Shapes) OutSize(o, axis int) int { return s.outputs[o].Shape.Dims[axis] }
