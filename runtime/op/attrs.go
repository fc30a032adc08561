package op

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Attrs is what an op's New reads. The values have been checked against the signature and defaults filled in, so a
// getter fails only on a name that the op does not have. An attribute that New leaves unread must be at its default,
// or the op is UNIMPLEMENTED: no value is ever ignored by accident.
type Attrs struct {
	// Node is the name of the graph's node, and empty for an eager op.
	Node string

	instance *Instance
	values   Values
	read     []string
}

// Op returns the name of the op, for a New that serves several.
func (a *Attrs) Op() string { return a.instance.Signature.Name }

// Has reports whether the op has the attribute, for a New that serves several versions of an op.
func (a *Attrs) Has(name string) bool { return a.instance.Signature.AttrDef(name) != nil }

// IsOff reports whether an attribute that the op does not declare is there and false. The optimiser sets those.
func (a *Attrs) IsOff(name string) bool { return a.values[name] != nil && !a.values[name].GetB() }

// Ignore declares attributes that cannot change a result on a CPU.
func (a *Attrs) Ignore(names ...string) { a.read = append(a.read, names...) }

func (a *Attrs) get(name string) *tfpb.AttrValue {
	value := a.values[name]
	if value == nil {
		panic("the op has no attribute " + name)
	}
	a.Ignore(name)
	return value
}

func (a *Attrs) checkAllRead() error {
	signature := a.instance.Signature
	for _, def := range signature.Attr {
		value := a.values[def.Name]
		if !slices.Contains(a.read, def.Name) && !signature.describesArgs(def.Name) && !proto.Equal(value, def.DefaultValue) {
			return status.Unimplementedf("attribute %q is not handled, and is set to %s", def.Name, Describe(value))
		}
	}
	return nil
}

// Int returns an attribute of type int.
func (a *Attrs) Int(name string) int { return int(a.get(name).GetI()) }

// Float returns an attribute of type float.
func (a *Attrs) Float(name string) float32 { return a.get(name).GetF() }

// Bool returns an attribute of type bool.
func (a *Attrs) Bool(name string) bool { return a.get(name).GetB() }

// String returns an attribute of type string.
func (a *Attrs) String(name string) string { return string(a.get(name).GetS()) }

// Type returns an attribute of type type.
func (a *Attrs) Type(name string) tensor.DType { return tensor.DType(a.get(name).GetType()) }

// Shape returns an attribute of type shape. It throws if the shape is malformed.
func (a *Attrs) Shape(name string) tensor.Partial { return mustPartial(a.get(name).GetShape()) }

// Tensor returns an attribute of type tensor.
func (a *Attrs) Tensor(name string) *tfpb.TensorProto { return a.get(name).GetTensor() }

// Func returns an attribute of type func.
func (a *Attrs) Func(name string) FuncRef { return NewFuncRef(a.get(name).GetFunc()) }

// Ints returns an attribute of type list(int).
func (a *Attrs) Ints(name string) []int {
	return slicex.Map(a.get(name).GetList().GetI(), func(i int64) int { return int(i) })
}

// Floats returns an attribute of type list(float).
func (a *Attrs) Floats(name string) []float32 { return a.get(name).GetList().GetF() }

// Strings returns an attribute of type list(string).
func (a *Attrs) Strings(name string) []string {
	return slicex.Map(a.get(name).GetList().GetS(), func(s []byte) string { return string(s) })
}

// Types returns an attribute of type list(type).
func (a *Attrs) Types(name string) []tensor.DType {
	return slicex.Map(a.get(name).GetList().GetType(), dtypeOf)
}

// Shapes returns an attribute of type list(shape). It throws if a shape is malformed.
func (a *Attrs) Shapes(name string) []tensor.Partial {
	return slicex.Map(a.get(name).GetList().GetShape(), mustPartial)
}

// Funcs returns an attribute of type list(func).
func (a *Attrs) Funcs(name string) []FuncRef {
	return slicex.Map(a.get(name).GetList().GetFunc(), NewFuncRef)
}

// Inputs returns the indexes at which the tensors of the named input start and end.
func (a *Attrs) Inputs(name string) (start, end int) {
	return a.argRange(a.instance.Signature.InputArg, name)
}

// Outputs returns the indexes at which the tensors of the named output start and end.
func (a *Attrs) Outputs(name string) (start, end int) {
	return a.argRange(a.instance.Signature.OutputArg, name)
}

func (a *Attrs) argRange(args []*tfpb.OpDef_ArgDef, name string) (start, end int) {
	start, end, err := ArgRange(args, a.values, name)
	status.Check(err)
	return start, end
}

func dtypeOf(d tfpb.DataType) tensor.DType { return tensor.DType(d) }

func mustPartial(shape *tfpb.TensorShapeProto) tensor.Partial {
	return status.Must(tensor.PartialFromProto(shape))
}
