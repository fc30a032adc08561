package textual

import (
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Marshal returns a message as the element of a string tensor.
func Marshal(message proto.Message) (string, error) {
	data, err := messages.Marshal(message)
	return Of(data), err
}

// Unmarshal returns the tensor in a serialized TensorProto, which must have the given dtype.
func Unmarshal(serialized string, dtype tensor.DType) (*tensor.Tensor, error) {
	message := &tfpb.TensorProto{}
	if err := proto.Unmarshal(Bytes(serialized), message); err != nil {
		return nil, status.Invalidf("%.60q is not a serialized TensorProto: %v", serialized, err)
	}
	if got := tensor.DType(message.GetDtype()); got != dtype {
		return nil, status.Invalidf("the serialized tensor is %v, and %v was expected", got, dtype)
	}
	return tensor.FromProto(message)
}
