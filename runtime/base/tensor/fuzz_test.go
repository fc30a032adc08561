package tensor_test

import (
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/list" // It has the variants.
)

const (
	pair         = "tensor_shape {dim {size: 2} dim {size: 1}} "
	floats       = "dtype: DT_FLOAT " + pair + "float_val: [1, 2]"
	listOfFloats = `dtype: DT_VARIANT variant_val {type_name: "tensorflow::TensorList"
		metadata: "\001\001\001\005\022\002\010\002\022\002\010\001"` +
		" tensors {" + floats + "} tensors {" + floats + "}}"
)

var sampleProtos = []string{
	floats, listOfFloats,
	"dtype: DT_INT32 " + pair + `tensor_content: "\001\000\000\000\002\000\000\000"`,
	"dtype: DT_INT8 " + pair + "int_val: -1",
	"dtype: DT_BOOL " + pair + `tensor_content: "\001\000"`,
	"dtype: DT_HALF " + pair + "half_val: 15360",
	"dtype: DT_COMPLEX64 " + pair + "scomplex_val: [1, 2, 3, 4]",
	"dtype: DT_UINT64 tensor_shape {dim {size: 0} dim {size: 3}}",
	"dtype: DT_STRING " + pair + `string_val: ["tea", ""]`,
	"dtype: DT_STRING " + pair + `tensor_content: "\003\001teas"`,
	`dtype: DT_VARIANT variant_val {type_name: "tensorflow::data::Optional" metadata: "\001"
		tensors {` + listOfFloats + "}}",
}

// FuzzTensorProto checks that a tensor which has been read is written in a form that reads as the same.
func FuzzTensorProto(f *testing.F) {
	var messages []*tfpb.TensorProto
	for _, text := range sampleProtos {
		message := &tfpb.TensorProto{}
		status.Check(prototext.Unmarshal([]byte(text), message))
		status.Must(tensor.FromProto(message)).Release()
		messages = append(messages, message)
	}
	samples := fuzztest.NewSamples(f, messages)
	f.Fuzz(func(t *testing.T, script []byte) {
		message := samples.Edited(t, script)
		fuzztest.Watch(t)
		first, err := rewritten(message)
		if fuzztest.Refused(t, err) {
			return
		}
		if second, err := rewritten(first); err != nil || !proto.Equal(first, second) {
			t.Errorf("it is written as %.500v, and then as %.500v, %v", first, second, err)
		}
	})
}

func rewritten(message *tfpb.TensorProto) (*tfpb.TensorProto, error) {
	t, err := tensor.FromProto(message)
	if err != nil {
		return nil, err
	}
	defer t.Release()
	return t.Proto()
}
