package op

import (
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Runs holds the instantiations of a generic kernel, by dtype.
type Runs map[tensor.DType]func(*Call)

// wider maps a dtype to the next one that holds all its values.
var wider = tensor.Table[tensor.DType]{
	tensor.Float16: tensor.Float32, tensor.BFloat16: tensor.Float32, tensor.Float32: tensor.Float64,
	tensor.Int8: tensor.Int32, tensor.Uint8: tensor.Int32, tensor.Int16: tensor.Int32, tensor.Uint16: tensor.Int32,
	tensor.Int32: tensor.Int64, tensor.Uint32: tensor.Int64, tensor.Complex64: tensor.Complex128,
}

// Typed returns the entry of runs for the dtype in the named attribute. A dtype without an entry is widened to the
// nearest that has one: halves to float32 and on to float64, small integers to int32 and on to int64, complex64 to
// complex128. The inputs and outputs of that attribute are converted on the way in and out. So a kernel lists only
// the dtypes that must be fast or whose results differ.
func (a *Attrs) Typed(attr string, runs Runs) func(*Call) {
	dtype := a.Type(attr)
	wide := dtype
	for runs[wide] == nil && wide != tensor.Invalid {
		wide = wider[wide]
	}
	switch wide {
	case dtype:
		return runs[wide]
	case tensor.Invalid:
		return func(*Call) { status.Throw(status.Unimplementedf("there is no kernel for %s=%v", attr, dtype)) }
	default:
		return a.widened(attr, dtype, wide, runs[wide])
	}
}

func (a *Attrs) widened(attr string, narrow, wide tensor.DType, run func(*Call)) func(*Call) {
	instance := a.instance
	ofAttr := func(args []*tfpb.OpDef_ArgDef, types []tensor.DType) (indexes []int) {
		for i, dtype := range types {
			if arg, _ := instance.argAt(args, i); arg.TypeAttr == attr && dtype == narrow {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	inputs := ofAttr(instance.Signature.InputArg, instance.Inputs)
	outputs := ofAttr(instance.Signature.OutputArg, instance.Outputs)
	return func(c *Call) {
		narrowInputs, narrowTypes := c.inputs, c.outputTypes
		defer func() { c.inputs, c.outputTypes = narrowInputs, narrowTypes }()
		c.inputs, c.outputTypes = slices.Clone(narrowInputs), slices.Clone(narrowTypes)
		for _, i := range inputs {
			c.inputs[i] = c.Converted(c.inputs[i], wide)
		}
		for _, o := range outputs {
			c.outputTypes[o] = wide
		}
		run(c)
		for _, o := range outputs {
			c.SetOut(o, c.Converted(c.results[o], narrow))
		}
	}
}
