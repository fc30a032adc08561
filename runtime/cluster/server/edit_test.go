package server

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Most changes to the bytes of a request only make it unreadable. These change its fields.

var (
	oddNumbers = []int64{
		0, 1, 2, 3, 7, 9, 20, 21, 101, -1, -2, 1 << 20, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64,
	}
	oddTexts = []string{
		"", "..", "x", "^x", "f", "g", "T", "N", "dtype", "/cpu:1", "/job:w", "/task:1", ownCPU, nextCPU, peerCPU,
		"merge:output:0", "call:output:0", "b:y:0",
		"_Send", "_Recv", "_Arg", "_Retval", "_FusedMatMul", "_MklNativeMaxPool", "_MklNeg", "Const", "NoOp", "Identity",
		"Enter", "Exit", "Merge", "Switch",
		"NextIteration", "While", "If", "PartitionedCall", "DestroyResourceOp", "CollectiveReduceV2",
		"CollectiveInitializeCommunicator",
	}
)

// maxEdits bounds the time for one input.
const maxEdits = 8

// edit changes a field for each three bytes: they choose a message within the request, its field, and what to do.
func edit(request proto.Message, edits []byte) {
	for choice := range slices.Chunk(edits[:min(len(edits)/3, maxEdits)*3], 3) {
		var messages []protoreflect.Message
		// It returns only our errors.
		_ = protorange.Options{Stable: true}.Range(request.ProtoReflect(), func(path protopath.Values) error {
			message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
			if ok && message.Descriptor().Fields().Len() > 0 {
				messages = append(messages, message)
			}
			return nil
		}, nil)
		if len(messages) > 0 {
			message := pick(messages, choice[0])
			fields := message.Descriptor().Fields()
			editField(message, fields.Get(int(choice[1])%fields.Len()), choice[2])
		}
	}
}

func pick[T any](from []T, choice byte) T { return from[int(choice)%len(from)] }

func editField(message protoreflect.Message, field protoreflect.FieldDescriptor, how byte) {
	switch action, choice := how%4, how/4; {
	case action == 0:
		message.Clear(field)
	case field.IsMap():
		entries := message.Mutable(field).Map()
		entries.Set(oddValue(field.MapKey(), protoreflect.Value{}, choice).MapKey(),
			oddValue(field.MapValue(), entries.NewValue(), choice))
	case field.IsList():
		list := message.Mutable(field).List()
		at := int(choice) % max(list.Len(), 1)
		switch {
		case action == 1 || list.Len() == 0:
			list.Append(oddValue(field, list.NewElement(), choice))
		case action == 2:
			list.Append(list.Get(at))
		default:
			list.Set(at, list.Get(list.Len()-1))
			list.Truncate(list.Len() - 1)
		}
	default:
		message.Set(field, oddValue(field, message.NewField(field), choice))
	}
}

// oddValue returns empty for a field of messages or of floats.
func oddValue(field protoreflect.FieldDescriptor, empty protoreflect.Value, choice byte) protoreflect.Value {
	number, text := pick(oddNumbers, choice), pick(oddTexts, choice)
	if value, ok := map[protoreflect.Kind]any{
		protoreflect.BoolKind: true, protoreflect.StringKind: text, protoreflect.BytesKind: []byte(text),
		protoreflect.EnumKind:  protoreflect.EnumNumber(number),
		protoreflect.Int32Kind: int32(number), protoreflect.Int64Kind: number,
		protoreflect.Uint32Kind: uint32(number), protoreflect.Uint64Kind: uint64(number),
		protoreflect.Fixed64Kind: uint64(number),
	}[field.Kind()]; ok {
		return protoreflect.ValueOf(value)
	}
	return empty
}
