package op

import (
	_ "embed"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// signatureTable has a sorted line for each of TensorFlow's ops, after one line of comment.
//
//go:embed signatures.txt
var signatureTable string

var parsedSignatures sync.Map

// Signature lists the inputs, outputs and attributes of an op or function.
type Signature struct {
	*tfpb.OpDef
	// IsFunction is set where a FunctionDef, and not a kernel, says what to do.
	IsFunction bool
}

// Lookup returns the signature of one of TensorFlow's ops or the host's, whether or not it has a kernel here, or nil.
func Lookup(name string) *Signature {
	if parsed, ok := parsedSignatures.Load(name); ok {
		return parsed.(*Signature)
	}
	for lines := signatureLines(); lines != ""; {
		_, laterLines, _ := strings.Cut(lines[len(lines)/2:], "\n")
		start := (len(lines) - len(laterLines)) % len(lines) // The first line, if none begins in the second half.
		line, after, _ := strings.Cut(lines[start:], "\n")
		switch key, text, _ := strings.Cut(line, " "); {
		case key < name:
			lines = after
		case key > name:
			lines = lines[:start]
		default:
			def := &tfpb.OpDef{}
			if err := prototext.Unmarshal([]byte(text), def); err != nil {
				panic(err) // The table is compiled in, so this is a bug.
			}
			def.Name = key
			parsed, _ := parsedSignatures.LoadOrStore(key, &Signature{OpDef: def})
			return parsed.(*Signature)
		}
	}
	return nil
}

func signatureLines() string {
	_, lines, _ := strings.Cut(signatureTable, "\n")
	return lines
}

// Signatures yields the signature of each of TensorFlow's ops by name, and then those that the host has defined.
func Signatures() iter.Seq[*Signature] {
	return func(yield func(*Signature) bool) {
		for line := range strings.Lines(signatureLines()) {
			if name, _, _ := strings.Cut(line, " "); !yield(Lookup(name)) {
				return
			}
		}
		added := foreignOps()
		for _, name := range slices.Sorted(maps.Keys(added)) {
			if added[name].shape != nil && !yield(Lookup(name)) {
				return
			}
		}
	}
}

// AttrDef returns the definition of an attribute, or nil.
func (s *Signature) AttrDef(name string) *tfpb.OpDef_AttrDef {
	for _, def := range s.Attr {
		if def.GetName() == name {
			return def
		}
	}
	return nil
}

// describesArgs reports whether an attribute gives the dtype or the length of an input or output.
func (s *Signature) describesArgs(name string) bool {
	uses := func(arg *tfpb.OpDef_ArgDef) bool {
		return name == arg.TypeAttr || name == arg.NumberAttr || name == arg.TypeListAttr
	}
	return slices.ContainsFunc(s.InputArg, uses) || slices.ContainsFunc(s.OutputArg, uses)
}

// IsList reports whether an argument stands for a list of tensors.
func IsList(arg *tfpb.OpDef_ArgDef) bool { return arg.NumberAttr != "" || arg.TypeListAttr != "" }

// ArgLength returns how many tensors an argument stands for.
func ArgLength(arg *tfpb.OpDef_ArgDef, values Values) (int, error) {
	if !IsList(arg) {
		return 1, nil
	}
	name := arg.NumberAttr + arg.TypeListAttr
	value := values[name]
	if value == nil {
		return 0, status.Invalidf("attribute %q, the length of %q, is not set", name, arg.Name)
	}
	length := int64(len(value.GetList().GetType()))
	if arg.NumberAttr != "" {
		length = value.GetI()
	}
	if length < 0 || length > limits.ListLength {
		return 0, status.Invalidf("attribute %q makes %q a list of %d tensors; it must be 0 to %d",
			name, arg.Name, length, limits.ListLength)
	}
	return int(length), nil
}

// ArgCount returns how many tensors the arguments stand for.
func ArgCount(args []*tfpb.OpDef_ArgDef, values Values) (count int, err error) {
	for _, arg := range args {
		length, err := ArgLength(arg, values)
		if err != nil {
			return 0, err
		}
		count += length
	}
	return count, nil
}

// ArgTypes returns the dtype of each tensor that the arguments stand for.
func ArgTypes(args []*tfpb.OpDef_ArgDef, values Values) ([]tensor.DType, error) {
	types := make([]tensor.DType, 0, len(args))
	for _, arg := range args {
		length, err := ArgLength(arg, values)
		if err != nil {
			return nil, err
		}
		for i := range length {
			dtype := tensor.DType(arg.Type)
			if arg.TypeAttr != "" {
				dtype = tensor.DType(values[arg.TypeAttr].GetType())
			} else if list := values[arg.TypeListAttr].GetList().GetType(); i < len(list) {
				dtype = tensor.DType(list[i])
			}
			if !dtype.Base().Valid() {
				return nil, status.Invalidf("%q has the dtype %v", arg.Name, dtype)
			}
			if arg.IsRef {
				dtype = dtype.Ref()
			}
			types = append(types, dtype)
		}
	}
	return types, nil
}

// ArgRange returns where the tensors of the named argument start and end among those of all the arguments.
func ArgRange(args []*tfpb.OpDef_ArgDef, values Values, name string) (start, end int, err error) {
	for _, arg := range args {
		length, err := ArgLength(arg, values)
		if err != nil || arg.Name == name {
			return start, start + length, err
		}
		start += length
	}
	return 0, 0, status.Invalidf("there is no argument named %q", name)
}
