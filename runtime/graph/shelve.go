package graph

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
)

// Most of a SavedModel's file is functions that a server never calls, such as those that train and save. So their
// bodies are shelved: they stay bytes, among the unknown fields of a FunctionDef, until a Library is asked for them.

// maxShelvedBytes leaves out the functions that hold weights, which would else be kept twice.
const maxShelvedBytes = 4 << 20

// ParseShelving merges a serialized GraphDef into def, and shelves its functions.
func ParseShelving(data []byte, def *tfpb.GraphDef) error {
	const nodeField, libraryField, functionField = 1, 2, 1
	takeFunction := func(data []byte) error {
		function := &tfpb.FunctionDef{}
		def.Library.Function = append(def.Library.Function, function)
		return shelve(data, function)
	}
	takeLibrary := func(data []byte) error {
		if def.Library == nil {
			def.Library = &tfpb.FunctionDefLibrary{}
		}
		return messages.MergeExcept(data, def.Library, messages.Takers{functionField: takeFunction})
	}
	takers := messages.Takers{nodeField: appendingNodes(&def.Node), libraryField: takeLibrary}
	return messages.MergeExcept(data, def, takers)
}

// shelve parses just the signature, if that comes first.
func shelve(data []byte, def *tfpb.FunctionDef) error {
	const signatureField = 1
	number, _, size := protowire.ConsumeField(data)
	if number != signatureField || size < 0 || len(data) > maxShelvedBytes {
		return proto.Unmarshal(data, def)
	}
	if err := proto.Unmarshal(data[:size], def); err != nil {
		return err
	}
	def.ProtoReflect().SetUnknown(append(def.ProtoReflect().GetUnknown(), data[size:]...))
	return nil
}

// Unshelved returns a function with its body. If that is damaged, it returns def and the error.
func Unshelved(def *tfpb.FunctionDef) (*tfpb.FunctionDef, error) {
	if len(def.GetNodeDef()) > 0 || len(def.ProtoReflect().GetUnknown()) == 0 {
		return def, nil
	}
	const nodeField = 3
	parsed := &tfpb.FunctionDef{} // All but the unknown fields.
	for field, value := range def.ProtoReflect().Range {
		parsed.ProtoReflect().Set(field, value)
	}
	whole := proto.CloneOf(parsed)
	takers := messages.Takers{nodeField: appendingNodes(&whole.NodeDef)}
	if err := messages.MergeExcept(def.ProtoReflect().GetUnknown(), whole, takers); err != nil {
		return def, status.Errorf(status.OutOfRange, "the function %q is damaged: %v", def.GetSignature().GetName(), err)
	}
	return whole, nil
}
