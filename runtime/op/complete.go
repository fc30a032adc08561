package op

import (
	"maps"
	"slices"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/internal/warn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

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
	return tensor.SetOf(slicex.Map(def.AllowedValues.GetList().GetType(), dtypeOf)...)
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
