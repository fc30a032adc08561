package op

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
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

// Describe returns a value as short text for a message.
func Describe(value *tfpb.AttrValue) string {
	return fmt.Sprintf("%.200s", prototext.MarshalOptions{}.Format(value))
}
