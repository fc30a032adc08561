package op

import (
	"fmt"
	"slices"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Instance is an op with all its attributes, ready to run.
type Instance struct {
	Signature       *Signature
	Node            string
	Inputs, Outputs []tensor.DType
	// Sources names the tensors that the node takes, for a kernel of the host that asks.
	Sources []string

	values Values
	kernel Kernel
	traits Traits
}

// MissingKernel returns "" if the op can run with these attributes. If not, it names what is missing: the op, or
// the op and a dtype.
func MissingKernel(signature *Signature, values Values) string {
	missing := missingOwnKernel(signature, values)
	if missing == "" {
		return ""
	}
	if added := foreignOpNamed(signature.Name); len(added.kernels) > 0 {
		return added.missingKernel(signature, values)
	}
	return missing
}

// missingOwnKernel is MissingKernel without the host's kernels.
func missingOwnKernel(signature *Signature, values Values) string {
	if signature.IsFunction {
		return ""
	}
	def := registry[signature.Name]
	if def == nil {
		return signature.Name
	}
	for _, attr := range signature.Attr {
		if set, narrowed := def.Types[attr.Name]; narrowed {
			value := values[attr.Name]
			for _, dtype := range append([]tfpb.DataType{value.GetType()}, value.GetList().GetType()...) {
				if dtype != tfpb.DataType_DT_INVALID && !tensor.DType(dtype).Is(set) {
					return fmt.Sprintf("%s with %s=%v", def.Name, attr.Name, tensor.DType(dtype))
				}
			}
		}
	}
	return ""
}

// Instantiate builds the kernel for values that Complete has returned. Node is empty for an eager op. If
// MissingKernel objects to a dtype, the instance can still infer shapes, but must not run. The same holds for
// the instance that comes with the error for an attribute that is not handled.
func Instantiate(signature *Signature, values Values, node string) (_ *Instance, err error) {
	defer status.Catch(&err)
	instance := &Instance{
		Signature: signature, Node: node, values: values,
		Inputs:  status.Must(ArgTypes(signature.InputArg, values)),
		Outputs: status.Must(ArgTypes(signature.OutputArg, values)),
	}
	if signature.IsFunction {
		instance.kernel = Kernel{
			Shape: ShapesUnknown, Run: NewFuncRef(&tfpb.NameAttrList{Name: signature.Name, Attr: values}).Run,
		}
		return instance, nil
	}
	if IsForeign(signature, values) {
		instance.becomeForeign()
		return instance, nil
	}
	def := registry[signature.Name]
	if def == nil {
		return nil, status.Unimplementedf("there is no kernel for %s", signature.Name)
	}
	attrs := &Attrs{Node: node, instance: instance, values: values}
	instance.kernel, instance.traits = def.New(attrs), def.Traits
	return instance, attrs.checkAllRead()
}

// Values returns all the attributes, which the caller must not change.
func (in *Instance) Values() Values { return in.values }

// Label names an op, and its node if it has one, at the start of a message.
func Label(opName, node string) string {
	if node == "" {
		return opName
	}
	return fmt.Sprintf("%s (node %q)", opName, node)
}

// argName returns the signature's name for one of the tensors that args stand for.
func (in *Instance) argName(args []*tfpb.OpDef_ArgDef, index int) string {
	arg, offset := in.argAt(args, index)
	if IsList(arg) {
		return fmt.Sprintf("%s[%d]", arg.Name, offset)
	}
	return arg.Name
}

func (in *Instance) argAt(args []*tfpb.OpDef_ArgDef, index int) (arg *tfpb.OpDef_ArgDef, offset int) {
	for _, arg = range args {
		length, _ := ArgLength(arg, in.values) // ArgTypes has already accepted these lengths.
		if index < length {
			break
		}
		index -= length
	}
	return arg, index
}

// CheckInputs returns an error unless tensors of the given dtypes suit the op. A reference suits an input that
// wants its value.
func (in *Instance) CheckInputs(types []tensor.DType) error {
	return CheckInputs(in.Signature, in.values, in.Inputs, types)
}

// CheckInputs is Instance.CheckInputs for an op that may have no kernel. Want is the ArgTypes of its inputs.
func CheckInputs(signature *Signature, values Values, want, got []tensor.DType) error {
	if len(got) != len(want) {
		return status.Invalidf("expected %d inputs, got %d", len(want), len(got))
	}
	for i, dtype := range got {
		if dtype != want[i] && dtype.Base() != want[i] {
			name := (&Instance{values: values}).argName(signature.InputArg, i)
			return status.Invalidf("input %d (%s) must be %v, got %v", i, name, want[i], dtype)
		}
	}
	return nil
}

const maxInputsDescribed = 12

// explain adds to a kernel's error the op, the node and the inputs.
func (in *Instance) explain(err error, inputs []*tensor.Tensor) error {
	if len(inputs) == 0 || slices.Contains(inputs, nil) { // Inputs that were handed to a function are nil.
		return fmt.Errorf("%s: %w", Label(in.Signature.Name, in.Node), err)
	}
	described := slicex.Map(inputs[:min(len(inputs), maxInputsDescribed)], (*tensor.Tensor).String)
	if len(inputs) > maxInputsDescribed {
		described = append(described, "...")
	}
	return fmt.Errorf("%s: %w; the inputs are %s", Label(in.Signature.Name, in.Node), err, strings.Join(described, ", "))
}
