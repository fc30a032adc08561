package op

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/internal/slicex"
	"libtfgo/internal/warn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
)

// Values maps the names of attributes to their values. The values are shared, and never changed.
type Values map[string]*tfpb.AttrValue

// Value wraps a Go value as an attribute. It takes int, float32, bool, string, tensor.DType, tensor.Partial,
// *tfpb.TensorProto, *tfpb.NameAttrList, a slice of one of those, or an attribute.
func Value(value any) *tfpb.AttrValue {
	attr := &tfpb.AttrValue{}
	switch v := value.(type) {
	case *tfpb.AttrValue:
		return v
	case int:
		attr.Value = &tfpb.AttrValue_I{I: int64(v)}
	case float32:
		attr.Value = &tfpb.AttrValue_F{F: v}
	case bool:
		attr.Value = &tfpb.AttrValue_B{B: v}
	case string:
		attr.Value = &tfpb.AttrValue_S{S: []byte(v)}
	case tensor.DType:
		attr.Value = &tfpb.AttrValue_Type{Type: tfpb.DataType(v)}
	case tensor.Partial:
		attr.Value = &tfpb.AttrValue_Shape{Shape: v.Proto()}
	case *tfpb.TensorProto:
		attr.Value = &tfpb.AttrValue_Tensor{Tensor: v}
	case *tfpb.NameAttrList:
		attr.Value = &tfpb.AttrValue_Func{Func: v}
	default:
		attr.Value = &tfpb.AttrValue_List{List: listValue(value)}
	}
	return attr
}

func listValue(value any) *tfpb.AttrValue_ListValue {
	list := &tfpb.AttrValue_ListValue{}
	switch v := value.(type) {
	case []int:
		list.I = slicex.Map(v, func(i int) int64 { return int64(i) })
	case []float32:
		list.F = slices.Clone(v)
	case []bool:
		list.B = slices.Clone(v)
	case []string:
		list.S = slicex.Map(v, func(s string) []byte { return []byte(s) })
	case []tensor.DType:
		list.Type = slicex.Map(v, func(d tensor.DType) tfpb.DataType { return tfpb.DataType(d) })
	case []tensor.Partial:
		list.Shape = slicex.Map(v, tensor.Partial.Proto)
	case []*tfpb.TensorProto:
		list.Tensor = v
	case []*tfpb.NameAttrList:
		list.Func = v
	default:
		panic(fmt.Sprintf("an attribute cannot hold a %T", value))
	}
	return list
}

// KindOf returns the type of a value as signatures spell it, such as "int" or "list(type)", and the length of a list.
// An empty list is "list()".
func KindOf(value *tfpb.AttrValue) (kind string, length int) {
	switch v := value.GetValue().(type) {
	case *tfpb.AttrValue_S:
		return "string", 0
	case *tfpb.AttrValue_I:
		return "int", 0
	case *tfpb.AttrValue_F:
		return "float", 0
	case *tfpb.AttrValue_B:
		return "bool", 0
	case *tfpb.AttrValue_Type:
		return "type", 0
	case *tfpb.AttrValue_Shape:
		return "shape", 0
	case *tfpb.AttrValue_Tensor:
		return "tensor", 0
	case *tfpb.AttrValue_Func:
		return "func", 0
	case *tfpb.AttrValue_Placeholder:
		return "placeholder", 0
	case *tfpb.AttrValue_List:
		l := v.List
		for i, n := range [...]int{len(l.GetS()), len(l.GetI()), len(l.GetF()), len(l.GetB()), len(l.GetType()),
			len(l.GetShape()), len(l.GetTensor()), len(l.GetFunc())} {
			if n > 0 {
				return listKinds[i], n
			}
		}
	}
	return emptyList, 0 // Old graphs leave an empty list's value unset.
}

const emptyList = "list()"

var listKinds = [...]string{"list(string)", "list(int)", "list(float)", "list(bool)", "list(type)",
	"list(shape)", "list(tensor)", "list(func)"}

// Complete returns values with defaults filled in, after checking them against the signature. Names that start with
// an underscore are hints, and any may appear. Other unknown names get a warning, as in TensorFlow, so that graphs
// from its later versions load.
func (s *Signature) Complete(values Values) (Values, error) {
	complete, defined := values, 0
	for _, def := range s.Attr {
		if value := values[def.Name]; value != nil {
			if err := checkValue(def, value); err != nil {
				return nil, err
			}
			defined++
			continue
		}
		if def.DefaultValue == nil {
			return nil, status.Invalidf("attribute %q is not set and has no default", def.Name)
		}
		if len(complete) == len(values) {
			complete = make(Values, len(values)+len(s.Attr))
			maps.Copy(complete, values)
		}
		complete[def.Name] = def.DefaultValue
	}
	if defined < len(values) && !s.IsFunction {
		for name := range values {
			if !strings.HasPrefix(name, "_") && s.AttrDef(name) == nil {
				warn.Printf("%s has no attribute %q, so it has no effect; the attributes are %q",
					s.Name, name, slicex.Map(s.Attr, (*tfpb.OpDef_AttrDef).GetName))
			}
		}
	}
	return complete, nil
}

func checkValue(def *tfpb.OpDef_AttrDef, value *tfpb.AttrValue) error {
	kind, length := KindOf(value)
	isList := strings.HasPrefix(def.Type, "list(")
	switch {
	case kind != def.Type && (kind != emptyList || !isList):
		return status.Invalidf("attribute %q must be of type %s, got %s", def.Name, def.Type, kind)
	case def.HasMinimum && isList && int64(length) < def.Minimum:
		return status.Invalidf("attribute %q must have at least %d items, got %d", def.Name, def.Minimum, length)
	case def.HasMinimum && !isList && value.GetI() < def.Minimum:
		return status.Invalidf("attribute %q must be at least %d, got %d", def.Name, def.Minimum, value.GetI())
	}
	types, texts := value.GetList().GetType(), value.GetList().GetS()
	switch kind {
	case "type":
		types = []tfpb.DataType{value.GetType()}
	case "string":
		texts = [][]byte{value.GetS()}
	}
	allowed := def.GetAllowedValues().GetList()
	for _, dtype := range types {
		if !tensor.DType(dtype).Valid() {
			return status.Invalidf("attribute %q cannot be %v", def.Name, tensor.DType(dtype))
		}
		if allowed != nil && !slices.Contains(allowed.Type, dtype) {
			return status.Invalidf("attribute %q is %v, and must be one of %v", def.Name, tensor.DType(dtype), AllowedTypes(def))
		}
	}
	for _, text := range texts {
		if allowed != nil && !slices.ContainsFunc(allowed.S, func(s []byte) bool { return string(s) == string(text) }) {
			return status.Invalidf("attribute %q is %q, and must be one of %q", def.Name, text, allowed.S)
		}
	}
	return nil
}

// AllowedTypes returns the dtypes that a signature allows for an attribute.
func AllowedTypes(def *tfpb.OpDef_AttrDef) tensor.Set {
	if def.GetAllowedValues() == nil {
		return tensor.All
	}
	return tensor.SetOf(slicex.Map(def.AllowedValues.GetList().GetType(), func(d tfpb.DataType) tensor.DType { return tensor.DType(d) })...)
}

// Infer adds to values the dtypes and lengths that follow from the inputs, given as the dtypes of each argument.
// Values that are set already stay.
func (s *Signature) Infer(values Values, inputs [][]tensor.DType) {
	infer := func(name string, value any) {
		if name != "" && values[name] == nil {
			values[name] = Value(value)
		}
	}
	for i, types := range inputs[:min(len(inputs), len(s.InputArg))] {
		arg := s.InputArg[i]
		types = slicex.Map(types, tensor.DType.Base)
		infer(arg.NumberAttr, len(types))
		infer(arg.TypeListAttr, types)
		if len(types) > 0 {
			infer(arg.TypeAttr, types[0])
		}
	}
}

// Describe returns a value as short text for a message.
func Describe(value *tfpb.AttrValue) string {
	return fmt.Sprintf("%.200s", prototext.MarshalOptions{}.Format(value))
}
