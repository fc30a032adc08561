// Package custom holds what ops written in C need, as far as it can be done without C: reading their definitions,
// arithmetic on shapes for their shape functions, the life of their state, and looking into their libraries.
package custom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Definition is an op as its author writes it, with a line of text for each attribute, input and output.
type Definition struct {
	// Head has the name and the flags.
	Head                   tfpb.OpDef
	Attrs, Inputs, Outputs []string
}

// pattern is compiled on first use, so that the library starts without that work.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	opName  = pattern(`^[A-Z_][a-zA-Z0-9>_]*$`)
	argSpec = pattern(`^\s*([a-z][a-z0-9_]*)\s*:\s*(Ref\s*\()?\s*(?:([a-zA-Z]\w*)\s*\*\s*)?([a-zA-Z]\w*)\s*(\))?\s*$`)
)

// Parse returns the OpDef, or INVALID_ARGUMENT with the line that is wrong.
func (d *Definition) Parse() (_ *tfpb.OpDef, err error) {
	defer status.Catch(&err)
	signature := &op.Signature{OpDef: proto.CloneOf(&d.Head)}
	if !opName().MatchString(signature.Name) {
		status.Refusef("%q cannot name an op: begin with a capital, and use only letters, digits and _", signature.Name)
	}
	// An output may have the name of an input or an attribute.
	arguments, results := map[string]bool{}, map[string]bool{}
	each := func(kind string, specs []string, names map[string]bool, add func(spec string) (name string)) {
		for _, spec := range specs {
			err := status.Try(func() { claim(names, add(spec)) })
			if err != nil {
				status.Throw(fmt.Errorf("the %s %.200q of the op %s: %w", kind, spec, signature.Name, err))
			}
		}
	}
	each("attribute", d.Attrs, arguments, func(spec string) string { return appendTo(&signature.Attr, parseAttr(spec)) })
	each("input", d.Inputs, arguments, func(spec string) string {
		return appendTo(&signature.InputArg, parseArg(signature, spec))
	})
	each("output", d.Outputs, results, func(spec string) string {
		return appendTo(&signature.OutputArg, parseArg(signature, spec))
	})
	return signature.OpDef, nil
}

// appendTo returns the item's name.
func appendTo[T interface{ GetName() string }](list *[]T, item T) string {
	*list = append(*list, item)
	return item.GetName()
}

func claim(names map[string]bool, name string) {
	if names[name] {
		status.Refusef("the name %q is used twice", name)
	}
	names[name] = true
}

// parseArg reads an input or an output. It may give the attributes that it uses a minimum, or make the op stateful.
func parseArg(signature *op.Signature, spec string) *tfpb.OpDef_ArgDef {
	parts := argSpec().FindStringSubmatch(spec)
	if parts == nil || (parts[2] == "") != (parts[5] == "") {
		status.Refusef(`write "name: TYPE" or "name: N * TYPE", with a name in lower case`)
	}
	arg, typeName := &tfpb.OpDef_ArgDef{Name: parts[1], IsRef: parts[2] != "", NumberAttr: parts[3]}, parts[4]
	if arg.NumberAttr != "" {
		length := signature.AttrDef(arg.NumberAttr)
		if length.GetType() != "int" || length.Minimum < 0 {
			status.Refusef("%s must be an attribute of type int, with no negative minimum", arg.NumberAttr)
		}
		requireOne(length)
	}
	switch dtype, attr := dtypeNamed(typeName), signature.AttrDef(typeName); {
	case dtype != tensor.Invalid:
		arg.Type = tfpb.DataType(dtype)
		signature.IsStateful = signature.IsStateful || dtype == tensor.Resource
	case attr == nil:
		status.Refusef("%s is neither a dtype nor an attribute of the op", typeName)
	case attr.Type == "type":
		arg.TypeAttr = typeName
	case attr.Type == "list(type)" && arg.NumberAttr == "":
		arg.TypeListAttr = typeName
		requireOne(attr)
	default:
		status.Refusef("the attribute %s is of type %s, and cannot give the dtype here", typeName, attr.Type)
	}
	return arg
}

// requireOne gives the length of a list the minimum that it has unless its author states another.
func requireOne(attr *tfpb.OpDef_AttrDef) {
	if !attr.HasMinimum {
		attr.HasMinimum, attr.Minimum = true, 1
		checkDefault(attr)
	}
}

var dtypeAliases = [][2]string{
	{"float16", "half"},
	{"float32", "float"},
	{"float64", "double"},
	{"complex", "complex64"},
}

// dtypeNamed returns the dtype that a definition spells so, or Invalid.
func dtypeNamed(name string) tensor.DType {
	if i := slices.IndexFunc(dtypeAliases, func(pair [2]string) bool { return pair[0] == name }); i >= 0 {
		name = dtypeAliases[i][1]
	}
	dtype := tensor.DType(tfpb.DataType_value["DT_"+strings.ToUpper(name)])
	if name != strings.ToLower(name) || !dtype.Valid() {
		return tensor.Invalid
	}
	return dtype
}
