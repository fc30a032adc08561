package custom

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// attrSpec has groups for the name, "list(", the type or the set of choices, ")", the minimum and the default.
var attrSpec = pattern(`(?s)^\s*([a-zA-Z]\w*)\s*:\s*(list\s*\()?\s*` +
	`(\w+|\{(?:[^'"}]|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")*\})\s*(\))?\s*(?:>=\s*(-?\d+))?\s*(?:=(.*))?$`)

// fieldOf returns the field of an AttrValue that holds a type of attribute, or "" if there is no such type.
func fieldOf(attrType string) string {
	switch attrType {
	case "string", "int", "float", "bool":
		return attrType[:1]
	case "type", "shape", "tensor", "func":
		return attrType
	}
	return ""
}

// classNamed returns the dtypes that a word such as "numbertype" stands for, or none.
func classNamed(name string) tensor.Set {
	switch name {
	case "numbertype", "numerictype":
		return tensor.Numbers | tensor.Quantized
	case "realnumbertype", "realnumerictype":
		return tensor.Reals
	case "quantizedtype":
		return tensor.Quantized
	}
	return 0
}

func parseAttr(spec string) *tfpb.OpDef_AttrDef {
	parts := attrSpec().FindStringSubmatchIndex(spec)
	has := func(group int) bool { return parts[2*group] >= 0 }
	if parts == nil || has(2) != has(4) {
		status.Refusef(`write "name: TYPE", and after that ">= MINIMUM" and "= DEFAULT" if there are any`)
	}
	text := func(group int) string { return spec[parts[2*group]:parts[2*group+1]] }
	attr, isList := &tfpb.OpDef_AttrDef{Name: text(1)}, has(2)
	if dtypeNamed(attr.Name) != tensor.Invalid {
		status.Refusef("%s is the name of a dtype", attr.Name)
	}
	attr.Type, attr.AllowedValues = parseType(text(3))
	field := fieldOf(attr.Type)
	if isList {
		attr.Type = "list(" + attr.Type + ")"
	}
	if has(5) {
		minimum, err := strconv.ParseInt(text(5), 10, 64)
		if err != nil || isList && minimum < 0 || !isList && attr.Type != "int" {
			status.Refusef("an attribute of type %s cannot have the minimum %s", attr.Type, text(5))
		}
		attr.HasMinimum, attr.Minimum = true, minimum
	}
	if has(6) {
		attr.DefaultValue = parseValue(field, isList, text(6))
		checkDefault(attr)
	}
	return attr
}

// parseType returns the type of an attribute's elements, and the values that it allows if it does not allow all.
func parseType(text string) (attrType string, allowed *tfpb.AttrValue) {
	choices, isSet := strings.CutPrefix(text, "{")
	choices = strings.TrimSuffix(strings.TrimSpace(strings.TrimSuffix(choices, "}")), ",")
	switch {
	case fieldOf(text) != "":
		return text, nil
	case !isSet && classNamed(text) == 0:
		status.Refusef("%s is not a type of attribute: use string, int, float, bool, type, shape, tensor or func", text)
	case strings.ContainsAny(choices, `'"`):
		return "string", parseValue("s", true, "["+choices+"]")
	}
	var dtypes []tensor.DType
	for name := range strings.SplitSeq(choices, ",") {
		name = strings.TrimSpace(name)
		switch class, dtype := classNamed(name), dtypeNamed(name); {
		case class != 0:
			dtypes = slices.AppendSeq(dtypes, class.Members())
		case dtype != tensor.Invalid:
			dtypes = append(dtypes, dtype)
		default:
			status.Refusef("%q is not a dtype; a string needs quotes", name)
		}
	}
	return "type", op.Value(dtypes)
}

// parseValue reads a value in the text format of protocol buffers.
func parseValue(field string, isList bool, text string) *tfpb.AttrValue {
	text = strings.TrimSpace(text)
	message := field + ": " + text
	if isList {
		if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
			status.Refusef("a list must be written as [a, b, c], not as %.200s", text)
		}
		message = "list { " + message + " }"
	}
	value := &tfpb.AttrValue{}
	if err := messages.UnmarshalText([]byte(message), value, prototext.UnmarshalOptions{}); err != nil {
		status.Refusef("cannot read the value %.200s: %v", text, err)
	}
	return value
}

func checkDefault(attr *tfpb.OpDef_AttrDef) {
	if attr.DefaultValue == nil {
		return
	}
	alone := op.Signature{OpDef: &tfpb.OpDef{Attr: []*tfpb.OpDef_AttrDef{attr}}}
	if _, err := alone.Complete(op.Values{attr.Name: attr.DefaultValue}); err != nil {
		status.Refusef("the default is not allowed: %v", err)
	}
}
