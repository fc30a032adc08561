package wire

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	rpcstatus "google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func pushing(tensors ...*tfpb.TensorProto) *clusterpb.EnqueueRequest {
	item := &clusterpb.QueueItem{SendTensor: &clusterpb.SendTensorOp{OpId: 3, Tensors: tensors, DeviceName: "CPU:0"}}
	return &clusterpb.EnqueueRequest{ContextId: 7, Queue: []*clusterpb.QueueItem{item}}
}

func TestABulkIsAnOrdinaryMessageOnTheWire(t *testing.T) {
	before := buffer.InUse()
	value := tensor.Vector(slices.Repeat([]int32{1, 2}, BulkBytes)...)
	want := pushing(status.Must(value.Proto()))
	header, content, _ := Home{}.EncodeApart(value)
	value.Release()
	data, got := status.Must(Codec{}.Marshal(&Bulk{pushing(header), Pushed, content})), new(clusterpb.EnqueueRequest)
	if err := proto.Unmarshal(data.Materialize(), got); err != nil || !proto.Equal(got, want) {
		t.Errorf("the message has changed: %v", err)
	}
	data.Free()
	if buffer.InUse() != before {
		t.Error("the tensor outlives its buffer")
	}
}

// Whatever the bytes, reading a Bulk and putting its content back is the same as reading the message.
func TestABulkReadsAsItsMessageDoes(t *testing.T) {
	large := &tfpb.TensorProto{Dtype: tfpb.DataType_DT_UINT8, TensorContent: slices.Repeat([]byte{0x22, 1, 0}, BulkBytes)}
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 2).Draw(t, "tensors")
		data := status.Must(proto.Marshal(pushing(slices.Repeat([]*tfpb.TensorProto{large}, count)...)))
		damage := rapid.MapOfN(rapid.IntRange(0, 30), rapid.Byte(), 0, 2).Draw(t, "damage")
		for at, b := range damage {
			data[at] = b
		}
		cut, want, got := rapid.IntRange(0, 40).Draw(t, "cut"), new(clusterpb.EnqueueRequest), new(clusterpb.EnqueueRequest)
		bulk := &Bulk{Message: got, Path: Pushed}
		defer bulk.Release()
		err := bulk.UnmarshalWire(mem.BufferSlice{mem.SliceBuffer(data[:cut]), mem.SliceBuffer(data[cut:])})
		if bulk.Content != nil {
			got.Queue[0].SendTensor.Tensors[0].TensorContent = bulk.Content.Bytes()
		} else if count == 1 && len(damage) == 0 {
			t.Fatal("the content was left in the message")
		}
		wanted := proto.Unmarshal(data, want)
		if (err == nil) != (wanted == nil) || err == nil && len(damage) == 0 && !proto.Equal(got, want) {
			t.Fatalf("got %v, want %v", err, wanted)
		}
	})
}

func TestATensorTooLargeIsRefusedWithItsSize(t *testing.T) {
	// Nothing may read it.
	huge := status.Must(tensor.Wrap(tensor.Uint8, tensor.Shape{3 << 30}, unsafe.Pointer(new(byte)), 3<<30, nil))
	defer huge.Release()
	_, _, err := (Home{}).EncodeApart(huge)
	if status.CodeOf(err) != status.ResourceExhausted || !strings.Contains(err.Error(), "3221225472 bytes") {
		t.Fatal(err)
	}
}

func TestErrorsKeepTheirCodes(t *testing.T) {
	masked := rpcstatus.Error(codes.Internal,
		`grpc-status-details-bin mismatch: grpc-status=NotFound, grpc-message="no \"v\"", grpc-status-details-bin=x`)
	if err := FromRPC("peer", masked); status.CodeOf(err) != status.NotFound || err.Error() != `peer: no "v"` {
		t.Errorf("got %v", err)
	}
	long := FromRPC("peer", ToRPC(status.Errorf(status.DataLoss, "%s\xff end", strings.Repeat("é", 9000))))
	text := long.Error()
	if status.CodeOf(long) != status.DataLoss || len(text) > 3000 || !strings.HasSuffix(text, " end") {
		t.Errorf("got %d bytes with the code %v", len(text), status.CodeOf(long))
	}
}
