package server

import (
	"context"

	"google.golang.org/grpc"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
)

func (t *Task) workerService() *grpc.ServiceDesc {
	return &grpc.ServiceDesc{ServiceName: wire.WorkerService, Methods: []grpc.MethodDesc{
		unary("GetStatus", t.getStatus),
		unary("RecvTensor", t.recvTensor),
		unary("CompleteGroup", t.completeGroup),
		unary("CompleteInstance", t.completeInstance),
		unary("RecvBuf", t.recvBuf),
	}}
}

func (t *Task) getStatus(context.Context, *clusterpb.GetStatusRequest) (any, error) {
	return &clusterpb.GetStatusResponse{DeviceAttributes: wire.Describe(t.Devices)}, nil
}

func (t *Task) recvTensor(ctx context.Context, request *clusterpb.RecvTensorRequest) (any, error) {
	cancelled, release := wire.Cancellation(ctx)
	defer release()
	value, err := t.RecvLocal(cancelled, request.StepId, request.RendezvousKey)
	if err != nil {
		return nil, err
	}
	if value == nil {
		empty := &tfpb.TensorProto{Dtype: tfpb.DataType_DT_FLOAT, TensorShape: tensor.Ranked(tensor.Shape{0}).Proto()}
		return &clusterpb.RecvTensorResponse{Tensor: empty, IsDead: true}, nil
	}
	defer value.Release()
	message, content, err := t.home().EncodeApart(value)
	return &wire.Bulk{Message: &clusterpb.RecvTensorResponse{Tensor: message}, Path: wire.Received, Content: content}, err
}
