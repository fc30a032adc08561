package restjson

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// Status returns the body of a reply about a model's versions.
func Status(states *servingpb.GetModelStatusResponse) (_ []byte, err error) {
	defer status.Catch(&err)
	return indented(asJSON(states))
}

// Metadata returns the body of a reply about a version's signatures.
func Metadata(spec *servingpb.ModelSpec, signatures *servingpb.SignatureDefMap) (_ []byte, err error) {
	defer status.Catch(&err)
	return indented(map[string]any{
		"model_spec": asJSON(spec),
		"metadata":   map[string]any{servable.SignaturesField: asJSON(signatures)},
	})
}

// asJSON writes a message with the names and the empty fields that TensorFlow Serving shows. It may throw.
func asJSON(message proto.Message) json.RawMessage {
	return status.Must(protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(message))
}

// indented lays out a value the same way every time. Package protojson varies its spaces, and scripts search the text.
func indented(value any) ([]byte, error) {
	body, err := json.MarshalIndent(value, "", " ")
	return append(body, '\n'), err
}
